"""Prints a CRD once, however many releases bring it."""

from manifest_fixups import kube
from manifest_fixups._model import Manifest, Resource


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
