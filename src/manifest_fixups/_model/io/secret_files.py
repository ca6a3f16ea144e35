"""Keeps the values of Secrets out of the files that git would commit."""

import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from manifest_fixups._errors import OutputError
from manifest_fixups._model.resource import Resource
from manifest_fixups._yaml.searches import may_mention
from manifest_fixups.kube import CRD
from manifest_fixups.kube._api.secrets import plain_secret_values

# A value that sops has encrypted, or that argocd-vault-plugin fills in, is meant to be committed.
_STAND_IN = re.compile(r"ENC\[.*\]|(?:<[^<>\s]+(?: \|[^<>]+)?>)*", re.DOTALL)


def holds_secret_values(resource: Resource) -> bool:
    """Say whether an object is or contains a Secret that has a real value."""
    if resource.group_kind == CRD or not may_mention(resource.text, ("ecret", "stringData")):
        return False
    return not all(
        _STAND_IN.fullmatch(each.strip()) for each in plain_secret_values(resource.read())
    )


def refuse_tracked(paths: Sequence[Path]) -> None:
    """Fail unless git ignores each of these files, or they are in no checkout."""
    for path in (Path(os.path.realpath(each)) for each in paths):
        checkout = next((each for each in path.parents if (each / ".git").exists()), None)
        if checkout and not _is_ignored(path, checkout):
            raise OutputError(
                "would put a Secret's values where git tracks them; drop the Secret with a step,"
                " list the file in .gitignore, or pass --with-secrets",
                file=os.path.relpath(path),
            )


def _is_ignored(path: Path, checkout: Path) -> bool:
    with suppress(OSError):  # Without git, nothing is known to be ignored.
        argv = ["git", "-C", str(checkout), "check-ignore", "-q", "--", str(path)]
        return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
    return False
