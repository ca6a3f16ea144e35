"""Make rendered Kubernetes manifests fit to sync, and change nothing else."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

__version__ = "0.2.0"

if TYPE_CHECKING:
    from manifest_fixups import analysis as analysis, kube as kube, options as options
    from manifest_fixups._errors import (
        ConfigError as ConfigError,
        EditError as EditError,
        FixupError as FixupError,
        FixupWarning as FixupWarning,
        InputError as InputError,
        ModelError as ModelError,
        OutputError as OutputError,
        RenderError as RenderError,
        SelectionError as SelectionError,
        TransformError as TransformError,
    )
    from manifest_fixups._json import (
        JsonObject as JsonObject,
        JsonPath as JsonPath,
        JsonValue as JsonValue,
    )
    from manifest_fixups._model.changes import Change as Change
    from manifest_fixups._model.dumping import dump as dump, dumps as dumps
    from manifest_fixups._model.folder import dump_folder as dump_folder
    from manifest_fixups._model.identity import Identity as Identity, Origin as Origin
    from manifest_fixups._model.loading import load as load, loads as loads
    from manifest_fixups._model.manifest import Manifest as Manifest, Transform as Transform
    from manifest_fixups._model.resource import Resource as Resource
    from manifest_fixups._model.scopes import Scope as Scope, Scopes as Scopes
    from manifest_fixups._model.selector import Selector as Selector
    from manifest_fixups._model.target import Target as Target, TargetLike as TargetLike
    from manifest_fixups._model.values import (
        load_data as load_data,
        loads_data as loads_data,
        plain_data as plain_data,
    )
    from manifest_fixups.analysis._diff import (
        FieldDiff as FieldDiff,
        ObjectDiff as ObjectDiff,
        diff as diff,
    )
    from manifest_fixups.checks._check import Finding as Finding, check as check
    from manifest_fixups.checks._rule import Rule as Rule, rule as rule
    from manifest_fixups.config._file import load_config as load_config
    from manifest_fixups.transforms.add import Add as Add
    from manifest_fixups.transforms.checksums import Checksums as Checksums
    from manifest_fixups.transforms.create_namespaces import CreateNamespaces as CreateNamespaces
    from manifest_fixups.transforms.deduplicate_crds import DeduplicateCRDs as DeduplicateCRDs
    from manifest_fixups.transforms.filters import Drop as Drop, Keep as Keep
    from manifest_fixups.transforms.hooks import Hooks as Hooks
    from manifest_fixups.transforms.images import Image as Image, Images as Images
    from manifest_fixups.transforms.inject_namespace import InjectNamespace as InjectNamespace
    from manifest_fixups.transforms.map_namespaces import MapNamespaces as MapNamespaces
    from manifest_fixups.transforms.metadata import Annotations as Annotations, Labels as Labels
    from manifest_fixups.transforms.order import (
        DefinitionsFirst as DefinitionsFirst,
        InstallOrder as InstallOrder,
    )
    from manifest_fixups.transforms.patch import (
        KustomizeOptions as KustomizeOptions,
        Patch as Patch,
    )
    from manifest_fixups.transforms.pods import Containers as Containers, Pods as Pods
    from manifest_fixups.transforms.rename import Rename as Rename
    from manifest_fixups.transforms.server_side_large import ServerSideLarge as ServerSideLarge
    from manifest_fixups.transforms.stamp_instance import StampInstance as StampInstance
    from manifest_fixups.transforms.sync import SyncOptions as SyncOptions, SyncWave as SyncWave
    from manifest_fixups.transforms.sync_plan import SyncPlan as SyncPlan
else:
    __getattr__, __dir__ = lazy_exports(__name__)
