"""Evaluates one CEL expression, with the functions that Kubernetes adds. It needs the extra `cel`.

A URL, an address, a range and a quantity each travel as a map of one string, under their sort.

The engine is the CEL project's own. It matches with RE2, and gives up after 10,000 iterations.
"""

import ipaddress
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote, urlsplit

import re2
from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_lists, ext_optional, ext_strings

from manifest_fixups.kube._api.formats import FORMATS
from manifest_fixups.kube._api.quantities import parse_quantity
from manifest_fixups.kube._validate.cel.cost import is_too_costly

_STRING, _LIST, _MAP, _INT = cel.Type.STRING, cel.Type.LIST, cel.Type.MAP, cel.Type.INT
_VARIABLES = ("self", "oldSelf", "object", "oldObject", "params", "request", "namespaceObject")
_RESERVED = (
    "as|break|const|continue|else|false|for|function|if|import|in|let|loop|namespace|null|package"
    "|return|true|var|void|while"
)


def _ip(text: str) -> Any:
    address = ipaddress.ip_address(text)
    if "%" in text or getattr(address, "ipv4_mapped", None):
        raise ValueError("Kubernetes takes no zone and no mapped address")
    return address


def _cidr(text: str) -> Any:
    address, _, length = text.partition("/")
    return ipaddress.ip_interface((_ip(address), int(length)))


def _url(text: str) -> Any:
    if not FORMATS["uri"](text):
        raise ValueError("no URL")
    return urlsplit(text)


def _quantity(text: str) -> Decimal:
    if (amount := parse_quantity(text)) is None:
        raise ValueError("no quantity")
    return amount


_PARSERS: dict[str, Callable[[str], Any]] = {
    "ip": _ip,
    "cidr": _cidr,
    "url": _url,
    "quantity": _quantity,
}


def _opened(value: Any, sort: str = "") -> Any:
    """Return the Python object that a CEL map, or a bare value of this `sort`, represents."""
    ((sort, text),) = value.items() if isinstance(value, dict) else [(sort, str(value))]
    return _PARSERS[sort](text)


def _maker(sort: str) -> Callable[[str], dict[str, str]]:
    def make(text: str) -> dict[str, str]:
        parsed = _PARSERS[sort](text)
        # Equal amounts and addresses must be equal maps, however they are spelt.
        plain = f"{parsed.normalize():f}" if sort == "quantity" else str(parsed)
        return {sort: text if sort == "url" else plain}

    return make


def _tester(sort: str) -> Callable[[str], bool]:
    def test(text: str) -> bool:
        try:
            _PARSERS[sort](text)
        except ValueError:
            return False
        return True

    return test


def _find_all(text: str, pattern: str, most: int = -1) -> list[str]:
    options = re2.Options()
    options.log_errors = False
    found = [match.group(0) for match in re2.finditer(pattern, text, options)]
    return found if most < 0 else found[:most]


_GETTERS: dict[str, Callable[[Any], Any]] = {
    "getScheme": lambda url: url.scheme,
    "getHost": lambda url: url.netloc.rpartition("@")[2],
    "getHostname": lambda url: re2.sub(r":\d*$", "", url.netloc.rpartition("@")[2]).strip("[]"),
    "getPort": lambda url: "" if url.port is None else str(url.port),
    "getEscapedPath": lambda url: quote(url.path, safe="/%$&+,:;=@!'()*[]"),
    "getQuery": lambda url: parse_qs(url.query, keep_blank_values=True),
    "family": lambda address: address.version,
    "isLoopback": lambda address: address.is_loopback,
    "isUnspecified": lambda address: address.is_unspecified,
    "isLinkLocalUnicast": lambda address: address.is_link_local,
    "prefixLength": lambda cidr: cidr.network.prefixlen,
    "ip": lambda cidr: {"ip": str(cidr.ip)},
    "masked": lambda cidr: {"cidr": str(cidr.network)},
    "isInteger": lambda amount: amount == int(amount),
    "asInteger": int,
    "asApproximateFloat": float,
    "sign": lambda amount: int(amount.compare(0)),
}
# Each has the sort of its argument, and the type in which that may also come bare.
_PAIRS: dict[str, tuple[str, Any, Callable[[Any, Any], Any]]] = {
    "containsIP": ("ip", _STRING, lambda cidr, address: address in cidr.network),
    "containsCIDR": ("cidr", _STRING, lambda cidr, other: other.network.subnet_of(cidr.network)),
    "isGreaterThan": ("quantity", _INT, lambda a, b: a > b),
    "isLessThan": ("quantity", _INT, lambda a, b: a < b),
    "compareTo": ("quantity", _INT, lambda a, b: int(a.compare(b))),
    "add": ("quantity", _INT, lambda a, b: _maker("quantity")(str(a + b))),
    "sub": ("quantity", _INT, lambda a, b: _maker("quantity")(str(a - b))),
}


def _declarations() -> list[Any]:
    overloads: dict[str, list[Any]] = defaultdict(list)

    def declare(name: str, types: list[Any], run: Callable[..., Any], member: bool = True) -> None:
        own = cel.Overload(f"{name}{len(overloads[name])}", cel.Type.DYN, types, member, run)
        overloads[name].append(own)

    def getter(get: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return lambda value: get(_opened(value))

    def pair(sort: str, run: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        return lambda value, other: run(_opened(value), _opened(other, sort))

    for sort, name in {"ip": "IP", "cidr": "CIDR", "url": "URL", "quantity": "Quantity"}.items():
        declare(sort, [_STRING], _maker(sort), member=False)
        declare(f"is{name}", [_STRING], _tester(sort), member=False)
    for name, get in _GETTERS.items():
        declare(name, [_MAP], getter(get))
    for name, (sort, bare, run) in _PAIRS.items():
        declare(name, [_MAP, _MAP], pair(sort, run))
        declare(name, [_MAP, bare], pair(sort, run))
    declare("ip.isCanonical", [_STRING], lambda text: str(_ip(text)) == text, member=False)
    declare("find", [_STRING, _STRING], lambda text, re: "".join(_find_all(text, re, 1)))
    declare("findAll", [_STRING, _STRING], _find_all)
    declare("findAll", [_STRING, _STRING, _INT], _find_all)
    declare("isSorted", [_LIST], lambda items: items == sorted(items))
    for function in (sum, min, max):
        declare(function.__name__, [_LIST], function)
    for name, compare in {
        "contains": lambda a, b: all(item in a for item in b),
        "equivalent": lambda a, b: all(item in a for item in b) and all(item in b for item in a),
        "intersects": lambda a, b: any(item in a for item in b),
    }.items():
        declare(f"sets.{name}", [_LIST, _LIST], compare, member=False)
    return [cel.FunctionDecl(name, declared) for name, declared in overloads.items()]


FUNCTIONS = _declarations()


class Outcome(NamedTuple):
    """The result of an expression: a `value`, a `missing_key` that it read, or nothing known."""

    is_known: bool = False
    value: Any = None
    missing_key: str | None = None


def run(expression: str, variables: Mapping[str, Any]) -> Outcome:
    # Kubernetes takes `self.namespace` and `self.__namespace__` alike.
    expression = re.sub(rf"(?<=[.?])__({_RESERVED})__", r"\1", expression)
    # On a duration, this engine gives only a part of the milliseconds, and the server gives all.
    if "getMilliseconds" in expression or (program := _compiled(expression)) is None:
        return Outcome()
    if is_too_costly(expression, dict(variables)):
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
