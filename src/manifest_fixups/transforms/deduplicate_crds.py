"""Prints a CRD once, however many releases bring it."""

from __future__ import annotations

from manifest_fixups._kube import known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from manifest_fixups._model.manifest import Manifest
    from manifest_fixups._model.resource import Resource


class DeduplicateCRDs:
    """Keep the first of each set of equal CRDs. Copies that differ all stay."""

    def __call__(self, manifest: Manifest) -> None:
        kept: dict[str, list[Resource]] = {}
        for crd in manifest.select(group=known.CRD[0], kind=known.CRD[1]):
            bare = crd.copy()
            bare.set_namespace(None)  # helmfile gives a raw release's CRDs the release's namespace
            if bare in kept.setdefault(crd.name, []):
                manifest.note(crd, "removed: an equal copy comes earlier")
                manifest.remove(crd)
            else:
                kept[crd.name].append(bare)
