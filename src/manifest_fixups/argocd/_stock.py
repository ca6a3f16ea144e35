"""The stock plugin, as two halves that another plugin can put its own transforms between."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any

from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Resource, loads
from manifest_fixups._model.manifest import as_manifest
from manifest_fixups.argocd._environment import BuildEnvironment, repository_root
from manifest_fixups.argocd._options import Options
from manifest_fixups.argocd._protocol import generate
from manifest_fixups.argocd._request import Request, read_request
from manifest_fixups.argocd._sidecar import Sidecar, refuse_empty
from manifest_fixups.argocd._sources import render_folder
from manifest_fixups.argocd._workspace import init_context, render_context
from manifest_fixups.config._pipeline import build_chain, for_helmfile
from manifest_fixups.config._settings import OPTIONS, Settings
from manifest_fixups.kube import shorten_label
from manifest_fixups.render._run.context import Context, Environment
from manifest_fixups.render._run.process import run
from manifest_fixups.render._run.sandbox import Sandbox

_CONFIG = "fixups.yaml"


def render_app(
    app: BuildEnvironment,
    *,
    own_parameters: Iterable[str] = (),
    folder: str | os.PathLike[str] = "",
    env: Environment | None = None,
) -> Manifest:
    """Render an app as the stock plugin does before its steps. Threads can render several at once.

    Args:
        app: What Argo CD says of the app.
        own_parameters: The names of your plugin's, which would otherwise be refused as unknown.
        folder: The app's folder, by default the current one.
        env: What to add to this process's environment, which has the sidecar's settings.
    """
    return render_request(_request(app, own_parameters, folder, env))


def fix_app(
    app: BuildEnvironment,
    manifest: Iterable[Resource],
    *,
    own_parameters: Iterable[str] = (),
    folder: str | os.PathLike[str] = "",
    env: Environment | None = None,
) -> Manifest:
    """Return a copy of `manifest` after the stock plugin's transforms and those of fixups.yaml.

    The other arguments are those of `render_app`. The sidecar's filters are left to `generate`.
    """
    return fix_request(_request(app, own_parameters, folder, env), as_manifest(manifest))


def render_request(request: Request) -> Manifest:
    settings, config_files = _settings(request)
    build_chain(settings)  # This reports a bad setting before the slow part.
    manifest = render_folder(request, settings, config_files)
    refuse_empty(manifest, "the render", settings.allow_empty)
    for message in request.warnings:
        manifest.warn(message)
    return manifest


def fix_request(request: Request, manifest: Manifest) -> Manifest:
    settings, _ = _settings(request)
    if not request.options.inject_namespace:
        settings = settings.replace(namespace=None, per_release=False)
    return manifest.apply(*build_chain(settings))


def stock_generate() -> int:
    # The request is read inside `generate`, so that a mistake in it is reported as any other.
    return generate(lambda app: fix_app(app, render_app(app)), allow_empty=_wants_empty())


def stock_init() -> None:
    request = _request(BuildEnvironment.from_environ())
    script = request.expand(request.options.helmfile_init_script_file)
    if script and request.renderer == "helmfile":
        with init_context(request) as context:
            # The operator has allowed the script, which may install programs anywhere.
            context = context.replace(sandbox=Sandbox.open())
            run("the init script", [context.find_program("bash", "PATH"), "--", script], context)


def _request(
    app: BuildEnvironment,
    own_parameters: Iterable[str] = (),
    folder: str | os.PathLike[str] = "",
    env: Environment | None = None,
) -> Request:
    sidecar, context = _in_sidecar(env)
    return read_request(app, sidecar, context.replace(folder=os.fspath(folder)), own_parameters)


def _in_sidecar(env: Environment | None) -> tuple[Sidecar, Context]:
    """Return the settings of the sidecar that this process runs in, and the context of an app."""
    context = Context.of_user(env)
    sidecar = Sidecar.from_environ(context.env)
    context = sidecar.context(context)
    return sidecar, context.replace(sandbox=sidecar.sandbox(context))


def _wants_empty() -> bool:
    try:
        return _request(BuildEnvironment.from_environ()).allows_empty
    except ConfigError:
        return False


def _settings(request: Request) -> tuple[Settings, list[str]]:
    """Return an app's Settings, and the files that its fixups.yaml is made of.

    A parameter wins over fixups.yaml, which wins over the defaults.
    """
    app = request.app
    from_file, config_files = _read_config(request)
    given = {**from_file, **request.settings}
    defaults: dict[str, Any] = {
        **{name: option.plugin_default for name, option in OPTIONS.items()},
        "namespace": app.destination_namespace,
        "create_namespaces": not app.destination_namespace,
        "instance": app.instance_name,
    }
    settings = Settings(**defaults | given)
    if not request.options.stamp_instance:
        settings = settings.replace(instance=None)
    elif settings.instance and settings.tracking == "label":
        settings = settings.replace(instance=shorten_label(settings.instance))
    if request.renderer == "helmfile":
        settings = for_helmfile(settings, namespace_was_given="namespace" in given)
    return settings, config_files


def _read_config(request: Request) -> tuple[dict[str, Any], list[str]]:
    context = request.context
    if not request.settings.get("config") and not os.path.lexists(context.path(_CONFIG)):
        if os.path.lexists(context.path("fixups.yml")):
            raise ConfigError(f"would not be read; rename it to {_CONFIG}", file="fixups.yml")
        return {}, []
    from manifest_fixups.config._file import read_file

    return read_file(
        context.confined(request.settings.get("config") or _CONFIG),
        context.root,
        request.settings,
        request.app.destination_namespace,
    )


def run_renderer(
    app: BuildEnvironment,
    argv: Sequence[str | os.PathLike[str]],
    *,
    stdin: str | bytes = b"",
    folder: str | os.PathLike[str] = "",
    env: Environment | None = None,
    allow_empty: bool = False,
) -> Manifest:
    """Run any program that prints manifests, such as ytt or cue.

    It gets the sidecar's credentials and timeout, can read the app's repository alone, and leaves
    no process behind. If it fails, the error has its stderr without the secrets that are known.

    Args:
        app: What Argo CD says of the app.
        argv: The program and its arguments. No shell reads them.
        stdin: Its input.
        folder: Where it runs, from the app's folder, which is the current one.
        env: What to add to its environment, where None removes a variable.
        allow_empty: Output without objects is no error.
    """
    if isinstance(argv, str) or not argv:
        raise ConfigError(
            'argv is a list of the program and its arguments, as in ["ytt", "-f", "."]'
        )
    sidecar, context = _in_sidecar(env)
    context = context.replace(folder=os.fspath(folder), root=str(repository_root(app, "")))
    name, *arguments = (os.fspath(word) for word in argv)
    program, stage = context.find_program(name, "its path"), os.path.basename(name)
    given = stdin.encode() if isinstance(stdin, str) else stdin
    request = Request(app, context, sidecar, Options.model_validate({}), {}, "other", {}, [])
    with render_context(request) as context:
        sandbox = context.sandbox.for_unchecked_renderer().also_reading(program)
        context, values = (
            context.replace(sandbox=sandbox),
            [given.decode(errors="replace"), *arguments],
        )
        output = run(stage, [program, *arguments], context, stdin=given, values=values)
    manifest = loads(output.stdout, name=f"<{stage}>", allow_empty=allow_empty)
    for line in output.warnings:
        manifest.warn(f"{stage}: {line}")
    return manifest
