"""What stands between a valid object and its storage."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .webhooks import plural_of, webhook_guards
else:
    __getattr__, __dir__ = lazy_exports(__name__)
