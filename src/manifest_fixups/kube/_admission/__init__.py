"""What stands between a valid object and its storage."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .admitted import as_admitted
    from .matching import Creation, labels_of, matches
    from .pod_security import Level, enforced_by, violations
    from .policies import verdicts
    from .webhooks import plural_of, webhook_guards
else:
    __getattr__, __dir__ = lazy_exports(__name__)
