"""Decides whether a kind lives in a namespace."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from manifest_fixups._errors import ConfigError
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups._replaceable import Replaceable
from manifest_fixups.kube import CRD, Kind, is_built_in, kind_name
from manifest_fixups.kube._api.kinds import built_in_is_cluster_scoped, catalogue_is_cluster_scoped
from manifest_fixups.options import as_tuple, require_choice

UnknownScope: TypeAlias = Literal["namespaced", "skip", "error"]


@dataclass(frozen=True)
class Scope(Replaceable):
    """Whether a kind is `cluster`-scoped, or None if unknown, and the `source` that says so."""

    cluster: bool | None  # None where no source knows the kind
    source: str = ""


class Scopes:
    """Where to learn the scope of kinds.

    The first source that knows decides: the two lists, the files, a CRD in the stream, the cluster,
    the built-in table, the catalogue.

    Args:
        cluster_scoped: Kinds without a namespace, as "Kind.group".
        namespaced: Kinds with one.
        files: CRDs, or the output of `kubectl api-resources`.
        from_cluster: Ask the cluster of the current kubeconfig.
        unknown: What InjectNamespace does with a kind that no source knows.
    """

    def __init__(
        self,
        *,
        cluster_scoped: Iterable[str] = (),
        namespaced: Iterable[str] = (),
        files: Iterable[str | os.PathLike[str]] = (),
        from_cluster: bool = False,
        unknown: UnknownScope = "namespaced",
    ) -> None:
        require_choice("the policy for unknown scopes", unknown, get_args(UnknownScope))
        self.unknown = unknown
        self._from_cluster = from_cluster
        self._discovered: dict[str, dict[Kind, bool]] = {}
        self._given: dict[Kind, Scope] = {}
        for file in [files] if isinstance(files, (str, os.PathLike)) else files:
            for kind, cluster in _read_file(os.fspath(file)).items():
                self._given[kind] = Scope(cluster, os.fspath(file))
        clustered = dict.fromkeys(
            map(_parse_kind, as_tuple(cluster_scoped)), Scope(True, "request")
        )
        scoped = dict.fromkeys(map(_parse_kind, as_tuple(namespaced)), Scope(False, "request"))
        if both := clustered.keys() & scoped.keys():
            kind = min(both)
            raise ConfigError(f"{kind_name(kind)} is given as both cluster-scoped and namespaced")
        self._given |= clustered | scoped

    def resolve(self, manifest: Manifest | list[Resource]) -> dict[Kind, Scope]:
        """Return the scope of each `Resource.group_kind` in the `manifest`."""
        kinds = {resource.group_kind for resource in manifest}
        # No CRD can redefine a built-in kind, so most streams need none of theirs read.
        custom = any(not is_built_in(*kind) for kind in kinds)
        defined = _defined_by(manifest) if custom else {}
        if self._from_cluster:
            self._discover({group for group, _ in kinds - defined.keys() - self._given.keys()})
        return {kind: self._given.get(kind) or self._look_up(kind, defined) for kind in kinds}

    def _look_up(self, kind: Kind, defined: dict[Kind, bool]) -> Scope:
        if kind in defined:
            return Scope(defined[kind], "its CRD")
        if kind in self._discovered.get(kind[0], ()):
            return Scope(self._discovered[kind[0]][kind], "the cluster")
        if (cluster := built_in_is_cluster_scoped(*kind)) is not None:
            return Scope(cluster, "the built-in table")
        if (cluster := catalogue_is_cluster_scoped(*kind)) is not None:
            return Scope(cluster, "the catalogue")
        return Scope(None)

    def _discover(self, groups: set[str]) -> None:
        if missing := groups - self._discovered.keys():
            from manifest_fixups._model.scope_sources import discover_scopes

            self._discovered |= dict.fromkeys(missing, discover_scopes(missing))


def kind_defined_by(crd: Resource) -> Kind | None:
    group, kind = crd.get("spec", "group"), crd.get("spec", "names", "kind")
    return (group, kind) if isinstance(group, str) and isinstance(kind, str) else None


def _defined_by(manifest: Iterable[Resource]) -> dict[Kind, bool]:
    return {
        kind: _is_cluster_scoped(crd)
        for crd in manifest
        if crd.group_kind == CRD and (kind := kind_defined_by(crd))
    }


def _is_cluster_scoped(crd: Resource) -> bool:
    scope = crd.get("spec", "scope")
    return isinstance(scope, str) and scope.strip().lower() == "cluster"


def _parse_kind(text: str) -> Kind:
    kind, _, group = text.partition(".")
    if not re.fullmatch(r"[A-Z][A-Za-z0-9-]*(\.[a-z0-9][a-z0-9.-]*)?", text):
        raise ConfigError(f"{text!r} is not Kind.group, such as ClusterIssuer.cert-manager.io")
    if not group and not is_built_in("", kind):
        raise ConfigError(f"the core group has no {kind}; name its group, as in {kind}.example.com")
    return group, kind


def _read_file(path: str) -> dict[Kind, bool]:
    from manifest_fixups._model.scope_sources import read_scope_file

    crds, scopes = read_scope_file(path)
    if not (scopes := scopes or _defined_by(crds)):
        raise ConfigError("holds neither a CRD nor the output of kubectl api-resources", file=path)
    return scopes
