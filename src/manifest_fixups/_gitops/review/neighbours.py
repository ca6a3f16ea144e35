"""What the apps of one cluster supply to each other, and the rules that need to know that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from manifest_fixups import analysis, kube
from manifest_fixups._data import mapping_at
from manifest_fixups._gitops.app import applier_of
from manifest_fixups._gitops.choices import Choices
from manifest_fixups._gitops.review.sides import Side
from manifest_fixups._model import Identity, Manifest, Resource
from manifest_fixups.analysis import Survey, references_of
from manifest_fixups.analysis._references import made_by
from manifest_fixups.checks._cluster import ClusterContents
from manifest_fixups.checks._rule import Problems, rule

POLICIES = ("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")


def cluster_of(choices: Choices, given: ClusterContents) -> ClusterContents:
    """Return the `given` cluster with the version and the feature gates of one environment."""
    gates = {**choices.feature_gates, **dict(given.cluster.feature_gates)}
    return replace(given, cluster=kube.Cluster.of(choices.kube_version, gates))


class Neighbours:
    """The rendered apps of one `server` on one `side`. `given` is what the user has said of it."""

    def __init__(self, side: Side, server: str, given: ClusterContents) -> None:
        self.side, self._given, self.api = side, given, given.cluster
        self._names = dict.fromkeys(n for n in sorted(side.manifests) if side.server(n) == server)
        everything = [resource for name in self._names for resource in side.manifests[name]]
        self.crds = analysis.definitions([*everything, *given.crds])
        self._scopes = given.scopes.resolve([*everything, *given.crds])
        self.owners: dict[Identity, list[str]] = defaultdict(list)
        self._by_name: dict[tuple[kube.Kind, str], list[tuple[str, Resource]]] = defaultdict(list)
        self._by_kind: dict[str, list[tuple[str, Resource]]] = defaultdict(list)
        for name in self._names:
            for obj in (*self._managed_namespace(name), *side.manifests[name]):
                self._by_kind[obj.kind].append((name, obj))
                for key in ((obj.group_kind, obj.name), *made_by(obj)):
                    self._by_name[key].append((name, obj))
            for identity in {self.identity(name, resource) for resource in side.manifests[name]}:
                self.owners[identity].append(name)

    def manifest(self, name: str) -> Manifest | None:
        """Return the objects of the app `name`, or None if it is not in this cluster."""
        return self.side.manifests[name] if name in self._names else None

    def namespace(self, name: str, resource: Resource) -> str | None:
        """Return the namespace in which an object of the app `name` ends up."""
        scope = self._scopes.get(resource.group_kind)
        if not scope or scope.cluster:
            return None
        return resource.namespace or self.side.apps[name].namespace

    def identity(self, name: str, resource: Resource) -> Identity:
        return resource.identity.replace(namespace=self.namespace(name, resource))

    def made_by(self, name: str, identities: Collection[Identity]) -> set[Identity]:
        """Return what controllers make for these objects of an app, such as a Secret."""
        return {
            Identity(*kind, self.namespace(name, resource), made)
            for resource in self.manifest(name) or ()
            if identities and self.identity(name, resource) in identities
            for kind, made in made_by(resource)
        }

    def cluster_for(self, name: str) -> ClusterContents:
        """Return the cluster with just those objects of other apps that concern one app."""
        manifest = self.side.manifests[name]
        kinds = {resource.group_kind for resource in manifest}
        named = {(kube.NAMESPACE, self.namespace(name, resource) or "") for resource in manifest}
        named |= {(r.group_kind, r.name) for resource in manifest for r in references_of(resource)}
        policies = [policy for kind in POLICIES for policy in self._by_kind.get(kind, ())]
        parameters = {
            str(resource.get("spec", "paramKind", "kind"))
            for resource in (*self._given.objects, *(policy for _, policy in policies))
            if resource.kind in POLICIES
        }
        supplied = [
            *policies,
            *(owned for kind in sorted(parameters) for owned in self._by_kind.get(kind, ())),
            *(owned for key in sorted(named) for owned in self._by_name.get(key, ())),
        ]
        # An app's own Namespace counts too, where it is one that Argo CD creates for it.
        own = {resource.key for resource in manifest}
        others = {
            resource.key: self._placed(owner, resource)
            for owner, resource in supplied
            if resource.key not in own
        }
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
    """The survey of one `app` on a `side`, with the `owners` of its cluster's objects.

    The change has `removed` some of those, and `updated` has the former versions of others.
    """

    app: str = ""
    side: Side = field(kw_only=True)
    owners: Mapping[Identity, list[str]] = field(default_factory=dict)
    removed: Collection[Identity] = ()
    updated: Mapping[Identity, Resource] = field(default_factory=dict)

    def _updated_by(self, resource: Resource) -> Resource | None:
        return self.updated.get(resource.identity.replace(namespace=self.namespace_of(resource)))


@rule("shared-object", "error", "drop it from one of them")
def shared_object(survey: Survey) -> Problems:
    """Two apps own one object, so each sync takes it from the other."""
    assert isinstance(survey, AppSurvey)
    # Argo CD marks neither a CRD nor a hook as an app's own to keep.
    for resource in (
        resource for resource in survey if resource.name and resource.group_kind != kube.CRD
    ):
        owners = survey.owners.get(
            resource.identity.replace(namespace=survey.namespace_of(resource)), []
        )
        if len(owners) > 1 and not (survey.handling(resource).is_hook or resource.hooks):
            yield resource, f"also belongs to the app {next(o for o in owners if o != survey.app)}"


@rule("removed-in-use", "warning", "keep it, or remove what needs it")
def removed_in_use(survey: Survey) -> Problems:
    """The change removes an object that another still names."""
    assert isinstance(survey, AppSurvey)
    if not survey.removed:
        return
    for resource in survey:
        for reference in survey.references(resource):
            homes = (reference.namespace or survey.default_namespace, None)
            is_gone = any(
                Identity(*reference.group_kind, ns, reference.name) in survey.removed
                for ns in homes
            )
            if is_gone and not (
                reference.optional or reference.kind == "Namespace" or survey.targets(reference)
            ):
                problem = f"names {reference.kind}/{reference.name}, which this change removes"
                yield resource, f"{kube.pointer(reference.path)} {problem}", reference.path
        home = survey.namespace_of(resource)
        if home and Identity(*kube.NAMESPACE, None, home) in survey.removed:
            yield resource, f"is in the Namespace {home}, which this change removes"


@rule("not-permitted", "error", "permit it in the project, or drop it")
def not_permitted(survey: Survey) -> Problems:
    """The app's project does not permit an object's kind or namespace, so the whole sync fails."""
    assert isinstance(survey, AppSurvey)
    if not (project := survey.side.settings.project_of(survey.side.apps[survey.app])):
        return
    for resource in (resource for resource in survey if survey.handling(resource).turns):
        scope, namespace = survey.scopes[resource.group_kind], survey.namespace_of(resource)
        if not project.permits_kind(resource.identity, is_namespaced=not scope.cluster):
            yield resource, f"is of a kind that the project {project.name} does not permit"
        elif namespace and not survey.side.permits_namespace(survey.app, namespace):
            yield resource, f"is in a namespace that the project {project.name} does not permit"


REVIEW_RULES = (shared_object, removed_in_use, not_permitted)
