"""The flags that describe a cluster and choose rules, which several commands share."""

from typing import Any, get_args

from manifest_fixups.cli._flags import Parser
from manifest_fixups.config._settings import Settings
from manifest_fixups.kube._cluster import DEFAULT_VERSION, Cluster, gates_from
from manifest_fixups.kube._pod_security import Level


def add_version_flags(parser: Parser) -> None:
    text = f"The cluster's version. Default: {DEFAULT_VERSION}"
    parser.add_argument("--kube-version", metavar="1.X", help=text)
    text = "A feature gate that the cluster has switched on or off. Repeatable."
    parser.add_argument("--feature-gate", action="append", metavar="NAME=true|false", help=text)


def add_upgrade_flag(parser: Parser) -> None:
    text = "List only what works now, and would be refused, dropped or deprecated in this version."
    parser.add_argument("--upgrade-to", metavar="1.X", help=text)


def add_check_flags(parser: Parser) -> None:
    def repeatable(flag: str, metavar: str, text: str) -> None:
        parser.add_argument(flag, action="append", metavar=metavar, help=f"{text} Repeatable.")

    add = parser.add_argument
    add_version_flags(parser)
    repeatable("--crds", "FILE|FOLDER", "CRDs that the cluster has, or JSON Schemas of them.")
    repeatable("--policies", "FILE|FOLDER", "Its admission policies, bindings and parameters.")
    add("--pod-security", choices=get_args(Level), help="For a namespace that sets no level.")
    repeatable("--deny", "RULE", "Make a rule's findings errors.")
    repeatable("--disable", "RULE", "Switch a rule off, or several as A,B.")
    repeatable("--ignore", "RULE:KIND/NAME", "Leave these findings out. Each part may be a glob.")
    add("--hints", action="store_true", help="Also print the hints, which are otherwise counted.")


def cluster_from(flags: dict[str, Any], settings: Settings) -> Cluster:
    """Return the cluster that the flags describe, or else the key `check` of fixups.yaml."""
    keys = settings.check or {}
    gates = keys.get("feature_gates", {}) | dict(gates_from(flags.get("feature_gate", ())))
    return Cluster.of(flags.get("kube_version", keys.get("kube_version")), gates)
