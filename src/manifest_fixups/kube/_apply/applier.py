"""Who applies a stream, and with which options. Every verdict about a sync starts here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from manifest_fixups._errors import ConfigError
from manifest_fixups.kube._api.kinds import WEBHOOK_CONFIGURATIONS, Kind
from manifest_fixups.kube._apply.annotations import option_values
from manifest_fixups.kube._apply.by_argocd import argocd_handling
from manifest_fixups.kube._apply.by_helm import helm_handling
from manifest_fixups.kube._apply.handling import Handling, Method
from manifest_fixups.kube._apply.kind_order import kind_rank
from manifest_fixups.kube._apply.turns import SYNC, Turn
from manifest_fixups.options import as_tuple, require_choice, suggestion

Tool: TypeAlias = Literal["argocd", "helm", "kubectl"]

_SWITCHES = (
    *("ApplyOutOfSyncOnly", "ClientSideApplyMigration", "CreateNamespace", "FailOnSharedResource"),
    *("Force", "PruneLast", "Replace", "RespectIgnoreDifferences", "ServerSideApply"),
    *("ServerSideDiff", "SkipDryRunOnMissingResource", "Validate"),
)
APP_OPTIONS = {
    **dict.fromkeys(_SWITCHES, ("true", "false")),
    **dict.fromkeys(("Prune", "Delete"), ("true", "false", "confirm")),
    "PrunePropagationPolicy": ("foreground", "background", "orphan"),
}


@dataclass(frozen=True)
class Applier:
    """A way of applying a stream.

    Args:
        tool: The program that applies it.
        sync_options: The Application's own, such as "ServerSideApply=true". That one also
            describes Helm 4 and `kubectl apply --server-side`.
    """

    tool: Tool = "argocd"
    sync_options: Sequence[str] = ()
    _values: Mapping[str, str] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        require_choice("applied_by", self.tool, get_args(Tool))
        object.__setattr__(self, "sync_options", as_tuple(self.sync_options))
        object.__setattr__(self, "_values", option_values(self.sync_options))
        for key, value in self._values.items():
            if key not in APP_OPTIONS:
                raise ConfigError(f"{key!r} is no sync option; {suggestion(key, APP_OPTIONS)}")
            require_choice(f"the sync option {key}", value, APP_OPTIONS[key])

    def has(self, option: str) -> bool:
        """Whether an `option` such as "CreateNamespace" is true for the whole app."""
        return self._values.get(option) == "true"

    def handling(
        self,
        kind: Kind,
        annotations: Mapping[str, str],
        *,
        has_name: bool = True,
        has_namespace: bool = False,
        template: str | None = None,
        live_annotations: Mapping[str, str] | None = None,
    ) -> Handling:
        """What becomes of an object.

        Args:
            kind: Its group and kind.
            annotations: Its annotations.
            has_name: False where it has only a `generateName`.
            has_namespace: Whether it was rendered with a namespace.
            template: The file of its chart that it came from.
            live_annotations: Those of the version that the cluster has.
        """
        live = live_annotations or {}
        if self.tool == "argocd":
            return argocd_handling(kind, annotations, self._values, live, has_name, has_namespace)
        on_server = self.has("ServerSideApply")
        if self.tool == "helm":
            method: Method = "server-side" if on_server else "three-way"
            return helm_handling(kind, annotations, live, method, has_name, template)
        return Handling(
            (Turn(SYNC, 0),),
            "server-side" if on_server else "client-side",
            pruned=True,
            deleted_with_app=True,
        )

    def waiting_turns(self, handlings: Iterable[Handling]) -> set[Turn]:
        """The steps that wait for the health of ordinary objects, in a stream of `handlings`."""
        if self.tool != "argocd":
            return set()
        steps = {(turn, each.is_hook) for each in handlings for turn in each.turns}
        turns = {turn for turn, _ in steps}
        if len(turns) < 2:
            return set()
        last = max(turns)
        return turns if (last, True) in steps else turns - {last}

    def place_in_step(self, kind: Kind, name: str, position: int) -> tuple[int, str, int]:
        """Sorts the objects of one step, by their `kind`, `name` and `position` in the stream."""
        if self.tool == "kubectl":
            return 0, "", position
        if self.tool == "argocd":
            return kind_rank(kind[1]), name, position
        # Helm 4 has webhooks ahead of the kinds that it does not know, which go by the alphabet.
        is_known_to_helm_4 = kind in WEBHOOK_CONFIGURATIONS and self.has("ServerSideApply")
        return kind_rank(kind[1]), "" if is_known_to_helm_4 else kind[1], position
