"""Rules for the kinds that add an API: CRDs and APIServices."""

import re

from manifest_fixups._data import JsonObject
from manifest_fixups.kube._api.patterns import go_pattern
from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._validate import common_rules as common, forms
from manifest_fixups.kube._validate.custom_schema import schema_problems
from manifest_fixups.kube._validate.field import Field
from manifest_fixups.kube._validate.rules import admission

_GROUP = forms.Form(
    lambda text: "." in text and forms.DNS_NAME.holds(text), "a DNS name with a dot"
)
_KIND = forms.Form(lambda text: forms.SERVICE_NAME.holds(text.lower()), "a name such as PriceBook")
_PATTERN = forms.Form(
    lambda text: not re.search(r"\(\?<?[=!]", text) or go_pattern(text),
    "a regular expression that Go reads, and so without look-around",
)


def api_service(body: Field) -> None:
    spec = body["spec"].required()
    _named_after(body, spec["version"], spec["group"])
    spec["version"].required().fits(forms.SERVICE_NAME)
    spec["group"].fits(forms.DNS_NAME)
    if body["metadata"]["name"].text not in ("v1.", None):
        spec["group"].required()
    spec["groupPriorityMinimum"].between(1, 20000)
    spec["versionPriority"].between(1, 1000)
    for service in spec.given("service"):
        service["name"].required()
        common.port_number(service["port"])
    if not spec["service"]:
        spec["caBundle"].forbidden("without a service")
    if spec["insecureSkipTLSVerify"].value is True:
        spec["caBundle"].forbidden("when insecureSkipTLSVerify is true")
        spec["service"].required("when insecureSkipTLSVerify is true")


def crd(body: Field) -> None:
    spec, names = body["spec"], body["spec"]["names"]
    _named_after(body, names["plural"], spec["group"].fits(_GROUP))
    spec["scope"].one_of("Cluster", "Namespaced")
    for name in (*names.given("plural", "singular"), *names["shortNames"], *names["categories"]):
        name.fits(forms.SERVICE_NAME, even_empty=True)
    for kind in names.given("kind", "listKind"):
        kind.fits(_KIND)
    if spec["preserveUnknownFields"].value is True:
        spec["preserveUnknownFields"].fail("cannot be true; say it in each version's schema")
    if f".{spec['group'].text}".endswith((".k8s.io", ".kubernetes.io")):
        body["metadata"]["annotations"]["api-approved.kubernetes.io"].required("in this group")
    versions = spec["versions"].required()
    versions.unique("name")
    stored = [version["storage"] for version in versions if version["storage"].value]
    if len(stored) != 1 and not any(version.is_unknown for version in stored):
        versions.fail("must have exactly one version with storage: true")
    for version in versions:
        version["name"].fits(forms.SERVICE_NAME)
        if root := version["schema"]["openAPIV3Schema"].required():
            root["type"].one_of("object")
            _structural(root)
        for column in version["additionalPrinterColumns"]:
            column["type"].one_of("integer", "number", "string", "boolean", "date")
    conversion = spec["conversion"]
    if conversion["strategy"].one_of("None", "Webhook").value == "Webhook":
        admission.client_config(conversion["webhook"]["clientConfig"].required())
        admission.review_versions(conversion["webhook"]["conversionReviewVersions"])


def _named_after(body: Field, first: Field, second: Field) -> None:
    name = body["metadata"]["name"]
    if name.text and first.text and second.text and name.text != f"{first.text}.{second.text}":
        first.fail(f"must, with a dot and {second.key}, make up the object's name")


def _default(default: Field, keywords: JsonObject) -> None:
    # A mapping or a list is left alone, since defaults further down may complete it.
    if type(default.value) not in (dict, list):
        for problem in schema_problems(default.value, Schema(keywords), ()):
            default.fail(problem.message)


def _structural(schema: Field) -> None:
    """Check that a CRD's schema is structural. For speed it reads plain values until one fails."""
    if type(own := schema.value) is not dict:
        return
    if own.get("type") not in ("string", "object", "integer", "boolean", "number"):
        schema["type"].one_of("string", "object", "integer", "boolean", "number", "array")
        if not schema.given("x-kubernetes-int-or-string", "x-kubernetes-preserve-unknown-fields"):
            schema["type"].required()
        if own.get("type") == "array":
            schema["items"].required("for an array")
    if "pattern" in own:
        schema["pattern"].fits(_PATTERN)
    if own.get("additionalProperties") not in (None, True) and own.get("properties"):
        schema["additionalProperties"].fail("may not be set together with properties")
    if own.get("default") is not None:
        _default(schema["default"], own)
    if own.get("uniqueItems") is True:
        schema["uniqueItems"].fail("cannot be true; use x-kubernetes-list-type: set")
    for key, value in own.items():
        if key in ("$ref", "definitions", "patternProperties"):
            schema[key].forbidden("in a CRD")
        elif key in ("items", "additionalProperties"):
            _structural(schema[key])
        elif key == "properties" and type(value) is dict:
            properties = schema[key]
            for name in value:
                _structural(properties[name])
