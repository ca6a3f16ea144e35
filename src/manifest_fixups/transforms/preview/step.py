"""The step that makes a preview."""

from collections.abc import Mapping, Sequence

from manifest_fixups import analysis, kube
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Resource, Scope, Scopes
from manifest_fixups.transforms._moving import Following, InjectNamespace, Mentions, refuse_rivals
from manifest_fixups.transforms.preview import left_out, own_marks, public_hosts, unique_fields
from manifest_fixups.transforms.preview.catch_all import confine_catch_all
from manifest_fixups.transforms.preview.homes import SYSTEM_NAMESPACES, new_homes, written_home
from manifest_fixups.transforms.preview.names import MARK, prefixed
from manifest_fixups.transforms.preview.still_shared import still_shared


class Preview:
    """Make a copy that can live beside the original in one cluster, and be deleted again.

    Objects move to namespaces of their own, and cluster-wide ones get a prefix. What a cluster has
    only once is left out, fixed ports and addresses are dropped, and hosts get a prefix too.

    Args:
        name: The preview's name and namespace, such as "pr-7". The original must not be in it.
        namespace_labels: For the Namespaces that it creates.
        namespace_annotations: For those too.
        scopes: Says which kinds have a namespace.
    """

    def __init__(
        self,
        name: str,
        *,
        namespace_labels: Mapping[str, str] | None = None,
        namespace_annotations: Mapping[str, str] | None = None,
        scopes: Scopes | None = None,
    ) -> None:
        kube.require_namespace(name)
        if name in kube.BUILT_IN_NAMESPACES:
            raise ConfigError(f"a preview is deleted with its namespace, so it cannot be {name}")
        self._name, self._scopes = name, scopes or Scopes()
        self._labels = dict(namespace_labels or {})
        self._annotations = dict(namespace_annotations or {})

    def __call__(self, manifest: Manifest) -> None:
        survey = analysis.Survey(manifest, self._scopes.resolve(manifest))
        gone = left_out.to_leave_out(survey, SYSTEM_NAMESPACES)
        for resource in gone:
            manifest.warn("is left out of the preview, since the original has to keep it", resource)
        manifest.remove(*gone)
        # The mark makes a second run change nothing.
        objects = [each for each in manifest if each.annotations.get(MARK) != self._name]
        homes = new_homes(survey, objects, self._name)
        following = Following(Mentions("keep"), shared=["*"])
        for old, new in homes.items():
            following.moves.record_namespace(old, new, whole=True)
        for resource in objects:
            before = self._move(manifest, resource, survey.scopes[resource.group_kind], homes)
            if before != (resource.namespace, resource.name):
                following.moves.record(manifest, resource, before)
        InjectNamespace(self._name, scopes=self._scopes)(manifest)
        following.take_references_along(manifest)
        following.finish(manifest)
        self._part_from_the_original(manifest, objects, homes)
        own_marks.part_pod_labels(objects, self._name)
        own_marks.part_namespace_labels(objects, homes)
        own_marks.part_controllers(objects, self._name)
        self._add_namespaces(manifest)
        refuse_rivals(manifest)

    def _move(
        self, manifest: Manifest, resource: Resource, scope: Scope, homes: Mapping[str, str]
    ) -> tuple[str | None, str]:
        """Returns the place that the object has in the original."""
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

    def _part_from_the_original(
        self, manifest: Manifest, objects: Sequence[Resource], homes: Mapping[str, str]
    ) -> None:
        hosts, keys = set[str](), set[str]()
        for resource in objects:
            if public_hosts.may_claim_hosts(resource):
                hosts.update(public_hosts.claimed_hosts(resource.read()))
            if resource.kind == "ClusterRole":
                keys |= unique_fields.aggregation_keys(resource.read())
        stand_in = f"{self._name}.invalid"
        for resource in objects:
            with resource.edit() as body:
                unique_fields.drop_unique_fields(body)
                if not resource.namespace or resource.namespace in SYSTEM_NAMESPACES:
                    unique_fields.make_deletable(body)
                if resource.kind == "ClusterRole":
                    unique_fields.aggregate_apart(body, self._name, keys)
                    left_out.withdraw_rights(body)
                if hosts:
                    public_hosts.rename_hosts(body, hosts, self._name)
                if confine_catch_all(body, stand_in):
                    problem = f"answered for every host, and now does for {stand_in} alone"
                    manifest.warn(f"{problem}; give it a host with a patch", resource)
                for path, words in still_shared(body, homes):
                    manifest.warn(f"{kube.pointer(path)} still {words}", resource)
            resource.set_annotation(MARK, self._name)

    def _add_namespaces(self, manifest: Manifest) -> None:
        declared = {each.name for each in manifest if each.group_kind == kube.NAMESPACE}
        used = {each.namespace for each in manifest if each.namespace}
        for name in sorted(used - declared - SYSTEM_NAMESPACES, reverse=True):
            metadata = {"name": name, "annotations": {**self._annotations, MARK: self._name}}
            metadata |= {"labels": self._labels} if self._labels else {}
            body = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
            manifest.note(manifest.add(body, index=0), "created for the preview")


def _rename(resource: Resource, name: str) -> None:
    with resource.edit() as body:
        body["metadata"]["name"] = name
