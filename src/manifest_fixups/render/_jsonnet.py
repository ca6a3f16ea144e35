"""Evaluates the Jsonnet files among plain manifests, and finds what they import."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model import Manifest
from manifest_fixups._model.files import confined, read_text
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import run
from manifest_fixups.render._run.scratch import scratch_folder, with_own_folder

# An import takes only a literal, so these tokens tell all that a file reads.
_TOKEN = re.compile(
    r"""(?P<comment>(?://|\#)[^\n]* | /\*.*?\*/)
    | (?P<block>\|\|\|-?\s*?\n(?P<indent>[ \t]+)[^\n]*\n(?:(?P=indent)[^\n]*\n|\r?\n)*[ \t]*\|\|\|)
    | @"(?:[^"]|"")*" | @'(?:[^']|'')*' | "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' | \w+""",
    re.VERBOSE | re.DOTALL,
)
_IMPORTS = ("import", "importstr", "importbin")


class Variable(NamedTuple):
    """An external variable or a top-level argument. Its `value` is a string unless it `is_code`."""

    name: str
    value: str
    is_code: bool = False


@dataclass(frozen=True, kw_only=True)
class Jsonnet:
    """The `variables`, the top-level `arguments` and the folders of `libraries`. The last wins."""

    variables: Sequence[Variable] = ()
    arguments: Sequence[Variable] = ()
    libraries: Sequence[str] = ()

    def imports(self, path: str, context: Context) -> list[str]:
        """Return each file that an import in the file at `path` may mean, and their imports."""
        sought: dict[str, None] = {}
        waiting = [path]
        for file in waiting:
            for keyword, name in _imports_in(file):
                folders = (os.path.dirname(file), *self._folders(context))
                for place in (os.path.join(folder, name) for folder in folders):
                    if not os.path.isfile(place):
                        continue
                    # Its own imports start at the folder that it is found in, even as a link.
                    parent, base = os.path.split(confined(place, context.root))
                    sought[place], found = None, os.path.join(os.path.realpath(parent), base)
                    if keyword == "import" and found not in waiting:
                        waiting.append(found)
        return list(sought)

    def evaluate(self, path: str, context: Context) -> Manifest:
        """Return the object, or the list of them, that the file at `path` gives."""
        self.imports(path, context)  # This confines it where the kernel does not.
        argv = [context.find_program(context.programs.jsonnet, "JSONNET_BINARY")]
        for folder in self._folders(context):
            argv += ["--jpath", os.path.abspath(folder)]
        for sort, variables in (("ext", self.variables), ("tla", self.arguments)):
            for name, value, is_code in variables:
                if is_code and any(token[0] in _IMPORTS for token in _TOKEN.finditer(value)):
                    raise ConfigError(f"the code of {name} has an import; move that into a file")
                argv += [f"--{sort}-{'code' if is_code else 'str'}", f"{name}={value}"]
        argv += ["--", os.path.abspath(path)]
        sandbox = context.sandbox.for_checked_renderers(argv[0]).also_reading(str(context.root))
        context = context.with_env({"JSONNET_PATH": None}).replace(sandbox=sandbox)
        with scratch_folder() as home:
            output = run("jsonnet", argv, with_own_folder(context, home), values=argv)
        value = json.loads(output.stdout)
        objects = value if isinstance(value, list) else [value]
        if not all(isinstance(item, dict) and item.get("kind") for item in objects):
            raise InputError(
                "must give an object or a list of objects, each with a kind", file=path
            )
        return Manifest(objects)

    def _folders(self, context: Context) -> list[str]:
        return [context.folder or ".", *(confined(path, context.root) for path in self.libraries)]


def _imports_in(path: str) -> Iterator[tuple[str, str]]:
    """Yield the keyword and the path of each import in a file."""
    tokens = [token[0] for token in _TOKEN.finditer(read_text(path)) if not token["comment"]]
    for keyword, literal in pairwise(tokens):
        if keyword in _IMPORTS and literal[-1] in "\"'":
            if "\\" in literal or literal[-1] in literal.lstrip("@")[1:-1]:
                raise InputError("the path of an import has an escape; write it plainly", file=path)
            yield keyword, literal.lstrip("@")[1:-1]
