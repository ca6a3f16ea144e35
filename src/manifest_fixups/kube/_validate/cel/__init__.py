"""The Common Expression Language, as Kubernetes has it."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .engine import run
    from .rules import cel_problems, has_engine, transition_problems
else:
    __getattr__, __dir__ = lazy_exports(__name__)
