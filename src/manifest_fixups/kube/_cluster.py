"""A cluster's version, with the schemas and the APIs that follow from it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from manifest_fixups._errors import ConfigError
from manifest_fixups._typos import meant_by
from manifest_fixups.kube._api.kinds import is_built_in
from manifest_fixups.kube._api.removed_apis import api_removal, first_release
from manifest_fixups.kube._schema.schemas import SchemaTable, shipped_table

ARGOCD_GROUP = "argoproj.io"
ARGOCD_KINDS = ("Application", "ApplicationSet", "AppProject")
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
    """

    version: str | None = None
    api_versions: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.version, (str, type(None))):
            raise ConfigError('kube_version must be a string: as a number, "1.30" would be 1.3')

    @property
    def schemas(self) -> SchemaTable:
        return shipped_table()

    def parsed_version(self) -> Version:
        """Return its version, or that of the schemas if none was given."""
        text = self.schemas.version if self.version is None else self.version
        if not (version := Version.parse(text)):
            raise ConfigError(f"{text!r} is no Kubernetes version such as 1.34")
        return version

    @property
    def minor(self) -> int:
        return self.parsed_version().minor

    def unserved(self, api_version: str, kind: str) -> Unserved | None:
        """Say why it does not serve a kind. Return None if it does, or if a CRD may define it."""
        return _unserved(self.schemas, self.minor, api_version, kind)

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


@cache
def _unserved(table: SchemaTable, minor: int, api_version: str, kind: str) -> Unserved | None:
    group, _, version = api_version.rpartition("/")
    if removal := api_removal(api_version, kind):
        successor = f"its successor is {removal[1]}" if removal[1] else "it has no successor"
        words = f"{api_version} was removed in 1.{removal[0]}, and {successor}"
        return Unserved(words, was_removed=True) if removal[0] <= minor else None
    if minor < (first := first_release(api_version, kind)):
        return Unserved(f"{api_version} has {kind} only from Kubernetes 1.{first} on")
    versions = table.api_versions_of(kind)
    if api_version in versions:
        is_stable = version[1:].isdigit()
        return None if is_stable else Unserved(f"{api_version} is off by default", is_certain=False)
    groups = {api_version.rpartition("/")[0] for api_version, _ in table.kinds}
    # Only Kubernetes' own groups may lack a dot, so anything else may be a namesake's CRD.
    own_groups = (version.rpartition("/")[0].replace(".", "") for version in versions)
    is_misspelt = meant_by(group.replace(".", ""), own_groups)
    if "." in group and not (group in groups or is_built_in(group, kind) or is_misspelt):
        return None
    meant = None if versions else meant_by(kind, (name for _, name in table.kinds))
    advice = f"; did you mean {meant}?" if meant else ""
    advice += f"; it is at {', '.join(versions)}" if versions else ""
    # Another release may have a kind or a version that the table lacks.
    table_minor = Cluster(table.version).minor
    could_be_another = minor != table_minor and group in groups and not meant
    could_be_another &= minor > table_minor or not version[1:].isdigit()
    return Unserved(f"{api_version} has no {kind}{advice}", is_certain=not could_be_another)
