"""Evaluates one CEL expression. Only this module and those that it imports need the extra `cel`.

The engine is the CEL project's own. It matches with RE2, and gives up after 10,000 iterations.
"""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_lists, ext_optional, ext_strings

from manifest_fixups.kube._validate.cel.functions import FUNCTIONS

_VARIABLES = ("self", "oldSelf", "object", "oldObject", "params", "request", "namespaceObject")
_RESERVED = (
    "as|break|const|continue|else|false|for|function|if|import|in|let|loop|namespace|null|package"
    "|return|true|var|void|while"
)


class Outcome(NamedTuple):
    """The expression has a `value`, or it read a `missing_key`, or else nothing is known."""

    is_known: bool = False
    value: Any = None
    missing_key: str | None = None


def run(expression: str, variables: Mapping[str, Any]) -> Outcome:
    # Kubernetes takes `self.namespace` and `self.__namespace__` alike.
    expression = re.sub(rf"(?<=[.?])__({_RESERVED})__", r"\1", expression)
    # On a duration, this engine gives only a part of the milliseconds, and the server gives all.
    if "getMilliseconds" in expression or (program := _compiled(expression)) is None:
        return Outcome()
    try:
        result = program.eval(data=dict(variables))
    except (RuntimeError, ValueError, OverflowError):
        return Outcome()
    if result.type() != cel.Type.ERROR:
        return Outcome(True, result.value())
    if re.search(r"[iI]ndexOf\(", expression):
        return Outcome()  # The engine lacks these for lists, and one might have saved the rule.
    missing = re.search('Key not found in map : "(.*)"', str(result.value()))
    return Outcome(missing_key=missing[1] if missing else None)


@lru_cache(maxsize=4096)
def _compiled(expression: str) -> Any:
    try:
        return _environment().compile(expression)
    except RuntimeError:
        return None


@cache
def _environment() -> Any:
    extensions = [
        ext_bindings.ExtBindings(),
        ext_lists.ExtLists(),
        ext_optional.ExtOptional(),
        ext_strings.ExtStrings(),
    ]
    variables = dict.fromkeys(_VARIABLES, cel.Type.DYN)
    return cel.NewEnv(variables=variables, extensions=extensions, functions=FUNCTIONS)
