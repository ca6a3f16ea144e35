"""Reads helmfile's debug log, which tells what its templates gave and which files it fetched.

Any other way to learn that, such as `helmfile list`, would evaluate every template a second time.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO

_RENDERED_PART = re.compile(r'(?m)rendering result of "(.*)\.part\.(\d+)":\n((?: *\d+: .*\n)*)')
_FETCHED = re.compile(r'(?m)^fetched remote "(.*)" to local cache "(.*)" and loading')
_CHANGED_FOLDER = re.compile(r'(?m)^changing working directory (?:back )?to "(.*)"')
# The log has no levels. But helmfile's error comes last, and starts in one of these ways.
_ERROR_START = re.compile(rb"(?m)^(?:in \S+: |err: |unknown (?:shorthand )?flag|Error: )")
_WARNING = re.compile(rb"(?m)^WARN.*\n")
_MISSING_FILE = re.compile(rb"(?m)^skipping missing .*\n")


@dataclass(frozen=True)
class LoadedFiles:
    """What helmfile has loaded so far.

    Args:
        rendered: By absolute path, a template's text for each time that it was loaded.
        fetched: By URL, the local copy of a remote file.
    """

    rendered: Mapping[str, list[str]]
    fetched: Mapping[str, str]


@dataclass
class DebugLog:
    """The `file` to which helmfile logs as it runs in `folder`. That file holds values.

    With `warns_of_missing_files`, the lines about such files are warnings.
    """

    file: IO[bytes]
    folder: str
    warns_of_missing_files: bool = False

    def loaded_files(self) -> LoadedFiles:
        log = self._content().decode(errors="replace")
        rendered: dict[str, list[str]] = {}
        pieces = [self.folder, *_CHANGED_FOLDER.split(log)]
        for current, piece in zip(pieces[::2], pieces[1::2], strict=True):
            for name, part, numbered in _RENDERED_PART.findall(piece):
                texts = rendered.setdefault(os.path.realpath(os.path.join(current, name)), [])
                text = re.sub(r"(?m)^ *\d+: ", "", numbered)
                if part == "0" or not texts:
                    texts.append(text)
                else:
                    texts[-1] += f"---\n{text}"
        return LoadedFiles(rendered, dict(_FETCHED.findall(log)))

    def messages(self, has_failed: bool) -> bytes:
        log = self._content()
        if has_failed:
            starts = [found.start() for found in _ERROR_START.finditer(log)]
            return log[starts[-1] :] if starts else b""
        missing = _MISSING_FILE.findall(log) if self.warns_of_missing_files else []
        return b"".join([*_WARNING.findall(log), *missing])

    def _content(self) -> bytes:
        # helmfile shares the file's position, so this must not move it.
        return os.pread(self.file.fileno(), os.fstat(self.file.fileno()).st_size, 0)
