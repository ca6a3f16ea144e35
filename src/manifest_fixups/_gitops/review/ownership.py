"""What a set or a parent does to the Applications that it owns, once a change is merged."""

from contextlib import suppress
from dataclasses import replace

from jsonpatch import JsonPatchException, apply_patch
from jsonpointer import JsonPointerException

from manifest_fixups._data import JsonObject, JsonValue, mappings_at, same
from manifest_fixups._gitops.app import App, handling_by, text_at
from manifest_fixups._gitops.review.ignored_differences import pointers_of
from manifest_fixups._gitops.walking import Found
from manifest_fixups.render._run.context import Context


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
    handling = handling_by(later_owner or owner, app.body)
    if _is_deleted(owner_name, owner, old, new):
        return owner.is_a_set or (owner.has_finalizer and handling.deleted_with_app)
    if not later_owner or (now and now.owner == app.owner):
        return False
    if owner.is_a_set:
        return _policy(later_owner) not in ("create-only", "create-update")
    return handling.pruned


def as_updated(old: Found, context: Context, app_set: App, app: App) -> App:
    """Return the app that the cluster has once a set has made `app`, given the `old` ones."""
    live = old.apps.get(app.name)
    if not live or live.owner != app.owner or same(live.body, app.body):
        return app
    if _policy(app_set) in ("create-only", "create-delete"):
        return replace(app, body=live.body)
    entries = mappings_at(app_set.spec, ("ignoreApplicationDifferences", "*"))
    own = [entry for entry in entries if text_at(entry, "name") in ("", app.name)]
    if not own:
        return app
    was, now = (_without_ignored(version.body, own, context) for version in (live, app))
    return replace(app, body=_with_changes(live.body, was, now))


def _without_ignored(body: JsonObject, entries: list[JsonObject], context: Context) -> JsonObject:
    for entry in entries:
        # Later items of a list are removed first, so that the indexes of the others stay.
        for path in reversed(pointers_of(entry, [body], context)):
            with suppress(JsonPointerException, JsonPatchException, TypeError):
                body = apply_patch(body, [{"op": "remove", "path": path}])
    return body


def _with_changes(live: JsonValue, was: JsonValue, now: JsonValue) -> JsonValue:
    """Change `live` as `was` differs from `now`. As in a merge patch, a list is replaced whole."""
    if not all(isinstance(value, dict) for value in (live, was, now)):
        return live if same(was, now) else now
    kept = {key: value for key, value in live.items() if key in now or key not in was}
    return kept | {key: _with_changes(live.get(key), was.get(key), now[key]) for key in now}


def _policy(app_set: App) -> str:
    return text_at(app_set.spec, "syncPolicy", "applicationsSync")
