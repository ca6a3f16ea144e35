"""The rules of `check`, with a file for each topic."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from ._check import Finding, check, chosen_rules, findings, survey_of
    from ._rule import Rule, rule
    from ._rules import RULES
else:
    __getattr__, __dir__ = lazy_exports(__name__)
