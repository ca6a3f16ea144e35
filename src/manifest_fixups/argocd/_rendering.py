"""Renders an app's folder with the renderer that its request chose."""

from __future__ import annotations

from manifest_fixups import render
from manifest_fixups._errors import ConfigError
from manifest_fixups._model.manifest import Manifest
from manifest_fixups.argocd._chart import render_chart
from manifest_fixups.argocd._directory import read_directory
from manifest_fixups.argocd._request import Request
from manifest_fixups.argocd._workspace import inline_helmfile, render_environment
from manifest_fixups.config._pipeline import helmfile_options
from manifest_fixups.config._settings import Settings
from manifest_fixups.render._helmfile import release_names
from manifest_fixups.render._process import Environment


def render_folder(request: Request, settings: Settings, not_manifests: list[str]) -> Manifest:
    """The result may be empty."""
    app, sidecar = request.app, request.sidecar
    if request.renderer == "directory":
        return read_directory(str(app.repository_root), request.options.recurse, not_manifests)
    with render_environment(request) as env:
        if request.renderer == "helmfile":
            return _helmfile(request, settings, env)
        if request.renderer == "helm":
            return render_chart(request, settings.namespace, env)
        return render.kustomize(
            args=sidecar.kustomize_options,
            binary=sidecar.kustomize,
            env=env,
            timeout=sidecar.timeout,
            allow_empty=True,
            kube_version=app.kube_version,
            api_versions=app.api_versions,
            helm_binary=sidecar.helm,
        )


def all_releases(request: Request) -> set[str]:
    """The releases of the app's helmfile, with those that its selectors leave out."""
    if request.renderer != "helmfile":
        return set()
    sidecar = request.sidecar
    with render_environment(request) as env, inline_helmfile(request.options) as file_flags:
        arguments = _helmfile_arguments(request) + file_flags
        helm = None if _names_helm(arguments) else sidecar.helm
        return release_names(arguments, sidecar.helmfile, helm, env, sidecar.timeout)


def _helmfile(request: Request, settings: Settings, env: Environment) -> Manifest:
    app, sidecar, arguments = request.app, request.sidecar, _helmfile_arguments(request)
    with inline_helmfile(request.options) as file_flags:
        manifest = render.helmfile(
            args=arguments + file_flags,
            include_crds=request.options.include_crds,
            kube_version=app.kube_version,
            api_versions=app.api_versions,
            helm_args=request.words("HELM_TEMPLATE_OPTIONS"),
            binary=sidecar.helmfile,
            helm_binary=None if _names_helm(arguments) else sidecar.helm,
            env=env,
            timeout=sidecar.timeout,
            allow_empty=True,
            jobs=sidecar.jobs,
            cache=sidecar.cache,
            cache_owner=ascii((app.instance_name, app.project, app.repo_url)),
            **helmfile_options(settings),
        )
    undecided = _keeps_release_namespaces(request) is None and settings.per_release
    if app.destination_namespace and undecided:
        _refuse_to_guess(manifest, app.destination_namespace)
    return manifest


def _keeps_release_namespaces(request: Request) -> bool | None:
    keep = request.options.keep_release_namespaces
    return request.options.helmfile_use_context_namespace if keep is None else keep


def _helmfile_arguments(request: Request) -> list[str]:
    options, destination = request.options, request.app.destination_namespace
    # Otherwise helmfile's own complaint is the best hint at a mistyped environment or selector.
    arguments = ["--allow-no-matching-release"] if request.allows_empty else []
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
            " Set the parameter keep-release-namespaces (or HELMFILE_USE_CONTEXT_NAMESPACE):"
            " true keeps each release in its own namespace;"
            f" false puts all of them in {destination}, as argo-cd-helmfile does by default"
        )
