"""Which objects an admission policy or a webhook sees, and what a policy says of them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from manifest_fixups._data import JsonObject, JsonValue, mapping_at, mappings_at
from manifest_fixups.kube._api.kinds import group_kind
from manifest_fixups.kube._api.label_selectors import all_hold, selector_requirements
from manifest_fixups.kube._validate.cel.rules import has_engine
from manifest_fixups.kube._validate.custom_schema import holds_placeholder
from manifest_fixups.kube._validate.stored import reads_the_unknown

NAME_LABEL = "kubernetes.io/metadata.name"
_LONGEST = (
    200_000  # Variables that use each other twice over could double the text again and again.
)


class Request(NamedTuple):
    """The object as it is admitted, its resource's name, and its Namespace if that is known.

    With an `old` object, the request is an update of that.
    """

    body: JsonObject
    plural: str
    namespace: JsonObject | None
    old: JsonObject | None = None

    @property
    def operation(self) -> str:
        return "CREATE" if self.old is None else "UPDATE"

    @property
    def home(self) -> str | None:
        return mapping_at(self.body, "metadata").get("namespace")


def matches(constraints: JsonObject, request: Request) -> bool | None:
    """Say whether `constraints` cover a request. None means that unknown labels decide."""
    rules = list(mappings_at(constraints, ("resourceRules", "*")))
    exclusions = mappings_at(constraints, ("excludeResourceRules", "*"))
    is_covered = not rules or any(_covers(rule, request) for rule in rules)
    if not is_covered or any(_covers(rule, request) for rule in exclusions):
        return False
    if not all_hold(
        selector_requirements(constraints.get("objectSelector")), labels_of(request.body)
    ):
        return False
    wanted = list(selector_requirements(constraints.get("namespaceSelector")))
    if group_kind(request.body) == ("", "Namespace"):
        return all_hold(wanted, labels_of(request.body))
    if not request.home:
        return True
    if request.namespace is not None:
        return all_hold(wanted, labels_of(request.namespace))
    by_name = [requirement for requirement in wanted if requirement.key == NAME_LABEL]
    if not all_hold(by_name, {NAME_LABEL: request.home}):
        return False
    return True if len(by_name) == len(wanted) else None


def labels_of(body: JsonObject) -> Mapping[str, str]:
    return mapping_at(body, "metadata", "labels")


def _covers(rule: JsonObject, request: Request) -> bool:
    group, _, version = str(request.body.get("apiVersion")).rpartition("/")
    scope = "Namespaced" if request.home else "Cluster"
    name, names = mapping_at(request.body, "metadata").get("name"), rule.get("resourceNames")
    return (
        covers_resource(rule, group, request.plural, scope, request.operation)
        and lists(rule.get("apiVersions"), version)
        and (not names or lists(names, str(name)))
    )


def covers_resource(
    rule: JsonObject, group: str, plural: str, scope: str, operation: str = "CREATE"
) -> bool:
    return (
        lists(rule.get("operations"), operation)
        and lists(rule.get("apiGroups"), group)
        and lists(rule.get("resources"), plural, f"{plural}/*", "*/*")
        and rule.get("scope") in (None, "*", scope)
    )


def lists(listed: JsonValue, *wanted: str) -> bool:
    return isinstance(listed, list) and any(word in listed for word in ("*", *wanted))


class Verdict(NamedTuple):
    """The `words` of a validation that fails, or of one that could not be evaluated."""

    words: str
    is_known: bool = True


def verdicts(policy: JsonObject, request: Request, params: JsonObject | None) -> Iterator[Verdict]:
    """Yield what a `policy` has against a request that it and its binding match."""
    spec = mapping_at(policy, "spec")
    fails_closed = spec.get("failurePolicy") != "Ignore"
    variables = _variables(request, params)

    def outcome(entry: JsonObject) -> bool | str | None:
        """Evaluate an entry: True, False, "error" if the server fails too, or None if unknown."""
        return _outcome(_inlined(str(entry.get("expression")), spec), variables, request)

    conditions = [outcome(condition) for condition in mappings_at(spec, ("matchConditions", "*"))]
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


def _variables(request: Request, params: JsonObject | None) -> dict[str, Any]:
    body = request.body
    group, _, version = str(body.get("apiVersion")).rpartition("/")
    kind = {"group": group, "version": version, "kind": body.get("kind")}
    resource = {"group": group, "version": version, "resource": request.plural}
    fields = {
        "operation": request.operation,
        "kind": kind,
        "requestKind": kind,
        "resource": resource,
    }
    fields |= {"requestResource": resource}
    fields |= {k: v for k, v in mapping_at(body, "metadata").items() if k in ("name", "namespace")}
    if body.get("kind") == "Namespace":
        fields["namespace"] = fields.get("name", "")
    known = {"object": body, "oldObject": request.old, "params": params, "request": fields}
    return known | {"namespaceObject": request.namespace}


def _inlined(expression: str, spec: JsonObject) -> str:
    """Put each variable's text in its place, as the server evaluates one only where it is used."""
    for variable in reversed(list(mappings_at(spec, ("variables", "*")))):
        use = re.compile(rf"\bvariables\.{re.escape(str(variable.get('name')))}\b")
        if len(expression) < _LONGEST:
            expression = f"({variable.get('expression')}\n)".join(use.split(expression))
    return expression


def _outcome(expression: str, variables: dict[str, Any], request: Request) -> bool | str | None:
    lacks_namespace = request.home and request.namespace is None and "namespaceObject" in expression
    if not has_engine() or lacks_namespace or reads_the_unknown(expression, request.body):
        return None
    from manifest_fixups.kube._validate.cel.engine import run

    found = run(expression, variables)
    if found.value is True:
        return True
    if holds_placeholder(request.body):
        return None
    return False if found.value is False else "error" if found.missing_key else None


def plural_of(kind: str) -> str:
    """Return the name of the resource of `kind`, as Kubernetes guesses it where no CRD says."""
    name = kind.lower()
    if name.endswith("y") and not name.endswith(("ay", "ey", "oy")):
        return f"{name[:-1]}ies"
    return name if name == "endpoints" else f"{name}es" if name.endswith("s") else f"{name}s"


def webhook_guards(
    webhook: JsonObject,
    group: str,
    plural: str,
    labels: Mapping[str, str],
    namespace_labels: Mapping[str, str] | None,
) -> bool:
    """Say whether creating an object fails while a webhook is down.

    Args:
        webhook: An item of a configuration.
        group: The object's API group.
        plural: Its resource name.
        labels: Its labels.
        namespace_labels: Those of its namespace, or None for a cluster-scoped object.
    """
    scope = "Cluster" if namespace_labels is None else "Namespaced"
    return (
        webhook.get("failurePolicy") != "Ignore"
        and any(
            covers_resource(rule, group, plural, scope)
            for rule in mappings_at(webhook, ("rules", "*"))
        )
        and all_hold(selector_requirements(webhook.get("objectSelector")), labels)
        and (
            namespace_labels is None
            or all_hold(selector_requirements(webhook.get("namespaceSelector")), namespace_labels)
        )
    )
