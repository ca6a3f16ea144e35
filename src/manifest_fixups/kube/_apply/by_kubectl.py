"""What `kubectl apply --prune` does with an object."""

from collections.abc import Mapping

from manifest_fixups.kube._api.kinds import Kind
from manifest_fixups.kube._apply.handling import Handling, Method, Subject, Traits
from manifest_fixups.kube._apply.turns import SYNC, Turn

TRAITS = Traits(keeps_stream_order=True, refuses_unknown_fields=True)


def place_in_wave(kind: Kind, name: str, on_server: bool) -> tuple[int, str]:
    return 0, ""


def handling(subject: Subject, options: Mapping[str, str]) -> Handling:
    method: Method = "server-side" if options.get("ServerSideApply") == "true" else "client-side"
    return Handling((Turn(SYNC, 0),), method, pruned=True, deleted_with_app=True)
