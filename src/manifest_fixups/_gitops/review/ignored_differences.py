"""The fields that an Application's `ignoreDifferences` and `argocd-cm` tell Argo CD to overlook."""

import json
import re
import sys
from fnmatch import fnmatchcase

from manifest_fixups._data import JsonObject, mappings_at, pointer
from manifest_fixups._gitops.app import App, text_at, texts_at
from manifest_fixups._gitops.installation import Installation
from manifest_fixups._model import Identity, Resource
from manifest_fixups.render._run.context import Context, Programs
from manifest_fixups.render._run.process import ProgramError, run
from manifest_fixups.render._run.scratch import python_program

_JQ = python_program("manifest_fixups._gitops.review.jq_paths")
# An expression can run for ever. Argo CD gives each a second, and this includes Python's start.
_JQ_SECONDS = 10


def ignored_pointers(
    app: App, identity: Identity, versions: list[Resource], side: Installation
) -> list[str]:
    """Return the JSON Pointers that an `app` ignores in any of the `versions` of one object."""
    found = []
    for entry in (*mappings_at(app.spec, ("ignoreDifferences", "*")), *side.settings.ignored):
        is_of_kind = all(
            fnmatchcase(getattr(identity, key), text_at(entry, key)) for key in ("group", "kind")
        )
        is_named = all(
            text_at(entry, key) in ("", getattr(identity, key)) for key in ("name", "namespace")
        )
        if is_of_kind and is_named:
            bodies = [version.read() for version in versions]
            found += pointers_of(entry, bodies, side.renderer.setup.user)
    # Argo CD compares a Secret as it is stored.
    return [*found, *(re.sub("^/stringData", "/data", written) for written in found)]


def is_ignored(path: str, pointers: list[str]) -> bool:
    return any(f"{path}/".startswith(f"{ignored}/") for ignored in pointers if ignored)


def pointers_of(entry: JsonObject, bodies: list[JsonObject], context: Context) -> list[str]:
    """Return an entry's `jsonPointers`, and what its `jqPathExpressions` select in `bodies`."""
    expressions = texts_at(entry, "jqPathExpressions")
    selected = _selected_by_jq(expressions, bodies, context) if expressions else []
    return [*texts_at(entry, "jsonPointers"), *selected]


def _selected_by_jq(
    expressions: list[str], bodies: list[JsonObject], context: Context
) -> list[str]:
    # jq can read variables, and needs none.
    context = context.replace(env={}, programs=Programs(timeout=_JQ_SECONDS))
    argv = [sys.executable, "-I", "-c", _JQ, *expressions]
    try:
        output = run("jq", argv, context, stdin=json.dumps(bodies).encode())
    except ProgramError:
        return []  # Then nothing is ignored, and so nothing is hidden from the reviewer.
    return [pointer(path) for path in json.loads(output.stdout) if isinstance(path, list)]
