"""`--format` and `--output`, with which one run writes its result in several formats."""

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from manifest_fixups._errors import ConfigError
from manifest_fixups._formats.lines import INDENT, in_colour
from manifest_fixups._model.output import write_file, write_stdout
from manifest_fixups.cli._flags import Parser
from manifest_fixups.options import suggestion

_YAML = (".yaml", ".yml", ".gotmpl", ".tpl")


def add_output_flags(parser: Parser, formats: Collection[str]) -> None:
    parser.add_argument("--format", choices=formats, help="That of stdout. Default: text")
    text = "Also write the result in this format to a file. Repeatable."
    parser.add_argument(
        "--output", dest="outputs", action="append", metavar="FORMAT=FILE", help=text
    )


@dataclass(frozen=True)
class Outputs:
    """The format of `stdout`, and that of each of the `files` by its path."""

    stdout: str
    files: dict[str, str]

    @classmethod
    def of(
        cls, flags: dict[str, Any], formats: Collection[str], inputs: Iterable[str] = ()
    ) -> "Outputs":
        """Read the flags, and refuse a file that cannot be written before any slow work starts."""
        files, taken = {}, set(map(os.path.realpath, inputs))
        for pair in flags.get("outputs", ()):
            form, _, path = pair.partition("=")
            if not path:
                raise ConfigError("write --output as FORMAT=FILE, such as markdown=comment.md")
            if form not in formats:
                raise ConfigError(f"--output has no format {form!r}; {suggestion(form, formats)}")
            if path == "-":
                raise ConfigError(f"--output takes a file; for stdout, pass --format {form}")
            # A shell does not expand a tilde after the equals sign.
            path = os.path.expanduser(path)
            real = os.path.realpath(path)
            if os.path.isdir(real) or not os.path.isdir(os.path.dirname(real)):
                raise ConfigError("--output needs a file in a folder that exists", file=path)
            if real in taken:
                raise ConfigError("is an input or another --output; name another file", file=path)
            # Which files a run reads is not known yet, but nearly all are YAML and no report is.
            if form != "ignore-differences" and real.endswith(_YAML) and os.path.exists(real):
                raise ConfigError("--output replaces no YAML file; name another file", file=path)
            taken.add(real)
            files[path] = form
        return cls(flags.get("format", "text"), files)

    @property
    def formats(self) -> set[str]:
        return {self.stdout, *self.files.values()}

    def write(self, text_in: Callable[[str], Iterable[str]], prints: bool = True) -> None:
        """Write what `text_in` gives for each format: the files, and then stdout if it `prints`."""
        texts = {form: list(text_in(form)) for form in self.formats}
        for path, form in self.files.items():
            write_file(path, texts[form])
        if prints:
            printed = texts[self.stdout]
            write_stdout(in_colour(printed, indent=INDENT) if self.stdout == "text" else printed)
