"""Every setting, and the chain of transforms that they stand for."""

from __future__ import annotations

from manifest_fixups._errors import ConfigError, TransformError, require_choice
from manifest_fixups._kube import known
from manifest_fixups._model.scopes import Scopes
from manifest_fixups._record import Record
from manifest_fixups.transforms.create_namespaces import CreateNamespaces
from manifest_fixups.transforms.inject_namespace import InjectNamespace
from manifest_fixups.transforms.order import DefinitionsFirst, InstallOrder
from manifest_fixups.transforms.stamp_instance import StampInstance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from manifest_fixups._model.manifest import Manifest, Transform

ORDERS = ("definitions", "install", "keep")


class Settings(Record):
    namespace: str | None = None
    override_namespace: bool = False
    override_kube_system: bool = False
    cluster_scoped: Sequence[str] = ()
    namespaced: Sequence[str] = ()
    scopes: Sequence[str] = ()
    unknown_scope: str = "namespaced"
    create_namespaces: bool = False
    skip_namespaces: Sequence[str] = ()
    namespace_labels: Mapping[str, str] | None = None
    namespace_annotations: Mapping[str, str] | None = None
    protect_namespaces: bool = True
    instance: str | None = None
    instance_label: str = known.INSTANCE_LABEL
    tracking: str = "label"
    installation_id: str | None = None
    instance_conflict: str = "overwrite"
    order: str = "definitions"
    drop_tests: bool = False
    server_side_large: bool = False
    transforms: Sequence[Transform] = ()
    # A file in an app's repository can set none of the following.
    scopes_from_cluster: bool = False
    allow_empty: bool = False
    per_release: bool = False


def scopes_of(settings: Settings) -> Scopes:
    return Scopes(
        cluster_scoped=settings.cluster_scoped,
        namespaced=settings.namespaced,
        files=settings.scopes,
        from_cluster=settings.scopes_from_cluster,
        unknown=settings.unknown_scope,
    )


def build_chain(settings: Settings) -> list[Transform]:
    """Raises ConfigError for a bad setting, before any input is read."""
    require_choice("the order", settings.order, ORDERS)
    scopes = scopes_of(settings)
    inject = _injection(settings, scopes)
    steps = list(settings.transforms)
    if settings.drop_tests:
        from manifest_fixups.transforms.filters import Drop

        steps.append(Drop({"hook": "test"}))
    chain: list[Transform] = []
    unplaced = True
    for step in steps:  # each sees namespaces, also on what an earlier one added
        chain += [inject._quiet(), step] if inject and unplaced else [step]
        unplaced = getattr(step, "may_add", False)
    if steps and not settings.allow_empty:
        chain.append(refuse_empty)
    if inject:
        chain.append(inject)
    if settings.create_namespaces:
        create = CreateNamespaces(
            skip=settings.skip_namespaces,
            labels=settings.namespace_labels,
            annotations=settings.namespace_annotations,
            protect=settings.protect_namespaces,
            scopes=scopes,
        )
        chain.append(create)
    if settings.instance is not None:
        stamp = StampInstance(
            settings.instance,
            label=settings.instance_label,
            tracking=settings.tracking,
            conflict=settings.instance_conflict,
            installation_id=settings.installation_id,
            destination_namespace=settings.namespace,
        )
        chain.append(stamp)
    if settings.server_side_large:
        from manifest_fixups.transforms.server_side_large import ServerSideLarge

        chain.append(ServerSideLarge())
    if settings.order != "keep":
        chain.append(InstallOrder() if settings.order == "install" else DefinitionsFirst())
    return chain


def _injection(settings: Settings, scopes: Scopes) -> InjectNamespace | None:
    if settings.namespace is None and not settings.per_release:
        if settings.override_namespace:
            raise ConfigError("overriding namespaces needs one to move to; pass -n")
        return None
    return InjectNamespace(
        settings.namespace,
        override=settings.override_namespace,
        override_kube_system=settings.override_kube_system,
        per_release=settings.per_release,
        scopes=scopes,
    )


def refuse_empty(manifest: Manifest) -> None:
    if not manifest:
        problem = "the steps left no object, and an empty stream deletes what was synced"
        raise TransformError(f"{problem}; pass --allow-empty if that is meant")
