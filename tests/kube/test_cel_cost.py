"""A CEL expression that could take all memory is given up."""

import json

import pytest
from support import cli, needs_cel, obj, output_of, stream

from manifest_fixups.kube._validate.cel.cost import is_too_costly


def doubled(times, start):
    expression = f"v{times}.size() > 0"
    for n in range(times, 0, -1):
        expression = f"cel.bind(v{n}, v{n - 1} + v{n - 1}, {expression})"
    return f"cel.bind(v0, {start}, {expression})"


@pytest.mark.parametrize(
    "expression",
    [
        "self.k" + '.replace("a", "aaaaaaaaaa")' * 8 + ".size() > 0",
        "self.k" + '.replace("a", self.k)' * 8 + ".size() > 0",
        "self.k" + '.split("").join(self.k)' * 8 + ".size() > 0",
        "[self.k]" + ".map(x, x + x)" * 30 + ".size() > 0",
        doubled(30, "self.k"),
        doubled(30, "[1]"),
        "lists.range(100000000).size() > 0",
    ],
)
def test_an_expression_that_could_take_all_memory_is_given_up(expression):
    assert is_too_costly(expression, {"self": {"k": "a" * 10}})


def test_ordinary_expressions_are_not_too_costly():
    containers = [{"image": "registry.example/web:1" * 4}] * 30
    expression = (
        "cel.bind(all, self.containers.map(c, c.image.replace('docker.io/', 'mirror.example/')),"
        " all.map(i, i.split(':')[0] + '/').join(', ').size() < 9000)"
    )
    assert not is_too_costly(expression, {"self": {"containers": containers}})


@needs_cel
def test_a_costly_policy_is_counted_as_not_checked():
    group = "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["*"]}
    validation = {"expression": "object.data.k" + '.replace("a", "aaaaaaaaaa")' * 7 + " == ''"}
    spec = {"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]}
    binding = {"policyName": "long", "validationActions": ["Deny"]}
    given = stream(
        obj("ValidatingAdmissionPolicy", "long", spec=spec) | {"apiVersion": group},
        obj("ValidatingAdmissionPolicyBinding", "long", spec=binding) | {"apiVersion": group},
        obj("ConfigMap", "a", data={"k": "a" * 10}),
    )
    done = cli("check", "-ndefault", "--format=json", stdin=given)
    assert json.loads(output_of(done)) == [] and "not checked" in done.stderr
