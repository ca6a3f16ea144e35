"""Gives a preview host names of its own, wherever the stream claims or calls one."""

import re
from collections.abc import Collection, Iterator

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._model import Resource
from manifest_fixups._yaml.searches import may_mention
from manifest_fixups.kube._addresses import Host, hosts_in
from manifest_fixups.kube._pods.texts import Text, texts_of
from manifest_fixups.transforms.preview.homes import host_in

_INTERNAL = re.compile(r"\.svc(?:\.|$)|\.cluster\.local$|^localhost$|^[0-9.]+$")
_ROUTING_KINDS = re.compile(
    "Ingress|Route|Gateway|ListenerSet|HTTPProxy|VirtualS|DNSEndpoint|Mapping"
)
_HOST_KEYS = ("host", "hosts", "hostname", "hostnames", "fqdn", "dnsName")
_HOST_ANNOTATIONS = ("/hostname", "/internal-hostname", "/server-alias")
# Below these keys, a host is where a request goes to, and not where it comes in.
_OUTGOING = ("destination", "filters", "redirect", "rewrite", "mirror", "upstreams")


def may_claim_hosts(resource: Resource) -> bool:
    is_annotated = any(key.endswith(_HOST_ANNOTATIONS) for key in resource.annotations)
    is_custom = not kube.is_built_in(*resource.group_kind)
    return (
        is_annotated
        or resource.kind == "Certificate"
        or bool(_ROUTING_KINDS.search(resource.kind))
        or (is_custom and may_mention(resource.text, ("ingress", "hostname")))
    )


def claimed_hosts(body: JsonObject) -> Iterator[str]:
    """Yield the public hosts that an object claims, without wildcards that cover the new ones."""
    kind = str(body.get("kind"))
    for text in (text for text in texts_of(body) if _claims_hosts(body, text)):
        is_a_rule = text.name == "match"
        written = re.findall(r"Host(?:SNI)?\(([^)]*)\)", text.value) if is_a_rule else [text.value]
        only_covers = "tls" in text.path or kind in ("Certificate", "Gateway", "ListenerSet")
        names = text._replace(value=" ".join(entry.rpartition("/")[2] for entry in written))
        for host in (host.name for host in hosts_in(names) if host.name != "*"):
            is_public = not _INTERNAL.search(host) and ("." in host or kind == "Ingress")
            if is_public and not (host.startswith("*") and only_covers):
                yield host


def rename_hosts(body: JsonObject, hosts: Collection[str], preview: str) -> None:
    """Give each of the claimed `hosts` its name in the `preview`, where it is claimed or called."""
    for text in list(texts_of(body)):
        is_claim = _claims_hosts(body, text)
        is_name = text.name in ("name", "secretName") and not is_claim
        is_image = "image" in text.name.lower() and "://" not in text.value
        if is_name or is_image or text.sort == "binary" or "labels" in text.path:
            continue
        edits = [
            (host.start, host.end, host_in(preview, host.name))
            for host in hosts_in(text)
            if host.name in hosts and (is_claim or _is_called(host))
        ]
        if edits:
            text.set(body, text.replaced(edits).value)


def _is_called(host: Host) -> bool:
    text = host.text
    before, after = text.value[: host.start][-30:], text.value[host.end :][:1]
    is_set_apart = before[-1:] == after and after in ("", '"', "'")
    is_bucket = "bucket" in f"{text.name}{before}".lower()
    is_whole_value = host.name.count(".") > 1 and is_set_apart and not is_bucket
    return "." in host.name and not before.endswith(".") and (is_whole_value or host.is_certain())


def _claims_hosts(body: JsonObject, text: Text) -> bool:
    kind = str(body.get("kind"))
    if text.path[:2] == ("metadata", "annotations"):
        return text.name.endswith(_HOST_ANNOTATIONS) and kind != "Pod"
    if kind == "DomainMapping":
        return text.path == ("metadata", "name")
    if kind == "Certificate":
        return text.name in ("dnsNames", "commonName")
    if _routes_only_the_mesh(body):
        return False
    is_incoming = text.path[0] == "spec" and not any(step in _OUTGOING for step in text.path)
    is_traefik_rule = text.name == "match" and kind.startswith("IngressRoute")
    # An operator makes an Ingress of such a part of its resource.
    is_an_operators = not (kube.is_built_in(*kube.group_kind(body)) or "Policy" in kind)
    is_an_ingress = is_an_operators and (
        "ingress" in text.path or text.path[:3] == ("spec", "hostname", "hostname")
    )
    routes = bool(_ROUTING_KINDS.search(kind)) or is_an_ingress
    return routes and is_incoming and (text.name in _HOST_KEYS or is_traefik_rule)


def _routes_only_the_mesh(body: JsonObject) -> bool:
    """Say whether it is a VirtualService without a gateway, whose hosts pods call."""
    gateways = kube.mapping_at(body, "spec").get("gateways")
    return body.get("kind") == "VirtualService" and gateways in (None, [], ["mesh"])


def confine_mesh_routes(body: JsonObject, preview: str) -> None:
    """Keep a route for another's host to its own namespace. By default Istio gives it to all."""
    hosts = (str(host) for _, host in kube.values_at(body, ("spec", "hosts", "*")))
    own = re.compile(rf"[^.*]+|[^.]+\.{re.escape(preview)}(-[^.]+)?(\.svc(\..*)?)?")
    if _routes_only_the_mesh(body) and not all(map(own.fullmatch, hosts)):
        body["spec"]["exportTo"] = ["."]


def confine_catch_all(body: JsonObject, host: str) -> bool:
    """Give the `host` to each rule that has none. Says whether there was one."""
    kind, spec = body.get("kind"), kube.mapping_at(body, "spec")
    before = repr(spec)
    if kind == "Ingress":
        _confine_ingress(spec, host)
    elif kind in ("HTTPRoute", "GRPCRoute", "TLSRoute"):
        if not spec.get("hostnames") and has_a_shared_gateway(body):
            spec["hostnames"] = [host]
    elif kind == "VirtualService" and spec.get("gateways") and spec.get("hosts") == ["*"]:
        spec["hosts"] = [host]
    elif kind in ("IngressRoute", "IngressRouteTCP"):
        for route in kube.mappings_at(spec, ("routes", "*")):
            if isinstance(rule := route.get("match"), str):
                route["match"] = _confined_traefik_rule(rule, host, kind == "IngressRouteTCP")
    elif (
        kind == "Mapping"
        and "service" in spec
        and spec.get("hostname", spec.get("host", "*")) == "*"
    ):
        spec["hostname"] = host
    return repr(spec) != before


def has_a_shared_gateway(route: JsonObject) -> bool:
    home = kube.mapping_at(route, "metadata").get("namespace")
    parents = kube.mappings_at(route, ("spec", "parentRefs", "*"))
    return any(parent.get("namespace") not in (None, home) for parent in parents)


def _confine_ingress(spec: JsonObject, host: str) -> None:
    if not spec.get("rules") and spec.get("defaultBackend"):
        everything = {"path": "/", "pathType": "Prefix", "backend": spec.pop("defaultBackend")}
        spec["rules"] = [{"http": {"paths": [everything]}}]
    for rule in kube.mappings_at(spec, ("rules", "*")):
        rule["host"] = rule.get("host") or host


def _confined_traefik_rule(rule: str, host: str, is_tcp: bool) -> str:
    matcher = f"{'HostSNI' if is_tcp else 'Host'}(`{host}`)"

    def confined(choice: str) -> str:
        choice = choice.replace("HostSNI(`*`)", matcher)
        is_confined = re.search(r"(?<!!)\bHost(?:SNI)?\(", choice)
        return (
            choice
            if is_confined
            else choice.replace(choice.strip(), f"{matcher} && {choice.strip()}")
        )

    return "||".join(map(confined, _choices(rule)))


def _choices(rule: str) -> list[str]:
    """Split a Traefik rule at each `||` that no parentheses or backticks enclose."""
    choices, depth = [""], 0
    for token in re.findall(r"`[^`]*`|\|\||.", rule, re.DOTALL):
        depth += (token == "(") - (token == ")")
        if token == "||" and not depth:
            choices.append("")
        else:
            choices[-1] += token
    return choices
