"""The flags for a cluster's version and feature gates, and the words that report them."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from manifest_fixups.cli._flags import Parser
from manifest_fixups.config._settings import Settings
from manifest_fixups.kube._cluster import DEFAULT_VERSION, Cluster, gates_from

# A cluster as it is, and after any upgrade.
Upgrade: TypeAlias = tuple[Cluster, Cluster]


def add_version_flags(parser: Parser) -> None:
    text = f"The cluster's version. Default: {DEFAULT_VERSION}"
    parser.add_argument("--kube-version", metavar="1.X", help=text)
    text = "A feature gate that the cluster has switched on or off. Repeatable."
    parser.add_argument("--feature-gate", action="append", metavar="NAME=true|false", help=text)


def cluster_from(flags: dict[str, Any], settings: Settings) -> Cluster:
    """Return the cluster that the flags describe, or else the key `check` of fixups.yaml."""
    keys = settings.check or {}
    gates = keys.get("feature_gates", {}) | dict(gates_from(flags.get("feature_gate", ())))
    return Cluster.of(flags.get("kube_version", keys.get("kube_version")), gates)


def versions_in_words(versions: Iterable[Upgrade]) -> str:
    def words(present: Cluster, later: Cluster) -> str:
        start = f"1.{present.minor}{'' if present.version else ' (assumed)'}"
        return start if later == present else f"{start} to 1.{later.minor}"

    return " and ".join(dict.fromkeys(words(*pair) for pair in versions))
