"""What is lost together with an object that is deleted."""

from manifest_fixups.kube._api import CRD, NAMESPACE, Kind

_CONTENTS = {
    CRD: "every object of its kind",
    NAMESPACE: "everything in it",
    ("", "PersistentVolumeClaim"): "the data on its volume",
}


def goes_with(kind: Kind) -> str | None:
    """Words for the data that deleting an object of this kind takes along, if it takes any."""
    return _CONTENTS.get(kind)
