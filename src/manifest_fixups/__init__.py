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
    from manifest_fixups._gitops.review.in_python import review as review
    from manifest_fixups._gitops.review.result import (
        AppReview as AppReview,
        ChangedFiles as ChangedFiles,
        Review as Review,
    )
    from manifest_fixups._model import (
        Identity as Identity,
        Manifest as Manifest,
        Origin as Origin,
        Resource as Resource,
        Scope as Scope,
        Scopes as Scopes,
        Transform as Transform,
        dumps as dumps,
        load as load,
        loads as loads,
    )
    from manifest_fixups._model.changes import Change as Change
    from manifest_fixups._model.embedded import Embedded as Embedded
    from manifest_fixups._model.files import (
        load_data as load_data,
        loads_data as loads_data,
        plain_data as plain_data,
    )
    from manifest_fixups._model.output import dump as dump
    from manifest_fixups._model.output_folder import dump_folder as dump_folder
    from manifest_fixups._model.pod import Pod as Pod
    from manifest_fixups._model.selector import Selector as Selector
    from manifest_fixups._model.target import Target as Target, TargetLike as TargetLike
    from manifest_fixups._model.typed_resource import TypedResource as TypedResource
    from manifest_fixups.analysis._diff.objects import (
        FieldDiff as FieldDiff,
        ObjectDiff as ObjectDiff,
        diff as diff,
    )
    from manifest_fixups.checks._check import check as check
    from manifest_fixups.checks._rule import Finding as Finding, Rule as Rule, rule as rule
    from manifest_fixups.cli._script import run_filter as run_filter
    from manifest_fixups.config._file import load_config as load_config
    from manifest_fixups.transforms._moving.create_namespaces import (
        CreateNamespaces as CreateNamespaces,
    )
    from manifest_fixups.transforms._moving.inject_namespace import (
        InjectNamespace as InjectNamespace,
    )
    from manifest_fixups.transforms._moving.map_namespaces import MapNamespaces as MapNamespaces
    from manifest_fixups.transforms._moving.mentions import Mentions as Mentions
    from manifest_fixups.transforms._moving.rename import Rename as Rename
    from manifest_fixups.transforms.add import Add as Add
    from manifest_fixups.transforms.checksums import Checksums as Checksums
    from manifest_fixups.transforms.filters import (
        DeduplicateCRDs as DeduplicateCRDs,
        Drop as Drop,
        Hooks as Hooks,
        Keep as Keep,
    )
    from manifest_fixups.transforms.images import Image as Image, Images as Images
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
    from manifest_fixups.transforms.preview.step import Preview as Preview
    from manifest_fixups.transforms.stamp_instance import StampInstance as StampInstance
    from manifest_fixups.transforms.sync import (
        ServerSideLarge as ServerSideLarge,
        SyncOptions as SyncOptions,
        SyncWave as SyncWave,
    )
    from manifest_fixups.transforms.sync_plan import SyncPlan as SyncPlan

_EXPORTS = {
    "": "analysis kube options",
    "_data": "JsonObject JsonPath JsonValue",
    "_errors": "ConfigError EditError FixupError FixupWarning InputError ModelError"
    " OutputError RenderError SelectionError TransformError",
    "_gitops.review.in_python": "review",
    "_gitops.review.result": "AppReview ChangedFiles Review",
    "_model": "Identity Manifest Origin Resource Scope Scopes Transform dumps load loads",
    "_model.changes": "Change",
    "_model.embedded": "Embedded",
    "_model.pod": "Pod",
    "cli._script": "run_filter",
    "_model.files": "load_data loads_data plain_data",
    "_model.output": "dump",
    "_model.output_folder": "dump_folder",
    "_model.selector": "Selector",
    "_model.target": "Target TargetLike",
    "_model.typed_resource": "TypedResource",
    "analysis._diff.objects": "FieldDiff ObjectDiff diff",
    "checks._check": "check",
    "checks._rule": "Finding Rule rule",
    "config._file": "load_config",
    "transforms._moving.create_namespaces": "CreateNamespaces",
    "transforms._moving.inject_namespace": "InjectNamespace",
    "transforms._moving.map_namespaces": "MapNamespaces",
    "transforms._moving.mentions": "Mentions",
    "transforms._moving.rename": "Rename",
    "transforms.add": "Add",
    "transforms.checksums": "Checksums",
    "transforms.filters": "DeduplicateCRDs Drop Hooks Keep",
    "transforms.images": "Image Images",
    "transforms.metadata": "Annotations Labels",
    "transforms.order": "DefinitionsFirst InstallOrder",
    "transforms.patch": "KustomizeOptions Patch",
    "transforms.pods": "Containers Pods",
    "transforms.preview.step": "Preview",
    "transforms.stamp_instance": "StampInstance",
    "transforms.sync": "ServerSideLarge SyncOptions SyncWave",
    "transforms.sync_plan": "SyncPlan",
}
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
