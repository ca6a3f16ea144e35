"""Rules for every host, which would take the original's requests."""

import re

from manifest_fixups import kube
from manifest_fixups._data import JsonObject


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
    return any(each.get("namespace") not in (None, home) for each in parents)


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
    """The parts between those `||` that no parentheses or backticks enclose."""
    choices, depth = [""], 0
    for token in re.findall(r"`[^`]*`|\|\||.", rule, re.DOTALL):
        depth += (token == "(") - (token == ")")
        if token == "||" and not depth:
            choices.append("")
        else:
            choices[-1] += token
    return choices
