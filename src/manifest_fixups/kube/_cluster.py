"""A cluster's version and feature gates, with the schemas and the APIs that follow from them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from manifest_fixups._errors import ConfigError
from manifest_fixups._typos import meant_by
from manifest_fixups.kube._api.kinds import is_built_in
from manifest_fixups.kube._api.removed_apis import api_removal, first_release
from manifest_fixups.kube._schema.table import SchemaTable, all_gates, all_kinds, releases

ARGOCD_GROUP = "argoproj.io"
ARGOCD_KINDS = ("Application", "ApplicationSet", "AppProject")
DEFAULT_VERSION = "1.34"
_VERSION = re.compile(r"v?(1\.([0-9]{1,4})(\.[0-9]+)?)([.+-].*)?")


class Version(NamedTuple):
    """A Kubernetes version. For v1.30.2-eks the `number` is "1.30.2" and the `minor` is 30."""

    number: str
    minor: int

    @classmethod
    def parse(cls, text: str) -> Version | None:
        found = _VERSION.fullmatch(text)
        return cls(found[1], int(found[2])) if found else None


class Unserved(NamedTuple):
    """Why a cluster does not serve a kind."""

    words: str
    was_removed: bool = False
    is_certain: bool = True


@dataclass(frozen=True)
class Cluster:
    """The API of the cluster that manifests are rendered and checked for.

    Args:
        version: Its version as the user wrote it, or None if that is not known.
        api_versions: The APIs that charts are told of, each as GROUP/VERSION or with a /Kind.
        feature_gates: Those that are switched on or off, whatever their defaults.
    """

    version: str | None = None
    api_versions: tuple[str, ...] = ()
    feature_gates: tuple[tuple[str, bool], ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.version, (str, type(None))):
            raise ConfigError('kube_version must be a string: as a number, "1.30" would be 1.3')

    @classmethod
    def of(cls, version: str | None, feature_gates: Mapping[str, bool] | None = None) -> Cluster:
        """Return a cluster, or raise ConfigError if its version or one of its gates is wrong."""
        cluster = cls(version, feature_gates=gates_from(feature_gates or {}))
        cluster.parsed_version()
        return cluster

    @cached_property
    def schemas(self) -> SchemaTable:
        """The built-in types as it has them."""
        return _schemas_of(self.described_minor, self.feature_gates)

    def parsed_version(self) -> Version:
        """Return its version, or the default one if none was given."""
        text = DEFAULT_VERSION if self.version is None else self.version
        if not (version := Version.parse(text)):
            raise ConfigError(f"{text!r} is no Kubernetes version such as 1.34")
        return version

    @cached_property
    def minor(self) -> int:
        """Its minor release, such as 34 for Kubernetes 1.34."""
        return self.parsed_version().minor

    @cached_property
    def described_minor(self) -> int:
        """Its minor release, or the nearest one whose fields and gates are known."""
        return min(max(self.minor, releases()[0]), releases()[-1])

    @property
    def is_described(self) -> bool:
        """Whether its version was given, and is one whose fields and gates are known."""
        return self.version is not None and self.minor == self.described_minor

    def has_gate(self, name: str) -> bool:
        """Say whether a feature gate is on. One that its release lacks is off."""
        first, on_from = all_gates()[name]
        by_default = on_from is not None and on_from <= self.described_minor
        return first <= self.described_minor and self._switches.get(name, by_default)

    @cached_property
    def _switches(self) -> dict[str, bool]:
        return dict(self.feature_gates)

    def unserved(self, api_version: str, kind: str) -> Unserved | None:
        """Say why it does not serve a kind. Return None if it does, or if a CRD may define it."""
        return _unserved(self, api_version, kind)

    def as_argocd_sees_it(self) -> Cluster:
        """Return it with a full version and every kind, where Helm by itself knows only groups."""
        number = self.parsed_version().number
        version = number if number.count(".") == 2 else f"{number}.0"
        return Cluster(version, tuple(sorted(set(self._all_apis()))))

    def _all_apis(self) -> Iterator[str]:
        built_in = [type_ for type_ in self.schemas.kinds if not self.unserved(*type_)]
        of_argocd = [(f"{ARGOCD_GROUP}/v1alpha1", kind) for kind in ARGOCD_KINDS]
        given = [api for listed in self.api_versions for api in listed.split(",")]
        for api in (*map("/".join, built_in + of_argocd), *given):
            # A chart may also ask for a kind's group and version alone.
            yield from (api, re.sub(r"/[A-Z]\w*$", "", api))


DEFAULT_CLUSTER = Cluster()


@cache
def most_lenient_cluster() -> Cluster:
    """Return the cluster that accepts the most, for where the real one is not known."""
    gates = {name: not name.startswith("Strict") for name in all_gates()}
    return Cluster(f"1.{releases()[-1]}", (), gates_from(gates))


def notes_on_versions(clusters: Iterable[Cluster]) -> list[str]:
    """Return a note for each version that is beyond those whose fields and gates are known."""
    nearest = {cluster.minor: cluster.described_minor for cluster in clusters}
    return [
        f"the fields and feature gates of Kubernetes 1.{minor} are taken to be those of 1.{known}"
        for minor, known in sorted(nearest.items())
        if minor != known
    ]


def gates_from(given: Mapping[str, bool] | Iterable[str]) -> tuple[tuple[str, bool], ...]:
    """Return feature gates from a mapping, or from texts such as "A=true,B=false"."""
    if not isinstance(given, Mapping):
        pairs = [pair.partition("=") for text in given for pair in text.split(",")]
        values = {"true": True, "false": False}
        if wrong := [name for name, _, value in pairs if value.strip().lower() not in values]:
            raise ConfigError(f"write the feature gate {wrong[0]!r} as NAME=true or NAME=false")
        given = {name.strip(): values[value.strip().lower()] for name, _, value in pairs}
    for name, value in given.items():
        if name not in all_gates():
            meant = meant_by(name, all_gates())
            advice = f"did you mean {meant!r}?" if meant else "if it changes no field, leave it out"
            raise ConfigError(f"the feature gate {name!r} is not known; {advice}")
        if not isinstance(value, bool):
            raise ConfigError(f"the feature gate {name} must be true or false")
    return tuple(sorted(given.items()))


@cache
def _schemas_of(minor: int, feature_gates: tuple[tuple[str, bool], ...]) -> SchemaTable:
    return SchemaTable(minor, Cluster(f"1.{minor}", (), feature_gates).has_gate)


@cache
def _unserved(cluster: Cluster, api_version: str, kind: str) -> Unserved | None:
    group, _, version = api_version.rpartition("/")
    table, minor, row = cluster.schemas, cluster.minor, all_kinds().get((api_version, kind))
    versions = table.api_versions_of(kind)
    removal = api_removal(api_version, kind)
    if row and row.last < cluster.described_minor and not removal:
        stable = [other for other in versions if other.endswith("/v1")]
        removal = row.last + 1, next(iter(stable or versions), None)
    if removal and removal[0] <= minor:
        successor = f"its successor is {removal[1]}" if removal[1] else "it has no successor"
        words = f"{api_version} was removed in 1.{removal[0]}, and {successor}"
        return Unserved(words, was_removed=True)
    first = row.first if row and row.first > releases()[0] else first_release(api_version, kind)
    if minor < first:
        words = f"{api_version} has {kind} only from Kubernetes 1.{first} on"
        return Unserved(words, is_certain=cluster.version is not None)
    if row and not row.is_on_by_default:
        return Unserved(f"{api_version} is off by default", is_certain=False)
    if row or removal:
        return None
    groups = {api_version.rpartition("/")[0] for api_version, _ in all_kinds()}
    # Only Kubernetes' own groups may lack a dot, so anything else may be a namesake's CRD.
    own_groups = (version.rpartition("/")[0].replace(".", "") for version in versions)
    is_misspelt = meant_by(group.replace(".", ""), own_groups)
    if "." in group and not (group in groups or is_built_in(group, kind) or is_misspelt):
        return None
    meant = None if versions else meant_by(kind, (name for _, name in table.kinds))
    advice = f"; did you mean {meant}?" if meant else ""
    advice += f"; it is at {', '.join(versions)}" if versions else ""
    # Another release may have a kind or a version that the table lacks.
    could_be_another = minor not in releases() and group in groups and not meant
    could_be_another &= minor > releases()[-1] or not version[1:].isdigit()
    return Unserved(f"{api_version} has no {kind}{advice}", is_certain=not could_be_another)
