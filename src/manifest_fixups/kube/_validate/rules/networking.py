"""Rules for Ingresses and NetworkPolicies."""

import ipaddress
import re

from manifest_fixups.kube._validate import common_rules as common, forms
from manifest_fixups.kube._validate.field import Field

_PLAIN_PATH = forms.Form(
    lambda text: text.startswith("/") and not re.search(r"//|/\.\.?(/|$)|%2[fF]", text),
    "a path that starts with '/', without '//', '/./' or '/../'",
)
_RULE_HOST = forms.Form(
    lambda text: forms.WILDCARD_HOST.holds(text) and not forms.IP_ADDRESS.holds(text),
    f"{forms.WILDCARD_HOST.words}, and no IP address",
)


def ingress(body: Field) -> None:
    spec = body["spec"]
    if not spec.given("rules", "defaultBackend"):
        spec.fail("must have rules or a defaultBackend")
    name = spec["ingressClassName"].fits(forms.DNS_NAME, even_empty=True)
    annotated = body["metadata"]["annotations"]["kubernetes.io/ingress.class"].text
    if None not in (annotated, name.text) and annotated != name.text:
        name.fail("must equal the annotation kubernetes.io/ingress.class, where both are set")
    for backend in spec.given("defaultBackend"):
        _backend(backend)
    for tls in spec["tls"]:
        tls["secretName"].fits(forms.DNS_NAME)
        for host in tls["hosts"]:
            host.fits(forms.WILDCARD_HOST, even_empty=True)
    for rule in spec["rules"]:
        rule["host"].fits(_RULE_HOST)
        if rule["http"]:
            for path in rule["http"]["paths"].required():
                if path["pathType"].value in ("Exact", "Prefix"):
                    path["path"].required("for this pathType").fits(_PLAIN_PATH)
                path["path"].fits(forms.ABSOLUTE_PATH)
                _backend(path["backend"])


def _backend(backend: Field) -> None:
    backend.exactly_one("service", "resource")
    for service in backend.given("service"):
        name = service["name"].fits(forms.DNS_LABEL)
        name.fits_unless("RelaxedServiceNameValidation", forms.SERVICE_NAME)
        port = service["port"]
        if bool(port["name"].fits(forms.PORT_NAME)) == bool(port["number"].between(0, 65535).value):
            port.fail("must have exactly one of name and number")
    for resource in backend.given("resource"):
        _typed_reference(resource)


def _typed_reference(reference: Field) -> None:
    reference["apiGroup"].fits(forms.DNS_NAME, even_empty=True)
    for key in ("kind", "name"):
        reference[key].required().fits(forms.PATH_SEGMENT)


def ingress_class(body: Field) -> None:
    body["spec"]["controller"].required().fits(forms.PREFIXED_PATH)
    for parameters in body["spec"].given("parameters"):
        _typed_reference(parameters)
        scope = parameters["scope"].one_of("Cluster", "Namespace", even_empty=True)
        if scope.value == "Namespace":
            parameters["namespace"].required("with this scope").fits(forms.DNS_LABEL)
        elif not scope.is_unknown:
            parameters["namespace"].forbidden("unless scope is Namespace")


def network_policy(body: Field) -> None:
    spec = body["spec"]
    common.label_selector(spec["podSelector"])
    for policy_type in spec["policyTypes"].at_most(2):
        policy_type.one_of("Ingress", "Egress", even_empty=True)
    for rule in (*spec["ingress"], *spec["egress"]):
        for port in rule["ports"]:
            port["protocol"].one_of("TCP", "UDP", "SCTP", even_empty=True)
            common.port_number_or_name(first := port["port"])
            if (last := common.port_number(port["endPort"])) and not first.is_unknown:
                if first.number is None:
                    last.forbidden("unless port is a number")
                last.between(first.number or 1)
        for peer in (*rule["from"], *rule["to"]):
            _peer(peer)


def _peer(peer: Field) -> None:
    selectors, block = peer.given("podSelector", "namespaceSelector"), peer["ipBlock"]
    if bool(selectors) == bool(block):
        peer.fail("must have either an ipBlock or selectors")
    for selector in selectors:
        common.label_selector(selector)
    whole = _network(common.ip_range(block["cidr"]))
    for excepted in block["except"]:
        part = _network(common.ip_range(excepted))
        if whole and part and not (part[0] in whole and part.prefixlen > whole.prefixlen):
            excepted.fail("must be a smaller range within cidr")


def _network(field: Field) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    try:
        return ipaddress.ip_network(field.text or "", strict=False)
    except ValueError:
        return None
