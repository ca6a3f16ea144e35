"""Rules for admission webhooks and policies."""

from manifest_fixups.kube._validate import common_rules as common, forms
from manifest_fixups.kube._validate.field import Field

_WEBHOOK_NAME = forms.Form(
    lambda text: forms.DNS_NAME.holds(text) and text.count(".") >= 2,
    "a DNS name of at least three parts",
)
_URL = forms.matching(r"(?i:https)://[^/?#@ ]+(/[^?#]*)?", "an https URL without a user or a query")
_SERVICE_PATH = forms.Form(
    lambda text: (
        text == "/"
        or (
            text.startswith("/")
            and all(map(forms.DNS_NAME.holds, text[1:].removesuffix("/").split("/")))
        )
    ),
    "a path that starts with '/', of lower-case letters, digits, '-' and '.'",
)


def webhooks(body: Field) -> None:
    body["webhooks"].unique("name")
    for hook in body["webhooks"]:
        hook["name"].fits(_WEBHOOK_NAME)
        hook["sideEffects"].one_of("None", "NoneOnDryRun")
        hook["failurePolicy"].one_of("Ignore", "Fail", even_empty=True)
        hook["reinvocationPolicy"].one_of("Never", "IfNeeded", even_empty=True)
        hook["timeoutSeconds"].between(1, 30)
        review_versions(hook["admissionReviewVersions"])
        client_config(hook["clientConfig"])
        _matching(hook, "rules")
        _conditions(hook["matchConditions"])


def review_versions(versions: Field) -> None:
    versions.required().unique()
    texts = {version.fits(forms.SERVICE_NAME, even_empty=True).text for version in versions}
    if texts and texts.isdisjoint(("v1", "v1beta1", None)):
        versions.fail("must have v1 or v1beta1")


def client_config(config: Field) -> None:
    config.exactly_one("url", "service")
    config["url"].fits(_URL)
    common.port_number(config["service"]["port"])
    config["service"]["path"].fits(_SERVICE_PATH)


def _matching(holder: Field, *lists_of_rules: str) -> None:
    holder["matchPolicy"].one_of("Exact", "Equivalent", even_empty=True)
    common.label_selector(holder["namespaceSelector"])
    common.label_selector(holder["objectSelector"])
    for rule in (item for key in lists_of_rules for item in holder[key]):
        rule["scope"].one_of("Cluster", "Namespaced", "*", even_empty=True)
        for key in ("operations", "apiGroups", "apiVersions", "resources"):
            items = list(rule[key].required())
            if key != "apiGroups":
                for item in items:
                    item.required()
            alone = "*/*" if key == "resources" else "*"
            if len(items) > 1 and any(item.value == alone for item in items):
                rule[key].fail(f"may have nothing else beside {alone}")


def _conditions(conditions: Field) -> None:
    conditions.unique("name")
    for condition in conditions:
        condition["name"].fits(forms.LABEL_KEY)


def policy(body: Field) -> None:
    spec = body["spec"]
    spec["matchConstraints"]["resourceRules"].required()
    _matching(spec["matchConstraints"], "resourceRules", "excludeResourceRules")
    _conditions(spec["matchConditions"])
    spec["failurePolicy"].one_of("Ignore", "Fail", even_empty=True)
    if not spec["auditAnnotations"]:
        spec["validations"].required("unless there are auditAnnotations")
    for validation in spec["validations"]:
        validation["reason"].one_of("Forbidden", "Invalid", "RequestEntityTooLarge", "Unauthorized")
    for kind in spec.given("paramKind"):
        kind["apiVersion"].required()
        kind["kind"].required()


def policy_binding(body: Field) -> None:
    spec = body["spec"]
    spec["policyName"].required().fits(forms.DNS_NAME)
    spec["validationActions"].required().unique()
    if {"Deny", "Warn"} <= {action.required().text for action in spec["validationActions"]}:
        spec["validationActions"].fail("may not have both Deny and Warn")
    _matching(spec["matchResources"], "resourceRules", "excludeResourceRules")
    for reference in spec.given("paramRef"):
        reference.exactly_one("name", "selector")
        reference["parameterNotFoundAction"].required().one_of("Allow", "Deny")
