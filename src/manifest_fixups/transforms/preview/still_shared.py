"""What a preview still has in common with the original, since no copy of it can be made."""

import re
from collections.abc import Collection, Iterator

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath
from manifest_fixups.kube._pods import texts_of

_BUCKET = re.compile(r"(?:s3|gs|azure)://")
_ADDRESS = re.compile(r"[a-z0-9]\.([a-z0-9-]{1,63})\.svc\b")


def still_shared(body: JsonObject, homes: Collection[str]) -> Iterator[tuple[JsonPath, str]]:
    """Each such place, with words for it. `homes` are the original's namespaces."""
    is_custom = not kube.is_built_in(*kube.group_kind(body))
    for text in texts_of(body):
        if any(each in homes for each in _ADDRESS.findall(text.value)):
            yield text.path, "calls a Service in the original's namespace"
        elif is_custom and _BUCKET.match(text.value):
            yield text.path, "names the original's bucket"
        elif text.path[-2:] == ("nfs", "server"):
            yield text.path[:-1], "mounts the original's files"
        elif text.name == "cloud.google.com/neg" and '"name"' in text.value:
            yield text.path, "names the original's endpoint group"
