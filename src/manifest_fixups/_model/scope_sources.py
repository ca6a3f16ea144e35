"""Reads the scopes of kinds from a file, or from a cluster. Nothing else contacts a cluster."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._model.files import read_text
from manifest_fixups._model.loading import load, loads
from manifest_fixups._model.manifest import Manifest
from manifest_fixups.kube import CRD, Kind

_TIMEOUT_SECONDS = 15
# The columns are NAME, perhaps SHORTNAMES, APIVERSION, NAMESPACED and KIND, and perhaps more.
_ROW = re.compile(
    r"\s*[a-z0-9.-]+\s+(?:\S+\s+)?(?:(\S+)/)?v[0-9]\w*\s+(?i:(true|false))\s+([A-Z][\w-]*)(?:\s|$)"
)


def discover_scopes(groups: Iterable[str]) -> dict[tuple[str, str], bool]:
    """Ask the cluster of the current kubeconfig which kinds of these groups are cluster-scoped."""
    from kubernetes import client, config

    settings = client.Configuration()
    settings.retries = 0
    try:
        try:
            config.load_kube_config(
                os.environ.get("KUBECONFIG") or None,
                client_configuration=settings,
                persist_config=False,
            )
        except config.ConfigException:
            config.load_incluster_config(client_configuration=settings)
        with client.ApiClient(settings) as api:
            return _discover(api, set(groups))
    except Exception as error:  # the client's messages can quote the kubeconfig, and so a token
        status = getattr(error, "status", None)
        cause = f"HTTP {status}" if status else type(error).__name__
        raise FixupError(
            f"cannot ask the cluster for scopes ({cause}); check KUBECONFIG, or use --scopes FILE"
        ) from None


def _discover(api: object, groups: set[str]) -> dict[tuple[str, str], bool]:
    """Read the scopes from the API, with calls that old and new versions of the client share."""
    from kubernetes import client

    limit = {"_request_timeout": _TIMEOUT_SECONDS}
    lists = [("", client.CoreV1Api(api).get_api_resources(**limit))] if "" in groups else []
    custom = client.CustomObjectsApi(api)
    for group in client.ApisApi(api).get_api_versions(**limit).groups:
        if group.name in groups:
            for version in group.versions:
                try:
                    lists.append(
                        (group.name, custom.get_api_resources(group.name, version.version, **limit))
                    )
                except client.ApiException as error:
                    # An aggregated API is down. Its kinds are left to the tables.
                    if error.status not in (404, 502, 503, 504):
                        raise
    return {
        (group, resource.kind): not resource.namespaced
        for group, listed in lists
        for resource in listed.resources
        if "/" not in resource.name  # A subresource has the kind of what it returns.
    }


def read_scope_file(path: str) -> tuple[Manifest, dict[Kind, bool]]:
    """Read a file for `--scopes`: its CRDs, or else the scope of each kind in its table."""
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
