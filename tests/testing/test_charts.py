"""What a chart's maintainer can say."""

import re
import sys

import pytest
from support import deployment, execute, need, obj, write_tree

import manifest_fixups as mf
from manifest_fixups.testing import ABSENT, assert_values, contains, length, matches, not_, subset

CHART = {
    "chart/Chart.yaml": {"apiVersion": "v2", "name": "app", "version": "1.0.0", "appVersion": "1"},
    "chart/templates/NOTES.txt": "Open {{ .Release.Name }}:\n  {{ .Values.port | default 80 }}\n",
    "chart/templates/own.yaml": "apiVersion: shop.example/v1\nkind: Till\nmetadata: {name: till}\n",
    "chart/templates/facts.yaml": """\
{{ if .Values.broken }}{{ fail "do not set broken" }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: facts}
data:
  versions: "{{ .Chart.Version }} {{ .Chart.AppVersion }} {{ .Capabilities.KubeVersion.Minor }}"
  kept: {{ dig "data" "password" "none" (lookup "v1" "Secret" .Release.Namespace "login") }}
  nodes: "{{ len (dig "items" list (lookup "v1" "Node" "" "")) }}"
""",
}
MAIN = "/spec/template/spec/containers"


@pytest.fixture
def chart(tmp_path):
    return write_tree(tmp_path, CHART) / "chart"


def test_versions_notes_and_failures(chart, helm, render_chart, render_notes):
    changed = render_chart(chart, binary=helm, chart_version="2.0.0", app_version="1.10")
    assert changed.one(source="*/facts.yaml").get("data", "versions").startswith("2.0.0 1.10")
    assert render_notes(chart, binary=helm, values={"port": 81}) == "Open release:\n  81\n"
    with pytest.raises(mf.RenderError, match="do not set broken"):
        render_chart(chart, binary=helm, values={"broken": True})


def test_lookup_finds_the_given_objects(chart, helm, render_chart):
    objects = [
        obj("Secret", "login", "shop", data={"password": "YQ=="}),
        obj("Node", "a"),
        obj("Node", "b"),
    ]
    for namespace, kept in (("shop", "YQ=="), ("other", "none")):
        found = render_chart(
            chart, binary=helm, namespace=namespace, lookup=objects, kube_version="1.33.0"
        )
        expected = {"/data": {"kept": kept, "nodes": "2", "versions": "1.0.0 1 33"}}
        assert_values(found.one(name="facts"), expected)


@pytest.mark.parametrize(
    ("path", "fitting", "other"),
    [
        (MAIN, contains(subset({"name": "main"})), contains({"name": "main"})),
        (MAIN, length(1), length(lambda n: n > 1)),
        (f"{MAIN}/0", subset({"image": matches("^nginx"), "args": ABSENT}), subset({"image": "x"})),
        (f"{MAIN}/0/image", re.compile(r"\d$"), not_(contains("nginx"))),
        (f"{MAIN}/0/image", lambda image: ":" in image, contains("n", times=1)),
        (f"{MAIN}/*/args", ABSENT, not_("x")),
    ],
)
def test_matchers(path, fitting, other):
    web = mf.Resource.from_dict(deployment())
    assert_values(web, {path: fitting})
    with pytest.raises(AssertionError):
        assert_values(web, {path: other})


@pytest.mark.parametrize("path", ["/spec/replica", f"{MAIN}/0/imagePullPolicie", f"{MAIN}/image"])
def test_absent_fails_for_a_field_that_the_kind_lacks(path):
    web = mf.Resource.from_dict(deployment())
    assert_values(web, {"/spec/replicas": ABSENT, "/metadata/labels/any": ABSENT})
    with pytest.raises(AssertionError, match="no such field"):
        assert_values(web, {path: ABSENT})


def test_a_session_fixture_renders_and_a_failure_ends_at_the_users_line(tmp_path):
    need("helm")
    conftest = "import pytest\n@pytest.fixture(scope='session')\ndef app(render_chart):\n    return render_chart('chart')\n"
    test = "def test_it(app):\n    app.one(name='facts')\n    app.one(name='fact')\n"
    write_tree(tmp_path / "suite", {**CHART, "conftest.py": conftest, "deep/test_it.py": test})
    report = execute(sys.executable, "-m", "pytest", "suite", cwd=tmp_path).stdout
    assert "test_it.py:3: SelectionError" in report and "manifest.py" not in report


@pytest.mark.parametrize(
    ("path", "wanted", "message"),
    [
        (f"{MAIN}/0", subset({"arg": ABSENT}), "/0/arg: a Deployment has no such field"),
        (MAIN, not_(contains(subset({"nmae": "main"}))), r"/\*/nmae: a Deployment has no such"),
        (MAIN, contains({"nmae": "main"}, times=0), "no such field"),
        (f"{MAIN}/3/args", ABSENT, "/3: got <absent>, but an item"),
        (f"{MAIN}/*/ports/*/name", ABSENT, r"/0/ports/\*: got <absent>, but an item"),
        ("/spec/selector/matchLabels", not_(contains({"app": "web"})), "matchLabels"),
        (MAIN, not_(matches("nginx")), "got"),
        (MAIN, not_(subset({})), "got"),
        (MAIN, str, "got"),
    ],
)
def test_an_expectation_that_could_never_fail_is_a_failure(path, wanted, message):
    web = mf.Resource.from_dict(deployment())
    sound = {MAIN: not_(contains(subset({"name": "x"}))), f"{MAIN}/3": ABSENT, "/kind": str}
    assert_values(web, sound | {"/spec/selector/matchLabels": not_(contains(matches("^x")))})
    with pytest.raises(AssertionError, match=message):
        assert_values(web, {path: wanted})


def test_notes_read_as_helm_prints_them(chart, helm, render_notes):
    (chart / "templates/NOTES.txt").write_text("[{{ .Values.unset }}] {{ .Template.Name }}")
    args = ["-s", "templates/own.yaml", "--show-only=templates/facts.yaml"]
    assert render_notes(chart, binary=helm, args=args) == "[] app/templates/NOTES.txt"


def test_lookup_finds_a_secret_as_the_server_stores_it(chart, render_chart):
    live = obj("Secret", "login", "shop", stringData={"password": "x"})
    assert (
        render_chart(chart, namespace="shop", lookup=[live]).one(name="facts").get("data", "kept")
        == "eA=="
    )


def test_lookup_finds_an_object_without_a_namespace_in_the_releases(chart, helm, render_chart):
    objects = [obj("Secret", "login", data={"password": "YQ=="})]
    for namespace in ("shop", None):
        found = render_chart(chart, binary=helm, namespace=namespace, lookup=objects)
        assert found.one(name="facts").get("data", "kept") == "YQ=="
