"""Compares and checks one app, and says what becomes of its Application."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from manifest_fixups._data import differences, dig, mapping_at
from manifest_fixups._gitops.app import App, applier_of, text_at, texts_at
from manifest_fixups._gitops.clusters import is_known
from manifest_fixups._gitops.review.ignored_differences import ignored_pointers, is_ignored
from manifest_fixups._gitops.review.neighbours import AppSurvey, Neighbours
from manifest_fixups._gitops.review.ownership import deletes_its_objects
from manifest_fixups._gitops.review.result import Action, AppReview
from manifest_fixups._gitops.review.sides import Side
from manifest_fixups._gitops.sources.encrypted import ENCRYPTED
from manifest_fixups._gitops.urls import shown_url
from manifest_fixups._model import Identity, Resource
from manifest_fixups._text import some_of
from manifest_fixups.analysis._diff.masker import Masker
from manifest_fixups.analysis._diff.objects import ObjectDiff, compare
from manifest_fixups.checks._check import findings
from manifest_fixups.checks._rule import Finding, Rule
from manifest_fixups.kube._apply.removal import deleted_with

# `ignoreDifferences` is the remedy for what these rules find.
_ABOUT_DIFFERENCES = ("drift", "autoscaled-replicas", "placeholder-ca-bundle")


def first_verdict(name: str, old: Side, new: Side) -> AppReview:
    was, now = old.apps.get(name), new.apps.get(name)
    # An app whose parent or file fails has not gone. It is only unknown.
    if was and not now:
        top = old.found.root_above(was)
        failing = new.found.errors | new.found.failures
        if failed := [origin for origin in (top.file, *was.parents) if origin in failing]:
            return AppReview(name, "changed", f"it is not known, since {failed[-1]} fails")
    action: Action = "removed" if not now else "changed" if was else "added"
    app = AppReview(name, action, str(new.failures[name]) if name in new.failures else None)
    if now and not app.error:
        earlier = set(_refusals(name, old, old)) if was else set()
        app.error = next((why for why in _refusals(name, new, old) if why not in earlier), None)
    if now and not app.error:
        app.remarks += _doubts(name, old, new)
    if name in old.failures and not app.error:
        unknown = "it cannot be rendered in the base, so what it has now is not known"
        if now or deletes_its_objects(name, old.found, new.found):
            app.error = (
                f"{unknown}; to merge without knowing, pass --skip-app. {old.failures[name]}"
            )
        else:
            app.remarks.append(unknown)
    if was and now:
        if old.server(name) != new.server(name):
            app.remarks.append("it moves to another cluster, and its objects stay in the former")
        if was.has_finalizer != now.has_finalizer:
            verb = "gains" if now.has_finalizer else "loses"
            app.remarks.append(f"it {verb} the finalizer that deletes its objects with it")
        if deletes_its_objects(name, old.found, new.found):
            problem = f"it passes from {was.place} to {now.place}, so it is deleted and recreated"
            app.remarks.append(f"{problem}; merge the removal of its finalizer first")
            app.findings += _refused_finalizers(name, was, now)
        app.remarks += _own_changes(was, now, new)
    return app


def _refused_finalizers(name: str, was: App, now: App) -> Iterator[Finding]:
    """Yield an error if a parent gives another finalizer to an app that is being deleted."""
    before, after = ({*texts_at(app.body, "metadata", "finalizers")} for app in (was, now))
    if now.parents and not now.is_generated and after - before:
        problem = "gets another finalizer while it is being deleted, which fails its parent's sync"
        remedy = "keep the finalizers that it has for this merge"
        yield Finding("new-finalizer", "error", problem, remedy, f"Application/{name}")


def _refusals(name: str, side: Side, base: Side) -> Iterator[str]:
    """Yield each reason for which an app's cluster or project keeps Argo CD from rendering it."""
    app, projects = side.apps[name], side.settings.projects
    # Where the base deploys to a cluster that it has no Secret for, there must be further ones.
    if not side.knows_cluster_of(name) and (
        is_known(mapping_at(app.spec, "destination"), base.clusters)
        or (base.clusters and all(map(base.knows_cluster_of, base.apps)))
    ):
        cluster = shown_url(side.server(name))
        yield f"the repository has no Secret for its cluster {cluster}; add it, or name another"
    if project := side.settings.project_of(app):
        for url in (text_at(source, "repoURL") for source in app.sources):
            if not project.permits_repository(url):
                yield f"its project {project.name} lacks {shown_url(url)}; add it to sourceRepos"
        if not side.permits_namespace(name, app.namespace or ""):
            place = f"{app.namespace} in {side.server(name)}"
            yield f"its project {project.name} lacks the destination {place}; add it there"
    elif app.project not in (*projects, "default") and (projects or base.settings.projects):
        # A project that the base uses and does not define must come from elsewhere.
        is_in_use = any(other.project == app.project for other in base.apps.values())
        if app.project in base.settings.projects or not is_in_use:
            yield f"the repository has no project {app.project}; add it, or name another"


def _doubts(name: str, old: Side, new: Side) -> Iterator[str]:
    """Yield a remark for an unknown cluster, an encrypted file, and what will not be synced."""
    server = new.server(name)
    if not (new.knows_cluster_of(name) or server in map(old.server, old.apps)):
        yield f"no other app deploys to {shown_url(server)}; make sure that Argo CD knows it"
    for file in sorted(new.renderer.files_named(new.apps[name], new.tree) & old.tree.everything):
        if old.tree.digest(file) != new.tree.digest(file) and new.tree.mentions(file, ENCRYPTED):
            yield f"{file} is encrypted, so what its values become is not known"
    earlier = {resource.text for resource in old.excluded.get(name, ())}
    if names := [str(obj) for obj in new.excluded.get(name, ()) if obj.text not in earlier]:
        yield f"Argo CD does not sync {some_of(names)}, since its settings exclude the kind"


def _own_changes(was: App, now: App, new: Side) -> list[str]:
    """Name the fields in which an Application changes, unless its parent's diff shows them."""
    if now.parents and now.parents[-1] in new.apps:
        return []
    paths = (
        "/".join(difference.path.split("/")[1:3]) for difference in differences(was.spec, now.spec)
    )
    fields = ", ".join(dict.fromkeys(paths)).replace("/", ".")
    return [f"its Application changes in {fields}"] if fields else []


def changes_of(
    name: str, before: Neighbours, after: Neighbours, masker: Callable[[], Masker]
) -> list[ObjectDiff]:
    """Return what the sync of an app changes in one cluster, which it may be leaving or joining."""
    old, new = before.manifest(name), after.manifest(name)
    app = after.side.apps.get(name) or before.side.apps[name]
    places = partial(before.namespace, name), partial(after.namespace, name)
    found = compare(
        old or (), new or (), applier_of(app), after.api, masker, lambda: after.crds, places
    )
    versions: dict[Identity, list[Resource]] = {}
    for side, manifest in ((before, old), (after, new)):
        for resource in manifest or ():
            versions.setdefault(side.identity(name, resource), []).append(resource)
    cascades = old is not None and deletes_its_objects(name, before.side.found, after.side.found)
    if new is None:
        found = [_with_its_app(c, app, versions.get(c.identity, []), cascades) for c in found]
    elif cascades:
        found = _with_recreated(found, name, before)
    else:
        found = _as_synced(found, app, versions, after, is_emptied=not new)
    return [_with_heir(change, name, after) for change in found]


def _as_synced(
    changes: list[ObjectDiff],
    app: App,
    versions: dict[Identity, list[Resource]],
    after: Neighbours,
    is_emptied: bool,
) -> list[ObjectDiff]:
    """Return the `changes` as the app's `ignoreDifferences` and sync policy let them happen."""
    compared = []
    for change in changes:
        if change.action == "changed":
            pointers = ignored_pointers(app, change.identity, versions[change.identity], after.side)
            change = _without_ignored(change, app, pointers)
        if change.fields or change.action != "changed":
            compared.append(change)
    # Ignored fields alone start no sync. Any other sync applies them, unless it is told not to.
    if not compared or applier_of(app).has("RespectIgnoreDifferences"):
        changes = compared
    automated = dig(app.spec, ("syncPolicy", "automated"))
    if not isinstance(automated, dict) or automated.get("enabled") is False:
        return changes
    if automated.get("prune") and (automated.get("allowEmpty") or not is_emptied):
        return changes
    lacking = "allowEmpty" if automated.get("prune") else "prune"
    remark = f"without automated.{lacking}, that is left for someone to do"
    return [replace(c, remarks=(*c.remarks, remark)) if c.pruned else c for c in changes]


def _with_recreated(changes: list[ObjectDiff], name: str, before: Neighbours) -> list[ObjectDiff]:
    """Add the data that is lost when an app is deleted with its objects, and then made again."""
    app, by_identity = before.side.apps[name], {change.identity: change for change in changes}
    for resource in before.side.manifests[name]:
        identity = before.identity(name, resource)
        change = by_identity.get(identity) or ObjectDiff(identity, "changed")
        deleted = _with_its_app(change, app, [resource], cascades=True)
        if change.action == "removed":
            by_identity[identity] = deleted
        elif deleted.loses:
            remarks = (*change.remarks, "it is deleted with its app")
            by_identity[identity] = replace(
                change, made_anew=True, loses=deleted.loses, remarks=remarks
            )
    return list(by_identity.values())


def _with_heir(change: ObjectDiff, name: str, after: Neighbours) -> ObjectDiff:
    """Add a remark to a pruned object that another app has from now on."""
    heir = next((other for other in after.owners.get(change.identity, ()) if other != name), None)
    if not (heir and change.pruned):
        return change
    remark = f"it moves to the app {heir}, and is safe only if that is synced first"
    if applier_of(after.side.apps[heir]).has("FailOnSharedResource"):
        remark = f"it moves to the app {heir}, whose FailOnSharedResource refuses it until then"
    return replace(change, remarks=(*change.remarks, remark))


def _without_ignored(changed: ObjectDiff, app: App, pointers: list[str]) -> ObjectDiff:
    """Remove the ignored fields from a change.

    An immutable field stays unless the app has RespectIgnoreDifferences, since a sync fails on it.
    """
    is_applied = not applier_of(app).has("RespectIgnoreDifferences")
    fields = tuple(
        field
        for field in changed.fields
        if not is_ignored(field.path, pointers) or (is_applied and field.immutable)
    )
    was_refused, is_refused = (
        any(f.immutable for f in listed) for listed in (changed.fields, fields)
    )
    if was_refused and not is_refused:
        changed = replace(changed, refusal=None, made_anew=False, loses=None)
    if is_ignored("/spec/replicas", pointers) and not changed.made_anew:
        changed = replace(changed, loses=None)
    return replace(changed, fields=fields)


def _with_its_app(
    removed: ObjectDiff, app: App, versions: Sequence[Resource], cascades: bool
) -> ObjectDiff:
    """Return a removal as pruned if the app's deletion `cascades`, and otherwise as kept."""
    if cascades:
        for version in versions:
            if applier_of(app).handling(version.group_kind, version.annotations).deleted_with_app:
                loses = deleted_with(version.group_kind, partial(version.get, "spec"))
                return replace(removed, pruned=True, loses=loses, remarks=())
    return replace(removed, pruned=False, loses=None, remarks=())


def findings_of(
    name: str,
    neighbours: Neighbours,
    rules: list[Rule],
    removed: Collection[Identity] = (),
    updated: Mapping[Identity, Resource] | None = None,
) -> list[Finding]:
    app, manifest = neighbours.side.apps[name], neighbours.side.manifests[name]
    make = partial(
        AppSurvey,
        app=name,
        side=neighbours.side,
        owners=neighbours.owners,
        removed=removed,
        updated=updated or {},
    )
    survey = neighbours.cluster_for(name).survey(manifest, app.namespace, applier_of(app), make)
    found = []
    for finding in findings(survey, rules):
        if finding.rule in _ABOUT_DIFFERENCES and finding.path:
            own = [
                r
                for r in manifest
                if (str(r), r.namespace) == (finding.resource, finding.namespace)
            ]
            pointers = ignored_pointers(
                app, neighbours.identity(name, own[0]), own, neighbours.side
            )
            if is_ignored(finding.path, pointers):
                continue
        found.append(_in_the_repository(finding, app, neighbours))
    return found


def _in_the_repository(finding: Finding, app: App, neighbours: Neighbours) -> Finding:
    """Return a finding with the repository's file in place of that of a copy or a render."""
    side = neighbours.side
    file = side.renderer.repositories.without_copies(finding.file or "")
    message = side.renderer.repositories.without_copies(finding.message)
    finding = replace(finding, message=message, namespace=finding.namespace or app.namespace)
    if file and not file.startswith("<"):
        return replace(finding, file=file)
    inside = (finding.template or "").partition("/")[2]
    folders = (
        [app.helmfile] if app.helmfile else [text_at(source, "path") for source in app.sources]
    )
    paths = (os.path.normpath(os.path.join(folder, inside)) for folder in folders)
    template = next((path for path in paths if inside and side.tree.below(path)), None)
    return replace(
        finding, file=template, line=None, template=None if template else finding.template
    )
