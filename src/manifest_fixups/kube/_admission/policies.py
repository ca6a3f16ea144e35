"""Evaluates a ValidatingAdmissionPolicy for one request to create an object."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups.kube._admission.admitted import reads_the_unknown
from manifest_fixups.kube._admission.matching import Creation
from manifest_fixups.kube._validate.cel.rules import has_engine
from manifest_fixups.kube._validate.custom_schema import holds_placeholder

_LONGEST = (
    200_000  # Variables that use each other twice over could double the text again and again.
)


class Verdict(NamedTuple):
    """The `words` of a validation that fails, or of one that could not be evaluated."""

    words: str
    is_known: bool = True


def verdicts(
    policy: JsonObject, creation: Creation, params: JsonObject | None
) -> Iterator[Verdict]:
    """The caller has seen to it that the `policy` and its binding match."""
    spec = mapping_at(policy, "spec")
    fails_closed = spec.get("failurePolicy") != "Ignore"
    variables = _variables(creation, params)

    def outcome(entry: JsonObject) -> bool | str | None:
        """True or False, "error" where the server cannot evaluate it either, or else None."""
        return _outcome(_inlined(str(entry.get("expression")), spec), variables, creation)

    conditions = [outcome(each) for each in mappings_at(spec, ("matchConditions", "*"))]
    if False in conditions or ("error" in conditions and not fails_closed):
        return
    if None in conditions:
        yield Verdict("", is_known=False)
    elif "error" in conditions:
        yield Verdict("a match condition reads a field that is not set")
    else:
        for validation in mappings_at(spec, ("validations", "*")):
            # A messageExpression could quote a value, so only the fixed words are shown.
            words = " ".join(str(validation.get("message") or validation.get("expression")).split())
            found = outcome(validation)
            if found == "error" and fails_closed:
                yield Verdict(f"it reads a field that is not set, in: {words[:200]}")
            elif found in (False, None):
                yield Verdict(words[:200], is_known=found is False)


def _variables(creation: Creation, params: JsonObject | None) -> dict[str, Any]:
    body = creation.body
    group, _, version = str(body.get("apiVersion")).rpartition("/")
    kind = {"group": group, "version": version, "kind": body.get("kind")}
    resource = {"group": group, "version": version, "resource": creation.plural}
    request = {"operation": "CREATE", "kind": kind, "requestKind": kind, "resource": resource}
    request |= {"requestResource": resource}
    request |= {k: v for k, v in mapping_at(body, "metadata").items() if k in ("name", "namespace")}
    if body.get("kind") == "Namespace":
        request["namespace"] = request.get("name", "")
    known = {"object": body, "oldObject": None, "params": params, "request": request}
    return known | {"namespaceObject": creation.namespace}


def _inlined(expression: str, spec: JsonObject) -> str:
    """The server evaluates a variable only where it is used, and so its text is put there."""
    for variable in reversed(list(mappings_at(spec, ("variables", "*")))):
        use = re.compile(rf"\bvariables\.{re.escape(str(variable.get('name')))}\b")
        if len(expression) < _LONGEST:
            expression = f"({variable.get('expression')}\n)".join(use.split(expression))
    return expression


def _outcome(expression: str, variables: dict[str, Any], creation: Creation) -> bool | str | None:
    lacks_namespace = (
        creation.home and creation.namespace is None and "namespaceObject" in expression
    )
    if not has_engine() or lacks_namespace or reads_the_unknown(expression, creation.body):
        return None
    from manifest_fixups.kube._validate.cel.engine import run

    found = run(expression, variables)
    if found.value is True:
        return True
    if holds_placeholder(creation.body):
        return None
    return False if found.value is False else "error" if found.missing_key else None
