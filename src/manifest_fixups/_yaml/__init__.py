"""YAML as text: split, scan, read, emit and splice."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .document import Document
    from .encoding import check_size, decode, read_blocks
    from .given_data import plain, plain_change
    from .header import Scan, scan
    from .mentions import may_mention
    from .noise import without_noise
    from .reading import (
        MAX_ALIAS_NODES,
        MAX_INPUT_BYTES,
        Reader,
        as_text,
        json_exceeds,
        json_size,
        read,
    )
    from .split import (
        SEPARATOR,
        Piece,
        json_as_yaml,
        split_json,
        split_text,
        split_yaml,
        starts_as_json,
    )
    from .writing import Layout, indented, line_of, list_items, list_of, rewrite, write
else:
    __getattr__, __dir__ = lazy_exports(__name__)
