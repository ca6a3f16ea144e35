"""Renders an app's folder with the renderer that its request chose."""

from __future__ import annotations

import os
import shutil

from manifest_fixups import render
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Scopes
from manifest_fixups.argocd._stock.chart import render_chart
from manifest_fixups.argocd._stock.directory import read_directory
from manifest_fixups.argocd._stock.request import Request
from manifest_fixups.argocd._stock.workspace import inline_helmfile, render_context
from manifest_fixups.config import Settings, helmfile_options, scopes_of
from manifest_fixups.render._helmfile import release_names


def render_folder(request: Request, settings: Settings, not_manifests: list[str]) -> Manifest:
    """The result may be empty."""
    app, sidecar = request.app, request.sidecar
    if request.renderer == "directory":
        return read_directory(str(app.repository_root), request.options.recurse, not_manifests)
    with render_context(request):
        if request.renderer == "helmfile":
            return _helmfile(request, settings)
        if request.renderer == "helm":
            return render_chart(request, settings.namespace)
        return render.kustomize(
            args=sidecar.kustomize_options,
            binary=sidecar.kustomize,
            timeout=sidecar.timeout,
            allow_empty=True,
            kube_version=app.kube_version,
            api_versions=app.api_versions,
            helm_binary=sidecar.helm,
            inject_namespaces=request.options.inject_namespace
            and request.options.keep_release_namespaces is not False,
        )


def all_releases(request: Request) -> set[str]:
    """The releases of the app's helmfile, with those that its selectors leave out."""
    if request.renderer != "helmfile":
        return set()
    sidecar = request.sidecar
    with (
        render_context(request),
        inline_helmfile(request.options, str(request.app.repository_root)) as file_flags,
    ):
        arguments = _helmfile_arguments(request) + file_flags
        helm = None if _names_helm(arguments) else sidecar.helm
        return release_names(arguments, sidecar.helmfile, helm, sidecar.timeout)


def _helmfile(request: Request, settings: Settings) -> Manifest:
    app, sidecar, arguments = request.app, request.sidecar, _helmfile_arguments(request)
    with inline_helmfile(request.options, str(request.app.repository_root)) as file_flags:
        manifest = render.helmfile(
            args=arguments + file_flags,
            include_crds=request.options.include_crds,
            kube_version=app.kube_version,
            api_versions=app.api_versions,
            helm_args=request.words("HELM_TEMPLATE_OPTIONS"),
            binary=sidecar.helmfile,
            helm_binary=None if _names_helm(arguments) else sidecar.helm,
            timeout=sidecar.timeout,
            allow_empty=True,
            jobs=sidecar.jobs,
            cache=sidecar.cache,
            cache_owner=ascii((app.instance_name, app.project, app.repo_url)),
            **helmfile_options(settings),
        )
    if app.destination_namespace and settings.per_release:
        if _keeps_release_namespaces(request) is None:
            _refuse_to_guess(manifest, app.destination_namespace)
        elif request.options.keep_release_namespaces is None and request.options.inject_namespace:
            _refuse_to_move(manifest, app.destination_namespace, scopes_of(settings))
    return manifest


def _keeps_release_namespaces(request: Request) -> bool | None:
    keep = request.options.keep_release_namespaces
    return request.options.helmfile_use_context_namespace if keep is None else keep


def _helmfile_arguments(request: Request) -> list[str]:
    options, destination = request.options, request.app.destination_namespace
    # Otherwise helmfile's own complaint is the best hint at a mistyped environment or selector.
    arguments = ["--allow-no-matching-release"] if request.allows_empty else []
    # Without this flag, the helmfile's `kustomizeBinary` would choose a program.
    if kustomize := shutil.which(request.sidecar.kustomize):
        arguments.append(f"--kustomize-binary={os.path.abspath(kustomize)}")
    if destination and _keeps_release_namespaces(request) is False:
        arguments.append(f"--namespace={destination}")
    arguments += request.words("HELMFILE_GLOBAL_OPTIONS") + request.words(
        "HELMFILE_TEMPLATE_OPTIONS"
    )
    if options.helmfile_environment:
        arguments.append(f"--environment={options.helmfile_environment}")
    return arguments + [f"--selector={each}" for each in options.helmfile_selectors]


def _names_helm(arguments: list[str]) -> bool:
    return any(word.startswith(("-b", "--helm-binary")) for word in arguments)


def _refuse_to_guess(manifest: Manifest, destination: str) -> None:
    """Either guess would move someone's workloads."""
    origins = {(r.origin.release, r.origin.release_namespace) for r in manifest}
    if others := sorted(f"{name} in {ns}" for name, ns in origins if ns != destination):
        raise ConfigError(
            f"the destination namespace is {destination}, but the helmfile has {', '.join(others)}."
            " Set the parameter keep-release-namespaces:"
            " true keeps each release in its own namespace;"
            f" false puts all of them in {destination}, as argo-cd-helmfile does by default"
        )


def _refuse_to_move(manifest: Manifest, destination: str, scopes: Scopes) -> None:
    """With HELMFILE_USE_CONTEXT_NAMESPACE, argo-cd-helmfile leaves these to the destination."""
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
