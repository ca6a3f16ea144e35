"""Reads the files, dependencies and subcharts of a chart as Helm finds them."""

import io
import os
import posixpath
import re
import stat
import tarfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from manifest_fixups._data import JsonObject, JsonValue, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model.files import parts_of, read_text
from manifest_fixups._yaml.reader import read
from manifest_fixups.render._run.context import Context

# A chart this large is probably a whole repository, most of which Helm ignores.
_MOST_FILES, MOST_BYTES = 5000, 64 << 20
# Charts of apiVersion v1 keep their dependencies in the last two.
_FILES = ("Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock")


def chart_files(
    chart: str, context: Context, skips_ignored: bool = False
) -> Iterator[tuple[str, bytes]]:
    """Yield the relative path and content of each file of a chart. Too large is an OSError."""
    count = size = 0
    ignored = _ignore_rules(chart, context) if skips_ignored else []
    # Helm follows links too. A loop of them ends at the limit.
    for folder, folders, names in os.walk(chart, followlinks=True, onerror=_raise):
        above = os.path.relpath(folder, chart).split(os.sep) if folder != chart else []
        folders[:] = sorted(n for n in folders if not _is_ignored([*above, n], True, ignored))
        names = [name for name in names if not _is_ignored([*above, name], False, ignored)]
        count += 1 + len(names)
        if count > _MOST_FILES:
            raise OSError("the chart has too many files")
        for path in (os.path.join(folder, name) for name in sorted(names)):
            content = regular_file(path, context)
            size += len(content)
            if size > MOST_BYTES:
                raise OSError("the chart is too large")
            yield os.path.relpath(path, chart), content


def _ignore_rules(chart: str, context: Context) -> list[str]:
    """Return those lines of a chart's .helmignore whose meaning is certain."""
    path = os.path.join(chart, ".helmignore")
    text = (
        regular_file(path, context).decode("utf-8-sig", "replace") if os.path.exists(path) else ""
    )
    rules = [line.strip() for line in text.split("\n")]
    if any(rule.startswith("!") for rule in rules):
        return []
    return ["templates/.?*", *(rule for rule in rules if re.fullmatch(r"[^#\[\\][^\[\\]*", rule))]


def _is_ignored(parts: list[str], is_a_folder: bool, rules: list[str]) -> bool:
    for rule in (rule for rule in rules if is_a_folder or not rule.endswith("/")):
        globs = rule.removesuffix("/").split("/")
        # A rule without a slash is for a name at any depth.
        own = parts[-1:] if len(globs) == 1 else parts
        globs = globs if globs[0] else globs[1:]
        if len(own) == len(globs) and all(map(fnmatchcase, own, globs)):
            return parts != [".helmignore"]
    return False


def regular_file(path: str, context: Context) -> bytes:
    """Read a file. Raises OSError for a pipe, a huge file, or one that the sandbox forbids."""
    found = os.stat(path)
    if not stat.S_ISREG(found.st_mode) or found.st_size > MOST_BYTES:
        raise OSError("a pipe can be read only once, and a huge file is better left where it is")
    with open(path, "rb") as file:
        # The open file is asked where it is, because a link on its path could change meanwhile.
        sandbox = context.sandbox
        if sandbox.is_enforced and not sandbox.may_read(
            os.readlink(f"/proc/self/fd/{file.fileno()}")
        ):
            raise PermissionError(path)
        return file.read()


def _raise(error: OSError) -> None:
    raise error


def dependency_repositories(chart: str) -> list[str]:
    urls: set[str] = set()
    for path in filter(os.path.isfile, (os.path.join(chart, name) for name in _FILES)):
        try:
            content = read(read_text(path))
        except InputError as error:
            error.file = path
            raise
        for listed in values_of_key(content, "dependencies"):
            entries = mappings_at(listed, ("*",))
            urls.update(str(url) for entry in entries for url in values_of_key(entry, "repository"))
    return sorted(filter(None, urls))


def values_of_key(mapping: JsonValue, key: str) -> list[JsonValue]:
    """Return the values under each spelling of `key`. Helm and kustomize read keys in any case."""
    entries = mapping_at(mapping).items()
    return [value for name, value in entries if name.casefold() == key.casefold() and value]


@dataclass(frozen=True)
class ChartPart:
    """A chart or a subchart. `keys` lead to its values within those of the top chart."""

    keys: tuple[str, ...]
    files: Mapping[str, bytes]

    @property
    def prefix(self) -> str:
        return "".join(f"charts/{key}/" for key in self.keys)

    def data(self, name: str) -> JsonObject:
        text = self.files.get(name, b"").decode("utf-8-sig", "replace")
        return mapping_at(
            next((document for document, _, _ in parts_of(text, may_repeat=True)), None)
        )

    @property
    def is_a_library(self) -> bool:
        return self.data("Chart.yaml").get("type") == "library"

    @property
    def dependencies(self) -> list[JsonObject]:
        described = self.data("requirements.yaml") | self.data("Chart.yaml")
        return list(mappings_at(described, ("dependencies", "*")))


def chart_parts(path: str | os.PathLike[str], context: Context) -> list[ChartPart]:
    """Return a chart and its subcharts, or nothing if it is remote or too large to read."""
    try:
        if os.path.isfile(place := context.path(path)):
            with open(place, "rb") as file:
                return list(_parts((), _unpacked(file.read())))
        return list(_parts((), dict(chart_files(place, context, skips_ignored=True))))
    except (OSError, tarfile.TarError, ConfigError):
        return []


def _parts(keys: tuple[str, ...], files: dict[str, bytes]) -> Iterator[ChartPart]:
    own = ChartPart(keys, {n: text for n, text in files.items() if not n.startswith("charts/")})
    yield own
    inner: dict[str, dict[str, bytes]] = {}
    for name, content in files.items():
        top, entry, rest = (*name.split("/", 2), "", "")[:3]
        if top == "charts" and rest:
            inner.setdefault(entry, {})[rest] = content
        elif top == "charts" and entry.endswith(".tgz"):
            inner[entry] = _unpacked(content)
    for subchart in inner.values():
        name = str(ChartPart((), subchart).data("Chart.yaml").get("name"))
        aliases = [
            dependency.get("alias") or name
            for dependency in own.dependencies
            if dependency.get("name") == name
        ]
        for key in aliases or [name]:
            yield from _parts((*keys, str(key)), subchart)


def _unpacked(archive: bytes) -> dict[str, bytes]:
    """Return the files of a packed chart, under the names that Helm gives them."""
    files = {}
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            separator = "\\" if "\\" in member.name else "/"
            name = posixpath.normpath("/".join(member.name.split(separator)[1:]))
            if name in files or member.size > MOST_BYTES:
                raise tarfile.TarError("a file is too large, or is there twice")
            if file := tar.extractfile(member) if member.isfile() else None:
                files[name] = file.read()
    return files
