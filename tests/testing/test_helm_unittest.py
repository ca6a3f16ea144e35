"""Suites in helm-unittest's format, run by a real pytest with a real Helm."""

import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from gitops import chart
from support import execute, obj, write_tree

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {shop.example/tier: front, minor: "{{ .Capabilities.KubeVersion.Minor }}"}
spec:
  replicas: {{ required "give replicas" .Values.replicas }}
  ports: [{name: http, port: 80}, {name: admin, port: 81}]
  empty: []
  probe: {{ toJson .Values.probe }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  encoded: {{ b64enc "plain" }}
  found: {{ dig "data" "a" "nothing" (lookup "v1" "ConfigMap" .Release.Namespace "old") }}
"""
SHOP = chart("shop", WEB, {"replicas": 2, "probe": {"delay": None, "period": 5}}) | {
    "shop/templates/NOTES.txt": "Hello, {{ .Release.Name }}",
    "shop/templates/guard.yaml": '{{ required "give a licence" .Values.licence }}',
}
FIRST, NOTES = {"documentIndex": 0}, {"template": "NOTES.txt"}
PORTS = {"path": "spec.ports"}
TRUE_ASSERTIONS = [
    FIRST | {"equal": {"path": "metadata.name", "value": "RELEASE-NAME"}},
    FIRST | {"equal": {"path": "metadata.namespace", "value": "NAMESPACE"}},
    FIRST | {"equal": {"path": 'metadata.labels["shop.example/tier"]', "value": "front"}},
    FIRST | {"equal": {"path": 'spec.ports[?(@.name == "admin")].port', "value": 81}},
    FIRST | {"equal": {"path": "spec.probe", "value": {"delay": None, "period": 5}}},
    FIRST | {"notEqual": {"path": "spec.replicas", "value": "2"}},
    FIRST | {"matchRegex": {"path": "metadata.name", "pattern": "-NAME$"}},
    FIRST | {"contains": PORTS | {"content": {"name": "http", "port": 80}, "count": 1}},
    FIRST | {"contains": PORTS | {"content": {"port": 81}, "any": True}},
    FIRST | {"notContains": PORTS | {"content": {"port": 81}}},
    FIRST | {"isSubset": {"path": "spec", "content": {"replicas": 2}}},
    FIRST | {"exists": PORTS},
    FIRST | {"notExists": {"path": "spec.other"}},
    FIRST | {"isNullOrEmpty": {"path": "spec.empty"}},
    FIRST | {"isType": {"path": "spec.replicas", "type": "int"}},
    FIRST | {"lessOrEqual": {"path": "spec.replicas", "value": 2}},
    FIRST | {"lengthEqual": PORTS | {"count": 2}},
    # Helm would put the ConfigMap first.
    FIRST | {"isKind": {"of": "Deployment"}},
    {"documentIndex": 1, "isAPIVersion": {"of": "v1"}},
    {
        "documentSelector": {"path": "kind", "value": "ConfigMap"},
        "equal": {"path": "data.encoded", "value": "plain", "decodeBase64": True},
    },
    {"hasDocuments": {"count": 2}},
    {"containsDocument": {"kind": "ConfigMap", "apiVersion": "v1", "any": True}},
    {"notFailedTemplate": {}},
    NOTES | {"equalRaw": {"value": "Hello, RELEASE-NAME"}},
    NOTES | {"matchRegexRaw": {"pattern": "^Hello"}},
]


def suite(*tests, **keys):
    body = {"suite": "shop", "templates": ["all.yaml", "NOTES.txt"], **keys, "tests": list(tests)}
    return yaml.safe_dump(body, sort_keys=False)


def it(name, *asserts, **keys):
    return {"it": name, "template": "all.yaml", **keys, "asserts": list(asserts)}


def equal(path, value, index=0):
    return {"documentIndex": index, "equal": {"path": path, "value": value}}


@pytest.fixture
def run(tmp_path, helm):
    """Gives a function that writes files, runs pytest, and maps each test to its failure."""

    def run(files, *flags):
        write_tree(tmp_path, SHOP | files)
        argv = [sys.executable, "-m", "pytest", "--helm-unittest", "--junitxml=report.xml", *flags]
        path = os.pathsep.join([str(Path(helm).parent), os.environ["PATH"]])
        run.said = execute(*argv, cwd=tmp_path, env={"PATH": path}).stdout
        cases = ElementTree.parse(tmp_path / "report.xml").iter("testcase")
        return {case.get("name"): "".join(case.itertext()) for case in cases}

    return run


def test_each_assertion_holds_and_its_negation_fails(run):
    tests = [
        it(f"{is_negated} {number}", assertion | {"not": is_negated})
        for number, assertion in enumerate(TRUE_ASSERTIONS)
        for is_negated in (False, True)
    ]
    failures = run({"shop/tests/a_test.yaml": suite(*tests)})
    assert {name: bool(words) for name, words in failures.items()} == {
        test["it"]: test["it"].startswith("True") for test in tests
    }


def test_a_test_sets_its_values_release_cluster_and_subchart(run):
    provider = {
        "scheme": {"v1/ConfigMap": {"gvr": {"version": "v1", "resource": "configmaps"}}},
        "objects": [obj("ConfigMap", "old", data={"a": "kept"})],
    }
    tests = [
        it("file", equal("spec.replicas", 3), values=["three.yaml"]),
        it("set", equal("spec.replicas", 4), values=["three.yaml"], set={"replicas": 4}),
        it("null", equal("spec.probe", {"delay": None}), set={"probe.period": None}),
        it("release", equal("metadata.name", "till"), release={"name": "till"}),
        it("cluster", equal("metadata.labels.minor", "25"), capabilities={"minorVersion": 25}),
        it("no cluster", equal("metadata.labels.minor", "20")),
        it("lookup", equal("data.found", "kept", 1), kubernetesProvider=provider),
        it("fails", {"failedTemplate": {"errorMessage": "give replicas"}}, set={"replicas": ""}),
    ]
    of_subchart = it("subchart", equal("size", 7), set={"size": 7})
    files = chart("shop/charts/db", "size: {{ .Values.size }}", {"size": 1}) | {
        "shop/charts/db/tests/b_test.yaml": suite(of_subchart, templates=["all.yaml"]),
        "shop/tests/a_test.yaml": suite(*tests, **{"x-anchors": []}),
        "shop/tests/three.yaml": "replicas: 3\n",
    }
    assert run(files, "-n2") == {test["it"]: "" for test in [*tests, of_subchart]}


def test_a_failure_says_where_and_what(run):
    text = suite(
        it("wrong", equal("spec.replicas", 9)),
        it("stray key", equal("spec.replicas", 2), sett={}),
        it("stray assertion", {"eqaul": {}}),
        it("no template", equal("spec.replicas", 2), template="al.yaml"),
        it("left out", equal("spec.replicas", 9)),
    )
    failures = run({"shop/tests/a_test.yaml": text, "shop/tests/b_test.yaml": "["}, "-knot left")
    line = text.splitlines().index("  - documentIndex: 0") + 1
    assert failures.pop("wrong") == (
        f"shop/tests/a_test.yaml:{line}: equal, in templates/all.yaml\n"
        "  expected:\n    path: spec.replicas\n    value: 9\n  rendered:\n    2"
    )
    assert "'sett' is not supported" in failures.pop("stray key")
    assert "'eqaul' is not supported" in failures.pop("stray assertion")
    assert "there is no template templates/al.yaml" in failures.pop("no template")
    assert "invalid YAML" in failures.pop("suite") and not failures


def test_snapshots_are_compared_by_meaning(run, tmp_path):
    match = FIRST | {"matchSnapshot": {"path": "spec.ports[0]"}}
    files = {
        "shop/tests/a_test.yaml": suite(*(it(name, match) for name in ("same", "other", "new"))),
        "shop/tests/__snapshot__/a_test.yaml.snap": (
            "same:\n  1: |\n    {port: 80, name: 'http'}\nother:\n  1: |\n    port: 8\n"
        ),
    }
    assert [name for name, words in run(files).items() if words] == ["other"]
    assert "there is no snapshot yet" in run.said
    run({}, "--update-manifests")
    stored = yaml.safe_load((tmp_path / "shop/tests/__snapshot__/a_test.yaml.snap").read_text())
    assert stored["new"] == stored["other"] == {1: "name: http\nport: 80\n"}
