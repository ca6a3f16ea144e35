"""What becomes of each Application itself, apart from its objects."""

from manifest_fixups._apps.app import App, text_at, texts_at
from manifest_fixups._apps.sets.expanding import FINALIZER
from manifest_fixups._data import differences, mapping_at
from manifest_fixups._review.result import Action, AppReview
from manifest_fixups._review.side import Side, applier_of

_APPLICATION = ("argoproj.io", "Application")


def first_verdict(name: str, old: Side, new: Side) -> AppReview:
    was, now = old.apps.get(name), new.apps.get(name)
    # An app whose parent or file fails has not gone. It is only unknown.
    if was and not now:
        top = was.parents[:1] and (old.apps.get(was.parents[0]) or old.found.sets[was.parents[0]])
        if failed := [e for e in ((top or was).file, *was.parents) if e and _fails(new, e)]:
            return AppReview(name, "changed", f"it is not known, since {failed[-1]} fails")
    action: Action = "removed" if not now else "changed" if was else "added"
    app = AppReview(name, action, new.failures.get(name))
    if name in old.failures and not app.error:
        app.remarks.append("it could not be rendered before, so what it had is not known")
    if was and now:
        if old.server(name) != new.server(name):
            app.remarks.append("it moves to another cluster, and its objects stay in the former")
        app.remarks += _own_changes(was, now, new)
    return app


def _fails(side: Side, name: str) -> bool:
    if name in side.found.errors:
        return True
    return name in side.apps and isinstance(side.renderer.render(side.apps[name], side.tree), str)


def _own_changes(was: App, now: App, new: Side) -> list[str]:
    """A parent's diff shows them. For any other app, the fields are named without their values."""
    if now.parents and now.parents[-1] in new.apps:
        return []
    paths = ("/".join(each.path.split("/")[1:3]) for each in differences(was.spec, now.spec))
    fields = ", ".join(dict.fromkeys(paths)).replace("/", ".")
    return [f"its Application changes in {fields}"] if fields else []


def takes_objects_along(name: str, old: Side, new: Side) -> bool:
    """Whether the Application is deleted, and has the finalizer that deletes its objects."""
    app = old.apps[name]
    finalizers = texts_at(app.body, "metadata", "finalizers")
    has_finalizer = any(each.startswith(FINALIZER) for each in finalizers)
    return name not in new.apps and has_finalizer and _is_deleted(app, old, new)


def _is_deleted(app: App, old: Side, new: Side) -> bool:
    if not app.parents:
        return True
    parent = app.parents[-1]
    if not app.is_a_set and (maker := old.found.sets.get(parent)) and parent not in old.apps:
        if not (kept := new.found.sets.get(parent)):
            return _is_deleted(maker, old, new)
        policy = text_at(kept.spec, "syncPolicy", "applicationsSync")
        return policy not in ("create-only", "create-update")
    annotations = {
        k: text_at(v) for k, v in mapping_at(app.body, "metadata", "annotations").items()
    }
    applier = applier_of(new.apps.get(parent) or old.apps[parent])
    handling = applier.handling(_APPLICATION, annotations)
    if parent in new.apps:
        return handling.pruned
    return handling.deleted_with_app and takes_objects_along(parent, old, new)
