"""The parameters of the stock plugin, and how another plugin takes its own beside them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest
from manifest_fixups._typos import meant_by
from manifest_fixups.argocd._environment import BuildEnvironment, taken_parameters
from manifest_fixups.argocd._parameters import announce, read_parameters
from manifest_fixups.config._option import Option
from manifest_fixups.config._settings import OPTIONS
from manifest_fixups.config._steps import written_as
from manifest_fixups.options import as_tuple


def _parameter_name(field: str) -> str:
    """Return a field's parameter name. Those of argo-cd-helmfile are in capitals."""
    return field.upper() if field.startswith(("helm_", "helmfile_")) else field.replace("_", "-")


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


class Options(BaseModel):
    """The parameters that only the plugin has. The others are fields of Settings."""

    model_config = ConfigDict(alias_generator=_parameter_name, frozen=True)

    renderer: Literal["auto", "helmfile", "kustomize", "helm", "directory"] = Field(
        "auto", description="What renders the folder; auto goes by its files."
    )
    inject_namespace: bool = Field(True, description="Fill in missing namespaces.")
    keep_release_namespaces: bool | None = Field(
        None, description="Whether a release's or a chart's namespace wins over the destination."
    )
    stamp_instance: bool = Field(True, description="Label objects with the app's name.")
    include_crds: bool = Field(True, description="Render the charts' crds folders.")
    release_name: str | None = Field(None, description="For a chart. Default: the app's name.")
    values_files: list[str] = Field([], description="For a chart: files in the repository.")
    values: str | None = Field(None, description="For a chart: values as YAML.")
    recurse: bool = Field(False, description="For plain manifests: read subfolders too.")
    jsonnet_ext_vars: dict[str, str] = Field({}, description="For Jsonnet: variables, as strings.")
    jsonnet_ext_code: dict[str, str] = Field({}, description="For Jsonnet: variables, as code.")
    jsonnet_tlas: dict[str, str] = Field({}, description="For Jsonnet: arguments, as strings.")
    jsonnet_tla_code: dict[str, str] = Field({}, description="For Jsonnet: arguments, as code.")
    jsonnet_libs: list[str] = Field(
        [], description="For Jsonnet: folders, from the repository's top."
    )

    helmfile_environment: str = Field(
        "", alias="helmfile-environment", description="For a helmfile: its environment."
    )
    helmfile_selectors: Annotated[list[str], BeforeValidator(_listed)] = Field(
        [],
        alias="helmfile-selectors",
        description="For a helmfile: selectors such as tier=web. A release has to match one.",
    )

    helmfile_global_options: str = Field("", description="For helmfile, such as -e prod.")
    helmfile_template_options: str = Field("", description="For helmfile template.")
    helm_template_options: str = Field("", description="For helm template.")
    helmfile_use_context_namespace: bool | None = Field(
        None, description="As in argo-cd-helmfile: whether releases keep their namespaces."
    )
    helmfile_init_script_file: str = Field("", description="Run with bash, if the sidecar allows.")
    helmfile_helmfile: str = Field("", description="An inline helmfile, if the sidecar allows.")
    helmfile_helmfile_strategy: Literal["REPLACE", "INCLUDE"] = Field(
        "REPLACE", description="What the inline helmfile does to the folder's."
    )


def _pairs(option: Option, value: object) -> object:
    """Turn KEY=VALUE strings into a mapping, for a parameter that is a map."""
    if option.shape is not Mapping or not isinstance(value, (str, list)):
        return value
    return dict(
        pair.strip().partition("=")[::2] for text in as_tuple(value) for pair in text.split(",")
    )


_FROM_SETTINGS: dict[str, Any] = {
    name: (
        Annotated[written_as(option.annotation) | None, BeforeValidator(partial(_pairs, option))],
        Field(option.plugin_default, alias=option.parameter, description=option.offer.help),
    )
    for name, option in OPTIONS.items()
    if option.parameter
}
Parameters = create_model("Parameters", __base__=Options, **_FROM_SETTINGS)
NAMES = {str(field.alias): name for name, field in Parameters.model_fields.items()}

# Parameters that mean something to some renderers only.
ONLY_FOR = {
    **dict.fromkeys(("release_name", "values_files", "values"), ("helm",)),
    **{field: ("helmfile",) for field in Options.model_fields if field.startswith("helmfile_")},
    "keep_release_namespaces": ("helmfile", "kustomize"),
    "helm_template_options": ("helmfile", "helm"),
    "recurse": ("directory",),
    **{field: ("directory",) for field in Options.model_fields if field.startswith("jsonnet_")},
}


def announcements(model: type[BaseModel] | None, with_stock: bool) -> list[JsonObject]:
    own = announce(model) if model else []
    names = {entry["name"] for entry in own}
    stock = announce(Parameters) if with_stock else []
    return own + [entry for entry in stock if entry["name"] not in names]


def with_parameters(
    build: Callable[[BuildEnvironment, Any], Manifest],
    model: type[BaseModel] | None,
    app: BuildEnvironment,
) -> Manifest:
    """Call `build` with a plugin's own parameters, and refuse any that nothing has read."""
    if model is None:
        return build(app, None)
    own = {entry["name"] for entry in announce(model)}
    takes_any = model.model_config.get("extra") in ("allow", "ignore")
    stock = set() if takes_any else app.parameters.keys() & NAMES.keys() - own
    given = {name: value for name, value in app.parameters.items() if name not in stock}
    if not takes_any:
        for name in sorted(given.keys() - own):
            if meant := meant_by(name, NAMES.keys() - own):
                raise ConfigError(f"unknown parameter {name!r}; did you mean {meant!r}?")
    taken_parameters(app).update(given)
    manifest = build(app, read_parameters(model, given))
    if stock - taken_parameters(app):
        read_parameters(model, app.parameters)
    return manifest
