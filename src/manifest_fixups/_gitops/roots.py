"""Finds the Applications, ApplicationSets and cluster Secrets that a walk starts from."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from manifest_fixups._data import JsonObject, strings_in
from manifest_fixups._errors import ConfigError, FixupError, InputError
from manifest_fixups._gitops.app import App, Definition, apps_among
from manifest_fixups._gitops.argocd_settings import BUILD_OPTIONS, ArgoSettings, is_a_setting
from manifest_fixups._gitops.clusters import SECRET_TYPE, clusters_in
from manifest_fixups._gitops.renderer import Renderer
from manifest_fixups._gitops.summaries import Summary, configures_argocd
from manifest_fixups._gitops.tree import Tree, is_below
from manifest_fixups._model import Resource, load, loads
from manifest_fixups._model.files import SUFFIXES, confined, loads_data, read_text
from manifest_fixups.config._repository import ChartRoot
from manifest_fixups.kube._cluster import ARGOCD_GROUP
from manifest_fixups.render._kustomize.files import KUSTOMIZATIONS, named_paths

_BUILT = (*KUSTOMIZATIONS, "Chart.yaml")
_KIND = re.compile(r"""kind["']?\s*:\s*["']?(Application(Set)?|Secret)\b""")
# It is at the start of a line in YAML, and has quotes in JSON.
_OWN_KIND = re.compile(r"""(?m)(?:^'?|")kind["']?:\s*["']?(ApplicationSet|Application|Secret)\b""")


@dataclass
class Roots:
    """Where a walk starts.

    Args:
        apps: The first Applications and sets.
        clusters: Argo CD's clusters.
        errors: Those of invalid files, by name.
        files: The files of the checkout that all this was read from.
        not_roots: The Applications in files that a parent renders, and its name.
        settings: The projects and the `argocd-cm` in plain files.
        built: The settings that were built together with the `apps`.
        guessed_settings: What any files say of argocd-cm. Rendering the real one may need that.
    """

    apps: list[App] = field(default_factory=list)
    clusters: list[JsonObject] = field(default_factory=list)
    errors: dict[str, FixupError] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)
    not_roots: dict[Definition, str] = field(default_factory=dict)
    settings: list[Resource] = field(default_factory=list)
    built: list[Resource] = field(default_factory=list)
    guessed_settings: ArgoSettings = field(default_factory=lambda: ArgoSettings({}, {}))

    def without(
        self, definitions: Collection[Definition], kept: Collection[Definition] = ()
    ) -> "Roots":
        """Return these roots without some. Those that are built go by their names alone."""
        names = {definition[1:] for definition in definitions}

        def is_meant(app: App) -> bool:
            is_built = os.path.basename(app.file or "") in _BUILT
            return app.definition[1:] in names if is_built else app.definition in definitions

        return replace(self, apps=[a for a in self.apps if a.definition in kept or not is_meant(a)])


def find_roots(renderer: Renderer, tree: Tree, versions: Sequence[Tree] = ()) -> Roots:
    """Find the first Applications and Argo CD's settings, where the user says or else anywhere.

    A named file need be in only one of the `versions`.
    """
    roots, choices, top = Roots(), renderer.setup.choices, renderer.repositories.top
    places = {path: _place_of(path, top) for path in (*choices.files, *choices.clusters)}

    def objects(path: str, word: str) -> Iterable[Resource]:
        place = places[path]
        if not any(tree.below(place) for tree in (tree, *versions)):
            return load(path, allow_empty=True)  # It is ignored, or outside the checkout.
        names = sorted(tree.reached_from(place))
        is_a_file = tree.below(place) == [place] and len(names) == 1
        return _plain_objects(tree, names, None if is_a_file else word, roots.errors)

    named = [places[path] for path in choices.files]
    charts = [ChartRoot(chart=place) for place in named if tree.below(f"{place}/Chart.yaml")]
    # Among several environments, the settings in other files may be another's.
    own = sorted({name for place in named for name in tree.below(place)})
    searched = own if choices.has_other_environments else tree.files
    if choices.names_roots:
        plain = (path for path in choices.files if not path.endswith(".jsonnet"))
        roots.apps = apps_among(obj for path in plain for obj in objects(path, "Application"))
    else:
        roots.apps = apps_among(_plain_objects(tree, tree.files, "Application", roots.errors))
    secrets = [secret for path in choices.clusters for secret in objects(path, SECRET_TYPE)]
    if not choices.clusters:
        secrets = list(_plain_objects(tree, searched, SECRET_TYPE, roots.errors))
    elif not clusters_in(secrets) and tree is renderer.repositories.working_tree:
        problem = f"holds no Secret with the label {SECRET_TYPE}=cluster"
        raise ConfigError(problem, file=choices.clusters[0])
    roots.clusters, roots.settings = clusters_in(secrets), _written_settings(tree, searched)
    roots.files = {str(app.file) for app in roots.apps}
    roots.files |= {str(secret.origin.file) for secret in secrets}
    roots.guessed_settings = _guessed_settings(tree)
    renderer = renderer.with_argocd_cm(roots.guessed_settings, roots.apps)
    folders = [place for place in named if tree.below(place) != [place]]
    if folders or not choices.names_roots:
        roots.apps = [app for app in roots.apps if not _is_a_patch(app, tree)]
    if not choices.names_roots:
        roots.not_roots = _children_among(roots.apps, renderer, tree)
        roots = roots.without(roots.not_roots)
        folders = ["."] if any(_is_in_a_kustomization(app, tree) for app in roots.apps) else []
    _build_kustomizations(roots, folders, named, renderer, tree)
    for chart in (*charts, *choices.root_charts):
        if tree.below(chart.chart) or not any(other.below(chart.chart) for other in versions):
            _add_built(roots, _builder_of(chart, top), f"{chart.chart}/Chart.yaml", renderer, tree)
    for folder, name in map(os.path.split, (file for file in named if file.endswith(".jsonnet"))):
        source = {"repoURL": top, "path": folder or ".", "directory": {"include": name}}
        if (file := os.path.join(folder, name)) in tree.everything:
            _add_built(roots, App.of_source(source), file, renderer, tree)
    return roots


def _builder_of(root: ChartRoot, top: str) -> App:
    helm = root.model_dump(by_alias=True, exclude={"chart"}, exclude_none=True)
    source = {"repoURL": top, "path": root.chart, "helm": helm}
    return App.of_source(source, os.path.basename(root.chart).strip(".") or "roots", root.namespace)


def _add_built(roots: Roots, builder: App, file: str, renderer: Renderer, tree: Tree) -> bool:
    """Add the apps and settings that a `builder` renders to the `roots`. Return whether it can."""
    roots.files |= renderer.files_read(builder, tree)
    if isinstance(built := renderer.render(builder, tree), FixupError):
        roots.errors[file] = built
        return False
    roots.apps += (replace(app, file=file) for app in apps_among(built))
    roots.built += filter(configures_argocd, built)
    return True


def _guessed_settings(tree: Tree) -> ArgoSettings:
    """Return the build options that all files agree on, be they patches or a chart's values."""
    found = defaultdict(set)
    for name in _plain_files(tree, tree.files, re.escape(BUILD_OPTIONS)):
        with suppress(FixupError):  # It is a template.
            for path, text in strings_in(loads_data(read_text(tree.path(name)))):
                if str(path[-1]).startswith(BUILD_OPTIONS):
                    found[path[-1]].add(text)
    return ArgoSettings(
        {}, {"data": {key: min(texts) for key, texts in found.items() if len(texts) == 1}}
    )


def _written_settings(tree: Tree, names: Iterable[str]) -> list[Resource]:
    """Return the projects and the `argocd-cm` in these plain files."""
    found: list[Resource] = []
    for name in _plain_files(tree, names, "AppProject|argocd-cm"):
        with suppress(FixupError):  # It is a template, or no manifest.
            found += loads(read_text(tree.path(name)), name=name, allow_empty=True)
    return list(filter(is_a_setting, found))


def _place_of(path: str, top: str) -> str:
    """Return a path from the `top`. The file of a kustomization or a chart means its folder."""
    if is_below(os.path.abspath(path), top):
        confined(path, top)
    folder, name = os.path.split(place := os.path.relpath(os.path.realpath(path), top))
    return folder or "." if name in _BUILT else place


def _is_in_a_kustomization(app: App, tree: Tree) -> bool:
    folders = PurePosixPath(app.file or "").parents
    return any(tree.below(str(folder / name)) for folder in folders for name in KUSTOMIZATIONS)


def _is_a_patch(app: App, tree: Tree) -> bool:
    is_whole = "generators" in app.spec or (app.sources and "destination" in app.spec)
    return not is_whole and _is_in_a_kustomization(app, tree)


def _build_kustomizations(
    roots: Roots, folders: Sequence[str], named: Sequence[str], renderer: Renderer, tree: Tree
) -> None:
    """Replace the roots that a kustomization in the `folders` lists with what it builds of them.

    One that the user has `named` is built whatever it lists.
    """
    context = renderer.setup.context.replace(root=tree.folder)
    listed: dict[str, set[str]] = {}
    for file in (name for folder in folders for name in tree.below(folder)):
        if os.path.basename(file) in KUSTOMIZATIONS:
            listed[file] = set()
            with suppress(FixupError):  # Whoever builds this one reports the fault.
                _, *found = named_paths(tree.path(os.path.dirname(file)), ["."], context)
                listed[file] = {os.path.relpath(path, tree.folder) for path in found}
    bases, rendered = set().union(*listed.values()), {file for file, _, _ in roots.not_roots}
    for file, paths in listed.items():
        folder = os.path.dirname(file) or "."
        plain = sorted(paths & tree.everything - rendered)
        lists_apps = folder not in bases and apps_among(
            _plain_objects(tree, plain, "Application", {})
        )
        if lists_apps or folder in named:
            builder = App.of_source({"repoURL": renderer.repositories.top, "path": folder})
            if _add_built(roots, builder, file, renderer, tree):
                roots.apps = [app for app in roots.apps if app.file not in paths]


def _children_among(apps: list[App], renderer: Renderer, tree: Tree) -> dict[Definition, str]:
    """Return each app whose file a parent reads, with the name of that parent."""
    by_file: dict[str | None, list[App]] = defaultdict(list)
    for app in apps:
        by_file[app.file].append(app)

    def children_of(app: App) -> list[App]:
        files = () if app.is_a_set else by_file.keys() & renderer.files_named(app, tree)
        found = [child for file in files if file != app.file for child in by_file[file]]
        # A chart passes over the files in its folder that are no templates.
        summary = renderer.summary(app, tree) if found else None
        return [] if isinstance(summary, Summary) and not summary.apps else found

    below = dict(zip(apps, renderer.map(children_of, apps), strict=True))
    read_by_another = {child for children in below.values() for child in children}
    parents: dict[App, App] = {}
    # Of apps that read each other in a loop, the first is the root.
    for app in sorted(apps, key=read_by_another.__contains__):
        if app not in parents:
            parents[app], waiting = app, [app]
            for reader in waiting:
                new = [child for child in below[reader] if child not in parents]
                parents |= dict.fromkeys(new, reader)
                waiting += new
    return {app.definition: parent.name for app, parent in parents.items() if app is not parent}


def _plain_objects(
    tree: Tree, names: Iterable[str], word: str | None, errors: dict[str, FixupError]
) -> Iterator[Resource]:
    """Yield the objects in these files. With a `word`, only plain files that have it are read."""
    for name in _plain_files(tree, names, word) if word else names:
        if word and not tree.mentions(name, ARGOCD_GROUP):
            continue
        try:
            text = read_text(tree.path(name))
        except InputError as error:
            errors[name] = InputError(error.message, file=name, line=error.line)
            continue
        try:
            if not word or _KIND.search(text):
                yield from loads(text, name=name, allow_empty=True)
        except InputError as error:
            if not word or _is_meant_as_plain(text):
                errors[name] = error


def _plain_files(tree: Tree, names: Iterable[str], pattern: str) -> Iterator[str]:
    """Yield those of the `names` that are YAML, are no chart's templates and match `pattern`."""
    charts = [name.removesuffix("Chart.yaml") for name in tree.files if name.endswith("Chart.yaml")]
    templates = tuple(f"{chart}templates/" for chart in charts)
    for name in names:
        is_yaml = name.lower().endswith(SUFFIXES) and not name.startswith(templates)
        if is_yaml and tree.mentions(name, pattern):
            yield name


def _is_meant_as_plain(text: str) -> bool:
    """Say whether a text is meant as a plain manifest, and not as a template or as values."""
    kinds = _OWN_KIND.findall(text)
    template = r"\{%|\{\{[^}]*\.(Values|Release)\b" if "ApplicationSet" in kinds else r"\{[{%]"
    return bool(kinds) and not re.search(template, text)
