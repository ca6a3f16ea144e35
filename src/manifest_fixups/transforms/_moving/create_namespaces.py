"""Adds the Namespaces that a stream uses and does not declare."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from manifest_fixups import kube
from manifest_fixups._model import Manifest, Resource, Scopes
from manifest_fixups.kube._apply.annotations import RESOURCE_POLICY, is_local_config
from manifest_fixups.options import as_tuple

# Without these, deleting one app deletes the namespace and everything else in it.
_PROTECTION = {
    kube.SYNC_OPTIONS: "Prune=false,Delete=false",
    "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
    RESOURCE_POLICY: "keep",
}


class CreateNamespaces:
    """Add a Namespace, ahead of the stream, for each of the app's own that holds an object.

    Those are `namespace` and the releases' own, or every one of the stream if there is neither. Any
    other may be someone else's, and applying it would remove their labels. Those in the stream and
    Kubernetes' own are left out.

    Args:
        namespace: The app's namespace.
        own: Globs for further namespaces that are the app's.
        mapped: The new name of each namespace that `MapNamespaces` has moved.
        skip: Further ones to leave out.
        labels: For each new Namespace.
        annotations: For each new Namespace.
        protect: Mark them, so that neither Argo CD nor Helm deletes them.
        scopes: Says which kinds have a namespace.
    """

    def __init__(
        self,
        namespace: str | None = None,
        *,
        own: Iterable[str] = (),
        mapped: Mapping[str, str] | None = None,
        skip: Iterable[str] = (),
        labels: Mapping[str, str] | None = None,
        annotations: Mapping[str, str] | None = None,
        protect: bool = True,
        scopes: Scopes | None = None,
    ) -> None:
        self._namespace, self._own, self._mapped = namespace, as_tuple(own), dict(mapped or {})
        self._skip = frozenset(as_tuple(skip))
        self._labels = dict(labels or {})
        self._annotations = dict(annotations or {})
        self._scopes = scopes or Scopes()
        for name in self._skip:
            kube.require_namespace(name)
        for key, value in self._labels.items():
            kube.require_label(key, value)
        for key, value in self._annotations.items():
            kube.require_annotation(key, value)
        if not protect:
            return
        for key, value in _PROTECTION.items():
            own = "" if key.startswith("helm") else self._annotations.get(key, "")
            given = filter(None, map(str.strip, own.split(",")))
            self._annotations[key] = ",".join(dict.fromkeys([*value.split(","), *given]))

    def __call__(self, manifest: Manifest) -> None:
        scopes = self._scopes.resolve(manifest)
        declared = {
            r.name
            for r in manifest
            if r.group_kind == kube.NAMESPACE and not is_local_config(r.annotations)
        }
        # As with `helmfile sync`, a namespace is created if any release in it wants that.
        wishes = {(r.origin.release_namespace, r.origin.create_namespace) for r in manifest}
        refused = {name for name, wanted in wishes if not wanted and (name, True) not in wishes}
        unwanted = declared | self._skip | kube.BUILT_IN_NAMESPACES | refused
        users: dict[str, Resource] = {}
        for resource in manifest:
            name = resource.namespace
            is_new = name not in unwanted and name not in users
            is_applied = is_new and not is_local_config(resource.annotations)
            if name and is_applied and not scopes[resource.group_kind].cluster:
                users[name] = resource
        created = set()
        own = self._own_globs(manifest)
        for name, user in sorted(users.items()):
            if not any(fnmatchcase(name, glob) for glob in own):
                manifest.note(user, f"{name} is not created, since it may be someone else's")
                continue
            _require_creatable(user)
            fields = {"name": name, "labels": self._labels, "annotations": self._annotations}
            metadata = {field: value for field, value in fields.items() if value}
            namespace = manifest.add(
                {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
            )
            manifest.note(namespace, f"created, because {user} is in it")
            created.add(namespace.key)
        if created:
            manifest.sort(lambda resource: resource.key not in created)

    def _own_globs(self, manifest: Manifest) -> list[str]:
        homes = {self._namespace, *(resource.origin.release_namespace for resource in manifest)}
        named = [self._mapped.get(home, home) for home in homes if home]
        return [*named, *self._own] if named else ["*"]


def looks_created(resource: Resource) -> bool:
    """Say whether a resource is a Namespace with all the marks that `CreateNamespaces` sets."""
    return resource.group_kind == kube.NAMESPACE and all(
        value in resource.annotations.get(key, "") for key, value in _PROTECTION.items()
    )


def _require_creatable(user: Resource) -> None:
    name = user.get("metadata", "namespace")
    if not isinstance(name, str):
        problem = "metadata.namespace is not a string; quote it"
    elif (rule := kube.broken_text_rule(name, "DNS label")) and not kube.is_placeholder(name):
        problem = f"its namespace cannot be created: a name has {rule}"
    else:
        return
    raise user.error(problem)
