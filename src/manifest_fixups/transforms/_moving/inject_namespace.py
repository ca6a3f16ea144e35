"""Gives namespaced objects a namespace, and takes it from the others."""

from manifest_fixups import analysis, kube
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Resource, Scope, Scopes
from manifest_fixups.transforms._moving.following import Moves
from manifest_fixups.transforms._moving.twins import refuse_rivals


class InjectNamespace:
    """Give `namespace` to namespaced objects that have none, and to references that need one.

    `override` also moves objects that name another namespace, except those in kube-system unless
    `override_kube_system` is set, and takes their Namespace and the references to them along.
    With `per_release`, an
    object gets the namespace of the release in its origin, and `namespace` is the fallback.
    `scopes` says which kinds have a namespace.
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
        moves = Moves()
        homeless = place_objects(self, manifest, moves)
        finish_placing(self, manifest, moves, homeless)
        refuse_rivals(manifest)

    def _home_of(self, resource: Resource) -> str | None:
        return (self._per_release and resource.origin.release_namespace) or self._namespace

    def _place(self, manifest: Manifest, resource: Resource, scope: Scope, moves: Moves) -> bool:
        """False if the object needs a namespace, and there is none to give it."""
        current, home = resource.namespace, self._home_of(resource)
        # An object in no namespace, or rendered into the new one, has come from its release's.
        former = current if current not in (None, home) else resource.origin.release_namespace
        former = former if self._override and former != home else None
        if former in self._spared:
            home, former = current or former, None
        if scope.cluster:
            resource.set_namespace(None)
            removed = "; stray namespace removed" if current else ""
            manifest.note(resource, f"cluster-scoped, by {scope.source}{removed}")
        elif current and current == home:
            _record_move(manifest, resource, former, moves)
        elif scope.cluster is None and self._scopes.unknown == "error":
            kind = kube.kind_name(resource.group_kind)
            remedy = f"pass --cluster-scoped or --namespaced {kind}"
            raise resource.error(f"the scope of {kind} is unknown; {remedy}")
        elif scope.cluster is None and self._scopes.unknown == "skip":
            manifest.note(resource, "scope unknown, so left as it is")
        elif home:
            resource.set_namespace(home)
            _record_move(manifest, resource, former, moves)
            guess = " (scope unknown)" if scope.cluster is None else ""
            manifest.note(resource, f"namespace set to {home}{guess}")
        else:
            return bool(current)
        return True


def _record_move(manifest: Manifest, resource: Resource, former: str | None, moves: Moves) -> None:
    if former and resource.namespace:
        moves.record(manifest, resource, (former, resource.name))
        # A lone ServiceMonitor that leaves `monitoring` does not take that namespace with it.
        is_selected = resource.kind == "Service" or kube.is_workload(resource.group_kind)
        moves.record_namespace(former, resource.namespace, whole=is_selected)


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
    moves.take_references_along(manifest)
    for resource in manifest:
        lacking = analysis.references_without_namespace(resource)
        if lacking and (home := inject._home_of(resource)):
            with resource.edit() as body:
                for each in lacking:
                    each.point_to(body, name=each.name, namespace=home)
            manifest.note(resource, f"namespace set in its reference to a {lacking[0].kind}")
    return homeless


def finish_placing(
    inject: InjectNamespace, manifest: Manifest, moves: Moves, homeless: list[Resource]
) -> None:
    """The second half of the step."""
    for resource in homeless:
        manifest.warn("neither it nor its release has a namespace; give a default one", resource)
    if inject._override:
        _take_namespaces_along(inject, manifest, moves)


def _take_namespaces_along(inject: InjectNamespace, manifest: Manifest, moves: Moves) -> None:
    """A stream that has moved must not own a former Namespace, or pruning would delete that."""
    in_use = {resource.namespace for resource in manifest}
    for namespace in manifest.select(group="", kind="Namespace"):
        former = namespace.name
        if former in (*in_use, *inject._spared, inject._namespace):
            continue
        if new := moves.new_namespace(former):
            with namespace.edit() as body:
                body["metadata"]["name"] = new
            manifest.note(namespace, f"renamed from {former}, which its objects have left")
            if manifest.select(group="", kind="Namespace", name=new).count(namespace) > 1:
                manifest.remove(namespace)
        elif not inject._per_release:
            problem = f"would stay, although everything else moves to {inject._namespace}"
            raise namespace.error(f"{problem}; drop it, or use --map-namespace instead")
