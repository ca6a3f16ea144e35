"""One object's mention of another."""

from dataclasses import dataclass

from manifest_fixups._data import JsonObject, JsonPath, dig
from manifest_fixups.kube._api.kinds import Kind
from manifest_fixups.kube._api.scope_tables import is_built_in

ANY_GROUP = "*"


def aliases_of(kind: Kind) -> list[Kind]:
    """The values of `Reference.group_kind` that can mean `kind`."""
    return [kind] if is_built_in(*kind) else [kind, (ANY_GROUP, kind[1].capitalize())]


@dataclass(frozen=True)
class Reference:
    """One object's mention of another by its name.

    Args:
        group: The API group of the object that is meant.
        kind: Its kind.
        name: Its name.
        namespace: The one that the reference gives, or else the referring object's own. It is None
            for a cluster-scoped kind.
        path: Where the string with the name is.
        optional: The object need not exist.
        is_local: It gives no namespace, and so follows the referring object wherever that goes.
        lacks_namespace: The API server would refuse it, because it has to give a namespace.
        is_mounted: A pod sees the object's content, as files or as variables.
        makes: A controller makes the object, as cert-manager makes a Certificate's Secret.
        spelling: How the string is made of `{name}`, and perhaps of `{namespace}`.
        namespace_key: The key beside the name that takes a namespace, if there is one.
        is_guess: Only the field's name and shape say that it is a reference. So it counts only
            where an object of that kind and name is known. Its `group` is "*" if any would do.
    """

    group: str
    kind: str
    name: str
    namespace: str | None
    path: JsonPath
    optional: bool
    is_local: bool = True
    lacks_namespace: bool = False
    is_mounted: bool = False
    makes: bool = False
    spelling: str = "{name}"
    namespace_key: str | None = None
    is_guess: bool = False

    @property
    def group_kind(self) -> Kind:
        """The group and the kind, as `Resource.group_kind` gives them."""
        return self.group, self.kind

    def point_to(self, body: JsonObject, *, name: str, namespace: str | None) -> bool:
        """Change the referring `body`, so that this reference means `name` in `namespace`.

        Returns False if the field has no place for another namespace. The name is set either way.
        """
        holder, spells_namespace = dig(body, self.path[:-1]), "{namespace}" in self.spelling
        if name != self.name or spells_namespace:
            holder[self.path[-1]] = self.spelling.format(name=name, namespace=namespace)
        if self.namespace_key and namespace != self.namespace:
            holder[self.namespace_key] = namespace
        return namespace == self.namespace or bool(self.namespace_key) or spells_namespace


@dataclass(frozen=True)
class LabelReference:
    """The label `selector` at `path`, which chooses objects of this `group` and `kind`."""

    group: str
    kind: str
    selector: JsonObject
    path: JsonPath
