"""ApplicationSets, apart from what tests/e2e/test_applications.py compares with Argo CD."""

import pytest
from gitops import URL, app, app_set, chart, cluster_secret, echoed, rendered, settings
from support import stream


def listed(*elements):
    return {"list": {"elements": list(elements)}}


def texts_of(repo, body, **section):
    files = {"a.yaml": stream(body, cluster_secret("east", "https://east", a="b")), **chart("echo")}
    found = rendered(repo, files | settings(**section))
    return {name: echoed(objects)["texts"] for name, objects in found.items()}


@pytest.mark.parametrize(
    ("is_go", "value", "text"),
    [
        (True, "{{ .region }}", "eu"),
        (True, "{{ .name }}", "east"),
        (True, "{{ .region }} {{ .name }}", "<no value> east"),
        (True, "{{ range .zones }}{{ .id }}{{ $.region }}{{ end }}", "aeu"),
        (False, "{{region}} {{name}}", "eu east"),
    ],
)
def test_the_values_of_a_second_generator_first_try_the_firsts_parameters(repo, is_go, value, text):
    """Argo CD does so from 3.4.4 on, which is newer than the one that the tests run."""
    first = listed({"region": "eu", **({"zones": [{"id": "a"}]} if is_go else {})})
    second = {"clusters": {"selector": {"matchLabels": {"a": "b"}}, "values": {"v": value}}}
    tag = "{{ .values.v }}" if is_go else "{{values.v}}"
    body = app_set("all", [{"matrix": {"generators": [first, second]}}], "a", [tag], go=is_go)
    assert texts_of(repo, body) == {"all-a": [text]}


@pytest.mark.parametrize(
    ("generator", "given", "tags", "text"),
    [
        (
            {"pullRequest": {}},
            {"branch": "Fix/a.b"},
            "{{.head_sha}} {{.branch_slug}}",
            "HEAD fix-a-b",
        ),
        (
            {"pullRequest": {}},
            {"head_sha": "a123456789"},
            "{{.head_short_sha}} {{.head_short_sha_7}}",
            "a1234567 a123456",
        ),
        (
            {"scmProvider": {"values": {"v": "of-{{.repository}}"}}},
            {"repository": "a"},
            "{{.values.v}}",
            "of-a",
        ),
        (
            {"plugin": {"input": {"parameters": {"a": "b"}}}},
            {"c": "d"},
            "{{.generator.input.parameters.a}} {{.c}}",
            "b d",
        ),
        ({"clusterDecisionResource": {}}, {"name": "east"}, "{{.name}}", "east"),
    ],
)
def test_a_generator_that_needs_a_service_is_given_its_results(repo, generator, given, tags, text):
    body = app_set("all", [generator], "a", [tags])
    assert texts_of(repo, body, generators={"all": [given]}) == {"all-a": [text]}
    assert texts_of(repo, body, generators={"all": []}) == {}


def in_git(**what):
    return {"git": {"repoURL": URL, "revision": "HEAD", **what}}


def several(sort, *generators, **more):
    return {sort: {"generators": list(generators), **more}}


ONE, SAMPLE = (
    listed({"a": "x"}),
    "to give a sample of its results, add this to fixups.yaml:\nrepository:\n  generators:\n    all:\n",
)
PATCH = "spec: {source: {helm: {valuesObject: {texts: []}}}}"


@pytest.mark.parametrize(
    ("generator", "spec", "words"),
    [
        (in_git(), {}, "a git generator needs directories or files"),
        (
            in_git(files=[{"path": "*.json"}]),
            {},
            "a.json: must hold a mapping or a list of them, for a git generator",
        ),
        (
            listed({"values": {"a": 1}}),
            {},
            "a of a list's element must be a string; put it in quotes",
        ),
        (listed({"a": "x"}, {"a": "z"}), {}, "it makes several apps with the name 'all-a'"),
        (several("matrix", ONE), {}, "a matrix needs exactly two generators"),
        (
            several("matrix", ONE, listed({"a": "z"})),
            {},
            "both generators of a matrix set a; rename one",
        ),
        (several("merge", ONE, ONE), {}, "a merge needs mergeKeys, and at least two generators"),
        (
            several("merge", ONE, mergeKeys=["a"]),
            {},
            "a merge needs mergeKeys, and at least two generators",
        ),
        (
            several("merge", ONE, listed({"a": "x"}, {"a": "x"}), mergeKeys=["a"]),
            {},
            "two results of one generator have the same mergeKeys",
        ),
        ({"selector": {}}, {}, "'' is no generator; "),
        (
            {"pullRequest": {}},
            {},
            f'its pullRequest generator needs a service; {SAMPLE}    - number: "1"\n      branch: main',
        ),
        ({"plugin": {}}, {}, f"its plugin generator needs a service; {SAMPLE}    - KEY: VALUE"),
        (ONE, {"templatePatch": "[a]"}, "its templatePatch must give a mapping"),
        (ONE, {"templatePatch": "a: ["}, "templatePatch:"),
        (
            ONE,
            {"templatePatch": PATCH},
            "its template and its templatePatch both have texts in valuesObject, which Argo CD cannot merge; keep it in one of them",
        ),
        (
            ONE,
            {"goTemplate": True, "templatePatch": '{{ include "a" . }}'},
            "a Go template fails: include is a function of Helm's, which Argo CD does not have",
        ),
        (ONE, {"goTemplate": True, "templatePatch": '{{ fail "no" }}'}, "a Go template fails: no"),
    ],
)
def test_a_set_that_argo_cd_refuses(repo, generator, spec, words):
    files = {"a.yaml": app_set("all", [generator], "a", [], go=False, **spec), "a.json": "[1]"}
    said = rendered(repo, files)["all"]
    assert said.startswith(words) if words.endswith((":", " ")) else said == words


@pytest.mark.parametrize("options", [[], ["ServerSideApply=true"]])
def test_only_a_parent_that_applies_on_the_server_keeps_nulls(repo, options):
    files = {
        "root.yaml": app("apps", spec={"syncPolicy": {"syncOptions": options}}),
        "apps/a.yaml": app("echo", helm={"valuesObject": {"kept": None}}),
        **chart("echo", values={"kept": 1}),
    }
    assert echoed(rendered(repo, files)["echo"]).get("kept") == (None if options else 1)
