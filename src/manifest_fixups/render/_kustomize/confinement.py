"""Checks that kustomize would read nothing outside the repository, where no kernel sees to that.

kustomize itself keeps a kustomization to the files below its folder, and a remote base to its own
repository. So only the folders that a kustomization names, and Helm, can lead elsewhere.
"""

import os
import re
from collections.abc import Iterator, Sequence

from manifest_fixups._data import strings_in
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model.files import parts_of, read_text
from manifest_fixups.render._helm.chart_files import values_of_key
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.flags import take_flag

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
# These keys name other kustomizations, which may be anywhere.
FOLDER_KEYS = ("resources", "bases", "components", "generators", "transformers", "validators")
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
    _check_folder(".", context, set())
    # A remote base could name a repository of this machine.
    protocols = context.env.get("GIT_ALLOW_PROTOCOL", "http:https:ssh:git")
    return context.with_env({"GIT_ALLOW_PROTOCOL": protocols})


def named_folders(kustomization: str) -> Iterator[str]:
    """Yield each entry of the file `kustomization` that may be a folder or a remote base."""
    try:
        parts = parts_of(read_text(kustomization), may_repeat=True)
    except ConfigError as error:
        raise InputError(error.message, file=kustomization, line=error.line) from None
    for content, _, _ in parts:
        entries = [value for key in FOLDER_KEYS for value in values_of_key(content, key)]
        yield from (entry for _, entry in strings_in(entries))


def refuse_local_repository(entry: str, file: str) -> None:
    if re.match("(?i)(git::)?file://", entry):
        raise ConfigError("names a file:// repository, which is outside its own", file=file)


def _check_folder(folder: str, context: Context, seen: set[str]) -> None:
    real = os.path.realpath(context.confined(folder))
    if real in seen or not os.path.isdir(real):
        return
    seen.add(real)
    for file in (context.confined(os.path.join(real, name)) for name in KUSTOMIZATIONS):
        for entry in named_folders(file) if os.path.isfile(file) else ():
            refuse_local_repository(entry, file)
            # kustomize drops each ".." together with the step before it, even if that is a link.
            _check_folder(os.path.normpath(os.path.join(real, entry)), context, seen)
