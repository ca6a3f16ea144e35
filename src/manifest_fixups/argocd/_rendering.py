"""Renders an app's folder with the renderer that its request chose."""

from __future__ import annotations

from manifest_fixups import render
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model.loading import load
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._yaml.reader import read
from manifest_fixups.argocd._request import Request
from manifest_fixups.argocd._workspace import inline_helmfile, render_environment
from manifest_fixups.config._paths import confined
from manifest_fixups.render._folder import files_in
from manifest_fixups.render._process import Environment


def render_app(request: Request, namespace: str | None, not_manifests: list[str]) -> Manifest:
    """The result may be empty."""
    if request.renderer == "directory":
        root = str(request.app.repository_root)
        files = files_in(".", request.options.recurse, not_manifests)
        return load(*(confined(file, root) for file in files), allow_empty=True)
    sidecar = request.sidecar
    with render_environment(request) as env:
        if request.renderer == "helmfile":
            return _helmfile(request, namespace, env)
        if request.renderer == "helm":
            return _chart(request, namespace, env)
        return render.kustomize(
            args=sidecar.kustomize_options,
            binary=sidecar.kustomize,
            env=env,
            timeout=sidecar.timeout,
            allow_empty=True,
        )


def _chart(request: Request, namespace: str | None, env: Environment) -> Manifest:
    app, options = request.app, request.options
    try:
        values = read((options.values or "") + "\n")
    except InputError as error:
        raise ConfigError(f"the parameter values: {error}") from None
    if not isinstance(values, (dict, type(None))):
        raise ConfigError("the parameter values must be a YAML mapping")
    return render.chart(
        release=options.release_name or app.app_name or "release",
        namespace=namespace,
        values=values,
        # With "./", Helm cannot take a name for a URL to fetch.
        values_files=[confined(f"./{f}", str(app.repository_root)) for f in options.values_files],
        kube_version=app.kube_version,
        api_versions=app.api_versions,
        include_crds=options.include_crds,
        build_dependencies=True,
        args=request.words("HELM_TEMPLATE_OPTIONS"),
        binary=request.sidecar.helm,
        env=env,
        timeout=request.sidecar.timeout,
        allow_empty=True,
    )


def _helmfile(request: Request, namespace: str | None, env: Environment) -> Manifest:
    app, options, sidecar = request.app, request.options, request.sidecar
    keep = options.keep_release_namespaces
    keep = options.helmfile_use_context_namespace if keep is None else keep
    destination = app.destination_namespace
    # Otherwise helmfile's own complaint is the best hint at a mistyped environment or selector.
    arguments = ["--allow-no-matching-release"] if request.allows_empty else []
    arguments += [f"--namespace={destination}"] if destination and keep is False else []
    arguments += request.words("HELMFILE_GLOBAL_OPTIONS") + request.words(
        "HELMFILE_TEMPLATE_OPTIONS"
    )
    include_own = options.helmfile_helmfile_strategy == "INCLUDE"
    with inline_helmfile(options.helmfile_helmfile, include_own) as file_flags:
        manifest = render.helmfile(
            args=arguments + file_flags,
            namespace=namespace,
            inject_namespaces=False,
            include_crds=options.include_crds,
            kube_version=app.kube_version,
            api_versions=app.api_versions,
            helm_args=request.words("HELM_TEMPLATE_OPTIONS"),
            binary=sidecar.helmfile,
            helm_binary=None if _names_helm(arguments) else sidecar.helm,
            env=env,
            timeout=sidecar.timeout,
            allow_empty=True,
        )
    if destination and keep is None:
        _refuse_to_guess(manifest, destination)
    return manifest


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
