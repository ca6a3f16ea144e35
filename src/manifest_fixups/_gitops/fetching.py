"""Fetches other repositories and charts."""

import json
import os
import re
from pathlib import Path

from semver import Version

from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._gitops.git import Git
from manifest_fixups._gitops.go_templates import run_go_templates
from manifest_fixups._gitops.urls import shown_url
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import run

_HASH = re.compile("[0-9a-f]{7,64}")


def is_a_range(revision: str) -> bool:
    return bool(re.search(r"[*<>~^ ]|^v?\d+(\.\d+)?\.[xX]\b", revision))


def looks_pinned(revision: str) -> bool:
    is_a_release = "." in revision and _version_of(revision) is not None
    return bool(_HASH.fullmatch(revision)) or is_a_release or is_a_range(revision)


def newest_in_range(tags: list[str], versions: str, context: Context) -> str:
    """Return the newest tag in a range. Helm has the library by which Argo CD reads ranges."""
    releases = {tag: version for tag in tags if (version := _version_of(tag))}
    given = [{"range": versions, "tag": tag} for tag in releases]
    template = "{{ semverCompare .range .tag }}"
    verdicts = zip(releases, run_go_templates([template], given, context)[template], strict=True)
    if not (fitting := [tag for tag, verdict in verdicts if verdict == "true"]):
        raise ConfigError(f"no tag of the repository is in the range {versions!r}")
    return max(fitting, key=releases.__getitem__)


def _version_of(tag: str) -> Version | None:
    # Argo CD's library also takes leading zeros, as in 2024.01.5.
    number = re.sub(r"(?<![^.])0+(?=\d)", "", tag.removeprefix("v"))
    try:
        return Version.parse(number, optional_minor_and_patch=True)
    except ValueError:
        return None


def remote_tags(url: str, context: Context) -> list[str]:
    lines = Git("/", context).run("ls-remote", "--tags", "--refs", "--", url).splitlines()
    return [line.partition("refs/tags/")[2] for line in lines]


def clone(url: str, revision: str, git: Git) -> str:
    """Fetch one `revision` into the empty folder of `git`, and return its commit."""
    if is_a_range(revision):
        revision = newest_in_range(remote_tags(url, git.context), revision, git.context)
    if not re.fullmatch(r"\w[^:\s]*", revision):
        raise ConfigError(f"{revision!r} is no branch, tag or commit")
    git.run("init", "-q")
    git.run("remote", "add", "--", "origin", url)
    try:
        git.run("fetch", "-q", "--depth=1", "origin", revision)
        revision = "FETCH_HEAD"
    except RenderError:
        # No server finds a commit by a short hash, and some do not by a whole one.
        if not _HASH.fullmatch(revision):
            raise
        git.run("fetch", "-q", "--tags", "origin")
    git.run("checkout", "-q", "--detach", revision)
    return git.run("rev-parse", "HEAD").strip()


def fetch_submodules(git: Git) -> None:
    if os.path.exists(os.path.join(git.folder, ".gitmodules")):
        git.run("submodule", "-q", "update", "--init", "--recursive")


def pull_chart(url: str, name: str, version: str, folder: str, context: Context) -> str:
    """Unpack a chart below `folder`, and return its own folder. An OCI `url` needs no `name`."""
    helm = context.find_helm()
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
    return {
        repository["url"].rstrip("/"): repository["name"]
        for repository in json.loads(listed or "[]")
    }
