"""Gives namespaced objects a namespace, and takes it from the others."""

from typing import TypeAlias

from manifest_fixups import ConfigError, Manifest, Resource, Scope, Scopes, analysis, kube

# From an object's kind, former namespace and name, to its new namespace.
Moves: TypeAlias = dict[tuple[kube.Kind, str | None, str], str]


class InjectNamespace:
    """Give `namespace` to namespaced objects that have none, and to references that need one.

    `override` also moves objects that name another namespace, except those in kube-system unless
    `override_kube_system` is set. With `per_release`, an object gets the namespace of the release
    in its origin, and `namespace` is the fallback. `scopes` says which kinds have a namespace.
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
            kube.require_namespace(namespace)
        elif not per_release:
            raise ConfigError("InjectNamespace needs a namespace, or per_release=True")
        self._namespace = namespace
        self._override = override
        self._spared = () if override_kube_system else ("kube-system",)
        self._per_release = per_release
        self._scopes = scopes or Scopes()

    def __call__(self, manifest: Manifest) -> None:
        warn_of_leftovers(manifest, place_objects(self, manifest, {}))

    def _home_of(self, resource: Resource) -> str | None:
        return (self._per_release and resource.origin.release_namespace) or self._namespace

    def _place(self, manifest: Manifest, resource: Resource, scope: Scope, moves: Moves) -> bool:
        """False if the object needs a namespace, and there is none to give it."""
        current, home = resource.namespace, self._home_of(resource)
        # An object in no namespace, or rendered into the new one, has come from its release's.
        former = current if current not in (None, home) else resource.origin.release_namespace
        if self._override and home and former not in (None, home) and not scope.cluster:
            if former not in self._spared:
                moves[resource.group_kind, former, resource.name] = home
            elif not current:
                home = former
        if scope.cluster:
            resource.set_namespace(None)
            removed = "; stray namespace removed" if current else ""
            manifest.note(resource, f"cluster-scoped, by {scope.source}{removed}")
        elif current and current in (home, *self._spared):
            pass
        elif scope.cluster is None and self._scopes.unknown == "error":
            kind = kube.kind_name(resource.group_kind)
            remedy = f"pass --cluster-scoped or --namespaced {kind}"
            raise resource.error(f"the scope of {kind} is unknown; {remedy}")
        elif scope.cluster is None and self._scopes.unknown == "skip":
            manifest.note(resource, "scope unknown, so left as it is")
        elif home:
            resource.set_namespace(home)
            guess = " (scope unknown)" if scope.cluster is None else ""
            manifest.note(resource, f"namespace set to {home}{guess}")
        else:
            return bool(current)
        return True


def place_objects(inject: InjectNamespace, manifest: Manifest, moves: Moves) -> list[Resource]:
    """The first half of the step. Returns the objects that are still without a namespace.

    It adds to `moves`, and takes references along for all that are in it. So a caller that runs
    it again with the same `moves` lets an object that was added meanwhile follow an earlier move.
    """
    scopes, homeless = inject._scopes.resolve(manifest), []
    for resource in manifest:
        scope = scopes[resource.group_kind]
        due = scope.cluster or inject._override or not resource.namespace
        if due and not inject._place(manifest, resource, scope, moves):
            homeless.append(resource)
    for resource in manifest:
        if not ((lacking := analysis.references_without_namespace(resource)) or moves):
            continue
        home = inject._home_of(resource)
        changes = [(each, home) for each in lacking if home]
        for each in analysis.references_of(resource) if moves else ():
            moved = moves.get((each.group_kind, each.namespace, each.name))
            if moved and not each.is_local:
                changes.append((each, moved))
        if changes:
            with resource.edit() as body:
                for each, namespace in changes:
                    each.point_to(body, name=each.name, namespace=namespace)
            for kind in dict.fromkeys(each.kind for each, _ in changes):
                manifest.note(resource, f"namespace set in its reference to a {kind}")
    return homeless


def warn_of_leftovers(manifest: Manifest, homeless: list[Resource]) -> None:
    """The second half of the step."""
    for resource in homeless:
        manifest.warn("neither it nor its release has a namespace; give a default one", resource)
    for resource, problem in analysis.duplicates(manifest):
        manifest.warn(f"{problem}; both stay, and the last one applied wins", resource)
