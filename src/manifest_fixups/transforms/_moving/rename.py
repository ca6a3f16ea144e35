"""Gives objects other names."""

from manifest_fixups import analysis, kube
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._model.target import Target, TargetLike
from manifest_fixups.transforms._moving.following import Following
from manifest_fixups.transforms._moving.mentions import RunMentions

# Their names say what they are for, so another name would make them something else.
_FIXED_NAMES = (
    kube.CRD,
    kube.NAMESPACE,
    ("apiregistration.k8s.io", "APIService"),
    ("storage.k8s.io", "CSIDriver"),
)
_DEFAULT_ACCOUNT = (("", "ServiceAccount"), "default")


class Rename:
    """Give objects other names, and take the references to them along.

    Labels and selectors stay. CRDs, Namespaces, APIServices, CSIDrivers and the account `default`
    keep their names.

    Args:
        target: The objects that it is aimed at.
        exclude: Objects to leave out of the target.
        name: The new name.
        prefix: What to put before each name that does not start with it yet.
        suffix: What to put after each name that does not end with it yet.
        optional: The target may match nothing.
        mentions: What to do with a word that may or may not be a former name.
    """

    def __init__(
        self,
        target: TargetLike,
        *,
        exclude: TargetLike | None = None,
        name: str | None = None,
        prefix: str = "",
        suffix: str = "",
        optional: bool = False,
        mentions: RunMentions = None,
    ) -> None:
        if bool(name) == bool(prefix or suffix):
            raise ConfigError("give either a name, or a prefix or a suffix")
        self._target = Target(target, exclude=exclude, optional=optional)
        self._name, self._prefix, self._suffix = name, prefix, suffix
        self._mentions = mentions

    def __call__(self, manifest: Manifest) -> None:
        following, renamed = Following(self._mentions), set()
        twins = {resource.key for resource, _ in analysis.duplicates(manifest)}
        for resource in self._target.find(manifest):
            before = resource.namespace, resource.name
            is_default = (resource.group_kind, resource.name) == _DEFAULT_ACCOUNT
            if resource.group_kind in _FIXED_NAMES or is_default or not resource.name:
                manifest.note(resource, "not renamed, since its name is fixed or generated")
            elif (name := self._new_name(resource)) == resource.name:
                manifest.note(resource, "not renamed, since it has such a name already")
            else:
                with resource.edit() as body:
                    body["metadata"]["name"] = name
                manifest.note(resource, f"renamed from {before[1]}")
                following.moves.record(manifest, resource, before)
                renamed.add(resource.identity)
        for resource, problem in analysis.duplicates(manifest):
            # Two copies of one object, such as a hook and its twin, may be renamed together.
            if resource.identity in renamed and resource.key not in twins:
                raise resource.error(f"{problem} once it is renamed; narrow the target")
        following.update_references(manifest)
        following.finish(manifest)

    def _new_name(self, resource: Resource) -> str:
        name = self._name or self._prefix + resource.name.removeprefix(self._prefix)
        name = name.removesuffix(self._suffix) + self._suffix
        if not kube.is_placeholder(name) and (
            rule := kube.broken_name_rule(resource.group_kind, name)
        ):
            raise resource.error(f"cannot be renamed to {name!r}: its name must {rule}")
        return name
