"""Holds the objects of a stream to the admission policies that it, or the cluster, has."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._model import Resource
from manifest_fixups.analysis._survey import Survey
from manifest_fixups.kube._api.label_selectors import all_hold
from manifest_fixups.kube._policies import Request, labels_of, matches, verdicts
from manifest_fixups.kube._validate.stored import as_admitted

_GROUP = "admissionregistration.k8s.io"


class Denial(NamedTuple):
    """What a ValidatingAdmissionPolicy has against an object.

    Args:
        resource: The object.
        policy: The policy's name.
        words: Its message, or None if it cannot be evaluated without the cluster.
        is_enforced: Its binding denies the request, and does not only warn.
        is_of_pods: It concerns the pods that the object would make.
    """

    resource: Resource
    policy: str
    words: str | None
    is_enforced: bool
    is_of_pods: bool


def denials(survey: Survey) -> Iterator[Denial]:
    """Yield what the admission policies of a `survey` and its cluster would say on create."""
    known = [*survey.cluster, *survey]
    policies = {
        resource.name: resource
        for resource in known
        if resource.group_kind == (_GROUP, "ValidatingAdmissionPolicy")
    }
    bindings = {
        resource.name: resource
        for resource in known
        if resource.group_kind == (_GROUP, "ValidatingAdmissionPolicyBinding")
    }
    bound = []
    for binding in (kube.mapping_at(survey.body(binding), "spec") for binding in bindings.values()):
        actions = {str(action) for _, action in kube.values_at(binding, ("validationActions", "*"))}
        if (policy := policies.get(str(binding.get("policyName")))) and actions - {"Audit"}:
            bound.append((policy, binding, "Deny" in actions))
    by_type: dict[tuple[str, str], list[Resource]] = defaultdict(list)
    if bound:
        for obj in known:
            by_type[obj.api_version, obj.kind].append(obj)
    for resource in (resource for resource in survey if bound and resource.group != _GROUP):
        for request, is_of_pods in _requests(survey, resource):
            for policy, binding, is_enforced in bound:
                for words in _judge(survey, survey.body(policy), binding, request, by_type):
                    yield Denial(resource, policy.name, words, is_enforced, is_of_pods)


def _requests(survey: Survey, resource: Resource) -> Iterator[tuple[Request, bool]]:
    body, home = survey.body(resource), survey.namespace_of(resource)
    if not body or any(p.sort == "type" for p in survey.problems_of(resource)):
        return
    declared = survey.known_namespaces.get(home or "")
    admit = partial(as_admitted, cluster=survey.api)
    namespace = admit(survey.body(declared), None, None) if declared else None
    admitted = admit(body, survey.definition_of(resource), home)
    live = survey._updated_by(resource)
    old = admit(live.read(), survey.definition_of(resource), home) if live else None
    yield Request(admitted, survey.plural_of(resource.group_kind), namespace, old), False
    if not kube.is_workload(resource.group_kind):
        return
    for template in kube.pod_templates(body):
        metadata = kube.mapping_at(template, "metadata") | {"name": f"{resource.name}-xxxxx"}
        pod = {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": metadata,
            "spec": template.get("spec"),
        }
        yield Request(admit(pod, None, home), "pods", namespace), True


def _judge(
    survey: Survey,
    policy: JsonObject,
    binding: JsonObject,
    request: Request,
    by_type: dict[tuple[str, str], list[Resource]],
) -> Iterator[str | None]:
    spec = kube.mapping_at(policy, "spec")
    constraints = (
        kube.mapping_at(spec, "matchConstraints"),
        kube.mapping_at(binding, "matchResources"),
    )
    matched = [matches(constraint, request) for constraint in constraints]
    if False in matched:
        return
    params: list[JsonObject | None] = [None]
    if (wanted := kube.mapping_at(spec, "paramKind")) and binding.get("paramRef"):
        candidates = by_type.get((str(wanted.get("apiVersion")), str(wanted.get("kind"))), [])
        params = list(_params(survey, kube.mapping_at(binding, "paramRef"), candidates, request))
    # The cluster may well have a parameter that is not known here.
    if None in matched or not params:
        yield None
        return
    for parameter in params:
        for verdict in verdicts(policy, request, parameter):
            yield verdict.words if verdict.is_known else None


def _params(
    survey: Survey, reference: JsonObject, candidates: list[Resource], request: Request
) -> Iterator[JsonObject]:
    selector = list(kube.selector_requirements(reference.get("selector")))
    for candidate in candidates:
        home, body = survey.namespace_of(candidate), survey.body(candidate)
        is_there = home in (None, reference.get("namespace") or request.home)
        is_meant = (
            candidate.name == reference["name"]
            if reference.get("name")
            else all_hold(selector, labels_of(body))
        )
        if is_there and is_meant:
            yield as_admitted(body, survey.definition_of(candidate), home, survey.api)
