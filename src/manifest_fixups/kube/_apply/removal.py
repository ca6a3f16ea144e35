"""What is lost together with an object that is deleted."""

from collections.abc import Callable

from manifest_fixups._data import JsonValue, dig
from manifest_fixups.kube._api import CRD, NAMESPACE, Kind

_CONTENTS = {
    CRD: "every object of its kind",
    NAMESPACE: "everything in it",
    ("", "PersistentVolumeClaim"): "the data on its volume",
}
# These have data only where a field of their spec asks for its deletion.
_ON_REQUEST = {
    ("apps", "StatefulSet"): (
        ("persistentVolumeClaimRetentionPolicy", "whenDeleted"),
        "the data of its claims",
    ),
    ("", "PersistentVolume"): (("persistentVolumeReclaimPolicy",), "its data"),
}


def goes_with(kind: Kind, read_spec: Callable[[], JsonValue] = dict) -> str | None:
    """Words for the data that deleting an object takes along, if it takes any."""
    if kind in _ON_REQUEST:
        path, words = _ON_REQUEST[kind]
        return words if dig(read_spec(), path) == "Delete" else None
    return _CONTENTS.get(kind)
