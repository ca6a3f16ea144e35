"""Builds the chain of transforms that Settings ask for."""

from __future__ import annotations

from functools import partial
from typing import Any

import manifest_fixups as mf
from manifest_fixups import kube
from manifest_fixups._errors import ConfigError, TransformError
from manifest_fixups._model import Manifest, Scopes, Transform
from manifest_fixups._model.runner import Named
from manifest_fixups.config._settings import Settings
from manifest_fixups.transforms._moving.inject_namespace import InjectNamespace
from manifest_fixups.transforms._moving.twins import refuse_rivals


def build_chain(settings: Settings) -> list[Transform]:
    """Return the transforms that the `settings` ask for. Raises ConfigError for a bad setting."""
    scopes = scopes_of(settings)
    applier = applier_of(settings)
    if settings.sync_plan and not (applier.traits.has_waves or applier.traits.keeps_stream_order):
        raise ConfigError("Helm ignores the waves of a sync plan; leave --sync-plan out")
    chain = list(settings.transforms)
    if settings.drop_tests:
        chain.append(mf.Drop({"hook": "test"}))
    if settings.hooks != "keep":
        chain.append(mf.Hooks(settings.hooks))
    if chain and not settings.allow_empty:
        chain.append(refuse_empty)
    inject = _injection(settings, scopes)
    moving = (
        mf.MapNamespaces(settings.map_namespaces, scopes=scopes, mentions=mentions_of(settings))
        if settings.map_namespaces
        else None
    )
    # A preview creates its own Namespaces, and they have to go when it does.
    create = None if settings.preview is not None else _creation(settings, scopes)
    # By themselves, the steps in the short chain judge twins as Argo CD would.
    if chain or moving or applier != kube.Applier():
        from manifest_fixups.config._around_steps import AroundSteps
        from manifest_fixups.transforms._moving.placing import Placing

        placing = partial(Placing, inject, moving, create, applier)
        chain = [AroundSteps(placing, chain)]
    else:
        chain = [step for step in (inject or refuse_rivals, create) if step]
    if settings.preview is not None:
        preview = mf.Preview(
            settings.preview,
            copy=settings.preview_copy,
            drop=settings.preview_drop,
            share=settings.preview_share,
            mentions=mentions_of(settings),
            namespace_labels=settings.namespace_labels,
            namespace_annotations=settings.namespace_annotations,
            scopes=scopes,
        )
        chain += [preview] if settings.allow_empty else [preview, refuse_empty]
    # Pruning by the stamp of one stage would take the other stage away.
    if settings.instance is not None and settings.stage != "definitions":
        stamp = mf.StampInstance(
            settings.instance,
            label=settings.instance_label,
            tracking=settings.tracking,
            conflict=settings.instance_conflict,
            installation_id=settings.installation_id,
            destination_namespace=settings.preview or settings.namespace,
        )
        chain.append(stamp)
    if settings.sync_plan:
        chain.append(mf.SyncPlan(scopes=scopes, sync_options=settings.sync_options))
    if settings.server_side_large:
        chain.append(mf.ServerSideLarge(sync_options=settings.sync_options))
    if settings.order != "keep":
        chain.append(mf.InstallOrder() if settings.order == "install" else mf.DefinitionsFirst())
    if settings.order == settings.hooks == "install":
        chain.append(mf.Hooks("install"))  # The order of kinds has mixed the hooks in again.
    return chain


def for_helmfile(settings: Settings, namespace_was_given: bool) -> Settings:
    """Return the settings for a helmfile, whose releases keep their namespaces by default."""
    return settings.replace(per_release=not (settings.override_namespace and namespace_was_given))


def helmfile_options(settings: Settings) -> dict[str, Any]:
    """Return the fields of a HelmfileSource that depend on the transforms after the render."""
    from manifest_fixups.config._releases import ForReleases

    render_in = dict(settings.map_namespaces or {})
    if settings.namespace and settings.override_namespace and not settings.per_release:
        spared = {} if settings.override_kube_system else {"kube-system": "kube-system"}
        render_in = {"*": settings.namespace, **spared}
    return {
        "namespace": settings.namespace,
        "render_in": render_in,
        "read_create_namespace": settings.create_namespaces,
        "read_needs": settings.sync_plan,
        "read_all_releases": any(
            isinstance(step, Named) and isinstance(step.transform, ForReleases)
            for step in settings.transforms
        ),
    }


def applier_of(settings: Settings) -> kube.Applier:
    return kube.Applier(settings.applied_by, settings.sync_options)


def mentions_of(settings: Settings) -> mf.Mentions:
    return mf.Mentions(settings.mentions, settings.update_mentions, settings.keep_mentions)


def scopes_of(settings: Settings) -> Scopes:
    return Scopes(
        cluster_scoped=settings.cluster_scoped,
        namespaced=settings.namespaced,
        files=settings.scopes,
        from_cluster=settings.scopes_from_cluster,
        unknown=settings.unknown_scope,
    )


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
        mentions=mentions_of(settings),
    )


def _creation(settings: Settings, scopes: Scopes) -> mf.CreateNamespaces | None:
    if not settings.create_namespaces:
        return None
    return mf.CreateNamespaces(
        settings.namespace,
        own=settings.own_namespaces,
        mapped=settings.map_namespaces,
        skip=settings.skip_namespaces,
        labels=settings.namespace_labels,
        annotations=settings.namespace_annotations,
        protect=settings.protect_namespaces,
        scopes=scopes,
    )


def refuse_empty(manifest: Manifest) -> None:
    if not manifest:
        problem = "the steps left no object, and an empty stream deletes what was synced"
        raise TransformError(f"{problem}; pass --allow-empty if that is meant")
