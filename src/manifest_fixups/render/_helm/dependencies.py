"""Where a chart's dependencies come from."""

import os

from manifest_fixups._data import JsonValue, mapping_at, mappings_at
from manifest_fixups._errors import InputError
from manifest_fixups._model.files import read_text
from manifest_fixups._yaml.reader import read

# Charts of apiVersion v1 keep their dependencies in the last two.
_FILES = ("Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock")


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
            urls.update(str(url) for each in entries for url in values_of_key(each, "repository"))
    return sorted(filter(None, urls))


def values_of_key(mapping: JsonValue, key: str) -> list[JsonValue]:
    """Return the values under each spelling of `key`. Helm and kustomize read keys in any case."""
    entries = mapping_at(mapping).items()
    return [value for name, value in entries if name.casefold() == key.casefold() and value]
