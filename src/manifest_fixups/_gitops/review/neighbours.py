"""What the apps of one cluster supply to each other, and the rules that need to know that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from manifest_fixups import analysis, kube
from manifest_fixups._data import mapping_at
from manifest_fixups._gitops.review.sides import Side, applier_of
from manifest_fixups._model import Identity, Manifest, Resource
from manifest_fixups.analysis import Survey, references_of
from manifest_fixups.analysis._references import made_by
from manifest_fixups.checks._cluster import ClusterContents
from manifest_fixups.checks._rule import Problems, rule

POLICIES = ("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")


class Neighbours:
    """The rendered apps of one `server` on one `side`. `given` is what the user has said of it."""

    def __init__(self, side: Side, server: str, given: ClusterContents) -> None:
        self.side, self._given = side, given
        self._names = dict.fromkeys(n for n in sorted(side.manifests) if side.server(n) == server)
        everything = [each for name in self._names for each in side.manifests[name]]
        self.crds = analysis.definitions([*everything, *given.crds])
        self._scopes = given.scopes.resolve([*everything, *given.crds])
        self.owners: dict[Identity, list[str]] = defaultdict(list)
        self._by_name: dict[tuple[kube.Kind, str], list[tuple[str, Resource]]] = defaultdict(list)
        self._by_kind: dict[str, list[tuple[str, Resource]]] = defaultdict(list)
        for name in self._names:
            for each in (*self._managed_namespace(name), *side.manifests[name]):
                self._by_kind[each.kind].append((name, each))
                for key in ((each.group_kind, each.name), *made_by(each)):
                    self._by_name[key].append((name, each))
            for identity in {self.identity(name, each) for each in side.manifests[name]}:
                self.owners[identity].append(name)

    def manifest(self, name: str) -> Manifest | None:
        """None where the app is not in this cluster."""
        return self.side.manifests[name] if name in self._names else None

    def namespace(self, name: str, resource: Resource) -> str | None:
        """The one in which an object of the app `name` ends up."""
        scope = self._scopes.get(resource.group_kind)
        if not scope or scope.cluster:
            return None
        return resource.namespace or self.side.apps[name].namespace

    def identity(self, name: str, resource: Resource) -> Identity:
        return resource.identity.replace(namespace=self.namespace(name, resource))

    def cluster_for(self, name: str) -> ClusterContents:
        """Only what concerns the app is in it, so that many apps cost no more for each."""
        manifest = self.side.manifests[name]
        kinds = {each.group_kind for each in manifest}
        named = {(kube.NAMESPACE, self.namespace(name, each) or "") for each in manifest}
        named |= {(r.group_kind, r.name) for each in manifest for r in references_of(each)}
        policies = [each for kind in POLICIES for each in self._by_kind.get(kind, ())]
        parameters = {
            str(each.get("spec", "paramKind", "kind"))
            for each in (*self._given.objects, *(policy for _, policy in policies))
            if each.kind in POLICIES
        }
        supplied = [
            *policies,
            *(each for kind in sorted(parameters) for each in self._by_kind.get(kind, ())),
            *(each for key in sorted(named) for each in self._by_name.get(key, ())),
        ]
        # An app's own Namespace counts too, where it is one that Argo CD creates for it.
        own = {each.key for each in manifest}
        others = {e.key: self._placed(owner, e) for owner, e in supplied if e.key not in own}
        return replace(
            self._given,
            crds=[self.crds[kind] for kind in sorted(kinds) if kind in self.crds],
            objects=[*self._given.objects, *others.values()],
        )

    def _placed(self, name: str, resource: Resource) -> Resource:
        copy = resource.copy()
        copy.set_namespace(self.namespace(name, resource))
        return copy

    def _managed_namespace(self, name: str) -> Iterator[Resource]:
        app = self.side.apps[name]
        metadata = mapping_at(app.spec, "syncPolicy", "managedNamespaceMetadata")
        if metadata and app.namespace and applier_of(app).has("CreateNamespace"):
            metadata = metadata | {"name": app.namespace}
            yield Resource.from_dict(
                {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
            )


@dataclass(frozen=True)
class AppSurvey(Survey):
    """The survey of one `app`, with the `owners` of its cluster's objects, and those `removed`."""

    app: str = ""
    owners: Mapping[Identity, list[str]] = field(default_factory=dict)
    removed: Collection[Identity] = ()


@rule("shared-object", "error", "drop it from one of them")
def shared_object(survey: Survey) -> Problems:
    """Two apps own one object, so each sync takes it from the other."""
    assert isinstance(survey, AppSurvey)
    # Argo CD marks neither a CRD nor a hook as an app's own to keep.
    for each in (each for each in survey if each.name and each.group_kind != kube.CRD):
        owners = survey.owners.get(each.identity.replace(namespace=survey.namespace_of(each)), [])
        if len(owners) > 1 and not (survey.handling(each).is_hook or each.hooks):
            yield each, f"also belongs to the app {next(o for o in owners if o != survey.app)}"


@rule("removed-in-use", "warning", "keep it, or remove what needs it")
def removed_in_use(survey: Survey) -> Problems:
    """The change removes an object that another still names."""
    assert isinstance(survey, AppSurvey)
    for resource in survey if survey.removed else ():
        for each in survey.references(resource):
            homes = (each.namespace or survey.default_namespace, None)
            is_gone = any(
                Identity(*each.group_kind, ns, each.name) in survey.removed for ns in homes
            )
            if is_gone and not (each.optional or each.kind == "Namespace" or survey.targets(each)):
                problem = f"names {each.kind}/{each.name}, which this change removes"
                yield resource, f"{kube.pointer(each.path)} {problem}", each.path
        home = survey.namespace_of(resource)
        if home and Identity(*kube.NAMESPACE, None, home) in survey.removed:
            yield resource, f"is in the Namespace {home}, which this change removes"


REVIEW_RULES = (shared_object, removed_in_use)
