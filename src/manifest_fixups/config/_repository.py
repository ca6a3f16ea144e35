"""The key `repository` of fixups.yaml, which tells `apps` and `review` about Argo CD."""

from __future__ import annotations

import os
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, field_validator, model_validator

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError
from manifest_fixups.config._steps import KEYS
from manifest_fixups.kube._api.names import is_dns_label
from manifest_fixups.kube._cluster import Cluster, gates_from


def _in_the_checkout(path: str) -> str:
    if os.path.normpath(path).split("/")[0] in ("", ".."):
        raise ConfigError(f"{path!r} leads out of the repository; write it from the top of that")
    return os.path.normpath(path)


_Path = Annotated[str, AfterValidator(_in_the_checkout)]
FeatureGates = Annotated[dict[str, bool], AfterValidator(lambda gates: dict(gates_from(gates)))]


class ChartRoot(BaseModel):
    """A chart that renders the first Applications. The other keys are those of a Helm source."""

    model_config = KEYS

    chart: _Path = Field(description="Its folder.")
    value_files: list[str] = Field(
        default=[], description="From that folder, or with a / from the top."
    )
    values_object: JsonObject | None = None
    release_name: str | None = None
    namespace: str = "argocd"


class Environment(BaseModel):
    """One Argo CD."""

    model_config = KEYS

    name: str
    roots: list[_Path | ChartRoot] = Field(
        [], description="Files, folders, kustomizations or charts with its first Applications."
    )
    kube_version: str | None = Field(None, description='Such as "1.34", in quotes.')
    feature_gates: FeatureGates = Field(
        default={}, description="Those that are switched on or off."
    )
    api_versions: list[str] = Field(
        default=[], description="What charts see beside the built-in APIs."
    )
    clusters: _Path | list[_Path] = Field(
        default=[], description="Files or folders of cluster Secrets."
    )
    kustomize_options: list[str] = Field(
        default=[], description="Used in place of those in argocd-cm."
    )
    argocd_namespace: str | None = Field(None, description="The one that Argo CD itself is in.")

    @field_validator("name")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not is_dns_label(name.lower().replace("_", "-").replace(".", "-")):
            raise ConfigError("an environment's name may have only letters, digits, -, _ and .")
        return name

    @field_validator("kube_version")
    @classmethod
    def _is_a_version(cls, version: str | None) -> str | None:
        Cluster(version).parsed_version()
        return version


class Plugin(BaseModel):
    """How the apps of another config management plugin are rendered."""

    model_config = KEYS

    like: Literal["helm", "kustomize", "directory", "helmfile"] | None = Field(
        None, description="The renderer that the plugin runs."
    )
    options: list[str] = Field(
        default=[], description="Its flags, which may use Argo CD's variables."
    )
    values: str = Field("", description="For Helm: values as YAML, or a variable that has them.")
    ignore: list[str] = Field(
        default=[], description="Variables and parameters that change no render."
    )
    command: list[str] = Field(default=[], description="Or else a program and its arguments.")
    programs: list[str] = Field(default=[], description="Further programs that the command starts.")

    @model_validator(mode="after")
    def _is_of_one_sort(self) -> Plugin:
        if bool(self.like) == bool(self.command):
            raise ConfigError("a plugin needs either `like` or `command`")
        allowed = {
            "helm": {"like", "options", "values", "ignore"},
            "kustomize": {"like", "options", "ignore"},
            "directory": {"like", "options", "ignore"},
            "helmfile": {"like"},
            None: {"command", "programs"},
        }
        if others := self.model_fields_set - allowed[self.like]:
            sort = f"is like {self.like}" if self.like else "is a command"
            raise ConfigError(f"{min(others)} does nothing for a plugin that {sort}; remove it")
        return self


class Skipped(BaseModel):
    """Apps that are neither rendered for their own sake nor reviewed."""

    model_config = KEYS

    app: str = Field(description="The name of an app or a set, or a glob.")
    reason: str = Field(min_length=1, description="Why it is left out.")


class RepositorySection(BaseModel):
    """What `apps` and `review` are told of the repository whose top this file is at."""

    model_config = KEYS

    environments: list[Environment] = []
    plugins: dict[str, Plugin] = Field(
        default={}, description='By name or glob. "" is for no name.'
    )
    generators: dict[str, list[JsonObject]] = Field(
        default={}, description="By the name of a set, what its generator would get from a service."
    )
    mirrors: dict[str, str] = Field(
        default={}, description="By the start of a URL, a folder to use."
    )
    trusted_remotes: list[str] = Field(
        default=[], description="Globs for URLs that may get credentials."
    )
    skip: list[Skipped] = []

    @field_validator("environments")
    @classmethod
    def _can_be_told_apart(cls, environments: list[Environment]) -> list[Environment]:
        names = [environment.name for environment in environments]
        for environment in environments:
            if names.count(environment.name) > 1:
                raise ConfigError(f"two environments are called {environment.name}; rename one")
            if len(names) > 1 and not environment.roots:
                raise ConfigError(f"{environment.name} needs roots, since there are others")
        return environments
