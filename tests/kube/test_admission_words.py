"""What Pod Security and policies say, beyond the verdicts that a real server has confirmed."""

import pytest
from admission import RESTRICTED
from support import needs_cel, obj

from manifest_fixups.kube import pointer
from manifest_fixups.kube._pod_security import violations
from manifest_fixups.kube._policies import (
    Request,
    Verdict,
    matches,
    plural_of,
    verdicts,
    webhook_guards,
)


@pytest.mark.parametrize(
    ("context", "field", "words"),
    [
        ({"runAsNonRoot": False}, "runAsNonRoot", "must be true"),
        ({"runAsNonRoot": None}, "runAsNonRoot", "must be true"),
        ({"runAsUser": 0}, "runAsUser", "may not be 0"),
        ({"allowPrivilegeEscalation": True}, "allowPrivilegeEscalation", "must be false"),
        ({"seccompProfile": None}, "seccompProfile", "must be RuntimeDefault or Localhost"),
        ({"capabilities": {"drop": ["CHOWN"]}}, "capabilities/drop", "must include ALL"),
        ({"windowsOptions": {"hostProcess": True}}, "windowsOptions/hostProcess", "is not allowed"),
    ],
)
def test_a_violation_says_what_its_field_must_be(context, field, words):
    pod = obj("Pod", "a", spec={"containers": [{"securityContext": RESTRICTED | context}]})
    found = [(pointer(path), said) for path, said in violations(pod, ("spec",), "restricted", 34)]
    assert found == [(f"/spec/containers/0/securityContext/{field}", words)]


def test_a_volume_and_an_annotation_that_are_not_allowed():
    key = "container.apparmor.security.beta.kubernetes.io/a"
    pod = obj(
        "Pod",
        "a",
        annotations={key: "unconfined"},
        spec={"volumes": [{"image": {}, "nfs": {}, "iscsi": None}]},
    )
    assert list(violations(pod, ("spec",), "restricted", 34)) == [
        (("metadata", "annotations", key), "is not allowed"),
        (("spec", "volumes", 0, "nfs"), "is not allowed"),
    ]


MAP = Request(obj("ConfigMap", "a", "shop", {"team": "a"}), "configmaps", None)
SPACE = Request(obj("Namespace", "shop", labels={"team": "a"}), "namespaces", None)
ROLE = Request(obj("rbac.authorization.k8s.io/v1/ClusterRole", "a"), "clusterroles", None)
UNKNOWN = [Verdict("", is_known=False)]


def said(request, validation, **spec):
    return list(verdicts({"spec": {"validations": [validation], **spec}}, request, None))


@needs_cel
def test_a_policy_shows_its_fixed_words_on_one_short_line():
    assert said(MAP, {"expression": "false", "message": "a\n b" + "c" * 300}) == [
        Verdict("a b" + "c" * 197)
    ]
    assert said(MAP, {"expression": "1 ==\n 2"}) == [Verdict("1 == 2")]
    unset = {"expression": "object.data.a == 'b'"}
    assert said(MAP, unset) == [
        Verdict("it reads a field that is not set, in: object.data.a == 'b'")
    ]
    assert said(MAP, unset, matchConditions=[unset]) == [
        Verdict("a match condition reads a field that is not set")
    ]


@needs_cel
def test_what_needs_an_unknown_namespace_is_not_known():
    needing = {"expression": "namespaceObject == null"}
    assert said(MAP, needing) == [Verdict(needing["expression"], is_known=False)]
    assert said(MAP, {"expression": "false"}, matchConditions=[needing]) == UNKNOWN
    assert said(ROLE, needing) == []


@needs_cel
def test_a_namespace_is_in_itself_and_an_update_has_the_old_object():
    assert said(SPACE, {"expression": "request.namespace == 'shop'"}) == []
    update = MAP._replace(old=obj("ConfigMap", "former"))
    assert (
        said(
            update,
            {"expression": "request.operation == 'UPDATE' && oldObject.metadata.name == 'former'"},
        )
        == []
    )


@needs_cel
def test_a_variable_may_use_an_earlier_one():
    variables = [
        {"name": "a", "expression": "1 + 1 // two"},
        {"name": "ab", "expression": "variables.a * 2"},
    ]
    assert said(MAP, {"expression": "variables.ab == 4"}, variables=variables) == []


NAME = "kubernetes.io/metadata.name"


@pytest.mark.parametrize(
    ("request_", "labels", "verdict"),
    [
        (SPACE, {"team": "a"}, True),
        (SPACE, {"team": "b"}, False),
        (ROLE, {"team": "b"}, True),
        (MAP, {NAME: "shop"}, True),
        (MAP, {NAME: "other", "team": "a"}, False),
        (MAP, {NAME: "shop", "team": "a"}, None),
    ],
)
def test_a_namespace_selector_where_the_namespace_is_not_known(request_, labels, verdict):
    assert matches({"namespaceSelector": {"matchLabels": labels}}, request_) is verdict


def test_the_resource_of_a_kind_is_guessed_as_kubernetes_does():
    kinds = ["Policy", "Gateway", "Key", "Envoy", "Class", "Endpoints", "Pod"]
    assert " ".join(map(plural_of, kinds)) == "policies gateways keys envoys classes endpoints pods"


@pytest.mark.parametrize(
    ("fields", "scope", "guarded"),
    [
        ({}, "*", [True, True]),
        ({}, "Namespaced", [True, False]),
        ({}, "Cluster", [False, True]),
        ({"failurePolicy": "Ignore"}, "*", [False, False]),
        ({"objectSelector": {"matchLabels": {"a": "other"}}}, "*", [False, False]),
        ({"objectSelector": {"matchLabels": {"a": "b"}}}, "*", [True, True]),
        ({"namespaceSelector": {"matchLabels": {"a": "b"}}}, "*", [False, True]),
        ({"namespaceSelector": {"matchLabels": {"c": "d"}}}, "*", [True, True]),
    ],
)
def test_what_a_webhook_guards(fields, scope, guarded):
    rule = {
        "operations": ["CREATE"],
        "apiGroups": ["apps"],
        "resources": ["things"],
        "scope": scope,
    }
    webhook = {"rules": [rule], **fields}
    assert [
        webhook_guards(webhook, "apps", "things", {"a": "b"}, home) for home in ({"c": "d"}, None)
    ] == guarded
