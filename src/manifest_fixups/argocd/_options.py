"""The parameters of our own plugin."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


def _parameter_name(field: str) -> str:
    """Those that come from argo-cd-helmfile keep their names."""
    return field.upper() if field.startswith(("helm_", "helmfile_")) else field.replace("_", "-")


class Options(BaseModel):
    model_config = ConfigDict(alias_generator=_parameter_name, frozen=True)

    renderer: Literal["auto", "helmfile", "kustomize", "helm", "directory"] = Field(
        "auto", description="What renders the folder; auto goes by its files."
    )
    inject_namespace: bool = Field(True, description="Fill in missing namespaces.")
    default_namespace: str | None = Field(
        None, description="For what has none. Default: the destination namespace."
    )
    keep_release_namespaces: bool | None = Field(
        None, description="Whether a helmfile release's namespace wins over the destination."
    )
    cluster_scoped: list[str] = Field([], description="Kinds without a namespace, as Kind.group.")
    create_namespaces: bool | None = Field(
        None, description="Add Namespaces. Default: only where there is no destination namespace."
    )
    skip_namespaces: list[str] = Field([], description="Namespaces not to add.")
    stamp_instance: bool = Field(True, description="Label objects with the app's name.")
    instance_label: str = Field("app.kubernetes.io/instance", description="That label's key.")
    instance_conflict: Literal["keep", "overwrite", "error"] = Field(
        "keep", description="Where a chart sets that label itself."
    )
    server_side_large: bool = Field(True, description="Server-side apply for very large objects.")
    allow_empty: bool = Field(False, description="Accept a render without objects.")
    include_crds: bool = Field(True, description="Render the charts' crds folders.")
    config: str | None = Field(None, description="Default: fixups.yaml, if it is there.")
    release_name: str | None = Field(None, description="For a chart. Default: the app's name.")
    values_files: list[str] = Field([], description="For a chart: files in the repository.")
    values: str | None = Field(None, description="For a chart: values as YAML.")
    recurse: bool = Field(False, description="For plain manifests: read subfolders too.")

    helmfile_global_options: str = Field("", description="For helmfile, such as -e prod.")
    helmfile_template_options: str = Field("", description="For helmfile template.")
    helm_template_options: str = Field("", description="For helm template.")
    helmfile_use_context_namespace: bool | None = Field(
        None, description="The same as keep-release-namespaces."
    )
    helmfile_init_script_file: str = Field("", description="Run with bash, if the sidecar allows.")
    helmfile_helmfile: str = Field("", description="An inline helmfile, if the sidecar allows.")
    helmfile_helmfile_strategy: Literal["REPLACE", "INCLUDE"] = Field(
        "REPLACE", description="What the inline helmfile does to the folder's."
    )


NAMES = {_parameter_name(field): field for field in Options.model_fields}

# Parameters that mean something to some renderers only.
ONLY_FOR = {
    **dict.fromkeys(("release_name", "values_files", "values"), ("helm",)),
    **{field: ("helmfile",) for field in Options.model_fields if field.startswith("helmfile_")},
    "keep_release_namespaces": ("helmfile",),
    "helm_template_options": ("helmfile", "helm"),
    "recurse": ("directory",),
}
