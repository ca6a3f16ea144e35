"""Renders an app's folder with the renderer that its request chose."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model import Manifest, Scopes
from manifest_fixups._yaml.reader import read
from manifest_fixups.argocd._environment import path_from_root
from manifest_fixups.argocd._request import Request
from manifest_fixups.argocd._workspace import inline_helmfile, render_context
from manifest_fixups.config._pipeline import helmfile_options, scopes_of
from manifest_fixups.config._settings import Settings
from manifest_fixups.render._source.rendering import releases_of, render_source
from manifest_fixups.render._source.sources import (
    ChartSource,
    DirectorySource,
    HelmfileSource,
    KustomizeSource,
    Programs,
)
from manifest_fixups.render._source.values_globs import values_files


def render_folder(request: Request, settings: Settings, not_manifests: list[str]) -> Manifest:
    """The result may be empty."""
    if request.renderer == "directory":
        source = DirectorySource(recurse=request.options.recurse, not_manifests=not_manifests)
        return render_source(source, request.context)
    with render_context(request) as context:
        if request.renderer == "helm":
            return render_source(_chart(request, settings.namespace), context)
        if request.renderer == "kustomize":
            return render_source(_kustomization(request), context)
        with _helmfile(request, helmfile_options(settings)) as helmfile:
            manifest = render_source(helmfile, context)
    destination = request.app.destination_namespace
    if destination and settings.per_release:
        if _keeps_release_namespaces(request) is None:
            _refuse_to_guess(manifest, destination)
        elif request.options.keep_release_namespaces is None and request.options.inject_namespace:
            _refuse_to_move(manifest, destination, scopes_of(settings))
    return manifest


def all_releases(request: Request) -> set[str]:
    """The releases of the app's helmfile, with those that its selectors leave out."""
    if request.renderer != "helmfile":
        return set()
    with render_context(request) as context, _helmfile(request, {}) as helmfile:
        return releases_of(helmfile, context)


def _programs(request: Request) -> Programs:
    sidecar = request.sidecar
    return Programs(
        helm=sidecar.helm,
        helmfile=sidecar.helmfile,
        kustomize=sidecar.kustomize,
        timeout=sidecar.timeout,
        kube_version=request.app.kube_version,
        api_versions=request.app.api_versions,
    )


def _chart(request: Request, namespace: str | None) -> ChartSource:
    options = request.options
    try:
        values = read((options.values or "") + "\n")
    except InputError as error:
        raise ConfigError(f"the parameter values: {error}") from None
    if not isinstance(values, (dict, type(None))):
        raise ConfigError("the parameter values must be a YAML mapping")
    written_files = [_values_file(request, each) for each in options.values_files]
    return ChartSource(
        programs=_programs(request),
        release=options.release_name or request.app.app_name or "release",
        namespace=namespace,
        values=values,
        values_files=values_files(written_files, request.context),
        include_crds=options.include_crds,
        args=request.words("HELM_TEMPLATE_OPTIONS"),
        untrusted_args=request.own_words("HELM_TEMPLATE_OPTIONS"),
    )


def _values_file(request: Request, written: str) -> str:
    """Build variables are expanded, and a leading "/" is the repository's root."""

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        is_build_variable = name.startswith(("ARGOCD_APP_", "KUBE_"))
        return request.context.env.get(name, "") if is_build_variable else found[0]

    path = re.sub(r"\$(?:(\w+)|\{(\w+)\})", value, written)
    return path_from_root(request.app, request.context.folder, path) if path[:1] == "/" else path


def _kustomization(request: Request) -> KustomizeSource:
    options = request.options
    return KustomizeSource(
        programs=_programs(request),
        args=request.sidecar.kustomize_options,
        inject_namespaces=options.inject_namespace and options.keep_release_namespaces is not False,
    )


@contextmanager
def _helmfile(request: Request, for_steps: dict[str, Any]) -> Iterator[HelmfileSource]:
    app, sidecar = request.app, request.sidecar
    own = {
        "include_crds": request.options.include_crds,
        "helm_args": request.words("HELM_TEMPLATE_OPTIONS"),
        "jobs": sidecar.jobs,
        "cache": sidecar.cache,
        "cache_owner": ascii((app.instance_name, app.project, app.repo_url)),
    }
    with inline_helmfile(request.options, request.context) as file_flags:
        args = _helmfile_arguments(request) + file_flags
        yield HelmfileSource(programs=_programs(request), args=args, options=own | for_steps)


def _keeps_release_namespaces(request: Request) -> bool | None:
    keep = request.options.keep_release_namespaces
    return request.options.helmfile_use_context_namespace if keep is None else keep


def _helmfile_arguments(request: Request) -> list[str]:
    options, destination = request.options, request.app.destination_namespace
    # Otherwise helmfile's own complaint is the best hint at a mistyped environment or selector.
    arguments = ["--allow-no-matching-release"] if request.allows_empty else []
    # Without this flag, the helmfile's `kustomizeBinary` would choose a program.
    if kustomize := shutil.which(request.sidecar.kustomize, path=request.context.env.get("PATH")):
        arguments.append(f"--kustomize-binary={os.path.abspath(kustomize)}")
    if destination and _keeps_release_namespaces(request) is False:
        arguments.append(f"--namespace={destination}")
    arguments += request.words("HELMFILE_GLOBAL_OPTIONS")
    arguments += request.words("HELMFILE_TEMPLATE_OPTIONS")
    if options.helmfile_environment:
        arguments.append(f"--environment={options.helmfile_environment}")
    return arguments + [f"--selector={each}" for each in options.helmfile_selectors]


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
