"""Bounds on input, set well above real use."""

MAX_INPUT_BYTES = 256 * 1024 * 1024
MAX_DEPTH = 200
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"

# What aliases may add to one document, and to all together, in nodes.
# A long string counts once per 64 characters.
MAX_ALIAS_NODES = 1_000_000
MAX_ALIAS_NODES_PER_CHARACTER = 50
