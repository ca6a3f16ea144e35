"""The built-in transforms, one to a file. Import them from `manifest_fixups`."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from ._following import Moves
    from ._twins import refuse_rivals
    from .add import Add
    from .checksums import Checksums, refresh_checksums
    from .create_namespaces import CreateNamespaces, looks_created
    from .deduplicate_crds import DeduplicateCRDs
    from .filters import Drop, Keep
    from .hooks import Hooks
    from .images import Image, Images
    from .inject_namespace import InjectNamespace, finish_placing, place_objects
    from .map_namespaces import MapNamespaces, map_objects, warn_of_unused
    from .metadata import Annotations, Labels
    from .order import DefinitionsFirst, InstallOrder
    from .patch import KustomizeOptions, Patch
    from .pods import Containers, Pods
    from .rename import Rename
    from .server_side_large import ServerSideLarge
    from .stamp_instance import Conflict, StampInstance, Tracking
    from .sync import SyncOptions, SyncWave
    from .sync_plan import SyncPlan
else:
    __getattr__, __dir__ = lazy_exports(__name__)
