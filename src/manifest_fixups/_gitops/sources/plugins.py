"""A source that a config management plugin renders: this project's, or one that is declared."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase

from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.advice import lines_to_add
from manifest_fixups._gitops.app import text_at
from manifest_fixups._gitops.job import FileSets, Job, Plan
from manifest_fixups._gitops.sources.declared_plugins import command_plan, plan_like
from manifest_fixups._model import Manifest
from manifest_fixups.argocd._discovery import HELMFILES
from manifest_fixups.argocd._environment import (
    BuildEnvironment,
    build_variables,
    cluster_variables,
    parameter_variables,
    parameters_in,
)
from manifest_fixups.argocd._request import Request, read_request
from manifest_fixups.argocd._stock import fix_request, render_request
from manifest_fixups.render._kustomize.files import KUSTOMIZATIONS
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._source import Inputs, expand_variables

# These are the names in the plugin.yaml files that come with the project.
_STOCK_PLUGINS = re.compile(r"(manifest-fixups|helmfile)(-v?\d.*)?")


def plugin_plan(job: Job) -> Plan:
    options = mapping_at(job.source, "plugin")
    name, declared = text_at(options, "name"), job.setup.choices.plugins
    app, variables = _given_to_a_plugin(job, options)
    if not name and (job.has(*HELMFILES) or "HELMFILE_" in repr(options)) and "" not in declared:
        return _stock_plugin_plan(job, app, variables)
    globs = (glob for glob in declared if fnmatchcase(name, glob))
    key = name if name in declared else next(globs, None)
    is_stock = _STOCK_PLUGINS.fullmatch(name) and name not in declared
    if is_stock or name in job.setup.choices.plugin_names:
        return _stock_plugin_plan(job, app, variables)
    if key is None:
        raise _undeclared(job, name)
    if (plugin := declared[key]).like == "helmfile":
        return _stock_plugin_plan(job, app, variables)
    plan = (
        plan_like(job, key, plugin, variables)
        if plugin.like
        else command_plan(job, plugin, variables)
    )
    return replace(plan, options=(plan.options, plugin))


def _undeclared(job: Job, name: str) -> ConfigError:
    marks = {"helmfile": HELMFILES, "kustomize": KUSTOMIZATIONS, "helm": ("Chart.yaml",)}
    like = next((tool for tool, files in marks.items() if job.has(*files)), None)
    has_manifests = any(file.endswith((".yaml", ".yml")) for file in job.tree.below(job.path))
    guess = {"like": like or "directory"} if like or has_manifests else {"command": ["PROGRAM"]}
    subject = f"its plugin {name!r}" if name else "its plugin has no name, and"
    advice = f"to say what it does, {lines_to_add(plugins={name: guess})}"
    return ConfigError(f"{subject} is not rendered; {advice}")


def _given_to_a_plugin(job: Job, options: JsonObject) -> tuple[BuildEnvironment, dict[str, str]]:
    """Return what Argo CD tells a plugin, as data and as variables."""
    known = build_variables(job.environment) | cluster_variables(job.environment)
    env = {
        text_at(entry, "name"): expand_variables(text_at(entry, "value"), known)
        for entry in mappings_at(options, ("env", "*"))
    }
    entries = list(mappings_at(options, ("parameters", "*")))
    if not all("name" in entry for entry in entries):
        raise ConfigError("a parameter of its plugin has no name")
    own = {f"ARGOCD_ENV_{name}": value for name, value in env.items()}
    own |= {name: text_at(value) for name, value in parameter_variables(entries).items()}
    return replace(job.environment, env=env, parameters=parameters_in(entries)), known | own


def helmfile_plan(job: Job) -> Plan:
    """Plan the helmfile of a checkout without Applications, as the plugin would render it."""
    # No Application's name is known, so nothing is stamped with one.
    given = {"renderer": "helmfile", "stamp-instance": "false", "keep-release-namespaces": "true"}
    variables = build_variables(job.environment) | cluster_variables(job.environment)
    return _stock_plugin_plan(job, replace(job.environment, parameters=given), variables)


def _stock_plugin_plan(job: Job, app: BuildEnvironment, variables: dict[str, str]) -> Plan:
    sidecar = job.setup.sidecar

    def request_in(context: Context) -> Request:
        # A helmfile's templates read Argo CD's variables from their environment.
        return read_request(app, sidecar, sidecar.context(context.with_env(variables)))

    def render(_: FileSets) -> Manifest:
        # Plain manifests are only read, and so need no copy.
        if (request := request_in(job.context)).renderer == "directory":
            return fix_request(request, render_request(request))
        with job.repositories.whole_copies.borrowed(job.tree) as root:
            request = request_in(job.in_copy(root))
            return fix_request(request, render_request(request))

    # A helmfile or a fixups.yaml can read any file of the repository.
    plan = job.plan(Inputs(may_read_all=True, fetches=True), render)
    return replace(plan, options=sidecar.kustomize_options)
