"""A file name for each object: stable, safe, and distinct even where case does not count."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from manifest_fixups._model.resource import Resource
from manifest_fixups.kube import is_built_in

FILE_NAME = re.compile(r"[a-z0-9_][-a-z0-9._]*\.yaml")
_LONGEST = 120


def file_names(resources: Iterable[Resource]) -> Iterator[tuple[str, Resource]]:
    """NAMESPACE_KIND_NAME.yaml. No part has an underscore, so no two identities share a name."""
    seen: Counter[str] = Counter()
    for resource in resources:
        kind = resource.kind.lower()
        # Events are the one kind that two built-in groups both serve.
        if resource.group and (kind == "event" or not is_built_in(*resource.group_kind)):
            kind += f".{resource.group}"
        name = resource.name or str(resource.get("metadata", "generateName") or "")
        parts = [resource.namespace or "", kind, name]
        safe = [re.sub(r"[^-a-z0-9.]|^[-.]|\.(?=\.)", "0", part.lower()) for part in parts]
        stem = "_".join(safe)
        if safe != parts or len(stem) > _LONGEST:
            stem = f"{stem[:_LONGEST]}_{hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]}"
        seen[stem] += 1
        number = f"__{seen[stem]}" if seen[stem] > 1 else ""
        yield f"{stem}{number}.yaml", resource
