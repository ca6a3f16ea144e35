"""Make rendered Kubernetes manifests fit to sync, and change nothing else."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports
from manifest_fixups._version import __version__ as __version__

if TYPE_CHECKING:
    from manifest_fixups import analysis as analysis, kube as kube, options as options
    from manifest_fixups._data import (
        JsonObject as JsonObject,
        JsonPath as JsonPath,
        JsonValue as JsonValue,
    )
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
    from manifest_fixups._model import (
        Change as Change,
        Identity as Identity,
        Manifest as Manifest,
        Origin as Origin,
        Resource as Resource,
        Scope as Scope,
        Scopes as Scopes,
        Selector as Selector,
        Target as Target,
        TargetLike as TargetLike,
        Transform as Transform,
        TypedResource as TypedResource,
        dump as dump,
        dump_folder as dump_folder,
        dumps as dumps,
        load as load,
        load_data as load_data,
        loads as loads,
        loads_data as loads_data,
        plain_data as plain_data,
    )
    from manifest_fixups.analysis._diff import (
        FieldDiff as FieldDiff,
        ObjectDiff as ObjectDiff,
        diff as diff,
    )
    from manifest_fixups.checks import (
        Finding as Finding,
        Rule as Rule,
        check as check,
        rule as rule,
    )
    from manifest_fixups.config import load_config as load_config
    from manifest_fixups.transforms import (
        Add as Add,
        Annotations as Annotations,
        Checksums as Checksums,
        Containers as Containers,
        CreateNamespaces as CreateNamespaces,
        DeduplicateCRDs as DeduplicateCRDs,
        DefinitionsFirst as DefinitionsFirst,
        Drop as Drop,
        Hooks as Hooks,
        Image as Image,
        Images as Images,
        InjectNamespace as InjectNamespace,
        InstallOrder as InstallOrder,
        Keep as Keep,
        KustomizeOptions as KustomizeOptions,
        Labels as Labels,
        MapNamespaces as MapNamespaces,
        Mentions as Mentions,
        Patch as Patch,
        Pods as Pods,
        Preview as Preview,
        Rename as Rename,
        ServerSideLarge as ServerSideLarge,
        StampInstance as StampInstance,
        SyncOptions as SyncOptions,
        SyncPlan as SyncPlan,
        SyncWave as SyncWave,
    )
else:
    __getattr__, __dir__ = lazy_exports(__name__)
