"""The built-in steps: a file for a simple one, and a folder for one with helpers."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from ._moving import (
        CreateNamespaces,
        Injection,
        InjectNamespace,
        MapNamespaces,
        MentionDefault,
        Mentions,
        Placing,
        Rename,
        RunMentions,
        refuse_rivals,
    )
    from .add import Add
    from .checksums import Checksums, refresh_checksums
    from .deduplicate_crds import DeduplicateCRDs
    from .filters import Drop, Keep
    from .hooks import Hooks
    from .images import Image, Images
    from .metadata import Annotations, Labels
    from .order import DefinitionsFirst, InstallOrder
    from .patch import KustomizeOptions, Patch
    from .pods import Containers, Pods
    from .preview import Preview
    from .server_side_large import ServerSideLarge
    from .stamp_instance import Conflict, StampInstance, Tracking
    from .sync import SyncOptions, SyncWave
    from .sync_plan import SyncPlan
else:
    __getattr__, __dir__ = lazy_exports(__name__)
