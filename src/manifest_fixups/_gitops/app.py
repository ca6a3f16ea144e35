"""An Application or an ApplicationSet, and how its fields and files are read."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from manifest_fixups._data import JsonObject, JsonValue, dig, mapping_at, mappings_at, values_at
from manifest_fixups._model import Resource
from manifest_fixups._yaml.scalars import as_text
from manifest_fixups.kube._apply.applier import APP_OPTIONS, Applier
from manifest_fixups.kube._apply.handling import Handling
from manifest_fixups.kube._cluster import ARGOCD_GROUP

IN_CLUSTER = "https://kubernetes.default.svc"
APP_KINDS = ((ARGOCD_GROUP, "Application"), (ARGOCD_GROUP, "ApplicationSet"))
MOST_APPS = 20_000
FINALIZER = "resources-finalizer.argocd.argoproj.io"
# Which root is meant: its file, whether it is a set, and its name.
Definition: TypeAlias = tuple[str | None, bool, str]


@dataclass(frozen=True, eq=False)
class App:
    """An Application or an ApplicationSet.

    Args:
        body: Its data.
        parents: The names of the apps and sets that led to it, from the root down.
        is_generated: The last of its `parents` is a set, which may have the name of an app.
        file: The file that a root is written in.
        keeps_nulls: It is applied on the server's side. Otherwise `valuesObject` loses its nulls.
        helmfile: In a checkout without Applications, the folder whose helmfile is the one app.
    """

    body: JsonObject = field(repr=False)
    parents: tuple[str, ...] = ()
    file: str | None = None
    helmfile: str | None = None
    is_generated: bool = False
    keeps_nulls: bool = False

    @classmethod
    def of_helmfile(cls, folder: str, namespace: str | None) -> App:
        body = {"metadata": {"name": "helmfile"}, "spec": {"destination": {"namespace": namespace}}}
        return cls(body, helmfile=folder)

    @classmethod
    def of_source(cls, source: JsonObject, name: str = "roots", namespace: str = "argocd") -> App:
        """Return an app that renders one `source`, as someone does who installs the first apps."""
        destination = {"server": IN_CLUSTER, "namespace": namespace}
        return cls(
            {"metadata": {"name": name}, "spec": {"source": source, "destination": destination}}
        )

    @property
    def name(self) -> str:
        return text_at(self.body, "metadata", "name")

    @property
    def is_a_set(self) -> bool:
        return self.body.get("kind") == "ApplicationSet"

    @property
    def spec(self) -> JsonObject:
        return mapping_at(self.body, "spec")

    @property
    def home(self) -> str:
        """The namespace of the Application itself."""
        return text_at(self.body, "metadata", "namespace")

    @property
    def namespace(self) -> str | None:
        """The namespace of its destination."""
        return text_at(self.spec, "destination", "namespace") or None

    @property
    def project(self) -> str:
        return text_at(self.spec, "project") or "default"

    @cached_property
    def sources(self) -> list[JsonObject]:
        several = list(mappings_at(self.spec, ("sources", "*")))
        dry = mapping_at(self.spec, "sourceHydrator", "drySource")
        found = several or [source for source in [dry or mapping_at(self.spec, "source")] if source]
        return found if self.keeps_nulls else list(map(_without_nulls, found))

    @property
    def owner(self) -> tuple[bool, tuple[str, ...]]:
        """A value that is equal for the apps of one set or parent."""
        return self.is_generated, self.parents[-1:]

    @property
    def has_finalizer(self) -> bool:
        """Whether deleting the Application deletes its objects."""
        finalizers = texts_at(self.body, "metadata", "finalizers")
        return any(finalizer.startswith(FINALIZER) for finalizer in finalizers)

    @property
    def definition(self) -> Definition:
        return self.file, self.is_a_set, self.name

    @property
    def place(self) -> str:
        """The file, or the parent app, that defines this app, as messages show it."""
        return self.parents[-1] if self.parents else self.file or ""


def _without_nulls(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def text_at(value: JsonValue, *keys: str) -> str:
    """Return a field that Argo CD reads as a string. A missing field is empty."""
    found = dig(value, keys)
    return "" if found is None else as_text(found)


def texts_at(value: JsonValue, *keys: str) -> list[str]:
    return [text_at(item) for _, item in values_at(value, (*keys, "*"))]


def apps_among(resources: Iterable[Resource]) -> list[App]:
    """Return the Applications and sets in files, as kubectl would apply them."""
    own = (resource for resource in resources if resource.group_kind in APP_KINDS)
    return [App(resource.read(), file=resource.origin.file) for resource in own]


def handling_by(parent: App, body: JsonObject) -> Handling:
    """Return what the sync of a `parent` does with an Application or a set that it renders."""
    annotations = {k: text_at(v) for k, v in mapping_at(body, "metadata", "annotations").items()}
    return applier_of(parent).handling((ARGOCD_GROUP, text_at(body, "kind")), annotations)


def normalized(name: str) -> str:
    """Return a name as Argo CD makes it fit for DNS."""
    return re.sub("[^-a-z0-9.]", "-", name.lower())[:253].strip("-.")


def applier_of(app: App) -> Applier:
    """Return Argo CD with an app's sync options, leaving out those that it does not know."""
    given = (option.partition("=") for option in texts_at(app.spec, "syncPolicy", "syncOptions"))
    known = [f"{key}={value}" for key, _, value in given if value in APP_OPTIONS.get(key, ())]
    # Argo CD takes this one from an annotation, and passes over it among the sync options.
    known = [option for option in known if not option.startswith("ServerSideDiff=")]
    comparing = text_at(app.body, "metadata", "annotations", "argocd.argoproj.io/compare-options")
    if "ServerSideDiff=true" in map(str.strip, comparing.split(",")):
        known.append("ServerSideDiff=true")
    # Here it is known that the app applies on the client's side unless it says otherwise.
    if not any(option.startswith("ServerSideApply=") for option in known):
        known.append("ServerSideApply=false")
    return Applier("argocd", known)
