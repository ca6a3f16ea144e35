"""Finds the CRD of a kind, without reading more of any CRD than it must."""

from collections.abc import Iterable
from functools import lru_cache

from manifest_fixups._data import JsonValue
from manifest_fixups._yaml.document import Document
from manifest_fixups._yaml.scalars import as_text
from manifest_fixups.kube import CRD, Kind


def crd_text(kind: Kind, candidates: Iterable[Document]) -> str | None:
    """Return the text of the first of the `candidates` that defines `kind`."""
    for candidate in candidates:
        name = as_text(candidate.metadata.get("name"))
        is_of_group = candidate.kind == CRD[1] and name.endswith(f".{kind[0]}")
        if is_of_group and _defined_kind(candidate) == kind:
            return candidate.text
    return None


@lru_cache(maxsize=256)
def _defined_kind(crd: Document) -> tuple[JsonValue, JsonValue]:
    return crd.get(("spec", "group")), crd.get(("spec", "names", "kind"))
