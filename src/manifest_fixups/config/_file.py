"""Reads fixups.yaml, and describes it as a JSON Schema."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model
from pydantic.json_schema import models_json_schema

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, mapping_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Transform
from manifest_fixups._model.files import parts_of_file
from manifest_fixups._model.runner import Named
from manifest_fixups._yaml.layout import Layout
from manifest_fixups.config._around_steps import AimedAtNamespaces
from manifest_fixups.config._pipeline import build_chain, mentions_of
from manifest_fixups.config._releases import ForReleases
from manifest_fixups.config._repository import FeatureGates, RepositorySection
from manifest_fixups.config._settings import OPTIONS, Settings
from manifest_fixups.config._steps import BUILT_IN_STEPS, KEYS, FileContext, find_step, written_as
from manifest_fixups.config._validation import FileSource
from manifest_fixups.options import FilePath, as_tuple

_Path = written_as(FilePath)
_VERSION: Any = Literal[1, "1"]
_KUSTOMIZE_KEYS = {"patch", "path", "target", "options", "optional", "exclude"}


class Accepted(BaseModel):
    """Findings that are known and accepted."""

    model_config = KEYS

    rule: str = Field(description="The rule's name, or a glob.")
    object: str = Field(description="Kind/name, with globs.")
    reason: str = Field(min_length=1, description="Why it is accepted.")


class CheckSection(BaseModel):
    """What `check` and `review` are told of the cluster, and the findings that they leave out."""

    model_config = KEYS

    kube_version: str | None = Field(None, description='Such as "1.34", in quotes.')
    feature_gates: FeatureGates = Field({}, description="Those that are switched on or off.")
    crds: list[_Path] = Field([], description="Files or folders of CRDs or JSON Schemas.")  # type: ignore[valid-type]
    policies: list[_Path] = Field([], description="Files or folders of admission policies.")  # type: ignore[valid-type]
    pod_security: Literal["privileged", "baseline", "restricted"] | None = None
    disable: list[str] = Field([], description="Rules to switch off.")
    deny: list[str] = Field([], description="Rules whose findings are errors.")
    ignore: list[Accepted] = Field([], description="Findings to leave out.")

    def as_flags(self) -> dict[str, object]:
        given = self.model_dump(exclude_unset=True, exclude_none=True)
        return given | {
            "ignore": [f"{accepted.rule}:{accepted.object}" for accepted in self.ignore]
        }


def load_config(path: str | os.PathLike[str]) -> list[Transform]:
    """Return the transforms that `--config` would run for a file, for `Manifest.apply`."""
    return build_chain(Settings(**read_file(os.fspath(path))[0]))


@cache
def file_model() -> type[BaseModel]:
    keys: dict[str, Any] = {
        name: (written_as(option.annotation), Field(option.default, description=option.offer.help))
        for name, option in OPTIONS.items()
        if option.offer.key
    }
    return create_model(
        "FixupsFile",
        __config__=KEYS,
        __doc__="The configuration of manifest-fixups. A flag wins over the key of the same name.",
        version=(_VERSION, 1),
        **keys,
        check=(CheckSection | None, None),
        repository=(RepositorySection | None, None),
        transforms=(list[JsonObject] | None, Field(None, description="The steps, in order.")),
    )


def read_file(
    path: str,
    root: str | None = None,
    flags: Mapping[str, Any] | None = None,
    fallback: str | None = None,
) -> tuple[dict[str, Any], list[str]]:
    """Read fixups.yaml. Return the fields of Settings that it sets, and the files that it uses.

    The fields in `flags` win over the file's, and `fallback` is the namespace if neither has one.
    """
    if not (document := _only_document(path)):
        return {}, [path]
    data, source = document
    own = data.get("namespace") if isinstance(data, dict) else None
    namespace = (flags or {}).get("namespace") or own or fallback
    context = FileContext(os.path.dirname(path), root, namespace, [path])
    return read_settings(data, source, (), context, flags), context.files


def read_repository_section(path: str) -> RepositorySection:
    """Return the key `repository` of a fixups.yaml. The steps beside it are left unread."""
    if not (document := _only_document(path)):
        return RepositorySection()
    (data, source), folder = document, os.path.dirname(path)
    file = source.validate(file_model(), data, (), FileContext(folder, folder), strict=True)
    return getattr(file, "repository", None) or RepositorySection()


def _only_document(path: str) -> tuple[JsonValue, FileSource] | None:
    parts = parts_of_file(path)
    if len(parts) > 1:
        raise ConfigError("holds more than one document", file=path, line=parts[1][2])
    return next(((data, FileSource(path, Layout(text), line)) for data, text, line in parts), None)


def read_settings(
    data: JsonValue,
    source: FileSource,
    at: JsonPath,
    context: FileContext,
    flags: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    if isinstance(data, dict):
        for option in OPTIONS.values():
            if not option.offer.key and option.key in data:
                problem = f"{option.key} cannot be set in a file; pass {option.flag}"
                raise source.error((*at, option.key), problem)
    file = source.validate(file_model(), data, at, context, strict=True)
    values = {name: getattr(file, name) for name in OPTIONS if name in file.model_fields_set}
    values = {name: value for name, value in values.items() if value is not None}
    for name, value in values.items():
        with source.blamed_on((*at, OPTIONS[name].key)):
            _check_alone(name, value)
    if section := getattr(file, "check", None):
        values["check"] = section.as_flags()
    context = replace(context, mentions=mentions_of(Settings(**{**values, **(flags or {})})))
    values["transforms"] = [
        _step(entry, source, (*at, "transforms", index), context)
        for index, entry in enumerate(data.get("transforms") or ())
    ]
    return values


def _check_alone(name: str, value: object) -> None:
    """Check one key by building the transforms with it alone, so that an error can name it."""
    lenient = Settings(namespace="x", create_namespaces=True, instance="x", tracking="annotation")
    build_chain(lenient.replace(**{name: value}))


def _step(entry: JsonObject, source: FileSource, at: JsonPath, context: FileContext) -> Transform:
    if entry.keys() <= _KUSTOMIZE_KEYS and isinstance(entry.get("patch", entry.get("path")), str):
        name, options = "patch", entry  # It was pasted from a kustomization's `patches`.
    elif len(entry) == 1:
        [(name, options)] = entry.items()
        options, at = {} if options is None else options, (*at, name)
    else:
        raise source.error(at, "a step has one key, its name; indent its options below that")
    with source.blamed_on(at):
        step = find_step(name)
    # Other packages' steps may count on pydantic's conversions, such as that of "3" to 3.
    validated = source.validate(step.options, options, at, context, strict=name in BUILT_IN_STEPS)
    with source.blamed_on(at):
        transform = step.make(validated, context)
        releases = mapping_at(options, "target").get("release")
        if releases and hasattr(validated, "optional"):
            optional = step.make(validated.model_copy(update={"optional": True}), context)
            transform = ForReleases(as_tuple(releases), transform, optional)
    aimed_at = mapping_at(options, "target") or mapping_at(options, "merge")
    kinds = aimed_at.get("kind")
    named = (
        AimedAtNamespaces
        if "Namespace" in (kinds if isinstance(kinds, list) else [kinds])
        else Named
    )
    return named(f"{name} at {source.file}:{source.line_of(at)}", transform)


def config_schema() -> JsonObject:
    models = [file_model(), *(find_step(name).options for name in BUILT_IN_STEPS)]
    definitions = models_json_schema([(model, "validation") for model in models])[1]["$defs"]
    top = definitions.pop("FixupsFile")
    steps = {
        name: {"anyOf": [{"$ref": f"#/$defs/{name}"}, {"type": "null"}]} for name in BUILT_IN_STEPS
    }
    # Any other name may be that of an installed package's step.
    named = {"type": "object", "properties": steps, "minProperties": 1, "maxProperties": 1}
    pasted = {"$ref": "#/$defs/patch", "anyOf": [{"required": ["patch"]}, {"required": ["path"]}]}
    top["properties"]["transforms"] = {
        "type": ["array", "null"],
        "items": {"anyOf": [named, pasted]},
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **top, "$defs": definitions}
