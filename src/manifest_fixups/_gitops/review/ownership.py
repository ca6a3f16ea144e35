"""What a set or a parent does to the Applications that it owns, once a change is merged."""

from contextlib import suppress
from dataclasses import replace

from jsonpatch import JsonPatchException, apply_patch
from jsonpointer import JsonPointerException, resolve_pointer

from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._gitops.app import App, applier_of, text_at, texts_at
from manifest_fixups._gitops.walking import Found
from manifest_fixups.kube._cluster import ARGOCD_GROUP


def deletes_its_objects(name: str, old: Found, new: Found) -> bool:
    """Say whether an Application is deleted, and has the finalizer that deletes its objects.

    That also happens to one that changes its owner, before the new owner makes it again.
    """
    app = old.apps[name]
    return app.has_finalizer and _is_deleted(name, app, old, new)


def _is_deleted(name: str, app: App, old: Found, new: Found) -> bool:
    now = (new.sets if app.is_a_set else new.apps).get(name)
    if not app.parents:
        return now is None
    owner_name, owner = app.parents[-1], old.owner_of(app)
    later_owner = (new.sets if owner.is_a_set else new.apps).get(owner_name)
    annotations = mapping_at(app.body, "metadata", "annotations")
    handling = applier_of(later_owner or owner).handling(
        (ARGOCD_GROUP, text_at(app.body, "kind")), {k: text_at(v) for k, v in annotations.items()}
    )
    if _is_deleted(owner_name, owner, old, new):
        return owner.is_a_set or (owner.has_finalizer and handling.deleted_with_app)
    if not later_owner or (now and now.owner == app.owner):
        return False
    if owner.is_a_set:
        return _policy(later_owner) not in ("create-only", "create-update")
    return handling.pruned


def as_updated(old: Found, app_set: App, app: App) -> App:
    """Return the app that the cluster has once a set has made `app`, given the `old` ones."""
    live = old.apps.get(app.name)
    if not live or live.owner != app.owner:
        return app
    if _policy(app_set) in ("create-only", "create-delete"):
        return replace(app, body=live.body)
    body = app.body
    for entry in mappings_at(app_set.spec, ("ignoreApplicationDifferences", "*")):
        for pointer in texts_at(entry, "jsonPointers"):
            if text_at(entry, "name") in ("", app.name):
                body = _with_field_of(live.body, body, pointer)
    return replace(app, body=body)


def _with_field_of(live: JsonObject, body: JsonObject, pointer: str) -> JsonObject:
    """Return a copy of `body` in which the field at `pointer` is as in `live`, if it can be."""
    with suppress(JsonPointerException, JsonPatchException):
        kept = resolve_pointer(live, pointer, None)
        is_set = resolve_pointer(body, pointer, None) is not None
        operation = "remove" if kept is None else "replace" if is_set else "add"
        return mapping_at(apply_patch(body, [{"op": operation, "path": pointer, "value": kept}]))
    return body


def _policy(app_set: App) -> str:
    return text_at(app_set.spec, "syncPolicy", "applicationsSync")
