"""The flags that `check` and `review` share, and what they ask for together with fixups.yaml."""

from collections.abc import Sequence
from typing import Any, get_args

from manifest_fixups.checks._check import Checking, chosen_rules, exceptions
from manifest_fixups.checks._cluster import read_cluster
from manifest_fixups.checks._rule import Rule
from manifest_fixups.cli._parser import Parser
from manifest_fixups.config._pipeline import scopes_of
from manifest_fixups.config._settings import Settings
from manifest_fixups.kube._pod_security import Level


def add_check_flags(parser: Parser) -> None:
    def repeatable(flag: str, metavar: str, text: str) -> None:
        parser.add_argument(flag, action="append", metavar=metavar, help=f"{text} Repeatable.")

    add = parser.add_argument
    add("--kube-version", metavar="1.X", help="The cluster's version. Default: that of our schemas")
    repeatable("--crds", "FILE|FOLDER", "CRDs that the cluster has, or JSON Schemas of them.")
    repeatable("--policies", "FILE|FOLDER", "Its admission policies, bindings and parameters.")
    add("--pod-security", choices=get_args(Level), help="For a namespace that sets no level.")
    repeatable("--deny", "RULE", "Make a rule's findings errors.")
    repeatable("--disable", "RULE", "Switch a rule off, or several as A,B.")
    repeatable("--ignore", "RULE:KIND/NAME", "Leave these findings out. Each part may be a glob.")
    add("--hints", action="store_true", help="Also print the hints, which are otherwise counted.")


def checking_from(flags: dict[str, Any], settings: Settings, more: Sequence[Rule] = ()) -> Checking:
    """A flag wins over its key, and one that repeats adds to it. `more` are further rules."""
    keys = settings.check or {}

    def listed(name: str) -> list[str]:
        return [*keys.get(name, ()), *flags.get(name, ())]

    disable, deny = (
        [r for each in listed(n) for r in each.split(",")] for n in ("disable", "deny")
    )
    version, level = (flags.get(n, keys.get(n)) for n in ("kube_version", "pod_security"))
    return Checking(
        read_cluster(version, listed("crds"), listed("policies"), level, scopes_of(settings)),
        chosen_rules(more, disable, deny),
        exceptions(listed("ignore"), more),
    )
