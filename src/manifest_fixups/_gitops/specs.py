"""What Argo CD refuses in an Application before it renders anything, and what is not understood."""

import re
from collections import Counter

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonValue, mapping_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import App, text_at
from manifest_fixups.kube._cluster import ARGOCD_GROUP
from manifest_fixups.kube._schema.json_schemas import argocd_definition
from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._schema.schemas import schema_in

# These fields of Argo CD 3.5 are understood too. The last two only narrow what a service gives.
_NEWER = ("tagPrefix", "excludeArchivedRepos", "includeArchivedRepos")


def require_known_fields(app: App) -> None:
    """Fail on a field of an app or a set that Argo CD 3.4 lacks, since it may change the render."""
    definition = argocd_definition(text_at(app.body, "apiVersion"), text_at(app.body, "kind"))
    for problem in kube.problems(app.body, definition) if definition else ():
        if (
            problem.sort == "unknown"
            and problem.path[0] == "spec"
            and problem.path[-1] not in _NEWER
        ):
            advice = "if a newer Argo CD has it, leave the app out with --skip-app"
            raise ConfigError(f"{kube.pointer(problem.path)} {problem.message}; {advice}")


def require_valid_spec(app: App) -> None:
    """Fail if Argo CD would refuse the destination or the sources of an app."""
    if not (app.sources and "destination" in app.spec):
        raise ConfigError(f"its spec has no {'destination' if app.sources else 'source'}")
    require_known_fields(app)
    destination = mapping_at(app.spec, "destination")
    if bool(destination.get("name")) == bool(destination.get("server")):
        raise ConfigError("its destination must have a name or a server, and not both")
    for source in app.sources:
        is_only_a_ref = source.get("ref") and app.spec.get("sources")
        if not (source.get("path") or source.get("chart") or is_only_a_ref):
            raise ConfigError("a source needs a path or a chart; for a repository's top, use .")
        if source.get("chart") and not source.get("targetRevision"):
            raise ConfigError("a source with a chart needs a targetRevision")
        if source.get("chart") and source.get("ref"):
            raise ConfigError("a source with a ref cannot be a chart")
    refs = Counter(text_at(source, "ref") for source in app.sources if source.get("ref"))
    for ref, count in refs.items():
        if not re.fullmatch(r"[-\w]+", ref, re.ASCII):
            raise ConfigError(f"the ref {ref!r} may have only letters, digits, _ and -")
        if count > 1:
            raise ConfigError(f"two sources have the ref {ref!r}; rename one")


def with_known_spelling(source: JsonObject) -> JsonObject:
    """Return a source with its fields spelt as in the CRD. Go reads them in any case."""
    version = f"{ARGOCD_GROUP}/v1alpha1"
    root = Schema(schema_in(argocd_definition(version, "Application"), version) or {})
    return mapping_at(_respelt(source, root.child("spec").child("source")))


def _respelt(value: JsonValue, schema: Schema) -> JsonValue:
    if isinstance(value, list):
        return [_respelt(item, schema.items) for item in value]
    if not (isinstance(value, dict) and schema.properties):
        return value
    known = {name.lower(): name for name in schema.properties}
    fields = {str(known.get(key.lower(), key)): item for key, item in value.items()}
    return {key: _respelt(item, schema.child(key)) for key, item in fields.items()}
