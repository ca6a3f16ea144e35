"""Renders a helmfile, release by release."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .rendering import helmfile, release_names
    from .workers import usable_cores
else:
    __getattr__, __dir__ = lazy_exports(__name__)
