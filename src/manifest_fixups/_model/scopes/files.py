"""Reads a file for `--scopes`: CRDs, or the table that `kubectl api-resources` prints."""

import os
import re

from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._model.io.files import read_text
from manifest_fixups._model.io.loading import load, loads
from manifest_fixups._model.manifest import Manifest
from manifest_fixups.kube import CRD, Kind

# The columns are NAME, perhaps SHORTNAMES, APIVERSION, NAMESPACED and KIND, and perhaps more.
_ROW = re.compile(
    r"\s*[a-z0-9.-]+\s+(?:\S+\s+)?(?:(\S+)/)?v[0-9]\w*\s+(?i:(true|false))\s+([A-Z][\w-]*)(?:\s|$)"
)


def read_scope_file(path: str) -> tuple[Manifest, dict[Kind, bool]]:
    """Its CRDs, or else whether each kind of its table is cluster-scoped."""
    try:
        text = "" if os.path.isdir(path) else read_text(path)
        if not re.search(r"""(?m)^[\s{-]*["']?kind["']?\s*:""", text) and (table := _table(text)):
            return Manifest(), table
        crds = load(path) if os.path.isdir(path) else loads(text, name=path)
        for crd in crds.select(group=CRD[0], kind=CRD[1]):
            scope = crd.get("spec", "scope") or "Namespaced"
            if str(scope).strip().lower() not in ("cluster", "namespaced"):
                raise crd.error(f"the scope of {crd} must be Cluster or Namespaced")
        return crds, {}
    except FixupError as error:
        raise ConfigError(error.message, file=error.file or path, line=error.line) from None


def _table(text: str) -> dict[Kind, bool]:
    scopes, unreadable = {}, []
    for number, line in enumerate(text.splitlines(), 1):
        if row := _ROW.match(line):
            scopes[row[1] or "", row[3]] = row[2].lower() == "false"
        # In a title or one of kubectl's warnings, no word is a version or a flag.
        elif re.search(r"(?i)(?:^|\s)(?:true|false|(?:\S+/)?v[0-9]\w*)(?:\s|$)", line):
            is_a_remark = line.lstrip().startswith(("#", "$"))
            if not is_a_remark:
                unreadable.append(number)
    if scopes and unreadable:
        problem = "this row is not NAME [SHORTNAMES] APIVERSION true|false KIND"
        raise ConfigError(
            f"{problem}; save the output of kubectl api-resources again", line=unreadable[0]
        )
    return scopes
