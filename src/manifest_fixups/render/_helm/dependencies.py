"""Where a chart's dependencies come from."""

import os

from manifest_fixups._data import mappings_at
from manifest_fixups._errors import InputError
from manifest_fixups._model import read_text
from manifest_fixups._yaml import read

# Charts of apiVersion v1 keep their dependencies in the last two.
_FILES = ("Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock")


def dependency_repositories(chart: str) -> list[str]:
    urls = set()
    for path in filter(os.path.isfile, (os.path.join(chart, name) for name in _FILES)):
        try:
            content = read(read_text(path))
        except InputError as error:
            error.file = path
            raise
        urls |= {
            each.get("repository") or "" for each in mappings_at(content, ("dependencies", "*"))
        }
    return sorted(url for url in map(str, urls) if url)
