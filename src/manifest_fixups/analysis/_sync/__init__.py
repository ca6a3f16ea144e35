"""What is applied when, what needs what, and the plan that makes it fit."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .backends import Backends
    from .claims import waiting_claims
    from .lasting import lasting_users, wiped_by_each_sync
    from .need import Need
    from .order import needs, turns, unmet_needs
    from .plan import Shift, sync_plan
    from .sizes import ANNOTATIONS_LIMIT, MARGIN, needs_server_side_apply, room_in_annotations
else:
    __getattr__, __dir__ = lazy_exports(__name__)
