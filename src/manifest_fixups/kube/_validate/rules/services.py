"""Rules for Services and their endpoints."""

from collections.abc import Hashable
from functools import partial

from manifest_fixups.kube._validate import common_rules as common, forms
from manifest_fixups.kube._validate.field import Field, no_repeats

_HOST = forms.Form(lambda text: forms.DNS_NAME.holds(text.removesuffix(".")), forms.DNS_NAME.words)
_BALANCER_ONLY = ("loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts")


def service(body: Field) -> None:
    spec = body["spec"]
    sort = spec["type"].value or "ClusterIP"
    addresses = [*spec.given("clusterIP"), *spec["clusterIPs"]]
    is_headless = any(address.value == "None" or address.is_unknown for address in addresses)
    for ip in (*(given for given in addresses if given.value != "None"), *spec["externalIPs"]):
        common.ip_address(ip)
    if spec["clusterIPs"]:
        spec["clusterIP"].required("beside clusterIPs")
    if sort == "ExternalName":
        spec["externalName"].required("for this type").fits(_HOST)
        for field in spec.given("clusterIP", "ipFamilies", "ipFamilyPolicy"):
            field.forbidden("when type is ExternalName")
    elif not (is_headless or spec["type"].is_unknown):
        spec["ports"].required()
    if sort in ("NodePort", "LoadBalancer") and spec["clusterIP"].value == "None":
        spec["clusterIP"].fail(f"may not be None when type is {sort}")
    _ports(spec["ports"], sort)
    common.labels(spec["selector"])
    spec["ipFamilies"].unique()
    for family in spec["ipFamilies"]:
        family.required()
    spec["ipFamilyPolicy"].one_of(
        "SingleStack", "PreferDualStack", "RequireDualStack", even_empty=True
    )
    spec["internalTrafficPolicy"].one_of("Cluster", "Local", even_empty=True)
    spec["trafficDistribution"].one_of(
        "PreferClose", "PreferSameZone", "PreferSameNode", even_empty=True
    ).needs_gate("PreferSameTrafficDistribution", "PreferSameZone", "PreferSameNode")
    if spec["sessionAffinity"].value == "ClientIP":
        spec["sessionAffinityConfig"]["clientIP"]["timeoutSeconds"].between(1, 86400)
    elif not spec["sessionAffinity"].is_unknown:
        spec["sessionAffinityConfig"].dropped("unless sessionAffinity is ClientIP")
    if not spec["type"].is_unknown:
        _outside_traffic(spec, sort)


def _ports(ports: Field, sort: object) -> None:
    _port_names(ports)
    for key in ("port", "nodePort"):
        no_repeats(ports, partial(_number_and_protocol, key), f"{key} and protocol")
    for port in ports:
        common.port_number(port["port"].required())
        if port["targetPort"].value not in (0, ""):
            common.port_number_or_name(port["targetPort"])
        if port["nodePort"].between(0, 65535).number and sort == "ClusterIP":
            port["nodePort"].forbidden("when type is ClusterIP")


def _number_and_protocol(key: str, port: Field) -> Hashable:
    return (port[key].number, port["protocol"].text or "TCP") if port[key].number else None


def _port_names(ports: Field) -> None:
    ports.unique("name")
    for port in ports:
        port["name"].fits(forms.DNS_LABEL)
        port["appProtocol"].fits(forms.LABEL_KEY, even_empty=True)
        if len(ports.value) > 1:
            port["name"].required("when there are several ports")


def _outside_traffic(spec: Field, sort: object) -> None:
    if sort != "LoadBalancer":
        for field in spec.given(*_BALANCER_ONLY):
            field.forbidden("unless type is LoadBalancer")
    spec["loadBalancerClass"].fits(forms.LABEL_KEY, even_empty=True)
    for cidr in spec["loadBalancerSourceRanges"]:
        common.ip_range(cidr, _PADDED_RANGE)
    policy = spec["externalTrafficPolicy"]
    if sort not in ("NodePort", "LoadBalancer") and not (
        sort == "ClusterIP" and spec["externalIPs"]
    ):
        policy.forbidden("on a Service that cannot be reached from outside")
    port = spec["healthCheckNodePort"].between(0, 65535)
    if port.number and not ((sort, policy.value) == ("LoadBalancer", "Local") or policy.is_unknown):
        port.forbidden("unless type is LoadBalancer and externalTrafficPolicy is Local")


_PADDED_RANGE = forms.Form(lambda text: forms.CIDR.holds(text.strip()), forms.CIDR.words)


def endpoints(body: Field) -> None:
    for subset in body["subsets"]:
        if not subset.given("addresses", "notReadyAddresses"):
            subset.fail("must have addresses or notReadyAddresses")
        for address in (*subset["addresses"], *subset["notReadyAddresses"]):
            common.ip_address(address["ip"])
            address["hostname"].fits(forms.DNS_LABEL)
            address["nodeName"].fits(forms.DNS_NAME, even_empty=True)
        for port in subset["ports"]:
            common.port_number(port["port"])
            port["name"].fits(forms.DNS_LABEL)
            if len(subset["ports"].value) > 1:
                port["name"].required("when there are several ports")


def endpoint_slice(body: Field) -> None:
    for endpoint in body["endpoints"]:
        endpoint["deprecatedTopology"].dropped("in this version of the API")
        endpoint["hostname"].fits(forms.DNS_LABEL, even_empty=True)
        endpoint["nodeName"].fits(forms.DNS_NAME, even_empty=True)
        for address in endpoint["addresses"].required():
            if body["addressType"].value == "FQDN":
                address.fits(_HOST, even_empty=True)
            else:
                common.ip_address(address)
    no_repeats(body["ports"], lambda port: repr(port["name"].value or ""), "name")
    for port in body["ports"]:
        port["name"].fits(forms.DNS_LABEL)
        port["appProtocol"].fits(forms.LABEL_KEY, even_empty=True)
