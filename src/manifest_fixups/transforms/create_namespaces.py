"""Adds the Namespaces that a stream uses and does not declare."""

from __future__ import annotations

from manifest_fixups._errors import as_tuple
from manifest_fixups._kube import known, names
from manifest_fixups._model.scopes import Scopes
from manifest_fixups.transforms._messages import failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from manifest_fixups._model.manifest import Manifest
    from manifest_fixups._model.resource import Resource

# Without these, deleting one app deletes the namespace and everything else in it.
_PROTECTION = {
    known.SYNC_OPTIONS: "Prune=false,Delete=false",
    "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
    "helm.sh/resource-policy": "keep",
}


class CreateNamespaces:
    """Put a Namespace, by name, ahead of the stream for each that holds an object.

    Left out are those in the stream, Kubernetes' own, and `skip`. Unless `protect` is false,
    they are marked so that neither Argo CD nor Helm deletes them.
    """

    def __init__(
        self,
        *,
        skip: Iterable[str] = (),
        labels: Mapping[str, str] | None = None,
        annotations: Mapping[str, str] | None = None,
        protect: bool = True,
        scopes: Scopes | None = None,
    ) -> None:
        self._skip = frozenset(as_tuple(skip))
        self._labels = dict(labels or {})
        self._annotations = dict(annotations or {})
        self._scopes = scopes or Scopes()
        for name in self._skip:
            names.require_namespace(name)
        for key, value in self._labels.items():
            names.require_label(key, value)
        for key, value in self._annotations.items():
            names.require_annotation(key, value)
        for key, value in _PROTECTION.items() if protect else ():
            given = (
                [] if key.startswith("helm") else known.comma_list(self._annotations.get(key, ""))
            )
            self._annotations[key] = ",".join(dict.fromkeys([*value.split(","), *given]))

    def __call__(self, manifest: Manifest) -> None:
        scopes = self._scopes.resolve(manifest)
        declared = {r.name for r in manifest if r.group_kind == known.NAMESPACE}
        unwanted = declared | self._skip | known.BUILT_IN_NAMESPACES
        users: dict[str, Resource] = {}
        for resource in manifest:
            name = resource.namespace
            if name and name not in unwanted and not scopes[resource.group_kind].cluster:
                users.setdefault(name, resource)
        created = set()
        for name, user in sorted(users.items()):
            _require_creatable(user)
            fields = {"name": name, "labels": self._labels, "annotations": self._annotations}
            metadata = {field: value for field, value in fields.items() if value}
            namespace = manifest.add(
                {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
            )
            manifest.note(namespace, f"created, because {user} is in it")
            created.add(id(namespace))
        if created:
            manifest.sort(lambda resource: id(resource) not in created)


def _require_creatable(user: Resource) -> None:
    name = user.get("metadata", "namespace")
    if not isinstance(name, str):
        problem = "metadata.namespace is not a string; quote it"
    elif not (names.is_dns_label(name) or names.is_placeholder(name)):
        problem = f"its namespace cannot be created: a name has {names.DNS_LABEL_RULE}"
    else:
        return
    raise failure(user, problem)
