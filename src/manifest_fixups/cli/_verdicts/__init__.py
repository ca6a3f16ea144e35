"""The commands that judge one stream."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .check_flags import add_check_flags, checking_from
    from .diff import add_failure_flag, fails
else:
    __getattr__, __dir__ = lazy_exports(__name__)
