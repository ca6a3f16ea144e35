"""The one way from an app's source to its objects."""

from typing import Any

from manifest_fixups._model import Manifest
from manifest_fixups.render._helmfile.rendering import helmfile, release_names
from manifest_fixups.render._kustomize.building import kustomize
from manifest_fixups.render._kustomize.confinement import checked_context
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._source.charts import render_chart
from manifest_fixups.render._source.directories import read_directory
from manifest_fixups.render._source.sources import (
    ChartSource,
    DirectorySource,
    HelmfileSource,
    KustomizeSource,
    Source,
)


def render_source(source: Source, context: Context) -> Manifest:
    """The result may be empty. All that it reads is in the two, so threads can render at once."""
    if isinstance(source, DirectorySource):
        return read_directory(source, context)
    programs = source.programs
    common: dict[str, Any] = {
        "args": source.args,
        "kube_version": programs.kube_version,
        "api_versions": programs.api_versions,
        "timeout": programs.timeout,
        "allow_empty": True,
    }
    if isinstance(source, KustomizeSource) and context.sandbox.needs_checks:
        context = checked_context(source.args, context)
    with context.active():
        if isinstance(source, ChartSource):
            return render_chart(source, context, common)
        if isinstance(source, KustomizeSource):
            return kustomize(
                binary=programs.kustomize,
                helm_binary=programs.helm,
                inject_namespaces=source.inject_namespaces,
                **common,
            )
        return helmfile(
            binary=programs.helmfile, helm_binary=source.helm, **common, **source.options
        )


def releases_of(source: HelmfileSource, context: Context) -> set[str]:
    """The names of all, with those that its selectors leave out."""
    programs = source.programs
    with context.active():
        return release_names(source.args, programs.helmfile, source.helm, programs.timeout)
