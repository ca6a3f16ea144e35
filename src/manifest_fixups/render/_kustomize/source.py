"""A kustomization as a source."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._model import Manifest, loads
from manifest_fixups._model.files import confined, first_value_of
from manifest_fixups._yaml.verified import write
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.options import as_tuple
from manifest_fixups.render._kustomize.chart_namespaces import marking_helm, move_marks_to_origins
from manifest_fixups.render._kustomize.files import (
    chart_entries,
    checked_context,
    files_above,
    kustomizations_in,
    named_paths,
)
from manifest_fixups.render._run.context import DEFAULT_TIMEOUT, Context, Environment, Programs
from manifest_fixups.render._run.flags import take_flag
from manifest_fixups.render._run.process import run
from manifest_fixups.render._run.scratch import helm_with_logins
from manifest_fixups.render._source import Inputs, capability_flags
from manifest_fixups.transforms._moving.inject_namespace import Injection, InjectNamespace


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """What an Application changes in a kustomization. The names are those of its fields."""

    name_prefix: str = ""
    name_suffix: str = ""
    namespace: str = ""
    images: Sequence[str] = ()
    replicas: Mapping[str, str] = field(default_factory=dict)
    common_labels: Mapping[str, str] = field(default_factory=dict)
    common_annotations: Mapping[str, str] = field(default_factory=dict)
    force_common_labels: bool = False
    force_common_annotations: bool = False
    label_without_selector: bool = False
    label_include_templates: bool = False
    components: Sequence[str] = ()
    patches: Sequence[JsonObject] = ()

    def edit_commands(self) -> list[list[str]]:
        """Return the arguments of each `kustomize edit`, in the order that Argo CD runs them."""

        def pairs(values: Mapping[str, str], separator: str) -> list[str]:
            return [separator.join(pair) for pair in values.items()]

        label_switches = {
            "--force": self.force_common_labels,
            "--without-selector": self.label_without_selector,
            "--include-templates": self.label_include_templates,
        }
        for_labels = [flag for flag, is_on in label_switches.items() if is_on]
        for_annotations = ["--force"] if self.force_common_annotations else []
        commands = [
            (["set", "nameprefix"], [self.name_prefix]),
            (["set", "namesuffix"], [self.name_suffix]),
            (["set", "image"], self.images),
            (["set", "replicas"], pairs(self.replicas, "=")),
            (["add", "label", *for_labels], pairs(self.common_labels, ":")),
            (["add", "annotation", *for_annotations], pairs(self.common_annotations, ":")),
            (["set", "namespace"], [self.namespace]),
            (["add", "component"], self.components),
        ]
        return [[*words, "--", *filter(None, values)] for words, values in commands if any(values)]


@dataclass(frozen=True, kw_only=True)
class KustomizeSource:
    """A kustomization. The fields are the arguments of `kustomize` that have the same names.

    As in Argo CD, `overrides` are written into the kustomization's file. So a source that has any
    has to be rendered in a copy.
    """

    path: str = "."
    cluster: Cluster
    args: Sequence[str] = ()
    overrides: Overrides = field(default_factory=Overrides)
    inject_namespaces: bool = False
    allow_empty: bool = True

    def inputs(self, context: Context) -> Inputs:
        paths = named_paths(context.path(self.path), [".", *self.overrides.components], context)
        files = [file for path in paths for file in kustomizations_in(path, context)]
        try:
            entries = (entry for file in files for entry in chart_entries(file))
            charts = [confined(entry.folder, context.root) for entry in entries]
            has_other_charts = any(map(_has_a_chart_generator, (*files, *paths)))
        except ConfigError:  # Charts may be pulled into a folder outside the repository.
            charts, has_other_charts = [], True
        above = [path for file in files for path in files_above(file, context)]
        # A remote base is not there, and neither is a chart that has yet to be pulled.
        fetches = has_other_charts or not all(map(os.path.lexists, (*paths, *charts)))
        return Inputs([*paths, *charts, *above], has_other_charts, fetches)

    def render(self, context: Context) -> Manifest:
        self.write_overrides(context)
        program, context = _kustomize(context)
        if context.sandbox.needs_checks:
            context = checked_context(self.args, context)
        named_helm, words = take_flag(self.args, "--helm-command")
        with ExitStack() as stack:
            if {"--enable-helm", "--enable-helm=true"} & {*words}:
                helm = named_helm or context.programs.helm
                helm = context.which(helm) or helm
                helm, context = stack.enter_context(helm_with_logins(helm, context))
                helm, context = stack.enter_context(marking_helm(helm, context))
                capabilities = [f"--helm-{flag[2:]}" for flag in capability_flags(self.cluster)]
                words = [f"--helm-command={helm}", *capabilities, *words]
            output = run("kustomize build", [program, "build", *words, "--", self.path], context)
        manifest = loads(output.stdout, name="<kustomize>", allow_empty=self.allow_empty)
        for line in output.warnings:
            manifest.warn(f"kustomize: {line.removeprefix('# ')}")
        move_marks_to_origins(manifest)
        if self.inject_namespaces and any(obj.origin.release_namespace for obj in manifest):
            Injection(InjectNamespace(per_release=True)).place(manifest)
        return manifest

    def write_overrides(self, context: Context) -> KustomizeSource:
        """Write the `overrides` into the kustomization, and return the source without them."""
        program, context = _kustomize(context)
        for command in self.overrides.edit_commands():
            try:
                run("kustomize edit", [program, "edit", *command], context)
            except RenderError as error:
                raise RenderError(error.message.partition("\nUsage:")[0]) from None
        if self.overrides.patches:
            for file in kustomizations_in(context.folder, context):
                content = mapping_at(first_value_of(file))
                patches = [*mappings_at(content, ("patches", "*")), *self.overrides.patches]
                Path(file).write_text(write(content | {"patches": patches}), "utf-8")
        return replace(self, overrides=Overrides())


def _kustomize(context: Context) -> tuple[str, Context]:
    """Return the path of kustomize, and the context to run it in."""
    program = context.find_kustomize()
    sandbox = context.sandbox.for_checked_renderers(program, context.which(context.programs.helm))
    # What `marking_helm` runs in place of Helm is a Python program.
    return program, context.replace(sandbox=sandbox.also_running(sys.executable))


def kustomize(
    path: str | os.PathLike[str] = ".",
    *,
    args: Sequence[str] = (),
    binary: str | os.PathLike[str] = "kustomize",
    env: Environment | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    allow_empty: bool = False,
    kube_version: str | None = None,
    api_versions: Iterable[str] = (),
    helm_binary: str | os.PathLike[str] = "helm",
    inject_namespaces: bool = True,
) -> Manifest:
    """Run `kustomize build`.

    Args:
        path: The kustomization's folder.
        args: Further flags. With "--enable-helm", charts are rendered.
        binary: The program.
        env: What to add to its environment.
        timeout: In seconds.
        allow_empty: A render without objects is no error.
        kube_version: The version of Kubernetes that charts see.
        api_versions: The APIs that charts see.
        helm_binary: Helm.
        inject_namespaces: Give a chart's objects the namespace that the chart was told, which
            kustomize leaves out. Otherwise that is in their origin only.
    """
    programs = Programs(helm=os.fspath(helm_binary), kustomize=os.fspath(binary), timeout=timeout)
    source = KustomizeSource(
        path=os.fspath(path),
        cluster=Cluster(kube_version, as_tuple(api_versions)),
        args=as_tuple(args),
        inject_namespaces=inject_namespaces,
        allow_empty=allow_empty,
    )
    return source.render(Context.of_user(env, programs))


def _has_a_chart_generator(path: str) -> bool:
    return (
        os.path.isfile(path) and b"helmchartinflationgenerator" in Path(path).read_bytes().lower()
    )
