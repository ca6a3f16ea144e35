"""Who applies a stream, and with which options. Every verdict about a sync starts here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias, get_args

from manifest_fixups._errors import ConfigError
from manifest_fixups.kube._api.kinds import Kind
from manifest_fixups.kube._apply import by_argocd, by_helm, by_kubectl
from manifest_fixups.kube._apply.annotations import option_values
from manifest_fixups.kube._apply.handling import Handling, Subject, Traits
from manifest_fixups.kube._apply.turns import Turn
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


class _Program(Protocol):
    """The module that describes one `Tool`."""

    TRAITS: Traits

    def handling(self, subject: Subject, options: Mapping[str, str], /) -> Handling:
        """Return what becomes of an object, given the sync options of its app."""

    def place_in_wave(self, kind: Kind, name: str, on_server: bool) -> tuple[int, str]:
        """Return the key that sorts an object among those that are applied together."""


_PROGRAMS: dict[Tool, _Program] = {"argocd": by_argocd, "helm": by_helm, "kubectl": by_kubectl}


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

    @property
    def traits(self) -> Traits:
        """How its tool differs from the others, such as whether it `has_waves`."""
        return _PROGRAMS[self.tool].TRAITS

    def has(self, option: str) -> bool:
        """Say whether an `option` such as "CreateNamespace" is true for the whole app."""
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
        """Return how an object is applied, recreated and pruned.

        Args:
            kind: Its group and kind.
            annotations: Its annotations.
            has_name: False where it has only a `generateName`.
            has_namespace: Whether it was rendered with a namespace.
            template: The file of its chart that it came from.
            live_annotations: Those of the version that the cluster has.
        """
        live = live_annotations or {}
        subject = Subject(kind, annotations, has_name, has_namespace, template, live)
        return _PROGRAMS[self.tool].handling(subject, self._values)

    def waiting_turns(self, handlings: Iterable[Handling]) -> set[Turn]:
        """Return the phases and waves in which a sync of these `handlings` waits for health."""
        if not self.traits.has_waves:
            return set()
        steps = {(turn, handling.is_hook) for handling in handlings for turn in handling.turns}
        turns = {turn for turn, _ in steps}
        if len(turns) < 2:
            return set()
        last = max(turns)
        return turns if (last, True) in steps else turns - {last}

    def place_in_step(self, kind: Kind, name: str, position: int) -> tuple[int, str, int]:
        """Return the sort key of an object within its wave, from `kind`, `name` and `position`."""
        place = _PROGRAMS[self.tool].place_in_wave(kind, name, self.has("ServerSideApply"))
        return *place, position
