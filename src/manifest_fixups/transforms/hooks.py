"""Prepares hooks for a tool that knows nothing of them, such as kubectl."""

from typing import Literal, TypeAlias, get_args

from manifest_fixups import kube
from manifest_fixups._model import Manifest, Resource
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
        hooks = [each for each in manifest if kube.hook_phases(each.annotations) is not None]
        manifest.remove(*(h for h in hooks if self._mode == "none" or not kube.turn(h.annotations)))
        if self._mode == "install" and any(kube.turn(each.annotations) for each in hooks):
            manifest.sort(_rank)


def _rank(resource: Resource) -> tuple[int, int]:
    turn, is_hook = kube.turn(resource.annotations), kube.hook_phases(resource.annotations)
    assert turn
    by_weight = kube.helm_events(resource.annotations)
    weight = kube.hook_weight(resource.annotations) if by_weight else turn.wave if is_hook else 0
    return _DEFINITIONS.get(resource.group_kind, (turn.phase, weight))
