"""Removes objects from the stream: by a target, as repeated CRDs, or as hooks."""

from typing import Literal, TypeAlias, get_args

from manifest_fixups import kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._model.target import Target, TargetLike, report_miss
from manifest_fixups.kube._apply.applier import Tool
from manifest_fixups.kube._apply.turns import SYNC
from manifest_fixups.options import require_choice

HookMode: TypeAlias = Literal["keep", "install", "none"]
_DEFINITIONS = {kube.NAMESPACE: (-2, 0), kube.CRD: (-1, 0)}


class Drop:
    """Remove objects.

    Args:
        target: The objects to remove. It may match nothing, but one that seems misspelt is an
            error.
        exclude: Objects to leave out of the target.
        optional: Do not look for misspellings.
    """

    def __init__(
        self, target: TargetLike, *, exclude: TargetLike | None = None, optional: bool = False
    ) -> None:
        self._target = Target(target, exclude=exclude, optional=True)
        self._optional = optional or (isinstance(target, Target) and target._is_optional)

    def __call__(self, manifest: Manifest) -> None:
        if not self._optional:
            report_miss("the target", self._target._where, manifest)
            for excluded in self._target._excluded:
                report_miss("exclude", excluded, manifest)
        manifest.remove(*self._target.find(manifest))


class Keep:
    """Remove all but some objects.

    Args:
        target: The objects to keep.
        exclude: Objects to leave out of the target.
        optional: The target may match nothing.
    """

    def __init__(
        self, target: TargetLike, *, optional: bool = False, exclude: TargetLike | None = None
    ) -> None:
        self._target = Target(target, exclude=exclude, optional=optional)

    def __call__(self, manifest: Manifest) -> None:
        kept = {resource.key for resource in self._target.find(manifest)}
        manifest.remove(*(resource for resource in manifest if resource.key not in kept))


class DeduplicateCRDs:
    """Keep the first of each set of equal CRDs. Copies that differ in more than labels all stay."""

    def __call__(self, manifest: Manifest) -> None:
        kept: dict[str, list[Resource]] = {}
        for crd in manifest.select(group=kube.CRD[0], kind=kube.CRD[1]):
            bare = crd.copy()
            # helmfile gives the CRDs of a plain folder their release's namespace.
            bare.set_namespace(None)
            if bare.get("metadata", "labels") is not None:  # Each release may label its own copy.
                bare._set_metadata(("labels",), None)
            if bare in kept.setdefault(crd.name, []):
                manifest.note(crd, "removed: an equal copy comes earlier")
                manifest.remove(crd)
            else:
                kept[crd.name].append(bare)


class Hooks:
    """With the `mode` "install", keep only the hooks that run on install or upgrade.

    Pre-hooks then come first and post-hooks last, by weight, and only Namespaces and CRDs are
    ahead of them. "none" drops every hook, and "keep" changes nothing.
    """

    def __init__(self, mode: HookMode) -> None:
        require_choice("hooks", mode, get_args(HookMode))
        self._mode = mode

    def __call__(self, manifest: Manifest) -> None:
        if self._mode == "keep":
            return
        hooks = [(resource, _under("argocd", resource)) for resource in manifest if resource.hooks]
        hooks = [(hook, how) for hook, how in hooks if how.is_hook or how.left_alone]
        manifest.remove(*(hook for hook, how in hooks if self._mode == "none" or not how.turns))
        if self._mode == "install" and any(how.turns for _, how in hooks):
            manifest.sort(_rank)


def _under(tool: Tool, resource: Resource) -> kube.Handling:
    return kube.Applier(tool).handling(resource.group_kind, resource.annotations)


def _rank(resource: Resource) -> tuple[int, int]:
    """Return an object's sort key for kubectl: its phase, and its weight or else its wave."""
    by_argocd, by_helm = _under("argocd", resource), _under("helm", resource)
    if resource.group_kind in _DEFINITIONS:
        return _DEFINITIONS[resource.group_kind]
    if not by_argocd.is_hook:
        return SYNC, 0
    weighted = by_helm if by_helm.is_hook and by_helm.turns else by_argocd
    return by_argocd.turns[0].phase, weighted.turns[0].wave
