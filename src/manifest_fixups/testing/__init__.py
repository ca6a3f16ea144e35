"""A harness for testing charts, helmfiles, plugins and transforms in plain pytest."""

from manifest_fixups.testing._cmp import CmpResult, run_cmp

__all__ = ["CmpResult", "run_cmp"]
