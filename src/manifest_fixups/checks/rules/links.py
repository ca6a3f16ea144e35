"""Rules about what one object says of another: its name, its keys and its ports."""

from collections.abc import Iterator

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig
from manifest_fixups._model import Resource
from manifest_fixups.analysis import Survey
from manifest_fixups.analysis._sync.needs import Backends
from manifest_fixups.checks._rule import Problems, fix_with, rule

_TARGET_PORTS = ("spec", "ports", "*", "targetPort")
_BROUGHT_BY_CLUSTERS = {
    "ServiceAccount": ("default",),
    "ConfigMap": ("kube-root-ca.crt", "openshift-service-ca.crt"),
    "Service": ("kubernetes",),
    "ClusterRole": ("cluster-admin", "admin", "edit", "view"),
    "Role": ("extension-apiserver-authentication-reader",),
}


@rule("dangling-reference", "hint", "add it, or make sure that the cluster has it")
def dangling_reference(survey: Survey) -> Problems:
    """An object needs another that the stream neither holds nor makes."""
    for resource in survey:
        said = set()
        for reference in survey.references(resource):
            if _must_be_in_the_stream(reference) and not survey.targets(reference):
                if (key := (reference.kind, reference.namespace, reference.name)) not in said:
                    problem = f"names a {reference.kind} that the stream neither holds nor makes"
                    yield resource, f"{kube.pointer(reference.path)} {problem}", reference.path
                said.add(key)


def _must_be_in_the_stream(reference: kube.Reference) -> bool:
    return not (
        reference.optional
        or reference.is_guess
        or reference.kind in ("Namespace", "PriorityLevelConfiguration")
        or reference.kind.endswith("Class")
        or reference.name in _BROUGHT_BY_CLUSTERS.get(reference.kind, ())
        or reference.name.startswith("system:")
        or (reference.namespace == "kube-system" and not reference.is_local)
        or kube.is_placeholder(f"{reference.name}{reference.namespace}")
    )


@rule("missing-key", "warning", "fix the key, or mark the reference as optional")
def missing_key(survey: Survey) -> Problems:
    """An object reads a key that the stream's ConfigMap or Secret does not have."""
    for resource, reference, targets in _links_to(survey, "ConfigMap", "Secret"):
        keys = {
            key
            for body in targets
            for field in ("data", "stringData", "binaryData")
            for key in kube.mapping_at(body, field)
        }
        # One without any content, or a token, is filled in by a controller.
        is_filled_later = not keys or any("service-account" in str(b.get("type")) for b in targets)
        holder, start = dig(survey.body(resource), reference.path[:-1]), reference.path[:-1]
        named = [
            *kube.values_at(holder, ("key",), start),
            *kube.values_at(holder, ("items", "*", "key"), start),
        ]
        if not is_filled_later:
            for path, key in named:
                if (
                    isinstance(key, str)
                    and key
                    and key not in keys
                    and not kube.is_placeholder(key)
                ):
                    target = f"{reference.kind}/{reference.name}"
                    yield (
                        resource,
                        f"{kube.pointer(path)} names a key that {target} does not have",
                        path,
                    )


@rule("missing-port", "warning", fix_with("a patch"))
def missing_port(survey: Survey) -> Problems:
    """An object names a port that the stream's Service, or the pods behind one, do not have."""
    for resource, reference, targets in _links_to(survey, "Service"):
        ports = [p for body in targets for p in kube.mappings_at(body, ("spec", "ports", "*"))]
        offered = [port.get(field) for port in ports for field in ("name", "port")]
        is_alias = any(dig(body, ("spec", "type")) == "ExternalName" for body in targets)
        if ports:
            for path, port in _ports_beside(survey.body(resource), reference):
                if port not in offered and not (is_alias or kube.is_placeholder(port)):
                    problem = f"names a port that Service/{reference.name} does not have"
                    yield resource, f"{kube.pointer(path)} {problem}", path
    yield from _missing_target_ports(survey)


def _missing_target_ports(survey: Survey) -> Problems:
    backends = Backends(survey, list(survey))
    # Many Services may select the same many workloads, so each selector is looked up once.
    by_selector: dict[str, tuple[list[Resource], list[JsonValue]]] = {}
    for service in survey.manifest.select(group="", kind="Service"):
        body = survey.body(service)
        selector = repr((survey.namespace_of(service), dig(body, ("spec", "selector"))))
        if selector not in by_selector:
            workloads = backends.behind(service)
            ports = (port for workload in workloads for port in _ports_of(survey.body(workload)))
            by_selector[selector] = workloads, [port.get("name") for port in ports]
        workloads, names = by_selector[selector]
        for path, port in kube.values_at(body, _TARGET_PORTS):
            is_a_name = isinstance(port, str) and port and not kube.is_placeholder(port)
            if workloads and is_a_name and port not in names:
                problem = f"names a port that {workloads[0]} does not have"
                yield service, f"{kube.pointer(path)} {problem}", path


@rule("selects-a-job", "hint", "give the Job's pods labels of their own")
def selects_a_job(survey: Survey) -> Problems:
    """A Service also selects the pods of a Job, and so sends requests to them while they run."""
    jobs = Backends(survey, list(survey), ("Job", "CronJob"))
    for service in survey.manifest.select(group="", kind="Service"):
        # A port that is given by name leaves out the pods that lack it.
        ports = kube.mappings_at(survey.body(service), _TARGET_PORTS[:-1])
        is_by_number = any(not isinstance(port.get("targetPort"), str) for port in ports)
        if is_by_number:
            for job in jobs.behind(service):
                if not _ports_of(survey.body(job)):
                    yield (
                        service,
                        f"also selects the pods of {job}, which have no port",
                        ("spec", "selector"),
                    )


def _links_to(
    survey: Survey, *kinds: str
) -> Iterator[tuple[Resource, kube.Reference, list[JsonObject]]]:
    """Yield each required reference to one of these kinds whose target is at hand."""
    for resource in survey:
        for reference in survey.references(resource):
            targets = (
                survey.targets(reference)
                if reference.kind in kinds and not reference.optional
                else []
            )
            if targets and all(target.kind == reference.kind for target in targets):
                yield resource, reference, [survey.body(target) for target in targets]


def _ports_beside(
    body: JsonObject, reference: kube.Reference
) -> Iterator[tuple[JsonPath, JsonValue]]:
    start = reference.path[:-1]
    holder = kube.mapping_at(dig(body, start))
    # Beside a guess, a port may be one that the object itself opens.
    if reference.is_guess and reference.path[-1] != "name":
        return
    for steps in (("port",), ("servicePort",), ("port", "number"), ("port", "name")):
        if isinstance(port := dig(holder, steps), (str, int)) and port:
            yield (*start, *steps), int(port) if str(port).isdecimal() else port
    if "port" not in holder and "clientConfig" in start:
        yield start, 443


def _ports_of(workload: JsonObject) -> list[JsonObject]:
    return [
        p
        for container in kube.containers(workload)
        for p in kube.mappings_at(container, ("ports", "*"))
    ]
