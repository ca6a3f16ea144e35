"""Rules for the classes of devices, and for claims to devices."""

from manifest_fixups.kube._validate import forms
from manifest_fixups.kube._validate.field import Field

_ATTRIBUTE = forms.matching(".+/.+", "a name with a domain, such as gpu.example/model")


def device_class(body: Field) -> None:
    _selectors_and_configs(body["spec"])


def resource_claim(body: Field) -> None:
    _devices(body["spec"]["devices"])


def resource_claim_template(body: Field) -> None:
    _devices(body["spec"]["spec"]["devices"])


def _devices(devices: Field) -> None:
    devices["requests"].unique("name")
    for request in devices["requests"]:
        request["name"].fits(forms.DNS_LABEL)
        # The first versions have the fields of `exactly` in the request itself.
        request.exactly_one("exactly", "firstAvailable", "deviceClassName")
        for choice in (request, *request.given("exactly"), *request["firstAvailable"]):
            choice["deviceClassName"].fits(forms.DNS_NAME)
            choice["allocationMode"].one_of("All", "ExactCount")
            choice["count"].between(0)
            _selectors_and_configs(choice)
    _selectors_and_configs(devices)
    for constraint in devices["constraints"]:
        constraint.exactly_one("matchAttribute", "distinctAttribute")
        for attribute in constraint.given("matchAttribute", "distinctAttribute"):
            attribute.fits(_ATTRIBUTE)
    for user in (*devices["constraints"], *devices["config"]):
        for name in user["requests"]:
            if name.text and name.text.partition("/")[0] not in devices["requests"].names():
                name.fail("names no request of the claim")


def _selectors_and_configs(holder: Field) -> None:
    for selector in holder["selectors"]:
        selector["cel"].required()
    for config in holder["config"]:
        config["opaque"].required()
