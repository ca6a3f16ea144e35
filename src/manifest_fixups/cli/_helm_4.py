"""Reads what Helm 4 gives a post-renderer, which it has parsed and rewritten."""

import os
import re
import subprocess
from contextlib import suppress
from itertools import pairwise
from typing import IO

from manifest_fixups._errors import InputError
from manifest_fixups._model import Manifest, loads
from manifest_fixups._model.files import read_text
from manifest_fixups._yaml.emit import indented
from manifest_fixups._yaml.layout import Layout
from manifest_fixups._yaml.stream import split_text

_KEEPS_THE_LAST_NEWLINE = (4, 2, 4)


def read_from_helm_4(source: IO[bytes]) -> Manifest:
    text = read_text(source)
    try:
        manifest = loads(text, name="<stdin>", allow_empty=True)
    except InputError as error:
        # Helm has made documents of a List's items, and left the aliases between them in.
        try:
            manifest = loads(_as_one_list(text), name="<stdin>", allow_empty=True)
        except InputError:
            raise error from None
    _warn_of_cut_newlines(manifest)
    return manifest


def _as_one_list(text: str) -> str:
    items = (
        f"- {indented(document, 2)}" for _, document, _ in split_text(text) if document.strip()
    )
    return "apiVersion: v1\nkind: List\nitems:\n" + "".join(items)


def _warn_of_cut_newlines(manifest: Manifest) -> None:
    """Warn where Helm 4 may have cut the last line break off a block of text."""
    suspects = [
        resource
        for resource, following in pairwise(manifest)
        if resource.origin.source == following.origin.source and _ends_in_a_cut_block(resource.text)
    ]
    if not suspects or _helm_version() >= _KEEPS_THE_LAST_NEWLINE:
        return
    for resource in suspects:
        manifest.warn(
            "ends in a block of text, whose last line break Helm cuts off for any post-renderer;"
            " use Helm 4.2.4 or newer, or put another key after it",
            resource,
        )


def _ends_in_a_cut_block(text: str) -> bool:
    if not re.search(r"[|>]\d?-", text):
        return False
    layout = Layout(text)
    # Helm adds its own annotation, and with it `metadata` if need be, so this looks past that.
    scalars = [event for event in layout.events if isinstance(getattr(event, "value", None), str)]
    while [scalar.value for scalar in scalars[-2:-1]] == [
        "postrenderer.helm.sh/postrender-filename"
    ]:
        del scalars[-2:]
    return scalars[-1].style in ("|", ">") and not scalars[-1].value.endswith("\n")


def _helm_version() -> tuple[int, ...]:
    with suppress(OSError):
        argv = [f"/proc/{os.getppid()}/exe", "version", "--short"]
        said = subprocess.run(argv, capture_output=True, text=True).stdout
        if found := re.match(r"v(\d+)\.(\d+)\.(\d+)", said):
            return tuple(map(int, found.groups()))
    return ()
