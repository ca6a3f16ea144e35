"""`--diff`: what changed, object by object, so that reordering is no noise."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import unified_diff

from manifest_fixups._json import JsonValue
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups._yaml.rewrite import write
from manifest_fixups.analysis._pairs import pair_up
from manifest_fixups.kube._paths import mapping_at

_COLOURS = {"-": "31", "+": "32", "@": "36"}
_OPEN_FIELDS = ("apiVersion", "kind", "metadata", "type", "immutable")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_MASK = "(masked)"


def diff(before: Manifest, after: Manifest, colour: bool) -> Iterator[str]:
    for old, new in pair_up(before, after):
        texts = [each.text if each else "" for each in (old, new)]
        if texts[0] == texts[1]:
            continue
        if any(each and each.kind == "Secret" for each in (old, new)):
            texts = _masked(old, new)
        lines = [[f"{line}\n" for line in text.split("\n")[:-1]] for text in texts]
        for number, line in enumerate(unified_diff(lines[0], lines[1], _label(old), _label(new))):
            code = "1" if number < 2 else _COLOURS.get(line[0])
            yield f"\x1b[{code}m{line[:-1]}\x1b[0m\n" if colour and code else line


def _label(resource: Resource | None) -> str:
    return "/dev/null" if resource is None else resource._with_namespace()


def _masked(old: Resource | None, new: Resource | None) -> list[str]:
    """Written anew from the data, since a comment or an anchor could hold a secret as well."""

    def mask(value: JsonValue, earlier: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {key: mask(item, mapping_at(earlier).get(key)) for key, item in value.items()}
        return _MASK if earlier in (None, value) else "(masked, changed)"

    def text_of(resource: Resource) -> str:
        body = resource.read()
        secret = [v for field in ("data", "stringData") for v in mapping_at(body, field).values()]
        annotations = mapping_at(body, "metadata", "annotations")
        annotations |= {
            k: _MASK for k, v in annotations.items() if k == _LAST_APPLIED or v in secret
        }
        hidden = {k: mask(v, old and old.get(k)) for k, v in body.items() if k not in _OPEN_FIELDS}
        return write({**body, **hidden})

    return [text_of(each) if each else "" for each in (old, new)]
