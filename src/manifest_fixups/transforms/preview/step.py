"""The step that makes a preview."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from manifest_fixups import analysis, kube
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Resource, Scope, Scopes
from manifest_fixups.options import as_tuple
from manifest_fixups.transforms._moving.following import Following
from manifest_fixups.transforms._moving.inject_namespace import InjectNamespace
from manifest_fixups.transforms._moving.mentions import Mentions
from manifest_fixups.transforms._moving.questions import Question, is_listed, refuse_undecided
from manifest_fixups.transforms._moving.twins import refuse_rivals
from manifest_fixups.transforms.preview import left_out
from manifest_fixups.transforms.preview.homes import (
    MARK,
    SYSTEM_NAMESPACES,
    calls_to_other_namespaces,
    new_homes,
    prefixed,
    written_home,
)
from manifest_fixups.transforms.preview.hosts import (
    claimed_hosts,
    confine_catch_all,
    confine_mesh_routes,
    may_claim_hosts,
    rename_hosts,
)
from manifest_fixups.transforms.preview.identities import (
    aggregate_apart,
    aggregation_keys,
    drop_unique_fields,
    make_deletable,
    part_controllers,
    part_namespace_labels,
    part_pod_labels,
)
from manifest_fixups.transforms.preview.outside_storage import outside_storage


class Preview:
    """Make a copy that can live beside the original in one cluster, and be deleted again.

    Objects move to namespaces of their own, and cluster-wide ones get a prefix. What a cluster has
    only once is left out, fixed ports and addresses are dropped, and hosts get a prefix too. The
    step fails on whatever is not known to be safe, and names the places for the three lists.

    Args:
        name: The preview's name and namespace, such as "pr-7". The original must not be in it.
        copy: Objects to copy although they are not known to be safe, as `Kind/name` with globs.
        drop: Objects to leave out.
        share: Places in which the preview may use the original's Services or storage.
        mentions: What to do with a word that may or may not be a name of the original's.
        namespace_labels: For the Namespaces that it creates.
        namespace_annotations: For those too.
        scopes: Says which kinds have a namespace.
    """

    def __init__(
        self,
        name: str,
        *,
        copy: Iterable[str] = (),
        drop: Iterable[str] = (),
        share: Iterable[str] = (),
        mentions: Mentions | None = None,
        namespace_labels: Mapping[str, str] | None = None,
        namespace_annotations: Mapping[str, str] | None = None,
        scopes: Scopes | None = None,
    ) -> None:
        kube.require_namespace(name)
        if name in kube.BUILT_IN_NAMESPACES:
            raise ConfigError(f"a preview is deleted with its namespace, so it cannot be {name}")
        self._name, self._scopes = name, scopes or Scopes()
        self._copy, self._drop, self._share = as_tuple(copy), as_tuple(drop), as_tuple(share)
        self._mentions = mentions
        self._labels = dict(namespace_labels or {})
        self._annotations = dict(namespace_annotations or {})

    def __call__(self, manifest: Manifest) -> None:
        survey = analysis.Survey(manifest, self._scopes.resolve(manifest))
        # The mark makes a second run change nothing.
        objects = [
            resource for resource in manifest if resource.annotations.get(MARK) != self._name
        ]
        questions = self._leave_out(survey, objects)
        objects = [
            resource for resource in manifest if resource.annotations.get(MARK) != self._name
        ]
        homes = new_homes(survey, objects, self._name)
        following = Following(self._mentions, shared=self._share)
        for old, new in homes.items():
            following.moves.record_namespace(old, new, whole=True)
        for resource in objects:
            before = self._move(manifest, resource, survey.scopes[resource.group_kind], homes)
            if before != (resource.namespace, resource.name):
                following.moves.record(manifest, resource, before)
        InjectNamespace(self._name, scopes=self._scopes)(manifest)
        following.update_references(manifest)
        self._part_from_the_original(manifest, objects)
        part_pod_labels(objects, self._name)
        part_namespace_labels(objects, homes)
        part_controllers(objects, self._name)
        questions += following.open_questions(manifest)
        questions += (
            shared
            for shared in self._shared_things(objects, homes)
            if not shared.is_listed(self._share)
        )
        refuse_undecided(questions)
        self._add_namespaces(manifest)
        refuse_rivals(manifest)

    def _leave_out(self, survey: analysis.Survey, objects: Sequence[Resource]) -> list[Question]:
        """Remove what is not to be copied, and return questions about what may not be safe."""
        manifest = survey.manifest
        manifest.remove(*(resource for resource in objects if is_listed(resource, self._drop)))
        objects = [resource for resource in objects if not is_listed(resource, self._drop)]
        gone = {
            resource.key: resource for resource in left_out.only_for_the_original(survey, objects)
        }
        for resource in gone.values():
            manifest.warn("is left out of the preview, since the original has to keep it", resource)
        unsafe = left_out.unsafe_to_copy(
            survey, [resource for resource in objects if resource.key not in gone]
        )
        questions = [question for question in unsafe if not question.is_listed(self._copy)]
        manifest.remove(*gone.values(), *(question.resource for question in questions))
        return questions

    def _shared_things(
        self, objects: Sequence[Resource], homes: Mapping[str, str]
    ) -> Iterator[Question]:
        for resource in objects:
            body = resource.read()
            yield from outside_storage(resource, body, {self._name, *homes.values()})
            if not homes:
                yield from calls_to_other_namespaces(resource, body, self._name)

    def _move(
        self, manifest: Manifest, resource: Resource, scope: Scope, homes: Mapping[str, str]
    ) -> tuple[str | None, str]:
        """Move an object into the preview, and return the place that it has in the original."""
        name, home = resource.name, None if scope.cluster else written_home(resource)
        if resource.group_kind == kube.NAMESPACE:
            _rename(resource, homes.get(name, name))
            return None, name
        if not scope.cluster and home in (None, self._name):
            # It was rendered for no namespace, or for the preview's.
            home = next(iter(homes)) if len(homes) == 1 else self._name
        may_be_cluster_wide = scope.cluster is None and not resource.original_identity.namespace
        if may_be_cluster_wide:
            kind = kube.kind_name(resource.group_kind)
            problem = "gets a prefix, in case it is cluster-wide"
            manifest.warn(f"{problem}; pass --namespaced {kind} if it is not", resource)
        if name and (scope.cluster or may_be_cluster_wide or home in SYSTEM_NAMESPACES):
            limit = 253 if scope.cluster else 52 if resource.kind == "CronJob" else 63
            _rename(resource, prefixed(self._name, name, limit))
        resource.set_namespace(homes.get(home, home) if home else None)
        manifest.note(resource, f"is the preview's copy of {name}")
        return home, name

    def _part_from_the_original(self, manifest: Manifest, objects: Sequence[Resource]) -> None:
        hosts, keys = set[str](), set[str]()
        for resource in objects:
            if may_claim_hosts(resource):
                hosts.update(claimed_hosts(resource.read()))
            if resource.kind == "ClusterRole":
                keys |= aggregation_keys(resource.read())
        stand_in = f"{self._name}.invalid"
        for resource in objects:
            with resource.edit() as body:
                drop_unique_fields(body)
                if not resource.namespace or resource.namespace in SYSTEM_NAMESPACES:
                    make_deletable(body)
                if resource.kind == "ClusterRole":
                    aggregate_apart(body, self._name, keys)
                    left_out.withdraw_rights(body)
                if hosts:
                    rename_hosts(body, hosts, self._name)
                confine_mesh_routes(body, self._name)
                if confine_catch_all(body, stand_in):
                    problem = f"answered for every host, and now does for {stand_in} alone"
                    manifest.warn(f"{problem}; give it a host with a patch", resource)
            resource.set_annotation(MARK, self._name)

    def _add_namespaces(self, manifest: Manifest) -> None:
        declared = {resource.name for resource in manifest if resource.group_kind == kube.NAMESPACE}
        used = {resource.namespace for resource in manifest if resource.namespace}
        for name in sorted(used - declared - SYSTEM_NAMESPACES, reverse=True):
            metadata = {"name": name, "annotations": {**self._annotations, MARK: self._name}}
            metadata |= {"labels": self._labels} if self._labels else {}
            body = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
            manifest.note(manifest.add(body, index=0), "created for the preview")


def _rename(resource: Resource, name: str) -> None:
    with resource.edit() as body:
        body["metadata"]["name"] = name
