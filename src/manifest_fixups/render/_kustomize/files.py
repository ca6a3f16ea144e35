"""Finds the files that a kustomization reads, and checks them where no kernel confines kustomize.

kustomize itself keeps a kustomization to the files below its folder, and a remote base to its own
repository. So only the folders that a kustomization names, and Helm, can lead elsewhere.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from manifest_fixups._data import JsonValue, mappings_at, strings_in
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model.files import confined, parts_of, read_text
from manifest_fixups.render._helm.chart_files import values_of_key
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.flags import take_flag

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_PLUGIN_KEYS = ("generators", "transformers", "validators")
# These keys name other kustomizations, which may be anywhere.
FOLDER_KEYS = ("resources", "bases", "components", *_PLUGIN_KEYS)
# Any other option may let a kustomization read more, or start a program.
_SAFE_OPTIONS = re.compile(
    r"--enable-helm(=\w+)?|--helm-(api-versions|kube-version|command)=.*|--reorder=\w+"
    r"|--enable-managedby-label|--load-restrictor=LoadRestrictionsRootOnly"
)


def checked_context(args: Sequence[str], context: Context) -> Context:
    """Check the kustomization of the `context`, and return the context to build it in."""
    _, words = take_flag(args, "--helm-command", "--reorder")
    if unsafe := [word for word in words if not _SAFE_OPTIONS.fullmatch(word)]:
        raise context.sandbox.refusal(f"with {unsafe[0]} a kustomization may read any file")
    named_paths(context.folder, ["."], context)
    # A remote base could name a repository of this machine.
    protocols = context.env.get("GIT_ALLOW_PROTOCOL", "http:https:ssh:git")
    return context.with_env({"GIT_ALLOW_PROTOCOL": protocols})


def named_folders(kustomization: str) -> Iterator[str]:
    """Yield each entry of the file `kustomization` that may be a folder or a remote base."""
    for content in _documents(kustomization):
        entries = [value for key in FOLDER_KEYS for value in values_of_key(content, key)]
        yield from (entry for _, entry in strings_in(entries))


class ChartEntry(NamedTuple):
    """One of a kustomization's `helmCharts`, and the `folder` in which kustomize seeks it."""

    folder: str
    repo: str
    name: str
    version: str


def chart_entries(kustomization: str) -> Iterator[ChartEntry]:
    def text(mapping: JsonValue, key: str) -> str:
        return "".join(map(str, values_of_key(mapping, key)[-1:]))

    if "helmcharts" not in (written := read_text(kustomization)).lower():
        return
    for content, _, _ in parts_of(written, may_repeat=True):
        homes = [text(shared, "chartHome") for shared in values_of_key(content, "helmGlobals")]
        home = os.path.join(os.path.dirname(kustomization), "".join(homes[-1:]) or "charts")
        for chart in mappings_at(values_of_key(content, "helmCharts"), ("*", "*")):
            repo, name, version = (text(chart, key) for key in ("repo", "name", "version"))
            inside = f"{name}-{version}/{name}" if version and repo else name
            yield ChartEntry(os.path.normpath(os.path.join(home, inside)), repo, name, version)


def files_above(kustomization: str, context: Context) -> Iterator[str]:
    """Yield the files that a kustomization, its generators or transformers name with "..".

    kustomize reads these only with LoadRestrictionsNone, and ksops always does.
    """
    folder, contents = os.path.dirname(kustomization), _documents(kustomization)
    listed = (values_of_key(content, key) for content in contents for key in _PLUGIN_KEYS)
    for _, entry in strings_in(list(listed)):
        if os.path.isfile(path := os.path.join(folder, entry)):
            contents += _documents(confined(path, context.root))
    for _, text in strings_in(contents):
        # A path may follow a key and "=", or be inside a configuration that is written inline.
        for word in {text, text.partition("=")[2], *re.split(r"""[\s"',\[\]{}=]""", text)}:
            if "../" in word and os.path.isfile(path := os.path.normpath(f"{folder}/{word}")):
                yield confined(path, context.root)


def _documents(path: str) -> list[JsonValue]:
    try:
        return [content for content, _, _ in parts_of(read_text(path), may_repeat=True)]
    except ConfigError as error:
        raise InputError(error.message, file=path, line=error.line) from None


def kustomizations_in(folder: str, context: Context) -> list[str]:
    files = (os.path.join(folder, name) for name in KUSTOMIZATIONS)
    return [confined(file, context.root) for file in files if os.path.isfile(file)]


def named_paths(folder: str, entries: Iterable[str], context: Context) -> list[str]:
    """Return each path that a kustomization's `entries` lead to, directly or through another.

    That of a remote base does not exist. A path that leaves the repository is an error.
    """
    found: dict[str, None] = {}

    def follow(start: str, entries: Iterable[str]) -> None:
        for entry in entries:
            if re.match("(?i)(git::)?file://", entry):
                problem = "names a file:// repository, which is outside its own"
                raise ConfigError(problem, file=start)
            # kustomize drops each ".." together with the step before it, even if that is a link.
            path = os.path.normpath(os.path.join(start, entry))
            if "\n" in entry or path in found:
                continue
            found[confined(path, context.root)] = None
            real = os.path.realpath(path)
            for file in kustomizations_in(real, context):
                follow(real, named_folders(file))

    follow(folder, entries)
    return list(found)
