"""Gives namespaced objects a namespace, and takes it from the others."""

from __future__ import annotations

from manifest_fixups._errors import ConfigError
from manifest_fixups._kube.names import require_namespace
from manifest_fixups._kube.paths import mapping_at
from manifest_fixups._kube.references import ANNOTATION_REFERENCES, REFERENCES
from manifest_fixups._model.scopes import Scope, Scopes, kind_name
from manifest_fixups.transforms._messages import failure, located

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    from manifest_fixups._model.manifest import Manifest
    from manifest_fixups._model.resource import Resource

    # From an object's group, kind, old namespace and name, to its new namespace.
    Moves: TypeAlias = dict[tuple[str, ...], str]


class InjectNamespace:
    """Fill in the namespace of namespaced objects, and of the references that need one.

    `override` also moves objects that name another namespace, except kube-system unless
    `override_kube_system`. With `per_release`, an object gets the namespace of the release in
    its origin, and `namespace` is the fallback.
    """

    def __init__(
        self,
        namespace: str | None = None,
        *,
        override: bool = False,
        override_kube_system: bool = False,
        per_release: bool = False,
        scopes: Scopes | None = None,
    ) -> None:
        if namespace is not None:
            require_namespace(namespace)
        elif not per_release:
            raise ConfigError("InjectNamespace needs a namespace, or per_release=True")
        self._namespace = namespace
        self._override = override
        self._spared = () if override_kube_system else ("kube-system",)
        self._per_release = per_release
        self._scopes = scopes or Scopes()
        self._warns = True

    def __call__(self, manifest: Manifest) -> None:
        scopes = self._scopes.resolve(manifest)
        moves: Moves = manifest._run_memory.setdefault(__name__, {})  # of earlier passes too
        for resource in manifest:
            scope = scopes[resource.group_kind]
            if scope.cluster or self._override or not resource.namespace:
                self._place(manifest, resource, scope, moves)
        for resource in manifest:
            if resource.group_kind in REFERENCES:
                self._mend_references(manifest, resource, moves)
            if moves:
                _move_annotations(manifest, resource, moves)
        if self._warns:
            _warn_of_collisions(manifest)

    def _quiet(self) -> InjectNamespace:
        """For a pass that later steps and another pass follow, which may settle what it finds."""
        quiet = object.__new__(InjectNamespace)
        vars(quiet).update(vars(self), _warns=False)
        return quiet

    def _target(self, resource: Resource) -> str | None:
        return (self._per_release and resource.origin.release_namespace) or self._namespace

    def _place(self, manifest: Manifest, resource: Resource, scope: Scope, moves: Moves) -> None:
        current, target = resource.namespace, self._target(resource)
        if scope.cluster:
            resource.set_namespace(None)
            removed = "; stray namespace removed" if current else ""
            manifest.note(resource, f"cluster-scoped, by {scope.source}{removed}")
        elif current and current in (target, *self._spared):
            return
        elif scope.cluster is None and self._scopes.unknown == "error":
            kind = kind_name(resource.group_kind)
            problem = (
                f"the scope of {kind} is unknown; pass --cluster-scoped or --namespaced {kind}"
            )
            raise failure(resource, problem)
        elif scope.cluster is None and self._scopes.unknown == "skip":
            manifest.note(resource, "scope unknown, so left as it is")
        elif target:
            resource.set_namespace(target)
            if current:
                moves[(*resource.group_kind, current, resource.name)] = target
            guess = " (scope unknown)" if scope.cluster is None else ""
            manifest.note(resource, f"namespace set to {target}{guess}")
        elif not current and self._warns:
            manifest.warn(
                "neither it nor its release has a namespace; give a default one", resource
            )

    def _mend_references(self, manifest: Manifest, resource: Resource, moves: Moves) -> None:
        references = REFERENCES[resource.group_kind]
        fill = self._target(resource) if references.required else None

        def mend(field: Any) -> bool:
            changed = (
                _move_user_names(field, moves) if references.kind == "ServiceAccount" else False
            )
            for reference in references.within(field):
                current, name = reference.get("namespace"), str(reference.get("name"))
                wanted = moves.get(("", references.kind, str(current), name)) if current else fill
                if wanted:
                    reference["namespace"], changed = wanted, True
            return changed

        if (fill or moves) and mend(resource.get(*references.field)):
            with resource.edit() as body:
                mend(mapping_at(body, *references.field[:-1])[references.field[-1]])
            manifest.note(resource, f"namespace set in its reference to a {references.kind}")


def _move_user_names(subjects: Any, moves: Moves) -> bool:
    """A binding may also name an account as the user system:serviceaccount:NAMESPACE:NAME."""
    changed = False
    for subject in subjects if moves and isinstance(subjects, list) else ():
        if isinstance(subject, dict) and subject.get("kind") == "User":
            *prefix, namespace, name = ["", "", *str(subject.get("name")).split(":")]
            moved = moves.get(("", "ServiceAccount", namespace, name))
            if moved and prefix == ["", "", "system", "serviceaccount"]:
                subject["name"], changed = f"system:serviceaccount:{moved}:{name}", True
    return changed


def _move_annotations(manifest: Manifest, resource: Resource, moves: Moves) -> None:
    for key, kind in ANNOTATION_REFERENCES.items():
        namespace, _, name = resource.annotations.get(key, "").partition("/")
        if moved := moves.get((*kind, namespace, name)):
            resource.set_annotation(key, f"{moved}/{name}")
            manifest.note(resource, f"{key} follows the {kind[1]} to {moved}")


def _warn_of_collisions(manifest: Manifest) -> None:
    seen: dict[object, Resource] = {}
    for resource in manifest:
        if not (name := resource.name):
            continue
        first = seen.setdefault((resource.group_kind, resource.namespace, name), resource)
        if first is not resource:
            problem = f"has the same identity as {located(first)}"
            manifest.warn(f"{problem}; both stay, and the last one applied wins", resource)
