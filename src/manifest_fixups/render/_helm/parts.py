"""A chart and its subcharts, whether these are folders or packed."""

import io
import os
import posixpath
import tarfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._model.files import parts_of
from manifest_fixups.render._helm.files import MOST_BYTES, chart_files
from manifest_fixups.render._run.context import Context


@dataclass(frozen=True)
class ChartPart:
    """`keys` lead to its values in those of the top chart, which itself has none."""

    keys: tuple[str, ...]
    files: Mapping[str, bytes]

    @property
    def prefix(self) -> str:
        return "".join(f"charts/{key}/" for key in self.keys)

    def data(self, name: str) -> JsonObject:
        text = self.files.get(name, b"").decode("utf-8-sig", "replace")
        return mapping_at(next((each for each, _, _ in parts_of(text, may_repeat=True)), None))

    @property
    def dependencies(self) -> list[JsonObject]:
        described = self.data("requirements.yaml") | self.data("Chart.yaml")
        return list(mappings_at(described, ("dependencies", "*")))


def chart_parts(path: str | os.PathLike[str], context: Context) -> list[ChartPart]:
    """The top chart comes first. There is none for a chart that is remote or too large to read."""
    try:
        if os.path.isfile(place := context.path(path)):
            with open(place, "rb") as file:
                return list(_parts((), _unpacked(file.read())))
        return list(_parts((), dict(chart_files(place, context))))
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
        aliases = [e.get("alias") or name for e in own.dependencies if e.get("name") == name]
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
