"""What a finding says, custom resources, and users' own rules."""

import json
import sys

import pytest
from lifecycle import job
from support import EXAMPLES, FIXTURES, cli, crd, deployment, needs_cel, obj, stream, write_tree

import manifest_fixups as mf
from manifest_fixups import testing

TEXT = """\
# A comment.
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: default}
spec:
  ports:
    - port: 80
      protocol: hunter2
"""


def defined(schema):
    definition = crd("Oven")
    root = {"type": "object", "properties": {"spec": {"type": "object", **schema}}}
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = root
    return definition


def checked(schema, spec):
    text = stream(defined(schema), obj("shop.example/v1/Oven", "a", "default", spec=spec))
    return cli("check", "--strict", stdin=text)


def with_rule(rule, **fields):
    numbers = {"type": "array", "items": {"type": "integer"}}
    properties = {"n": numbers, "text": {"type": "string"}}
    return {"properties": properties, "x-kubernetes-validations": [{"rule": rule, **fields}]}


def test_a_finding_has_the_fields_path_and_line_and_not_its_value(tmp_path):
    write_tree(tmp_path, {"in.yaml": TEXT})
    data, github = (
        cli("check", "-f", "in.yaml", "--format", each, cwd=tmp_path) for each in ("json", "github")
    )
    (finding,) = json.loads(data.stdout)
    assert (finding["path"], finding["line"]) == ("/spec/ports/0/protocol", 9)
    assert "line=9" in github.stdout and "hunter2" not in data.stdout + github.stdout


def test_a_hint_passes_a_strict_gate_unless_it_is_denied():
    text = stream(deployment(namespace="default", serviceAccountName="app"))
    assert cli("check", "--strict", stdin=text).returncode == 0
    assert cli("check", "--deny", "dangling-reference", stdin=text).returncode == 1
    testing.assert_passes_check(text, strict=True)
    with pytest.raises(AssertionError, match="dangling-reference"):
        testing.assert_passes_check(text, deny="dangling-reference")


def test_the_clusters_crds_give_a_schema_and_a_scope(tmp_path):
    write_tree(tmp_path, {"crds/oven.yaml": defined({"required": ["heat"]})})
    oven = mf.Manifest([obj("shop.example/v1/Oven", "a", spec={})])
    found = mf.check(oven, crds=tmp_path / "crds")
    assert [each.rule for each in found] == ["missing-namespace", "invalid-value"]
    assert "without a schema" in cli("check", stdin=mf.dumps(oven)).stderr


@pytest.mark.parametrize(
    "rule", ["self.n.unheardOf()", "self.n.all(a, self.n.all(b, self.n.all(c, a + b + c >= 0)))"]
)
@needs_cel
def test_a_rule_that_cannot_be_evaluated_is_counted_and_is_no_error(rule):
    done = checked(with_rule(rule), {"n": list(range(2000))})
    assert done.returncode == 0 and "could not be evaluated: 1" in done.stderr


@pytest.mark.parametrize(
    ("rule", "fields", "passes"),
    [
        ("self.text == oldSelf.text", {}, True),
        ("oldSelf.hasValue()", {"optionalOldSelf": True}, False),
        ("self.text.split('-').size() == 2 && self.n.isSorted()", {}, True),
        ("self.text.find('[0-9]+') == '8'", {}, False),
        ("url('https://A.b:0/c d').getHostname() == 'A.b'", {}, True),
        (
            "url('https://a:0/c d').getEscapedPath() + url('x://a:0').getPort() == '/c%20d0'",
            {},
            True,
        ),
        ("sets.contains(self.n, [2]) && self.n.max() == 2", {}, True),
        ("quantity('1Ki').add(1).asInteger() == 1025 && ip('::1').family() == 6", {}, True),
    ],
)
@needs_cel
def test_cel(rule, fields, passes):
    done = checked(with_rule(rule, **fields), {"n": [1, 2], "text": "a-7"})
    assert (done.returncode == 0, "not checked" in done.stderr) == (passes, False)


@needs_cel
def test_a_placeholder_fails_no_rule_and_a_pattern_cannot_hang():
    assert checked(with_rule("self.text == 'a'"), {"text": "<path:a#b>"}).returncode == 0
    greedy = {"properties": {"text": {"type": "string", "pattern": "^(a+)+b$"}}}
    assert "must match" in checked(greedy, {"text": "a" * 5000}).stdout


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        (r"^[\w-.]+$", "a-b.c", "é"),
        ("^[a&&b[]$", "&", "c"),
        (r"^[\w\W]\D\b.$", "ééa", "é1a"),
        ("^[+--]$", ",", "a"),
        ("^{a}$", "{a}", "a"),
    ],
)
def test_patterns_mean_what_they_mean_to_go(pattern, yes, no):
    is_found_in = mf.kube.go_pattern(pattern)
    assert is_found_in(yes) and not is_found_in(no)


@needs_cel
def test_the_fixture_has_no_error():
    found = mf.check(mf.load(FIXTURES / "accepted.yaml"), namespace="default")
    assert found and [each for each in found if each.severity == "error"] == []


def test_a_plain_function_is_a_rule():
    def needs_an_owner(survey):
        return ((each, "has no owner") for each in survey if "owner" not in each.labels)

    (finding,) = mf.check(mf.Manifest([obj("Secret", "s", "default")]), rules=[needs_an_owner])
    assert (finding.rule, finding.severity) == ("needs-an-owner", "error")


def test_an_installed_package_adds_its_rule(tmp_path):
    points = "[manifest_fixups.rules]\nunpinned-image = team_rules:unpinned_image\n"
    write_tree(
        tmp_path, {"t-1.dist-info/entry_points.txt": points, "t-1.dist-info/METADATA": "Name: t\n"}
    )
    env = {"PYTHONPATH": f"{tmp_path}:{EXAMPLES / 'team-rules'}"}
    text = stream(deployment(namespace="default", image="nginx"))
    assert "[unpinned-image]" in cli("check", stdin=text, env=env).stdout
    assert cli("check", "--disable=unpinned-image", stdin=text, env=env).stdout == ""


def test_the_kubernetes_client_is_not_imported():
    from support import execute

    code = "import sys, manifest_fixups as mf; mf.check(mf.load(sys.argv[1])); print(*sys.modules)"
    modules = execute(sys.executable, "-c", code, FIXTURES / "accepted.yaml").stdout.split()
    assert "manifest_fixups.kube" in modules and "kubernetes" not in modules


def rules(text):
    return {"x-kubernetes-validations": [{"rule": text}]}


NULLABLE = {"type": "string", "nullable": True}
HOST = {"type": "string", "oneOf": [{"format": "ipv4"}, {"format": "hostname"}]}


@pytest.mark.parametrize(
    ("schema", "spec"),
    [
        (
            {"properties": {"a": NULLABLE, "b": NULLABLE}, **rules("has(self.a) != has(self.b)")},
            {"a": None, "b": "x"},
        ),
        (rules("duration('5s').getMilliseconds() >= 1"), {}),
        (with_rule("self.text == 'x' || self.n.indexOf(2) == 0"), {"n": [2]}),
        ({"properties": {"a": HOST}}, {"a": "10.0.0.1"}),
    ],
)
@needs_cel
def test_what_the_server_accepts_is_no_error(schema, spec):
    assert checked(schema, spec).returncode == 0


@needs_cel
def test_a_generated_name_counts_as_a_name():
    definition = defined({})
    root = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    root["properties"]["metadata"] = {"type": "object", "properties": {"name": {"type": "string"}}}
    root |= rules("size(self.metadata.name) <= 8")
    for start, errors in (("ab-", 0), ("abc-", 1)):
        oven = obj("shop.example/v1/Oven", "a", spec={})
        oven["metadata"] = {"generateName": start, "annotations": {mf.kube.ARGOCD_HOOK: "Sync"}}
        assert cli("check", "-n", "default", stdin=stream(definition, oven)).returncode == errors


def test_a_job_may_select_by_the_label_that_the_server_adds():
    for name, found in (("a", []), ("b", ["selector-mismatch"])):
        body = job("a")
        body["spec"]["selector"] = {"matchLabels": {"job-name": name}}
        assert [f.rule for f in mf.check(mf.Manifest([body]), namespace="default")] == found
