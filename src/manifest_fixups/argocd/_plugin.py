"""Our own plugin's `init` and `generate`."""

from __future__ import annotations

import os
from typing import Any

from manifest_fixups._errors import ConfigError, FixupError, InputError
from manifest_fixups._model.dumping import dumps
from manifest_fixups._model.loading import loads
from manifest_fixups._model.manifest import Manifest
from manifest_fixups.argocd._environment import BuildEnvironment
from manifest_fixups.argocd._rendering import render_app
from manifest_fixups.argocd._request import Request, read_request
from manifest_fixups.argocd._workspace import render_environment
from manifest_fixups.config._paths import confined
from manifest_fixups.config._pipeline import build_chain
from manifest_fixups.config._settings import OPTIONS, Settings
from manifest_fixups.kube._names import shorten_label
from manifest_fixups.render._process import find_program, run

_CONFIG = "fixups.yaml"


def init() -> None:
    request = read_request(BuildEnvironment.from_environ())
    script = request.expand(request.options.helmfile_init_script_file)
    if script and request.renderer == "helmfile":
        with render_environment(request) as env:
            argv = [find_program("bash", "PATH", None), "--", script]
            run("the init script", argv, env=env, timeout=request.sidecar.timeout)


def build(app: BuildEnvironment) -> Manifest:
    request = read_request(app)
    from_file, config_files = _read_config(request)
    settings = _settings(request, from_file)
    injects = request.options.inject_namespace
    chain = build_chain(
        settings if injects else settings.replace(namespace=None, per_release=False)
    )
    manifest = _unless_empty(
        request, render_app(request, settings.namespace, config_files), "the render"
    )
    manifest = manifest.apply(*chain)
    for argv in request.sidecar.filters if manifest else ():
        manifest = _filter(request, manifest, argv)
    return manifest


def _read_config(request: Request) -> tuple[dict[str, Any], list[str]]:
    """Its settings, and the files that it is made of."""
    if not request.settings.get("config") and not os.path.lexists(_CONFIG):
        if os.path.lexists("fixups.yml"):
            raise ConfigError(f"would not be read; rename it to {_CONFIG}", file="fixups.yml")
        return {}, []
    from manifest_fixups.config._file import read_file

    root = str(request.app.repository_root)
    path = confined(request.settings.get("config") or _CONFIG, root)
    return read_file(
        path, root, request.settings.get("namespace"), request.app.destination_namespace
    )


def _settings(request: Request, from_file: dict[str, Any]) -> Settings:
    """A parameter wins over fixups.yaml, which wins over the defaults."""
    app, options = request.app, request.options
    values: dict[str, Any] = {
        **{name: each.plugin_default for name, each in OPTIONS.items()},
        "namespace": app.destination_namespace,
        "create_namespaces": not app.destination_namespace,
        "instance": app.instance_name,
        **from_file,
        **request.settings,
    }
    if not options.stamp_instance:
        values["instance"] = None
    elif values["instance"] and values.get("tracking", "label") == "label":
        values["instance"] = shorten_label(values["instance"])
    per_release = request.renderer == "helmfile"
    return Settings(**values, per_release=per_release)


def _filter(request: Request, manifest: Manifest, argv: list[str]) -> Manifest:
    stage = f"the filter {os.path.basename(argv[0])}"
    program = find_program(argv[0], "a full path in MANIFEST_FIXUPS_FILTERS", None)
    text = dumps(manifest).encode()
    output = run(stage, [program, *argv[1:]], stdin=text, timeout=request.sidecar.timeout)
    try:
        filtered = loads(output, allow_empty=True)
    except InputError as error:
        # No line, object or template is named: a filter may have put secrets anywhere.
        raise FixupError(
            f"{stage} printed no valid stream: {error.message.partition(' (from ')[0]}"
        ) from None
    filtered._warnings = manifest._warnings
    return _unless_empty(request, filtered, stage)


def _unless_empty(request: Request, manifest: Manifest, stage: str) -> Manifest:
    if not manifest and not request.allows_empty:
        problem = f"{stage} gave no object, and Argo CD would prune the whole app"
        raise InputError(f"{problem}; set the parameter allow-empty if that is meant")
    return manifest
