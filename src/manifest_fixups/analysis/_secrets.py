"""Masks the Secrets in an object, whether it is one or holds one, as Crossplane's Object does."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress

from manifest_fixups._json import JsonObject, JsonValue
from manifest_fixups._yaml.align import align
from manifest_fixups.kube import mapping_at

MASK, MASK_CHANGED = "(masked)", "(masked, changed)"

_OPEN_FIELDS = ("apiVersion", "kind", "metadata", "type", "immutable")
# Any other annotation of a Secret may be a copy of it, as kubectl, kapp and OpenShift keep one.
_OPEN_ANNOTATIONS = ("argocd.argoproj.io/", "helm.sh/", "meta.helm.sh/")
# A Workflow or a ConfigMap may hold a whole manifest as one string.
_KIND_IN_TEXT = re.compile(r"""\bkind["']?: {0,9}["']?Secret\b""")
_DATA_IN_TEXT = re.compile(r"""\b(?:data|stringData)["']?:""")


def without_secrets(old: JsonValue, new: JsonValue) -> tuple[JsonValue, JsonValue]:
    """Two versions of a value, with masks. A mask in `new` says whether it differs from `old`."""
    if _is_secret(old) or _is_secret(new):
        return _masked_secret(old, old), _masked_secret(new, old)
    old_is, new_is = type(old), type(new)
    if dict in (old_is, new_is) and {old_is, new_is} <= {dict, type(None)}:
        was, now = old or {}, new or {}
        pairs = {key: without_secrets(was.get(key), now.get(key)) for key in {**was, **now}}
        return old and {k: pairs[k][0] for k in old}, new and {k: pairs[k][1] for k in new}
    if list in (old_is, new_is) and {old_is, new_is} <= {list, type(None)}:
        earlier = [None if index is None else old[index] for index in align(old or [], new or [])]
        return (
            old and [without_secrets(each, None)[0] for each in old],
            new and [without_secrets(*each)[1] for each in zip(earlier, new, strict=True)],
        )
    if {old_is, new_is} & {dict, list}:
        return without_secrets(old, None)[0], without_secrets(None, new)[1]
    return old, new


def secret_values(value: JsonValue) -> Iterator[str]:
    """The values of every Secret in `value`, each both as it is and in base64."""
    if isinstance(value, dict) and _is_secret(value):
        for text in map(str, mapping_at(value, "stringData").values()):
            yield from (text, b64encode(text.encode()).decode())
        for text in map(str, mapping_at(value, "data").values()):
            yield text
            with suppress(ValueError):
                yield b64decode(re.sub(r"\s", "", text), validate=True).decode()
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from secret_values(item)


def may_hold_a_secret(text: str) -> bool:
    """False only if the document `text` holds none. An escape or a tag could spell the kind."""
    return "Secret" in text or "\\" in text or "!" in text


def _is_secret(value: JsonValue) -> bool:
    if isinstance(value, str):
        return bool(_KIND_IN_TEXT.search(value) and _DATA_IN_TEXT.search(value))
    # A reference to a Secret has its kind too, but none of these fields.
    return (
        isinstance(value, dict)
        and value.get("kind") == "Secret"
        and any(field in value for field in ("metadata", "data", "stringData"))
    )


def _masked_secret(body: JsonValue, earlier: JsonValue) -> JsonValue:
    if not isinstance(body, dict):
        return None if body is None else _mask(body, earlier)
    own = {text for text in secret_values(body) if text}
    masked: JsonObject = {
        key: value if key in _OPEN_FIELDS else _mask(value, mapping_at(earlier).get(key))
        for key, value in body.items()
    }
    for field in {"labels", "annotations"} & mapping_at(body, "metadata").keys():
        before = mapping_at(earlier, "metadata", field)
        entries = {
            key: value if _is_open(field, key, value, own) else _mask(value, before.get(key))
            for key, value in mapping_at(body, "metadata", field).items()
        }
        masked["metadata"] = {**masked["metadata"], field: entries}
    return masked


def _is_open(field: str, key: str, value: JsonValue, own_values: set[str]) -> bool:
    return str(value) not in own_values and (field == "labels" or key.startswith(_OPEN_ANNOTATIONS))


def _mask(value: JsonValue, earlier: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _mask(item, mapping_at(earlier).get(key)) for key, item in value.items()}
    return MASK if earlier in (None, value) else MASK_CHANGED
