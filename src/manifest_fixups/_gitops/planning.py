"""Finds the files of each source of an app, and its renderer."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from manifest_fixups._data import JsonObject, JsonValue, mapping_at, merge_patched, strings_in
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import App, text_at, texts_at
from manifest_fixups._gitops.choices import Setup
from manifest_fixups._gitops.job import FileSets, Job, Plan
from manifest_fixups._gitops.remotes.remote import Remote
from manifest_fixups._gitops.remotes.versions import is_a_range, is_a_version
from manifest_fixups._gitops.repositories import Repositories
from manifest_fixups._gitops.sources.charts import chart_plan
from manifest_fixups._gitops.sources.directories import directory_plan
from manifest_fixups._gitops.sources.encrypted import without_scheme
from manifest_fixups._gitops.sources.kustomizations import kustomization_plan
from manifest_fixups._gitops.sources.plugins import helmfile_plan, plugin_plan
from manifest_fixups._gitops.specs import require_valid_spec, with_known_spelling
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._gitops.urls import repository_key, shown_url
from manifest_fixups._model import Manifest
from manifest_fixups._model.files import first_value_of
from manifest_fixups.argocd._discovery import HELMFILES
from manifest_fixups.render._kustomize.files import KUSTOMIZATIONS

_TOOLS = {
    "helm": chart_plan,
    "kustomize": kustomization_plan,
    "directory": directory_plan,
    "plugin": plugin_plan,
}
# These files make a folder one tool's, and the first tool wins.
_MARKS = {"plugin": HELMFILES, "kustomize": KUSTOMIZATIONS, "helm": ("Chart.yaml",)}


def is_pulled(source: JsonObject) -> bool:
    """Say whether a source is a chart in a Helm repository or an OCI registry."""
    return bool(source.get("chart")) or text_at(source, "repoURL").startswith("oci://")


def referenced_trees(app: App, repositories: Repositories, checkout: Tree) -> dict[str, Tree]:
    named = {text_at(source, "ref"): source for source in app.sources if source.get("ref")}
    return {name: _tree(source, repositories, checkout) for name, source in named.items()}


def plans(
    app: App, repositories: Repositories, checkout: Tree, setup: Setup, pulls: bool
) -> Iterator[Plan]:
    """Yield a plan for each source of an app.

    Without `pulls`, a remote chart is not fetched, and its plan only tells its other inputs.
    """
    if app.helmfile is not None:
        job = Job(
            app, {"path": app.helmfile}, checkout, app.helmfile, {}, setup, repositories, checkout
        )
        yield helmfile_plan(job)
        return
    require_valid_spec(app)
    refs = referenced_trees(app, repositories, checkout)
    for source in app.sources:
        path = text_at(source, "path")
        if is_pulled(source) and not pulls:
            mirrored = (checkout, repositories.mirrors.files_in(checkout))
            yield Plan(Manifest, [*_referenced_files(source, refs), mirrored])
        elif path or is_pulled(source):
            tree = _tree(source, repositories, checkout)
            _require_one_commit(source, tree, app, refs)
            path = "." if _remote_of(source).sort == "chart" else os.path.normpath(path)
            if not os.path.isdir(tree.path(path)):
                raise ConfigError(
                    "is its source's path, but the repository has no such folder", file=path
                )
            path = os.path.relpath(os.path.realpath(tree.path(path)), tree.folder)
            job = Job(app, source, tree, path, refs, setup, repositories, checkout)
            if is_pulled(source):
                job.fetch(_remote_of(source))
            plan = _plan(_with_overrides(job))
            overrides = [job.files_at(tree.path(name)) for name in _override_files(job)]
            yield replace(plan, inputs=[*plan.inputs, *overrides])


def _require_one_commit(source: JsonObject, tree: Tree, app: App, refs: dict[str, Tree]) -> None:
    """Fail if a chart takes values from another commit of its own repository, as Argo CD does."""
    used = {path.partition("/")[0] for path in texts_at(source, "helm", "valueFiles")}
    for other in (other for other in app.sources if f"${text_at(other, 'ref')}" in used):
        ref, urls = text_at(other, "ref"), (text_at(each, "repoURL") for each in (source, other))
        if len(set(map(repository_key, urls))) == 1 and refs[ref].revision != tree.revision:
            problem = f"its chart and ${ref} are two commits of one repository"
            raise ConfigError(f"{problem}, which Argo CD refuses; give both one targetRevision")


def _referenced_files(source: JsonObject, refs: dict[str, Tree]) -> FileSets:
    """Return the files that a remote chart's options name in the `refs`.

    For a path with a glob or a variable, that is the whole folder ahead of it.
    """
    found = []
    for _, text in strings_in(source.get("helm")):
        first, _, path = without_scheme(text).partition("/")
        if first[:1] == "$" and (tree := refs.get(first[1:])):
            certain = re.sub(r"[^/]*[*?[{$].*", "", path.lstrip("/"), flags=re.DOTALL)
            found.append((tree, tree.reached_from(certain or ".")))
    return found


def _tree(source: JsonObject, repositories: Repositories, checkout: Tree) -> Tree:
    return repositories.tree(_remote_of(source), checkout)


def _remote_of(source: JsonObject) -> Remote:
    url, revision = text_at(source, "repoURL"), text_at(source, "targetRevision")
    if not url:
        raise ConfigError("a source has no repoURL")
    # With oci://, Argo CD takes the URL for the artifact's own, and passes over `chart`.
    if url.startswith("oci://"):
        return Remote("artifact", url, revision)
    if chart := text_at(source, "chart"):
        if "://" in url and not url.startswith(("http://", "https://")):
            raise ConfigError(f"{shown_url(url)} is neither a Helm repository nor an OCI registry")
        return Remote("chart", url, revision, chart)
    prefix = text_at(source, "tagPrefix")
    if is_a_range(revision):
        return Remote("git", url, revision, prefix)
    return Remote("git", url, prefix + revision if is_a_version(revision) else revision)


def _override_files(job: Job) -> list[str]:
    names = (".argocd-source.yaml", f".argocd-source-{job.environment.instance_name}.yaml")
    return [os.path.join(job.path, name) for name in names if job.has(name)]


def _with_overrides(job: Job) -> Job:
    """Apply the folder's .argocd-source files, which change a source's options but not its path."""
    source = job.source
    for name in _override_files(job):
        patch = with_known_spelling(mapping_at(first_value_of(job.tree.path(name))))
        source = merge_patched(source, {k: v for k, v in patch.items() if k in _TOOLS})
    return replace(job, source=source)


def _plan(job: Job) -> Plan:
    # Argo CD takes a block that sets nothing for none, except that of a plugin.
    named = [tool for tool in _TOOLS if tool != "plugin" and _sets_anything(job.source.get(tool))]
    named += ["plugin"] if job.source.get("plugin") is not None else []
    if len(named) > 1:
        raise ConfigError(f"a source has both {named[0]} and {named[1]}; keep one")
    marked = [tool for tool, names in _MARKS.items() if job.has(*names)]
    return _TOOLS[[*named, *marked, "directory"][0]](job)


def _sets_anything(block: JsonValue) -> bool:
    return any(map(_sets_anything, block.values())) if isinstance(block, dict) else bool(block)
