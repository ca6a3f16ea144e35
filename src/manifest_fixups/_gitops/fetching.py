"""Fetches other repositories and charts."""

import json
import os
import re
from pathlib import Path

from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._gitops.git import git
from manifest_fixups._gitops.go_templates import run_go_templates
from manifest_fixups._gitops.urls import shown_url
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import find_program, run

_HASH = re.compile("[0-9a-f]{7,64}")
_RELEASE = re.compile(r"v?(\d+)\.(\d+)(?:\.(\d+))?(-[\w.-]+)?(?:\+[\w.-]+)?")


def is_a_range(revision: str) -> bool:
    return bool(re.search(r"[*<>~^ ]|^v?\d+(\.\d+)?\.[xX]\b", revision))


def looks_pinned(revision: str) -> bool:
    return bool(_HASH.fullmatch(revision) or _RELEASE.fullmatch(revision)) or is_a_range(revision)


def newest_in_range(tags: list[str], versions: str) -> str:
    """Helm has the library by which Argo CD reads such a range."""
    releases = {tag: found for tag in tags if (found := _RELEASE.fullmatch(tag))}
    given = [{"range": versions, "tag": tag} for tag in releases]
    template = "{{ semverCompare .range .tag }}"
    verdicts = zip(releases, run_go_templates([template], given)[template], strict=True)
    if not (fitting := [tag for tag, verdict in verdicts if verdict == "true"]):
        raise ConfigError(f"no tag of the repository is in the range {versions!r}")

    def rank(tag: str) -> tuple[list[int], bool, str]:
        *numbers, early = releases[tag].groups()
        return [int(each or 0) for each in numbers], not early, early or ""

    return max(fitting, key=rank)


def remote_tags(url: str) -> list[str]:
    lines = git("/", "ls-remote", "--tags", "--refs", "--", url).splitlines()
    return [line.partition("refs/tags/")[2] for line in lines]


def clone(url: str, revision: str, folder: str) -> str:
    """Returns the commit."""
    if is_a_range(revision):
        revision = newest_in_range(remote_tags(url), revision)
    if not re.fullmatch(r"\w[^:\s]*", revision):
        raise ConfigError(f"{revision!r} is no branch, tag or commit")
    git(folder, "init", "-q")
    git(folder, "remote", "add", "--", "origin", url)
    try:
        git(folder, "fetch", "-q", "--depth=1", "origin", revision)
        revision = "FETCH_HEAD"
    except RenderError:
        # No server finds a commit by a short hash, and some do not by a whole one.
        if not _HASH.fullmatch(revision):
            raise
        git(folder, "fetch", "-q", "--tags", "origin")
    git(folder, "checkout", "-q", "--detach", revision)
    return git(folder, "rev-parse", "HEAD").strip()


def fetch_submodules(folder: str) -> None:
    if os.path.exists(os.path.join(folder, ".gitmodules")):
        git(folder, "submodule", "-q", "update", "--init", "--recursive")


def pull_chart(url: str, name: str, version: str, folder: str) -> str:
    """Returns the chart's own folder. With no `name`, `url` is that of an OCI chart itself."""
    context = Context.current()
    helm = find_program(context.env.get("HELM_BINARY") or "helm", "HELM_BINARY", context)
    if url.startswith(("http://", "https://")):
        added = _added_repositories(helm, context).get(url.rstrip("/"))
        if added:  # Helm keeps a repository's credentials under the name that the user gave it.
            run("helm repo update", [helm, "repo", "update", "--", added], context)
        chart = ["--", f"{added}/{name}"] if added else [f"--repo={url}", "--", name]
    elif "://" not in (registry := url.removeprefix("oci://")):
        chart = ["--", f"oci://{registry.rstrip('/')}/{name}".rstrip("/")]
    else:
        raise ConfigError(f"{shown_url(url)} is neither a Helm repository nor an OCI registry")
    flags = ["--untar", f"--untardir={folder}/chart", f"--version={version}"]
    run("helm pull", [helm, "pull", *flags, *chart], context.replace(folder=folder))
    return str(next(Path(folder, "chart").glob("*/Chart.yaml")).parent)


def _added_repositories(helm: str, context: Context) -> dict[str, str]:
    try:
        listed = run("helm repo list", [helm, "repo", "list", "--output=json"], context).stdout
    except RenderError:
        return {}  # Helm 3 fails where there is none.
    return {each["url"].rstrip("/"): each["name"] for each in json.loads(listed or "[]")}
