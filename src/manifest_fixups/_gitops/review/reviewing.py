"""Finds the apps that a change concerns, renders them before and after, and judges them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache

from manifest_fixups import analysis
from manifest_fixups._data import mapping_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.advice import SETTINGS_FILE
from manifest_fixups._gitops.choices import Setup, require_matches
from manifest_fixups._gitops.environments import renderers_for, settings_of
from manifest_fixups._gitops.renderer import Progress, open_renderer
from manifest_fixups._gitops.review.accounting import (
    account_for_files,
    coverage_of,
    errors_about_files,
    errors_about_sets,
    notes_about_apps,
    notes_about_files,
)
from manifest_fixups._gitops.review.needs import Needs, needs_of
from manifest_fixups._gitops.review.neighbours import Neighbours, cluster_of
from manifest_fixups._gitops.review.result import AppReview, Review
from manifest_fixups._gitops.review.secrets import masker_of, without_unknown_values
from manifest_fixups._gitops.review.sides import Side, both_sides, doubts_about, render
from manifest_fixups._gitops.review.verdicts import changes_of, findings_of, first_verdict
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._model import Identity, Manifest
from manifest_fixups.analysis._diff.masker import Masker
from manifest_fixups.checks._check import Checking, new_since, without_ignored
from manifest_fixups.checks._cluster import ClusterContents
from manifest_fixups.config._repository import RepositorySection
from manifest_fixups.kube._cluster import notes_on_versions


def review_change(
    base: str,
    setup: Setup,
    checking: Checking,
    *,
    shows_hints: bool = False,
    namespace: str | None = None,
    progress: Progress | None = None,
) -> Review:
    """Compare and check the apps that differ between `base` and the working tree.

    `namespace` is the destination of a helmfile that no Application names.
    """
    if not shows_hints:
        checking = checking._replace(rules=[r for r in checking.rules if r.severity != "hint"])
    with open_renderer(setup, progress) as renderer:
        repositories = renderer.repositories
        if not repositories.git_top:
            raise ConfigError(
                "this folder is in no git checkout; to compare two renders, use `diff`"
            )
        trees = repositories.base_at(base), repositories.working_tree
        changed = trees[0].differences(trees[1])
        settings, notes = _settings(trees, changed, is_trusted=setup.sandbox.is_open)
        pairs = [both_sides(own, trees[0], namespace) for own in renderers_for(settings, renderer)]
        require_matches([(new.choices, {*old.apps, *new.names}) for old, new in pairs])
        sides, later_sides = [side for pair in pairs for side in pair], [new for _, new in pairs]
        concerned = [_render_concerned(old, new) for old, new in pairs]
        masker = cache(lambda: masker_of(*sides))
        apps: dict[str, AppReview] = {}
        for (old, new), names in zip(pairs, concerned, strict=True):
            for app in _judge_environment(names, old, new, checking, masker):
                app.environment = new.choices.shown_environment
                app.file = new.root_file(app.name) or old.root_file(app.name)
                app.findings = [f for f in app.findings if shows_hints or f.severity != "hint"]
                apps[app.full_name] = app
        files = account_for_files(changed, sides)
        for failed in errors_about_files(files, sides, *trees):
            apps.setdefault(failed.name, failed)
        shown = [app for _, app in sorted(apps.items()) if _has_news(app)]
        for failed in (app for app in shown if app.error):
            failed.error = masker().text(str(failed.error))
        notes |= repositories.fetcher.notes
        notes.update(notes_on_versions(side.renderer.setup.cluster for side in later_sides))
        notes.update(doubts_about(later_sides, setup.choices.checkout, has_news=bool(shown)))
        notes.update(notes_about_files(files), notes_about_apps(later_sides, shown=apps))
        return Review(shown, sorted(notes), files, *coverage_of(later_sides, shown))


def _settings(
    trees: tuple[Tree, Tree], changed: set[str], is_trusted: bool
) -> tuple[RepositorySection, set[str]]:
    """Return the settings that count, and a note if the change has others."""
    if is_trusted:
        return settings_of(trees[1]), set()
    # A pull request must not loosen its own gate.
    settings = settings_of(trees[0])
    with suppress(ConfigError):  # That is reported as an error of the file.
        if SETTINGS_FILE in changed and settings_of(trees[1]) != settings:
            note = "its key `repository` changes, and this review has used that of the base"
            return settings, {f"{SETTINGS_FILE}: {note}"}
    return settings, set()


def _render_concerned(old: Side, new: Side) -> list[str]:
    """Return the apps that the change concerns, and render those that the user has chosen."""
    names = [name for name in sorted({*old.apps, *new.names}) if old.state(name) != new.state(name)]
    render(filter(new.choices.is_chosen, names), old, new)
    return names


def _judge_environment(
    concerned: list[str], old: Side, new: Side, checking: Checking, masker: Callable[[], Masker]
) -> Iterable[AppReview]:
    choices = new.choices
    checking = checking._replace(cluster=cluster_of(choices, checking.cluster))
    apps = {name: first_verdict(name, old, new) for name in filter(choices.is_chosen, concerned)}
    for name, error in new.found.errors.items():
        if choices.is_chosen(name) and str(old.found.errors.get(name)) != str(error):
            apps[name] = AppReview(name, "changed" if name in old.apps else "added", str(error))
    chosen = list(filter(choices.is_chosen, new.names))
    for server, needs in _needs(old, new, apps, checking.cluster).items():
        _judge_cluster(server, needs, (old, new), apps, chosen, checking, masker)
    for app in apps.values():
        app.changes = [without_unknown_values(c, concerned, old, new) for c in app.changes]
    for failed in errors_about_sets(old, new):
        app = apps.setdefault(failed.name, failed)
        app.error = app.error or failed.error
    return apps.values()


def _needs(
    old: Side, new: Side, apps: dict[str, AppReview], given: ClusterContents
) -> dict[str, Needs]:
    """Return, for each cluster that the change concerns, what is needed of its other apps."""
    found: dict[str, Needs] = defaultdict(Needs)
    known = analysis.definitions(given.crds)
    for name in (name for name, app in apps.items() if not app.error):
        places = {(s.server(name), s.apps[name].namespace) for s in (old, new) if name in s.apps}
        manifests = [side.manifests.get(name, Manifest()) for side in (old, new)]
        labels = [
            mapping_at(side.apps[name].spec, "syncPolicy", "managedNamespaceMetadata", "labels")
            for side in (old, new)
            if name in side.apps
        ]
        has_new_labels = labels[0] != labels[-1] if len(labels) > 1 else any(labels)
        needs = needs_of(manifests[0], manifests[1], len(places) > 1 or has_new_labels, known)
        for server, _ in places:
            found[server] |= needs
    return found


def _judge_cluster(
    server: str,
    needs: Needs,
    sides: tuple[Side, Side],
    apps: dict[str, AppReview],
    chosen: Sequence[str],
    checking: Checking,
    masker: Callable[[], Masker],
) -> None:
    """Add the changes and findings of one cluster to `apps`, also for an app that another harms."""
    old, new = sides
    summaries = new.found.summaries
    others = [name for name in chosen if name in new.apps and name not in apps]
    others = [name for name in others if new.server(name) == server]
    needed = [
        name
        for name in others
        if name in summaries and needs.calls_for(summaries[name], new.apps[name])
    ]
    render(needed, old, new)
    before, after = (Neighbours(side, server, checking.cluster) for side in sides)
    removed: set[Identity] = set()
    for name, app in apps.items():
        if not app.error and (before.manifest(name), after.manifest(name)) != (None, None):
            changes = changes_of(name, before, after, masker)
            pruned = {c.identity for c in changes if c.pruned and c.identity not in after.owners}
            removed |= pruned | before.made_by(name, pruned)
            app.changes += changes
    for name in [*apps, *(needed if needs.recheck else ())]:
        if after.manifest(name) is None:
            continue
        changes = apps[name].changes if name in apps else []
        in_place = {c.identity for c in changes if c.action == "changed" and not c.made_anew}
        earlier = {before.identity(name, r): r for r in before.manifest(name) or ()}
        updated = {identity: earlier[identity] for identity in in_place & earlier.keys()}
        found = findings_of(name, after, checking.rules, removed, updated)
        if found and before.manifest(name) is not None:
            found = new_since(findings_of(name, before, checking.rules), found)
        if found := without_ignored(found, checking.ignored):
            apps.setdefault(name, AppReview(name, "changed")).findings += found


def _has_news(app: AppReview) -> bool:
    return bool(app.error or app.changes or app.findings or app.remarks or app.action != "changed")
