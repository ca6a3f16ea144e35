"""A source that our own plugin renders."""

import json
import re
from collections.abc import Iterator, Mapping

from manifest_fixups import argocd
from manifest_fixups._apps.app import text_at, texts_at
from manifest_fixups._apps.sources.job import Job, Plan
from manifest_fixups._apps.sources.workspace import distrusted, private_copy
from manifest_fixups._data import JsonObject, JsonValue, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest
from manifest_fixups.argocd._app.discovery import HELMFILES

# These are the names in the plugin.yaml files that come with the project.
_OUR_NAMES = re.compile(r"(manifest-fixups|helmfile)(-v?\d.*)?")


def plugin_plan(job: Job) -> Plan:
    options = mapping_at(job.source, "plugin")
    name = text_at(options, "name")
    if name and not (_OUR_NAMES.fullmatch(name) or name in job.setup.plugin_names):
        raise ConfigError(f"its plugin {name!r} is not rendered; if it is ours, pass --plugin-name")
    if not name and not (job.has(*HELMFILES) or "HELMFILE_" in repr(options) or _has_args(job)):
        raise ConfigError("it has no helmfile, so it is another plugin's and is not rendered")
    # A helmfile or a fixups.yaml can read any file of the repository.
    files = job.tree.everything

    def render() -> Manifest:
        with private_copy(job, files) as context:
            if not job.setup.is_trusted:
                context = distrusted(context, job)
            context = context.with_env(_sidecar(job, context.env) | _variables(job, options))
            with context.active():
                app = argocd.BuildEnvironment.from_environ(context.env)
                return argocd.fix_app(app, argocd.render_app(app))

    return Plan(render, [(job.tree, files)], reads_elsewhere=True)


def _has_args(job: Job) -> bool:
    return bool(job.setup.helmfile_args)


def _sidecar(job: Job, env: Mapping[str, str]) -> dict[str, str]:
    """No Argo CD waits for this render, and whoever is trusted may read what the user can."""
    given = {
        "MANIFEST_FIXUPS_TIMEOUT": f"{job.setup.programs.timeout:f}",
        "MANIFEST_FIXUPS_KUSTOMIZE_OPTIONS": " ".join(job.setup.kustomize_options),
        "MANIFEST_FIXUPS_READABLE": env.get("MANIFEST_FIXUPS_READABLE", "/" * job.setup.is_trusted),
    }
    if _has_args(job):
        given["HELMFILE_GLOBAL_OPTIONS"] = " ".join(job.setup.helmfile_args)
    return given


def _variables(job: Job, options: JsonObject) -> dict[str, str]:
    programs, parameters = job.setup.programs, list(mappings_at(options, ("parameters", "*")))
    cluster = {
        "KUBE_VERSION": programs.kube_version or "",
        "KUBE_API_VERSIONS": ",".join(programs.api_versions),
    }
    own = {
        f"ARGOCD_ENV_{text_at(each, 'name')}": job.expand(text_at(each, "value"), cluster)
        for each in mappings_at(options, ("env", "*"))
    }
    for name, value in (pair for each in parameters for pair in _flattened(each)):
        own["PARAM_" + re.sub("[^A-Z0-9_]", "_", name.upper())] = text_at(value)
    return {**job.variables, **cluster, **own, "ARGOCD_APP_PARAMETERS": json.dumps(parameters)}


def _flattened(parameter: JsonObject) -> Iterator[tuple[str, JsonValue]]:
    name = text_at(parameter, "name")
    if "string" in parameter:
        yield name, parameter["string"]
    for key, value in (
        *enumerate(texts_at(parameter, "array")),
        *mapping_at(parameter, "map").items(),
    ):
        yield f"{name}_{key}", value
