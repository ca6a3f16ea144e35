"""Regular expressions as Go reads them, matched in linear time so that none can hang a run.

The engine is Rust's, which comes with pydantic. Its syntax is Go's but for a few spellings.
"""

import re
from collections.abc import Callable
from functools import lru_cache

# To Go these are ASCII only, and the angle brackets are no word boundaries.
_ESCAPES = {r"\w": "[[:word:]]", r"\d": "[[:digit:]]", r"\s": "[[:space:]]", r"\<": "<", r"\>": ">"}
_ESCAPES |= {r"\W": "[[:^word:]]", r"\D": "[[:^digit:]]", r"\S": "[[:^space:]]"}
_ESCAPES |= {r"\b": r"(?-u:\b)", r"\B": r"(?-u:\B)"}
_POSIX_CLASS = r"\[:\^?[a-z]+:\]"
_ESCAPE = r"\\(?:[pPx]\{[^{}]*\}|x[0-9a-fA-F]{2}|.)"


@lru_cache(maxsize=1024)
def go_pattern(pattern: str) -> Callable[[str], bool] | None:
    """Compile a Go `pattern` into a search in linear time, or return None if it is invalid."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    try:
        schema = core_schema.str_schema(pattern=for_rust(pattern), regex_engine="rust-regex")
        return SchemaValidator(schema).isinstance_python
    except SchemaError:
        return None


def for_rust(pattern: str) -> str:
    """Return a Go pattern as pydantic has to be given it."""
    tokens = re.findall(rf"(?s){_POSIX_CLASS}|{_ESCAPE}|\[\^?|\{{\d+,?\d*\}}|.", pattern)
    written: list[str] = []
    members: list[str] | None = None  # These are the tokens of the class that is open.
    for token in tokens:
        if members is None and token in ("[", "[^"):
            written.append(token)
            members = []
        elif members is None:
            written.append(r"\{" if token == "{" else _ESCAPES.get(token, token))
        elif token == "]" and members:
            written += [_class_for_rust(members), token]
            members = None
        else:
            members += list(token) if token[0] == "{" or token == "[^" else [token]
    return "".join(written + (members or []))


def _class_for_rust(members: list[str]) -> str:
    """Translate a character class for Rust, which reads `[`, `&&`, `~~` and `--` as operators."""
    written, index = [], 0
    while index < len(members):
        first = members[index]
        is_set = re.fullmatch(rf"{_POSIX_CLASS}|\\[wWdDsSpP].*", first)
        is_range = (
            not is_set and members[index + 1 : index + 2] == ["-"] and members[index + 2 :][:1]
        )
        ends = members[index : index + 3 : 2] if is_range else [first]
        written.append(
            "-".join(
                f"\\{end}" if end in tuple("[]&~-^") else _ESCAPES.get(end, end) for end in ends
            )
        )
        index += 3 if is_range else 1
    return "".join(written)
