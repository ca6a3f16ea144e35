"""Renders the apps of another plugin, as fixups.yaml says that this plugin does."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from manifest_fixups._data import JsonObject, mappings_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.advice import lines_to_add
from manifest_fixups._gitops.app import text_at
from manifest_fixups._gitops.job import FileSets, Job, Plan
from manifest_fixups._gitops.sources.charts import chart_plan
from manifest_fixups._gitops.sources.directories import directory_plan
from manifest_fixups._gitops.sources.kustomizations import kustomization_plan
from manifest_fixups._model import Manifest, loads
from manifest_fixups.config._repository import Plugin
from manifest_fixups.render._run.flags import flag_values, flags_named, take_flag
from manifest_fixups.render._run.process import run
from manifest_fixups.render._source import ENVSUBST_VARIABLE, Inputs, expand_variables

# argocd-vault-plugin's manual passes these to Helm, and reads its own settings from the last.
_HELM_ARGS, _HELM_VALUES, _OF_THE_VAULT = (
    "$ARGOCD_ENV_HELM_ARGS",
    "$ARGOCD_ENV_HELM_VALUES",
    "AVP_*",
)
_SETTING_FLAGS = ("--set", "--set-string", "--set-json", "--set-literal")
_SWITCHES = ("--include-crds", "--no-hooks", "--skip-tests", "--skip-schema-validation")


def plan_like(job: Job, key: str, plugin: Plugin, variables: Mapping[str, str]) -> Plan:
    """Plan a source as one of the renderer that its `plugin` is like."""
    options, values = plugin.options, plugin.values
    if plugin.like == "helm":
        used = " ".join((*options, values))
        options = options if "HELM_ARGS" in used else [*options, _HELM_ARGS]
        values = values or _HELM_VALUES
    _require_understood(job, key, plugin, [*options, values])
    words = [word for option in options for word in _expanded(option, variables)]
    if plugin.like == "kustomize":
        return kustomization_plan(replace(job, source=_without_plugin(job)), " ".join(words))
    if plugin.like == "directory":
        recurse, words = "--recurse" in words, [word for word in words if word != "--recurse"]
        _require_none(words, "--recurse")
        return directory_plan(
            replace(job, source=_without_plugin(job, directory={"recurse": recurse}))
        )
    helm: JsonObject = {
        "valueFiles": [
            path for listed in flag_values(words, "--values", "-f") for path in listed.split(",")
        ],
        "values": expand_variables(values, variables, ENVSUBST_VARIABLE),
    }
    _, words = take_flag(words, "--values", "-f")
    helm["namespace"], words = take_flag(words, "--namespace", "-n")
    helm["releaseName"], words = take_flag(words, "--name-template")
    settings, (_, words) = flags_named(words, *_SETTING_FLAGS), take_flag(words, *_SETTING_FLAGS)
    known = ("--values", "--namespace", "--name-template", *_SETTING_FLAGS, *_SWITCHES)
    _require_none([word for word in words if word not in _SWITCHES], ", ".join(known))
    return chart_plan(replace(job, source=_without_plugin(job, helm=helm)), [*settings, *words])


def _without_plugin(job: Job, **options: JsonObject) -> JsonObject:
    return {key: value for key, value in job.source.items() if key != "plugin"} | options


def _expanded(option: str, variables: Mapping[str, str]) -> list[str]:
    """Return the words of an option. As in a shell, one that is just a variable may be several."""
    text = expand_variables(option, variables, ENVSUBST_VARIABLE)
    return text.split() if ENVSUBST_VARIABLE.fullmatch(option) else [text]


def _require_none(words: Sequence[str], known: str) -> None:
    if words:
        flag = words[0].partition("=")[0] if words[0].startswith("-") else "a word that is no flag"
        raise ConfigError(f"its plugin is given {flag}, and only these are understood: {known}")


def _require_understood(job: Job, key: str, plugin: Plugin, texts: Sequence[str]) -> None:
    """Fail if an app gives its plugin a variable or a parameter that none of the `texts` uses."""
    used = {a or b for text in texts for a, b in ENVSUBST_VARIABLE.findall(text)}
    for list_, prefix in (("env", "ARGOCD_ENV_"), ("parameters", "PARAM_")):
        for entry in mappings_at(job.source, ("plugin", list_, "*")):
            name = text_at(entry, "name")
            variable = prefix + (name if list_ == "env" else re.sub(r"\W", "_", name.upper()))
            is_ignored = any(fnmatchcase(name, glob) for glob in (*plugin.ignore, _OF_THE_VAULT))
            if not (variable in used or is_ignored):
                lines = lines_to_add(plugins={key: {"like": plugin.like, "ignore": [name]}})
                problem = f"it gives its plugin {name}, which could change the render"
                raise ConfigError(f"{problem}; use ${variable} in the plugin's options, or {lines}")


def command_plan(job: Job, plugin: Plugin, variables: Mapping[str, str]) -> Plan:
    """Plan a source whose `plugin` is a command. That may read any file of the repository."""

    def render(_: FileSets) -> Manifest:
        with (
            job.repositories.whole_copies.borrowed(job.tree) as root,
            job.with_own_folders(job.in_copy(root)) as context,
        ):
            name, *arguments = plugin.command
            programs = [
                context.find_program(n, "a path in fixups.yaml") for n in (name, *plugin.programs)
            ]
            sandbox = context.sandbox.for_unchecked_renderer()
            for program in programs:
                sandbox = sandbox.also_reading(program).also_running(program)
            context = context.replace(sandbox=sandbox).with_env(variables)
            output = run(name, [programs[0], *arguments], context, values=variables.values())
        return loads(output.stdout, name=f"<{name}>", allow_empty=True)

    return job.plan(Inputs(may_read_all=True, fetches=True), render)
