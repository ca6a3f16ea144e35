"""Plain values: paths, pointers, comparing, and aligning lists."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .alignment import align
    from .compare import ABSENT, differences
    from .dotted import Item, NoSuchItem, dotted_steps, paths_in
    from .paths import mapping_at, mappings_at, pointer, pointer_steps, strings_in, values_at
    from .slips import meant_by
    from .values import JsonObject, JsonPath, JsonValue, copy, dig, merge_patched, same
else:
    __getattr__, __dir__ = lazy_exports(__name__)
