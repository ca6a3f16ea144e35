"""Brings a sandboxed render what it needs from private remotes, and from the checkout's own."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from manifest_fixups._data import JsonValue, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._gitops.job import Job
from manifest_fixups._gitops.tree import copy_files
from manifest_fixups._gitops.urls import remote_base
from manifest_fixups._model.files import first_value_of
from manifest_fixups._yaml.verified import write
from manifest_fixups.render._kustomize.files import (
    FOLDER_KEYS,
    KUSTOMIZATIONS,
    kustomizations_in,
    named_folders,
)
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import run

_MOST_REMOTE_BASES = 100
_TLS_FILES = ("caFile", "certFile", "keyFile")


def context_for_dependencies(job: Job, urls: Sequence[str], sandboxed: Context) -> Context:
    """Return the context that fetches a chart's dependencies, from the repositories at `urls`."""
    remote = [url for url in urls if not url.startswith("file://")]
    named = [url.rstrip("/") for url in remote if job.repositories.gets_credentials(url)]
    if sandboxed.sandbox.is_open or not named:
        return sandboxed
    outside = job.setup.user.replace(folder=sandboxed.folder, root=sandboxed.root)
    # Helm would log in to every repository that the user has added, to update its index.
    entries = [
        repository
        for repository in _helm_repositories(outside)
        if {
            repository["url"].rstrip("/"),
            f"@{repository.get('name')}",
            f"alias:{repository.get('name')}",
        }
        & {*named}
    ]
    # The templates must not find this file later, so it is not among the sandbox's own folders.
    config = Path(job.repositories.new_folder(), "repositories.yaml")
    config.write_text(write({"repositories": entries}), "utf-8")
    files = (str(entry[key]) for entry in entries for key in _TLS_FILES if entry.get(key))
    sandbox = sandboxed.sandbox.also_reading(*files).also_writing(str(config.parent))
    # A registry's login holds for its whole host, and may need a helper program. So it is there
    # only if all are named. This step evaluates no template, and the chart's paths are checked.
    needs_registry = len(named) == len(remote) and any(url.startswith("oci://") for url in named)
    context = outside if needs_registry else sandboxed.replace(sandbox=sandbox)
    return context.with_env({"HELM_REPOSITORY_CONFIG": str(config)})


def _helm_repositories(context: Context) -> list[dict[str, JsonValue]]:
    """Return the repositories that the user has added to Helm, with their credentials."""
    helm = context.find_helm()
    file = run("helm env", [helm, "env", "HELM_REPOSITORY_CONFIG"], context).stdout
    with suppress(FixupError):
        added = mappings_at(first_value_of(os.fsdecode(file.strip())), ("repositories", "*"))
        return [entry for entry in added if isinstance(entry.get("url"), str)]
    return []


def has_a_base_in_the_checkout(job: Job, paths: Sequence[str]) -> bool:
    """Say whether a kustomization at one of the `paths` names the user's repository by its URL."""
    files = (file for path in paths for file in kustomizations_in(path, job.context))
    bases = (remote_base(entry) for file in files for entry in named_folders(file))
    return any(base and job.repositories.is_own(base.url) for base in bases)


def copy_remote_bases(job: Job, context: Context) -> None:
    """Put remote bases into the copy of the `context`, and point their users at that.

    These are the bases in the user's repository, and those that a sandbox has no credentials for.
    """
    root, copies = str(context.root), dict[str, str]()

    def local(entry: JsonValue, folder: str) -> JsonValue:
        base = remote_base(entry) if isinstance(entry, str) else None
        if not base:
            return entry
        is_private = job.repositories.gets_credentials(base.url) and not context.sandbox.is_open
        if not (is_private or job.repositories.is_own(base.url)):
            return entry
        if entry not in copies:
            if len(copies) >= _MOST_REMOTE_BASES:
                raise ConfigError(f"it has over {_MOST_REMOTE_BASES} remote bases")
            is_in_base = job.repositories.named.has_remote_base(entry)
            tree = job.repositories.tree(base.url, base.revision, job.checkout, is_in_base)
            copy = os.path.join(root, f".remote-base-{len(copies)}")
            inside = os.path.relpath(tree.path(base.path), tree.folder)
            copy_files(tree.folder, tree.files, copy)
            copies[entry] = os.path.join(copy, inside)
        return os.path.relpath(copies[entry], folder)

    waiting = [os.path.realpath(context.folder)]
    for folder in waiting:
        for file in filter(os.path.isfile, (os.path.join(folder, n) for n in KUSTOMIZATIONS)):
            content = mapping_at(first_value_of(context.confined(file)))
            changed = {
                key: [local(entry, folder) for entry in entries]
                for key, entries in content.items()
                if key.lower() in FOLDER_KEYS and isinstance(entries, list)
            }
            if content | changed != content:
                Path(file).write_text(write(content | changed), "utf-8")
            paths = (os.path.join(folder, entry) for entry in named_folders(file))
            folders = (
                os.path.realpath(context.confined(path)) for path in paths if os.path.isdir(path)
            )
            waiting += (folder for folder in folders if folder not in waiting)
