"""Prepares hooks for a tool that knows nothing of them, such as kubectl."""

from typing import Literal, TypeAlias, get_args

from manifest_fixups import kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._apply.applier import Tool
from manifest_fixups.kube._apply.turns import SYNC
from manifest_fixups.options import require_choice

HookMode: TypeAlias = Literal["keep", "install", "none"]
_DEFINITIONS = {kube.NAMESPACE: (-2, 0), kube.CRD: (-1, 0)}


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
        hooks = [(each, _under("argocd", each)) for each in manifest if each.hooks]
        hooks = [(each, how) for each, how in hooks if how.is_hook or how.left_alone]
        manifest.remove(*(hook for hook, how in hooks if self._mode == "none" or not how.turns))
        if self._mode == "install" and any(how.turns for _, how in hooks):
            manifest.sort(_rank)


def _under(tool: Tool, resource: Resource) -> kube.Handling:
    return kube.Applier(tool).handling(resource.group_kind, resource.annotations)


def _rank(resource: Resource) -> tuple[int, int]:
    """Helm's weight goes before Argo CD's wave. Ordinary objects keep their order."""
    by_argocd, by_helm = _under("argocd", resource), _under("helm", resource)
    if resource.group_kind in _DEFINITIONS:
        return _DEFINITIONS[resource.group_kind]
    if not by_argocd.is_hook:
        return SYNC, 0
    weighted = by_helm if by_helm.is_hook and by_helm.turns else by_argocd
    return by_argocd.turns[0].phase, weighted.turns[0].wave
