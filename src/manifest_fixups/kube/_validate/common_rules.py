"""Rules for the parts that many kinds share."""

from manifest_fixups.kube._validate import forms
from manifest_fixups.kube._validate.field import Field

_OWN_FINALIZER = forms.Form(
    lambda text: "/" in text or text in ("kubernetes", "orphan", "foregroundDeletion"),
    "a name with a domain, such as example.com/cleanup",
)
# The other groups, and custom resources, only warn of a finalizer without a domain.
_STRICT_VERSIONS = (
    "v1",
    "apps/v1",
    "batch/v1",
    "networking.k8s.io/v1",
    "rbac.authorization.k8s.io/v1",
)


def metadata(field: Field, api_version: str) -> None:
    for finalizer in field["finalizers"]:
        finalizer.fits(forms.LABEL_KEY, even_empty=True)
        if api_version in _STRICT_VERSIONS:
            finalizer.fits(_OWN_FINALIZER)


def labels(field: Field) -> None:
    field.keys_fit(forms.LABEL_KEY)
    for entry in field.entries():
        entry.fits(forms.LABEL_VALUE)


def label_selector(selector: Field) -> None:
    if selector:
        labels(selector["matchLabels"])
        for term in selector["matchExpressions"]:
            requirement(term, "In", "NotIn", "Exists", "DoesNotExist")


def requirement(term: Field, *operators: str, any_values: bool = False) -> None:
    term["key"].required().fits(forms.LABEL_KEY)
    operator, values = term["operator"].required().one_of(*operators).text, term["values"]
    if operator in ("In", "NotIn"):
        values.required(f"with {operator}")
    elif operator in ("Exists", "DoesNotExist"):
        values.forbidden(f"with {operator}")
    elif operator in ("Gt", "Lt") and len(list(values)) != 1:
        values.fail(f"must have one item with {operator}")
    if any_values:
        return
    for value in values:
        value.fits(forms.LABEL_VALUE)


def ip_address(field: Field) -> Field:
    return _strictly(field, forms.IP_ADDRESS, forms.STRICT_ADDRESS)


def ip_range(field: Field, form: forms.Form = forms.CIDR) -> Field:
    return _strictly(field, form, forms.STRICT_RANGE)


def _strictly(field: Field, form: forms.Form, strict_form: forms.Form) -> Field:
    field.fits(form, even_empty=True)
    if field.text and field.cluster.has_gate("StrictIPCIDRValidation"):
        field.fits(strict_form)
    return field


def port_number(field: Field) -> Field:
    return field.between(1, 65535)


def port_number_or_name(field: Field) -> None:
    port_number(field).fits(forms.PORT_NAME, even_empty=True)


def protocol(field: Field) -> None:
    field.one_of("TCP", "UDP", "SCTP")


def count_or_percent(field: Field, *, up_to_100: bool = True) -> int | None:
    """Check a count or a percentage, and return its number."""
    text = field.between(0).fits(forms.PERCENT, even_empty=True).text
    if not (text and forms.PERCENT.holds(text)):
        return field.number
    if up_to_100 and int(text[:-1][:18]) > 100:
        field.fail("must be at most 100%")
    return int(text[:-1][:18])


def not_negative(quantities: Field) -> None:
    for quantity in quantities.entries():
        if (quantity.amount or 0) < 0:
            quantity.fail("must not be negative")


def node_selector_term(term: Field, *, any_values: bool = False) -> None:
    for expression in term["matchExpressions"]:
        requirement(
            expression, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", any_values=any_values
        )
    for by_field in term["matchFields"]:
        by_field["key"].required().one_of("metadata.name")
        by_field["operator"].required().one_of("In", "NotIn")
        if len(values := list(by_field["values"])) != 1:
            by_field["values"].fail("must have one item")
        for value in values:
            value.fits(forms.DNS_NAME, even_empty=True)
