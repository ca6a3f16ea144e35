"""What is known of a stream as a whole. Each answer is worked out once, when it is first needed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._errors import InputError
from manifest_fixups._model import Manifest, Resource, Scope
from manifest_fixups.analysis._objects import definitions, handling_of
from manifest_fixups.analysis._references import made_by, references_of
from manifest_fixups.kube import Kind
from manifest_fixups.kube._apply.health import has_health
from manifest_fixups.kube._references.finders import aliases_of
from manifest_fixups.kube._schema.json_schemas import argocd_definition, as_definition


@dataclass(frozen=True)
class Survey:
    """What a rule looks at. It iterates over the manifest.

    Args:
        manifest: The stream.
        scopes: Those of its kinds.
        default_namespace: The one that the sync supplies.
        kube_minor: The cluster's version, such as 34 for Kubernetes 1.34.
        crds: CRDs that the cluster has, beside those in the stream.
        applier: Who applies the stream, and with which options.
        cluster: Other objects that the cluster has, such as Namespaces and admission policies.
        pod_security: The level for a namespace that does not set its own.
        json_schemas: By apiVersion and kind, those of the kinds that have no CRD here.
        feature_gates: Those that the cluster has switched on or off.
    """

    manifest: Manifest
    scopes: Mapping[Kind, Scope]
    default_namespace: str | None = None
    kube_minor: int | None = None
    crds: Sequence[Resource] = ()
    applier: kube.Applier = field(default_factory=kube.Applier)
    cluster: Sequence[Resource] = ()
    pod_security: str | None = None
    json_schemas: Mapping[tuple[str, str], JsonObject] = field(default_factory=dict)
    # This counts what the rules could not judge, by words for it.
    unchecked: Counter[str] = field(default_factory=Counter, init=False, repr=False)
    feature_gates: Mapping[str, bool] = field(default_factory=dict)
    _problems: dict[int, list[kube.Problem]] = field(default_factory=dict, init=False, repr=False)
    _converted: dict[tuple[str, str], JsonObject] = field(
        default_factory=dict, init=False, repr=False
    )
    _bodies: dict[int, JsonObject | InputError] = field(
        default_factory=dict, init=False, repr=False
    )
    _references: dict[int, list[kube.Reference]] = field(
        default_factory=dict, init=False, repr=False
    )
    _plurals: dict[Kind, str] = field(default_factory=dict, init=False, repr=False)

    def __iter__(self) -> Iterator[Resource]:
        return iter(self.manifest)

    def namespace_of(self, resource: Resource) -> str | None:
        """Return the namespace in which `resource` would end up, if any."""
        if self.scopes[resource.group_kind].cluster:
            return None
        return resource.namespace or self.default_namespace

    def handling(self, resource: Resource) -> kube.Handling:
        """Return whether, when and how `resource` is applied, recreated and pruned."""
        return self._handlings[resource.key]

    def is_awaited(self, resource: Resource) -> bool:
        """Say whether the sync waits until `resource` is healthy."""
        handling = self.handling(resource)
        if handling.is_hook:
            return handling.is_awaited_as_hook and bool(handling.turns)
        return handling.turn in self._waiting_turns and has_health(resource.group_kind)

    def body(self, resource: Resource) -> JsonObject:
        """Return `resource` as plain data, which all rules share. Do not change it.

        For an object that cannot be read it is empty, and `read_error` says why.
        """
        if resource.key not in self._bodies:
            try:
                self._bodies[resource.key] = resource.read()
            except InputError as error:
                self._bodies[resource.key] = error
        found = self._bodies[resource.key]
        return {} if isinstance(found, InputError) else found

    def read_error(self, resource: Resource) -> InputError | None:
        """Return why kubectl could not read `resource`, if it could not."""
        self.body(resource)
        found = self._bodies[resource.key]
        return found if isinstance(found, InputError) else None

    def plural_of(self, kind: Kind) -> str:
        """Return the plural of `kind`, by which webhooks, policies and roles name it."""
        if kind not in self._plurals:
            crd = self.known_definitions.get(kind)
            given = crd.get("spec", "names", "plural") if crd else None
            self._plurals[kind] = str(given or kube.plural_of(kind[1]))
        return self._plurals[kind]

    def definition_of(self, resource: Resource) -> JsonObject | None:
        """Return the CRD of `resource` as plain data. It may be made from a JSON Schema."""
        if crd := self.known_definitions.get(resource.group_kind):
            return self.body(crd)
        type_ = resource.api_version, resource.kind
        if type_ in self.json_schemas and type_ not in self._converted:
            self._converted[type_] = as_definition(self.json_schemas[type_], resource.version)
        return self._converted.get(type_) or argocd_definition(*type_)

    def problems_of(self, resource: Resource) -> list[kube.Problem]:
        """Return what `kube.problems` finds in `resource`."""
        if resource.key not in self._problems:
            body = self.body(resource)
            found = kube.problems(body, self.definition_of(resource), self.api) if body else []
            self._problems[resource.key] = found
        return self._problems[resource.key]

    def references(self, resource: Resource) -> list[kube.Reference]:
        """Return the objects that `resource` names."""
        if resource.key not in self._references:
            is_read = resource.key in self._bodies
            found = kube.references(self.body(resource)) if is_read else references_of(resource)
            self._references[resource.key] = found
        return self._references[resource.key]

    def providers(self, reference: kube.Reference) -> list[Resource]:
        """Return the resources that are, or that make, the object which `reference` names."""
        homes = self._providers.get((reference.group_kind, reference.name), {})
        namespace = reference.namespace or self.default_namespace
        # An object without a namespace may yet be given the one that the reference has.
        return homes.get(namespace) or homes.get(None) or []

    def targets(self, reference: kube.Reference) -> list[Resource]:
        """Return its `providers`, or else the objects of the `cluster` that it names."""
        namespace = reference.namespace or self.default_namespace
        named = self._in_cluster.get((reference.group_kind, reference.name), [])
        return self.providers(reference) or [
            resource for resource in named if resource.namespace in (namespace, None)
        ]

    @cached_property
    def api(self) -> kube.Cluster:
        """The cluster's version and feature gates, and what follows from them."""
        version = f"1.{self.kube_minor}" if self.kube_minor else None
        return kube.Cluster.of(version, self.feature_gates)

    @cached_property
    def definitions(self) -> dict[Kind, Resource]:
        """The first CRD of each kind in the stream."""
        return definitions(filter(self._is_readable, self.manifest))

    @cached_property
    def known_definitions(self) -> dict[Kind, Resource]:
        """The stream's `definitions`, and for other kinds the first of `crds`."""
        return definitions(self.crds) | self.definitions

    @cached_property
    def namespaces(self) -> dict[str, Resource]:
        """The first Namespace of each name in the stream."""
        return {r.name: r for r in reversed(self.manifest.select(group="", kind="Namespace"))}

    @cached_property
    def known_namespaces(self) -> dict[str, Resource]:
        """The stream's `namespaces`, and those of the `cluster`."""
        return {r.name: r for r in self.cluster if r.group_kind == kube.NAMESPACE} | self.namespaces

    @cached_property
    def problems(self) -> list[tuple[Resource, kube.Problem]]:
        """What `kube.problems` finds in each object."""
        return [
            (resource, problem)
            for resource in self.manifest
            for problem in self.problems_of(resource)
        ]

    @cached_property
    def _handlings(self) -> dict[int, kube.Handling]:
        return {resource.key: handling_of(resource, self.applier) for resource in self.manifest}

    @cached_property
    def _waiting_turns(self) -> set[kube.Turn]:
        return self.applier.waiting_turns(self._handlings.values())

    @cached_property
    def _providers(self) -> dict[tuple[Kind, str], dict[str | None, list[Resource]]]:
        found: dict[tuple[Kind, str], dict[str | None, list[Resource]]] = {}
        for resource in filter(self._is_readable, self.manifest):
            own = [(kind, resource.name) for kind in aliases_of(resource.group_kind)]
            for key in (*own, *made_by(resource)):
                homes = found.setdefault(key, defaultdict(list))
                homes[self.namespace_of(resource)].append(resource)
        return found

    @cached_property
    def _in_cluster(self) -> dict[tuple[Kind, str], list[Resource]]:
        found: dict[tuple[Kind, str], list[Resource]] = defaultdict(list)
        for resource in self.cluster:
            for key in ((resource.group_kind, resource.name), *made_by(resource)):
                found[key].append(resource)
        return found

    def _updated_by(self, resource: Resource) -> Resource | None:
        """Return the version in the cluster that applying `resource` updates, if that is known."""
        return None

    def _is_readable(self, resource: Resource) -> bool:
        """Say whether no attempt to parse a resource has failed so far."""
        return not isinstance(self._bodies.get(resource.key), InputError)
