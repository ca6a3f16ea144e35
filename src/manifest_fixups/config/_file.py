"""Reads fixups.yaml."""

from __future__ import annotations

import os
from typing import Any, Literal

from pydantic import Field

from manifest_fixups._errors import ConfigError
from manifest_fixups._kube import known
from manifest_fixups._model.manifest import Manifest, Transform
from manifest_fixups._model.values import parts_of_file
from manifest_fixups._yaml.layout import Layout
from manifest_fixups.config._settings import Settings, build_chain
from manifest_fixups.config._steps import STEPS, Context, Section
from manifest_fixups.config._validation import Path, Source

# A file in an app's repository must not be able to make the output partial, or reach a cluster.
_FLAGS_ONLY = {
    "stage": "--stage",
    "allowEmpty": "--allow-empty",
    "scopesFromCluster": "--scopes-from-cluster",
    "filename": "-f",
    "output": "-o",
}
_KUSTOMIZE_KEYS = {"patch", "path", "target", "options", "optional"}


class FixupsFile(Section):
    """The configuration of manifest-fixups. A flag wins over the key of the same name."""

    version: Literal[1] = 1
    namespace: str | None = None
    override_namespace: bool = False
    override_kube_system: bool = False
    cluster_scoped: list[str] = []
    namespaced: list[str] = []
    scopes: list[str] = []
    unknown_scope: Literal["namespaced", "skip", "error"] = "namespaced"
    create_namespaces: bool = False
    skip_namespaces: list[str] = []
    namespace_labels: dict[str, str] = {}
    namespace_annotations: dict[str, str] = {}
    protect_namespaces: bool = True
    instance: str | None = None
    instance_label: str = known.INSTANCE_LABEL
    tracking: Literal["label", "annotation", "annotation+label"] = "label"
    installation_id: str | None = None
    instance_conflict: Literal["overwrite", "keep", "error"] = "overwrite"
    order: Literal["definitions", "install", "keep"] = "definitions"
    drop_tests: bool = False
    server_side_large: bool = False
    transforms: list[dict[str, Any]] | None = Field(None, description="The steps, in order.")


class _Step:
    """A transform that messages can trace to its line in the file."""

    def __init__(self, name: str, place: str, transform: Transform) -> None:
        self.__name__ = f"{name} at {place}"
        self.may_add = name == "add" or name not in STEPS
        self._transform = transform

    def __call__(self, manifest: Manifest) -> None:
        return self._transform(manifest)

    def __repr__(self) -> str:
        return f"<{self.__name__}>"


def load_config(path: str | os.PathLike[str]) -> list[Transform]:
    """The transforms that `--config` would run, for `Manifest.apply`."""
    return build_chain(Settings(**read_file(os.fspath(path))[0]))


def read_file(
    path: str, root: str | None = None, namespace: str | None = None, fallback: str | None = None
) -> tuple[dict[str, Any], list[str]]:
    """The settings that it gives, and the files that it is made of.

    `namespace` wins over the file's own, and `fallback` stands in for it.
    """
    parts = parts_of_file(path)
    if len(parts) > 1:
        raise ConfigError("holds more than one document", file=path, line=parts[1][2])
    if not parts:
        return {}, [path]
    [(data, text, line)] = parts
    own = data.get("namespace") if isinstance(data, dict) else None
    context = Context(os.path.dirname(path), root, namespace or own or fallback, [path])
    return read_settings(data, Source(path, Layout(text), line), (), context), context.files


def read_settings(data: Any, source: Source, at: Path, context: Context) -> dict[str, Any]:
    for key in _FLAGS_ONLY.keys() & data.keys() if isinstance(data, dict) else ():
        raise source.error((*at, key), f"{key} cannot be set in a file; pass {_FLAGS_ONLY[key]}")
    file = source.validate(FixupsFile, data, at)
    values = file.model_dump(
        exclude_unset=True, exclude_none=True, exclude={"version", "transforms"}
    )
    if "scopes" in values:
        with source.blamed_on((*at, "scopes")):
            values["scopes"] = list(map(context.file, file.scopes))
    for name, value in values.items():
        with source.blamed_on((*at, FixupsFile.model_fields[name].alias or name)):
            _try_out(name, value)
    steps = enumerate(file.transforms or ())
    values["transforms"] = [
        _step(entry, source, (*at, "transforms", i), context) for i, entry in steps
    ]
    return values


def _try_out(name: str, value: Any) -> None:
    """The transforms know best what they take. One setting at a time tells whose line it is."""
    lenient = Settings(namespace="x", create_namespaces=True, instance="x", tracking="annotation")
    build_chain(lenient.replace(**{name: value}))


def _step(entry: dict[str, Any], source: Source, at: Path, context: Context) -> Transform:
    if entry.keys() <= _KUSTOMIZE_KEYS and isinstance(entry.get("patch", entry.get("path")), str):
        name, options = "patch", entry  # pasted from a kustomization's `patches`
    elif len(entry) == 1:
        [(name, options)] = entry.items()
        options, at = {} if options is None else options, (*at, name)
    else:
        raise source.error(at, "a step has one key, its name; indent its options below that")
    if name in STEPS:
        step = source.validate(STEPS[name], options, at)
        with source.blamed_on(at):
            transform = step.build(context)
    else:
        from manifest_fixups.config import _third_party

        with source.blamed_on(at):
            model, make = _third_party.find(name)
        validated = source.validate(model, options, at)
        with source.blamed_on(at):
            transform = make(validated)
    return _Step(name, f"{source.file}:{source.line_of(at)}", transform)
