"""Argo CD's own settings, as far as the repository holds them: its projects and `argocd-cm`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from manifest_fixups._data import JsonObject, mapping_at, same
from manifest_fixups._errors import FixupError
from manifest_fixups._gitops.app import App, text_at
from manifest_fixups._gitops.projects import Project
from manifest_fixups._model import Resource
from manifest_fixups._model.files import first_value_in

_IGNORING = "resource.customizations.ignoreDifferences."


@dataclass(frozen=True)
class ArgoSettings:
    """The `projects` by name, and the `ignored` differences of all apps, as an app would list them.

    A project is None where it exists, but what it permits is not known.
    """

    projects: Mapping[str, Project | None]
    ignored: list[JsonObject]

    @classmethod
    def of(cls, rendered: Iterable[Resource], written: Iterable[Resource]) -> ArgoSettings:
        """Read the objects that apps render, and for other names those `written` in plain files."""
        bodies = _bodies(written) | _bodies(rendered)
        data = mapping_at(bodies.pop(("ConfigMap", "argocd-cm"), None), "data")
        # A global project adds its own permissions to those of others.
        are_known = "globalProjects" not in data
        projects = {
            name: Project(name, mapping_at(body, "spec")) if body and are_known else None
            for (_, name), body in bodies.items()
        }
        return cls(projects, list(_ignored_differences(data)))

    def project_of(self, app: App) -> Project | None:
        return self.projects.get(app.project)


def _bodies(resources: Iterable[Resource]) -> dict[tuple[str, str], JsonObject | None]:
    """Return each object by its kind and name, or None for one that has different versions."""
    versions = defaultdict(list)
    for resource in resources:
        versions[resource.kind, resource.name].append(resource.read())
    return {
        key: first if all(same(first, other) for other in others) else None
        for key, (first, *others) in versions.items()
    }


def _ignored_differences(data: JsonObject) -> Iterator[JsonObject]:
    for key in (key for key in data if key.startswith(_IGNORING)):
        group, _, kind = key.removeprefix(_IGNORING).rpartition("_")
        kinds = {"group": "*", "kind": "*"} if kind == "all" else {"group": group, "kind": kind}
        with suppress(FixupError):  # Then nothing is ignored, and so nothing is hidden.
            yield mapping_at(first_value_in(text_at(data, key), key)) | kinds
