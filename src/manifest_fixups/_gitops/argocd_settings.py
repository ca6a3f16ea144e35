"""Argo CD's own settings, as far as the repository holds them: its projects and `argocd-cm`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from manifest_fixups._data import JsonObject, mapping_at, mappings_at, same
from manifest_fixups._errors import FixupError
from manifest_fixups._gitops.app import App, text_at, texts_at
from manifest_fixups._gitops.projects import Project
from manifest_fixups._model import Resource
from manifest_fixups._model.files import first_value_in
from manifest_fixups.kube import INSTANCE_LABEL, Kind
from manifest_fixups.kube._cluster import ARGOCD_GROUP

_IGNORING = "resource.customizations.ignoreDifferences."
BUILD_OPTIONS = "kustomize.buildOptions"
_ALWAYS_EXCLUDED = (
    {"apiGroups": ["events.k8s.io", "metrics.k8s.io"]},
    {"apiGroups": [""], "kinds": ["Event"]},
    {"apiGroups": ["coordination.k8s.io"], "kinds": ["Lease"]},
)


def is_a_setting(resource: Resource) -> bool:
    """Say whether an object is an AppProject, or the ConfigMap with Argo CD's own settings."""
    is_argocd_cm = (resource.group_kind, resource.name) == (("", "ConfigMap"), "argocd-cm")
    return is_argocd_cm or resource.group_kind == (ARGOCD_GROUP, "AppProject")


@dataclass(frozen=True)
class ArgoSettings:
    """The `projects` by name, and the `config_map` that is called argocd-cm, which may be empty.

    A project is None where it exists, but what it permits is not known.
    """

    projects: Mapping[str, Project | None]
    config_map: JsonObject

    @classmethod
    def of(cls, rendered: Iterable[Resource], written: Iterable[Resource]) -> ArgoSettings:
        """Read the objects that apps render, and for other names those `written` in plain files."""
        bodies = _bodies(written) | _bodies(rendered)
        config_map = bodies.pop(("ConfigMap", "argocd-cm"), None) or {}
        # A global project adds its own permissions to those of others.
        are_known = "globalProjects" not in mapping_at(config_map, "data")
        projects = {
            name: Project(name, mapping_at(body, "spec")) if body and are_known else None
            for (_, name), body in bodies.items()
        }
        return cls(projects, config_map)

    def project_of(self, app: App) -> Project | None:
        return self.projects.get(app.project)

    @property
    def build_options(self) -> dict[str, str]:
        """kustomize's options, by the version that a source names. The default is under ""."""
        keys = (key for key in self._data if key.startswith(BUILD_OPTIONS))
        return {key[len(BUILD_OPTIONS) + 1 :]: text_at(self._data, key) for key in keys}

    @property
    def tracking_label(self) -> str | None:
        """The label in which Argo CD writes the name of each object's app, if it uses one."""
        if "label" not in text_at(self._data, "application.resourceTrackingMethod"):
            return None
        return text_at(self._data, "application.instanceLabelKey") or INSTANCE_LABEL

    @cached_property
    def ignored(self) -> list[JsonObject]:
        """The differences that all apps ignore, as an app would list them."""
        found = []
        for key in (key for key in self._data if key.startswith(_IGNORING)):
            group, _, kind = key.removeprefix(_IGNORING).rpartition("_")
            group, kind = ("*", "*") if kind == "all" else (group, kind)
            found += [entry | {"group": group, "kind": kind} for entry in self._mappings(key)]
        return found

    @cached_property
    def filters(self) -> tuple[list[JsonObject], list[JsonObject]]:
        """The entries of `resource.exclusions`, and those of `resource.inclusions`."""
        return self._mappings("resource.exclusions"), self._mappings("resource.inclusions")

    def excludes(self, kind: Kind, server: str) -> bool:
        """Say whether Argo CD neither applies nor prunes a `kind` in the cluster at `server`."""

        def matches(entry: JsonObject, key: str, value: str) -> bool:
            return any(fnmatchcase(value, glob) for glob in texts_at(entry, key) or ["*"])

        def lists_the_kind(entry: JsonObject) -> bool:
            has_kind = not {"*", kind[1]}.isdisjoint(texts_at(entry, "kinds") or ["*"])
            return has_kind and matches(entry, "apiGroups", kind[0])

        exclusions, inclusions = (
            [entry for entry in entries if matches(entry, "clusters", server)]
            for entries in self.filters
        )
        is_included = not inclusions or any(map(lists_the_kind, inclusions))
        return not is_included or any(map(lists_the_kind, (*_ALWAYS_EXCLUDED, *exclusions)))

    @property
    def _data(self) -> JsonObject:
        return mapping_at(self.config_map, "data")

    def _mappings(self, key: str) -> list[JsonObject]:
        """Return the mapping, or the list of them, that a key holds as YAML."""
        with suppress(FixupError):  # Then nothing is left out, and so nothing is hidden.
            value = first_value_in(text_at(self._data, key), key)
            return [value] if isinstance(value, dict) else list(mappings_at(value, ("*",)))
        return []


def _bodies(resources: Iterable[Resource]) -> dict[tuple[str, str], JsonObject | None]:
    """Return each setting by its kind and name, or None for one that has different versions."""
    versions = defaultdict(list)
    for resource in filter(is_a_setting, resources):
        versions[resource.kind, resource.name].append(resource.read())
    return {
        key: first if all(same(first, other) for other in others) else None
        for key, (first, *others) in versions.items()
    }
