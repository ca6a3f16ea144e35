"""What Argo CD tells a plugin."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from manifest_fixups._data import JsonObject, mapping_at
from manifest_fixups._errors import ConfigError
from manifest_fixups.kube._cluster import Version

Parameter = str | list[str] | dict[str, str]


@dataclass(frozen=True)
class BuildEnvironment:
    """What Argo CD tells a plugin. A variable that is missing or empty is None.

    The Application has an `instance_name`, a `project` and a `destination_namespace`. Its source is
    `source_path` in `repo_url` at `target_revision`, which is the commit `revision`. The cluster
    has `kube_version` and `api_versions`. `env` and `parameters` are those that the Application
    gives the plugin.
    """

    instance_name: str | None = None  # ARGOCD_APP_NAME, possibly namespace_name; for tracking
    destination_namespace: str | None = None
    project: str | None = None
    revision: str | None = None
    source_path: str | None = None
    repo_url: str | None = None
    target_revision: str | None = None
    kube_version: str | None = None
    api_versions: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)  # plugin.env, without prefix
    parameters: Mapping[str, Parameter] = field(default_factory=dict, repr=False)
    # `run_plugin` and the stock plugin's halves tell each other here which parameters they read.
    _taken: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    @classmethod
    def from_environ(cls, environ: Mapping[str, str] | None = None) -> BuildEnvironment:
        """Read it from the variables in `environ`, by default this process's."""
        variables = os.environ if environ is None else environ
        version = Version.parse(variables.get("KUBE_VERSION", ""))
        return cls(
            instance_name=variables.get("ARGOCD_APP_NAME") or None,
            destination_namespace=variables.get("ARGOCD_APP_NAMESPACE") or None,
            project=variables.get("ARGOCD_APP_PROJECT_NAME") or None,
            revision=variables.get("ARGOCD_APP_REVISION") or None,
            source_path=variables.get("ARGOCD_APP_SOURCE_PATH") or None,
            repo_url=variables.get("ARGOCD_APP_SOURCE_REPO_URL") or None,
            target_revision=variables.get("ARGOCD_APP_SOURCE_TARGET_REVISION") or None,
            kube_version=version.number if version else None,
            api_versions=tuple(re.findall(r"[^,\s]+", variables.get("KUBE_API_VERSIONS", ""))),
            env=without_prefix(variables, "ARGOCD_ENV_"),
            parameters=_parameters(variables.get("ARGOCD_APP_PARAMETERS") or "null"),
        )

    @property
    def app_name(self) -> str | None:
        """The Application's bare name, fit to name a Helm release."""
        return self.instance_name.rpartition("_")[2] if self.instance_name else None

    @property
    def repository_root(self) -> Path:
        """The top of what Argo CD sent, or this folder where that cannot be told.

        With `manifest-generate-paths`, Argo CD sends only a part of the repository.
        """
        return repository_root(self, "")


def taken_parameters(app: BuildEnvironment) -> set[str]:
    """Return the names that some part of the plugin has read so far. The caller may add to them."""
    return app._taken


def repository_root(app: BuildEnvironment, folder: str) -> Path:
    """Return `BuildEnvironment.repository_root` for an app that is in `folder`."""
    here = Path(folder).resolve()
    for path in (here, *here.parents):
        if path.parent.name == "_cmp_server":  # Argo CD unpacks each request in here.
            return path
    for name in reversed(_source_folders(app)):
        if here.name != name:
            break
        here = here.parent
    return here


def path_in_repository(app: BuildEnvironment, folder: str) -> str:
    """Return the path of the app's `folder` from the top of its whole repository."""
    source = _source_folders(app)
    below = Path(folder).resolve().relative_to(repository_root(app, folder)).parts
    is_its_source = source[len(source) - len(below) :] == below  # Or only a part was sent.
    return os.path.join(".", *(source if is_its_source else below))


def build_variables(app: BuildEnvironment) -> dict[str, str]:
    """Return the ARGOCD_APP_ variables that Argo CD sets for any source of an `app`."""
    revision = app.revision or ""
    values = {
        "NAME": app.instance_name,
        "NAMESPACE": app.destination_namespace,
        "PROJECT_NAME": app.project,
        "REVISION": revision,
        "REVISION_SHORT": revision[:7],
        "REVISION_SHORT_8": revision[:8],
        "SOURCE_PATH": app.source_path,
        "SOURCE_REPO_URL": app.repo_url,
        "SOURCE_TARGET_REVISION": app.target_revision,
    }
    return {f"ARGOCD_APP_{name}": value or "" for name, value in values.items()}


def cluster_variables(app: BuildEnvironment) -> dict[str, str]:
    """Return the variables that Argo CD sets beside `build_variables`, for a plugin alone."""
    return {"KUBE_VERSION": app.kube_version or "", "KUBE_API_VERSIONS": ",".join(app.api_versions)}


def parameter_variables(entries: Sequence[JsonObject]) -> dict[str, str]:
    """Return the variables in which Argo CD gives a plugin the `entries` of its `parameters`."""
    flat = {}
    for entry in entries:
        name = entry.get("name")
        if "string" in entry:
            flat[f"{name}"] = entry["string"]
        items = (*enumerate(entry.get("array") or ()), *mapping_at(entry, "map").items())
        flat |= {f"{name}_{key}": value for key, value in items}
    variables = {"PARAM_" + re.sub("[^A-Z0-9_]", "_", k.upper()): v for k, v in flat.items()}
    return variables | {"ARGOCD_APP_PARAMETERS": json.dumps(entries or None)}


def parameters_in(entries: Iterable[JsonObject]) -> dict[str, Parameter]:
    return {
        str(entry["name"]): entry.get("string") or entry.get("array") or entry.get("map") or ""
        for entry in entries
    }


def _source_folders(app: BuildEnvironment) -> tuple[str, ...]:
    return Path(os.path.normpath(app.source_path or ".").lstrip("/")).parts


def without_prefix(variables: Mapping[str, str], prefix: str) -> dict[str, str]:
    return {
        name.removeprefix(prefix): value
        for name, value in variables.items()
        if name.startswith(prefix) and name != prefix
    }


def _parameters(text: str) -> dict[str, Parameter]:
    try:
        return parameters_in(json.loads(text) or ())
    except (ValueError, TypeError, KeyError, AttributeError):
        raise ConfigError("ARGOCD_APP_PARAMETERS is not a JSON list of named parameters") from None
