"""`check`: its rules, what they look at, and what is kept of their findings."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from ._check import Checking, check, chosen_rules, exceptions, findings, quiet_findings
    from ._cluster import Cluster, read_cluster
    from ._finding import Finding
    from ._quiet import Ignored, new_since, without_ignored
    from ._rule import Problems, Rule, rule
    from .rules import RULES
else:
    __getattr__, __dir__ = lazy_exports(__name__)
