"""Reads YAML as kubectl does, and no more of it than is asked for."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .diagnose import not_an_object
    from .limits import MAX_ALIAS_NODES, MAX_DEPTH, MAX_INPUT_BYTES, TOO_DEEP
    from .lookahead import (
        FEW_EVENTS,
        SHORT,
        has_odd_line_breaks,
        only_comments_before,
        short_stand_in,
        stand_in,
    )
    from .outline import (
        Outline,
        cut_inside,
        inside,
        is_word,
        read_entry,
        stands_alone,
        top_level,
        usual_head,
    )
    from .reader import Reader, read
    from .scalars import as_text, json_number, read_key
    from .size import json_exceeds, json_size
else:
    __getattr__, __dir__ = lazy_exports(__name__)
