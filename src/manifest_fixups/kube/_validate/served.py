"""Whether a cluster of a given version serves a kind that claims to be one of Kubernetes' own."""

from functools import cache
from typing import NamedTuple

from manifest_fixups._typos import meant_by
from manifest_fixups.kube._api.kinds import is_built_in
from manifest_fixups.kube._api.removed_apis import api_removal, first_release
from manifest_fixups.kube._schema.schemas import all_kinds, api_versions_of, table_version


class Unserved(NamedTuple):
    words: str
    was_removed: bool = False
    is_certain: bool = True


def table_minor() -> int:
    return int(table_version().partition(".")[2])


@cache
def unserved(api_version: str, kind: str, minor: int) -> Unserved | None:
    """None if Kubernetes 1.`minor` serves it, or if a CRD may define it."""
    group, _, version = api_version.rpartition("/")
    if removal := api_removal(api_version, kind):
        successor = f"its successor is {removal[1]}" if removal[1] else "it has no successor"
        words = f"{api_version} was removed in 1.{removal[0]}, and {successor}"
        return Unserved(words, was_removed=True) if removal[0] <= minor else None
    if minor < (first := first_release(api_version, kind)):
        return Unserved(f"{api_version} has {kind} only from Kubernetes 1.{first} on")
    versions = api_versions_of(kind)
    if api_version in versions:
        is_stable = version[1:].isdigit()
        return None if is_stable else Unserved(f"{api_version} is off by default", is_certain=False)
    groups = {each.rpartition("/")[0] for each, _ in all_kinds()}
    # Only Kubernetes' own groups may lack a dot, so anything else may be a namesake's CRD.
    own_groups = (each.rpartition("/")[0].replace(".", "") for each in versions)
    is_misspelt = meant_by(group.replace(".", ""), own_groups)
    if "." in group and not (group in groups or is_built_in(group, kind) or is_misspelt):
        return None
    meant = None if versions else meant_by(kind, (name for _, name in all_kinds()))
    advice = f"; did you mean {meant}?" if meant else ""
    advice += f"; it is at {', '.join(versions)}" if versions else ""
    # Another release may have a kind or a version that our table lacks.
    could_be_another = minor != table_minor() and group in groups and not meant
    could_be_another &= minor > table_minor() or not version[1:].isdigit()
    return Unserved(f"{api_version} has no {kind}{advice}", is_certain=not could_be_another)
