"""A source that is a kustomization."""

import re
from collections.abc import Sequence
from dataclasses import replace

from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._gitops.advice import lines_for_environment
from manifest_fixups._gitops.app import text_at, texts_at
from manifest_fixups._gitops.job import FileSets, Job, Plan
from manifest_fixups._gitops.sources.local_kustomizations import (
    has_a_base_in_the_checkout,
    make_local,
)
from manifest_fixups._model import Manifest
from manifest_fixups.render._kustomize.source import KustomizeSource, Overrides

_FLAG_AND_VALUE = re.compile(r"(--(?:load-restrictor|reorder|helm-(?!debug)[-a-z]+))\s+")
_BUILD_OPTION = re.compile(
    r"--(enable-helm|enable-managedby-label|load-restrictor|reorder|helm-api-versions"
    r"|helm-kube-version)(=.*)?"
)
# Without these, kustomize fails on what would need them.
_STARTS_PROGRAMS = re.compile(
    r"--(enable-alpha-plugins|enable-exec|enable-star|network|helm-command|helm-debug)(=.*)?"
)
# kustomize asks for each of these options with such words.
_ASKED_FOR = {
    "--enable-helm": "must specify --enable-helm",
    "--load-restrictor=LoadRestrictionsNone": "is not in or below",
}


def kustomization_plan(job: Job, build_options: str | None = None) -> Plan:
    """Plan a kustomization. A plugin has `build_options` of its own, and others have Argo CD's."""
    options, by_version = mapping_at(job.source, "kustomize"), job.setup.build_options
    args = job.setup.sidecar.kustomize_options
    if build_options or not args:
        of_argocd = by_version.get(text_at(options, "version"), by_version.get("", ""))
        args = _safe_options(of_argocd if build_options is None else build_options)
    source = KustomizeSource(
        cluster=job.cluster_for(options), args=args, overrides=_overrides(job, options)
    )
    inputs = source.inputs(job.context)

    def render(files: FileSets) -> Manifest:
        with job.private_copy(files) as copy, job.with_own_folders(copy) as context:
            edited = source.write_overrides(context)
            make_local(job, copy, with_charts=any(a.startswith("--enable-helm") for a in args))
            try:
                return edited.render(context)
            except RenderError as error:
                if build_options is None:
                    error.message += _advice(error.message, args, job.setup.choices.environment)
                raise

    plan = replace(job.plan(inputs, render), options=args)
    if inputs.fetches and has_a_base_in_the_checkout(job, inputs.paths):
        return replace(plan, inputs=[*plan.inputs, (job.checkout, job.checkout.everything)])
    return plan


def _safe_options(text: str) -> list[str]:
    """Return the options in a `text`, without those that would start programs."""
    words = _FLAG_AND_VALUE.sub(r"\1=", text).split()
    words = [word for word in words if not _STARTS_PROGRAMS.fullmatch(word)]
    if unknown := next((word for word in words if not _BUILD_OPTION.fullmatch(word)), None):
        advice = "pass the options that apply with --kustomize-option"
        raise ConfigError(
            f"the list of kustomize's options has {unknown!r}, which is not known; {advice}"
        )
    return words


def _advice(said: str, args: Sequence[str], environment: str) -> str:
    for option, words in _ASKED_FOR.items():
        if words in said and option not in args:
            lines = lines_for_environment(environment, kustomizeOptions=[*args, option])
            return f"\nif Argo CD has that option, pass --kustomize-option={option}, or {lines}"
    return ""


def _overrides(job: Job, options: JsonObject) -> Overrides:
    def texts(key: str, expands: bool) -> dict[str, str]:
        written = {name: text_at(value) for name, value in mapping_at(options, key).items()}
        return {name: job.expand(text) for name, text in written.items()} if expands else written

    components = texts_at(options, "components")
    if options.get("ignoreMissingComponents"):
        components = list(filter(job.has, components))
    replicas = mappings_at(options, ("replicas", "*"))
    return Overrides(
        name_prefix=text_at(options, "namePrefix"),
        name_suffix=text_at(options, "nameSuffix"),
        namespace=text_at(options, "namespace"),
        images=list(map(job.expand, texts_at(options, "images"))),
        replicas={text_at(entry, "name"): text_at(entry, "count") for entry in replicas},
        common_labels=texts("commonLabels", expands=True),
        common_annotations=texts(
            "commonAnnotations", bool(options.get("commonAnnotationsEnvsubst"))
        ),
        force_common_labels=bool(options.get("forceCommonLabels")),
        force_common_annotations=bool(options.get("forceCommonAnnotations")),
        label_without_selector=bool(options.get("labelWithoutSelector")),
        label_include_templates=bool(options.get("labelIncludeTemplates")),
        components=components,
        patches=list(mappings_at(options, ("patches", "*"))),
    )
