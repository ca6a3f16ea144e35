"""Gives namespaced objects a namespace, and takes it from the others."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from manifest_fixups import analysis, kube
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Resource, Scope, Scopes
from manifest_fixups.transforms._moving.mentions import Mentions
from manifest_fixups.transforms._moving.twins import refuse_rivals

if TYPE_CHECKING:
    from manifest_fixups.transforms._moving.following import Following


class InjectNamespace:
    """Give a namespace to namespaced objects that have none, and to references that need one.

    Args:
        namespace: The one to give.
        override: Also move the objects that name another, with their Namespace and the references
            to them. Those in kube-system stay.
        override_kube_system: Move those too.
        per_release: Give each object the namespace of its release. `namespace` is the fallback.
        scopes: Says which kinds have a namespace.
        mentions: What to do with a word that may or may not be a namespace that was left.
    """

    def __init__(
        self,
        namespace: str | None = None,
        *,
        override: bool = False,
        override_kube_system: bool = False,
        per_release: bool = False,
        scopes: Scopes | None = None,
        mentions: Mentions | None = None,
    ) -> None:
        if namespace is not None:
            kube.require_namespace(namespace)
        elif not per_release:
            raise ConfigError("InjectNamespace needs a namespace, or per_release=True")
        self._namespace = namespace
        self._override = override
        self._spared = () if override_kube_system else ("kube-system",)
        self._per_release = per_release
        self._scopes, self._mentions = scopes or Scopes(), mentions

    def __call__(self, manifest: Manifest) -> None:
        injection = Injection(self)
        injection.place(manifest)
        injection.finish(manifest)
        refuse_rivals(manifest)


class Injection:
    """One run of an InjectNamespace.

    It remembers its moves, so an object that is added between two calls of `place` follows them.
    """

    def __init__(self, step: InjectNamespace) -> None:
        self._step = step
        self._homeless: list[Resource] = []

    @cached_property
    def _following(self) -> Following:
        """What updates the mentions of moved objects. Only an override loads it."""
        from manifest_fixups.transforms._moving.following import Following

        return Following(self._step._mentions)

    def place(self, manifest: Manifest) -> None:
        scopes, self._homeless = self._step._scopes.resolve(manifest), []
        implied = self._implied_namespace(manifest, scopes) if self._step._override else None
        for resource in manifest:
            scope = scopes[resource.group_kind]
            if scope.cluster or self._step._override or not resource.namespace:
                self._place_one(manifest, resource, scope, implied)
        if self._step._override:
            self._following.update_references(manifest)
        for resource in manifest:
            lacking = analysis.references_without_namespace(resource)
            if lacking and (home := self._home_of(resource)):
                with resource.edit() as body:
                    for reference in lacking:
                        reference.point_to(body, name=reference.name, namespace=home)
                manifest.note(resource, f"namespace set in its reference to a {lacking[0].kind}")

    def finish(self, manifest: Manifest) -> None:
        for resource in self._homeless:
            problem = "neither it nor its release has a namespace; give a default one"
            manifest.warn(problem, resource)
        if self._step._override:
            self._rename_left_namespaces(manifest)
            self._following.finish(manifest)

    def _home_of(self, resource: Resource) -> str | None:
        own = resource.origin.release_namespace if self._step._per_release else None
        return own or self._step._namespace

    def _implied_namespace(
        self, manifest: Manifest, scopes: Mapping[kube.Kind, Scope]
    ) -> str | None:
        """Return the namespace that the objects without one were rendered for, if that is certain.

        Any namespace that it only may be is recorded, so that its mentions have to be decided.
        """
        from manifest_fixups.transforms._moving.implied import (
            namespaces_in_addresses,
            namespaces_in_references,
        )

        step = self._step
        namespaced = [resource for resource in manifest if not scopes[resource.group_kind].cluster]
        unplaced = [
            resource
            for resource in namespaced
            if not (resource.namespace or resource.origin.release_namespace)
        ]
        if not (unplaced and step._namespace):
            return None
        others = {step._namespace, *step._spared}
        referred = namespaces_in_references(manifest, unplaced) - others
        addressed = namespaces_in_addresses(manifest, unplaced) - others
        for namespace in referred | addressed:
            self._following.moves.record_namespace(namespace, step._namespace, whole=False)
        certain = referred or addressed & {resource.namespace for resource in namespaced}
        return certain.pop() if len(certain) == 1 else None

    def _place_one(
        self, manifest: Manifest, resource: Resource, scope: Scope, implied: str | None
    ) -> None:
        current, home = resource.namespace, self._home_of(resource)
        unknown = self._step._scopes.unknown if scope.cluster is None else None
        # An object in no namespace, or rendered into the new one, has come from its release's.
        former = current if current not in (None, home) else resource.origin.release_namespace
        former = former or (None if current else implied)
        former = former if self._step._override and former != home else None
        if former in self._step._spared:
            home, former = current or former, None
        if scope.cluster:
            resource.set_namespace(None)
            removed = "; stray namespace removed" if current else ""
            manifest.note(resource, f"cluster-scoped, by {scope.source}{removed}")
        elif current and current == home:
            self._record_move(manifest, resource, former)
        elif unknown == "error":
            kind = kube.kind_name(resource.group_kind)
            remedy = f"pass --cluster-scoped or --namespaced {kind} (in Python, scopes=)"
            raise resource.error(f"the scope of {kind} is unknown; {remedy}")
        elif unknown == "skip":
            manifest.note(resource, "scope unknown, so left as it is")
        elif home:
            resource.set_namespace(home)
            self._record_move(manifest, resource, former)
            guess = " (scope unknown)" if unknown else ""
            manifest.note(resource, f"namespace set to {home}{guess}")
        elif not current:
            self._homeless.append(resource)

    def _record_move(self, manifest: Manifest, resource: Resource, former: str | None) -> None:
        if former and resource.namespace:
            self._following.moves.record(manifest, resource, (former, resource.name))
            # A lone ServiceMonitor that leaves `monitoring` does not take that namespace with it.
            is_selected = resource.kind == "Service" or kube.is_workload(resource.group_kind)
            self._following.moves.record_namespace(former, resource.namespace, whole=is_selected)

    def _rename_left_namespaces(self, manifest: Manifest) -> None:
        """Rename each Namespace that its objects have left, so that pruning cannot delete it."""
        step, in_use = self._step, {resource.namespace for resource in manifest}
        for namespace in manifest.select(group="", kind="Namespace"):
            former = namespace.name
            if former in (*in_use, *step._spared, step._namespace):
                continue
            if new := self._following.moves.namespaces.get(former):
                with namespace.edit() as body:
                    body["metadata"]["name"] = new
                manifest.note(namespace, f"renamed from {former}, which its objects have left")
                if manifest.select(group="", kind="Namespace", name=new).count(namespace) > 1:
                    manifest.remove(namespace)
            elif not step._per_release:
                problem = f"would stay, although everything else moves to {step._namespace}"
                raise namespace.error(f"{problem}; drop it, or use --map-namespace instead")
