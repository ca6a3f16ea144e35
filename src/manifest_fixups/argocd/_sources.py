"""Renders an app's folder with the renderer that its request chose."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model import Manifest, Scopes
from manifest_fixups._yaml.reader import read
from manifest_fixups.argocd._environment import (
    build_variables,
    cluster_variables,
    path_in_repository,
)
from manifest_fixups.argocd._request import Request
from manifest_fixups.argocd._workspace import inline_helmfile, render_context
from manifest_fixups.config._pipeline import helmfile_options, scopes_of
from manifest_fixups.config._settings import Settings
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.render._directory import DirectorySource
from manifest_fixups.render._helm.source import ChartSource
from manifest_fixups.render._helm.values_paths import ValuesPaths
from manifest_fixups.render._helmfile.source import HelmfileSource
from manifest_fixups.render._jsonnet import Jsonnet, Variable
from manifest_fixups.render._kustomize.source import KustomizeSource
from manifest_fixups.render._source import expand_variables
from manifest_fixups.transforms.filters import DeduplicateCRDs


def render_folder(request: Request, settings: Settings, not_manifests: list[str]) -> Manifest:
    """Build the Source that a `request` asks for, and render it. The result may be empty."""
    if request.renderer == "directory":
        source = DirectorySource(
            recurse=request.options.recurse,
            not_manifests=not_manifests,
            jsonnet=_jsonnet(request),
            is_strict=True,
        )
        return source.render(request.context)
    with render_context(request) as context:
        if request.renderer == "helm":
            return _chart(request, settings.namespace).render(context).apply(DeduplicateCRDs())
        if request.renderer == "kustomize":
            return _kustomization(request).render(context)
        with _helmfile(request, settings) as helmfile:
            manifest = helmfile.render(context)
    destination = request.app.destination_namespace
    if destination and settings.per_release:
        if _keeps_release_namespaces(request) is None:
            _refuse_to_guess(manifest, destination)
        elif request.options.keep_release_namespaces is None and request.options.inject_namespace:
            _refuse_to_move(manifest, destination, scopes_of(settings))
    return manifest


def _cluster(request: Request) -> Cluster:
    return Cluster(request.app.kube_version, request.app.api_versions)


def _jsonnet(request: Request) -> Jsonnet:
    options, context, known = request.options, request.context, build_variables(request.app)

    def variables(strings: dict[str, str], code: dict[str, str]) -> list[Variable]:
        entries = (strings | code).items()
        return [
            Variable(name, expand_variables(text, known), name in code) for name, text in entries
        ]

    own_path = path_in_repository(request.app, context.folder)
    return Jsonnet(
        variables=variables(options.jsonnet_ext_vars, options.jsonnet_ext_code),
        arguments=variables(options.jsonnet_tlas, options.jsonnet_tla_code),
        libraries=[
            context.path(os.path.relpath(path.lstrip("/") or ".", own_path))
            for path in options.jsonnet_libs
        ],
    )


def _chart(request: Request, namespace: str | None) -> ChartSource:
    app, options, context = request.app, request.options, request.context
    try:
        values = read((options.values or "") + "\n")
    except InputError as error:
        raise ConfigError(f"the parameter values: {error}") from None
    if not isinstance(values, (dict, type(None))):
        raise ConfigError("the parameter values must be a YAML mapping")
    if any("://" in written for written in options.values_files):
        raise ConfigError("the parameter values-files may name files of the repository, but no URL")
    paths = ValuesPaths(
        folder=context.folder,
        root=str(context.root),
        source_path=path_in_repository(app, context.folder),
        variables=build_variables(app) | cluster_variables(app),
    )
    return ChartSource(
        release=options.release_name or app.app_name or "release",
        namespace=namespace,
        cluster=_cluster(request),
        values_files=paths.values_files(options.values_files),
        values=options.values or "",
        include_crds=options.include_crds,
        args=request.words("HELM_TEMPLATE_OPTIONS"),
        untrusted_args=request.own_words("HELM_TEMPLATE_OPTIONS"),
        fetches_dependencies=True,
    )


def _kustomization(request: Request) -> KustomizeSource:
    options = request.options
    return KustomizeSource(
        cluster=_cluster(request),
        args=request.sidecar.kustomize_options,
        inject_namespaces=options.inject_namespace and options.keep_release_namespaces is not False,
    )


@contextmanager
def _helmfile(request: Request, settings: Settings) -> Iterator[HelmfileSource]:
    app, sidecar = request.app, request.sidecar
    with inline_helmfile(request.options, request.context) as file_flags:
        args = _helmfile_arguments(request) + file_flags
        # Only the operator's own flags get this far with the name of a program.
        names_helm = any(word.startswith(("-b", "--helm-binary")) for word in args)
        yield HelmfileSource(
            cluster=_cluster(request),
            args=args,
            include_crds=request.options.include_crds,
            helm_args=request.words("HELM_TEMPLATE_OPTIONS"),
            helm_binary=None if names_helm else sidecar.programs.helm,
            jobs=sidecar.jobs,
            cache=sidecar.cache,
            cache_owner=ascii((app.instance_name, app.project, app.repo_url)),
            **helmfile_options(settings),
        )


def _keeps_release_namespaces(request: Request) -> bool | None:
    keep = request.options.keep_release_namespaces
    return request.options.helmfile_use_context_namespace if keep is None else keep


def _helmfile_arguments(request: Request) -> list[str]:
    options, destination = request.options, request.app.destination_namespace
    # Otherwise helmfile's own complaint is the best hint at a mistyped environment or selector.
    arguments = ["--allow-no-matching-release"] if request.allows_empty else []
    # Without this flag, the helmfile's `kustomizeBinary` would choose a program.
    if kustomize := request.context.which(request.sidecar.programs.kustomize):
        arguments.append(f"--kustomize-binary={kustomize}")
    if destination and _keeps_release_namespaces(request) is False:
        arguments.append(f"--namespace={destination}")
    arguments += request.sidecar.helmfile_args
    arguments += request.words("HELMFILE_GLOBAL_OPTIONS")
    arguments += request.words("HELMFILE_TEMPLATE_OPTIONS")
    if options.helmfile_environment:
        arguments.append(f"--environment={options.helmfile_environment}")
    return arguments + [f"--selector={selector}" for selector in options.helmfile_selectors]


def _refuse_to_guess(manifest: Manifest, destination: str) -> None:
    """Fail if a release's namespace is not the destination, since a guess would move workloads."""
    origins = {(r.origin.release, r.origin.release_namespace) for r in manifest}
    if others := sorted(f"{name} in {ns}" for name, ns in origins if ns != destination):
        raise ConfigError(
            f"the destination namespace is {destination}, but the helmfile has {', '.join(others)}."
            " Set the parameter keep-release-namespaces:"
            " true keeps each release in its own namespace;"
            f" false puts all of them in {destination}, as argo-cd-helmfile does by default"
        )


def _refuse_to_move(manifest: Manifest, destination: str, scopes: Scopes) -> None:
    """Fail if an object would get its release's namespace, where argo-cd-helmfile gave it none."""
    scope_of = scopes.resolve(manifest)
    for resource in manifest:
        home = resource.origin.release_namespace
        if (
            not resource.namespace
            and home != destination
            and not scope_of[resource.group_kind].cluster
        ):
            raise ConfigError(
                f"{resource} names no namespace, so under argo-cd-helmfile it lands in"
                f" {destination}, although its release is in {home}. Set the parameter"
                " inject-namespace to false to leave it there, or keep-release-namespaces to true"
                " to give it its release's"
            )
