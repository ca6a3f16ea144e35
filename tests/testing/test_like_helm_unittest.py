"""The options of a chart test, and that none can pass on nothing."""

import json
import sys

import pytest
from gitops import chart
from support import deployment, execute, needs_models, obj, output_of, stream, write_tree
from sync_stories import with_container

import manifest_fixups as mf
from manifest_fixups.testing import (
    ABSENT,
    any_of,
    assert_passes_check,
    assert_same,
    assert_values,
    containers,
    contains,
    not_,
    subset,
)

FACTS = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Chart.Name }}}
data: {release: "{{ .Release.Revision }} {{ .Release.IsUpgrade }}", values: {{ toJson .Values | quote }}}
# {{ .Values.onlyUsed }} {{ toJson .Values.resources }}
"""
VALUES = {"image": {"tag": "1"}, "podLabels": {}, "resources": {"limits": {"cpu": 1}}}


@pytest.fixture
def shop(tmp_path, render_chart, helm):
    dependency = {"name": "db", "version": "1.0.0", "alias": "store", "condition": "store.enabled"}
    files = {
        **chart("shop", FACTS, VALUES, dependencies=[dependency]),
        **chart("db", FACTS, {"size": 1}),
        "shop/templates/web.yaml": deployment(),
        "shop/templates/ingress.yaml": "{{ if .Values.ingress }}{{ end }}",
    }
    write_tree(tmp_path, files)
    output_of(execute(helm, "package", "db", "-d", "shop/charts", cwd=tmp_path))
    return lambda **options: render_chart(tmp_path / "shop", binary=helm, **options)


def test_the_releases_facts(shop):
    made = shop(chart_name="renamed", revision=7, is_upgrade=True).select(kind="ConfigMap")
    assert {each.name: each["data.release"] for each in made} == {
        "renamed": "7 true",
        "store": "7 true",
    }


def test_set_keeps_types_and_wins(shop):
    given = {
        "image.tag": "2",
        'podLabels["a.b/c"]': "x,y=z",
        "ports[0].number": 80,
        "resources": None,
    }
    values = json.loads(
        shop(values={"image": {"tag": "3"}}, set=given).one(name="shop")["data.values"]
    )
    del values["store"]
    assert values == {
        "image": {"tag": "2"},
        "podLabels": {"a.b/c": "x,y=z"},
        "ports": [{"number": 80}],
    }


@pytest.mark.parametrize(
    ("wanted", "names"),
    [
        ("templates/web.yaml", ["web"]),
        (["web.yaml", "charts/store/templates/*"], ["store", "web"]),
        ("ingress.yaml", []),
    ],
)
def test_show_only(shop, wanted, names):
    assert sorted(each.name for each in shop(show_only=wanted)) == names


@pytest.mark.parametrize(
    ("slip", "meant"),
    [
        (lambda shop: shop(show_only="ingres.yaml"), "templates/ingress.yaml"),
        (lambda shop: shop().select(source="*/ingres.yaml"), "shop/templates/ingress.yaml"),
        (lambda shop: shop().select(kind="Ingres"), "Ingress"),
        (lambda shop: shop().apply(mf.DefinitionsFirst()).select(kind="deployment"), "Deployment"),
        (lambda shop: containers(shop(), name="mian"), "main"),
        (lambda shop: assert_values(shop().select(name="wbe"), {"kind": str}), "Deployment/web"),
        (lambda shop: assert_passes_check(shop().select(name="wbe")), "Deployment/web"),
        (
            lambda shop: assert_values(
                shop().one(name="web"), {"spec.template.spec.containers[name=mian].args": ABSENT}
            ),
            "main",
        ),
        (
            lambda shop: assert_values(shop().one(name="web"), {"spec.replicaz": ABSENT}),
            "no such field",
        ),
        (lambda shop: shop(strict_values=True, set={"image.tga": "1"}), "tag"),
        (lambda shop: shop(strict_values=True, values={"imgae": {}}), "image"),
        (lambda shop: shop(strict_values=True, set={"store.sise": 1}), "size"),
        (lambda shop: shop(strict_values=True, set={"resources.limtis.cpu": 1}), "limits"),
    ],
)
def test_a_slip_fails_and_offers_what_was_meant(shop, slip, meant):
    with pytest.raises((AssertionError, mf.FixupError), match=meant):
        slip(shop)


def test_what_is_merely_off_or_free_is_no_slip(shop):
    free = ["podLabels.a", "resources.requests.cpu", "onlyUsed", "store.enabled", "store.size"]
    made = shop(strict_values=True, set=dict.fromkeys(free, True))
    assert (
        made.select(kind="Ingress")
        == made.select(source="*/ingress.yaml")
        == containers(made, name="sidecar")
        == []
    )
    assert_passes_check(made)


@pytest.mark.parametrize(("kind", "shown"), [("ConfigMap", "b: hunter2: x"), ("Secret", "b: ***")])
def test_invalid_yaml_shows_the_rendered_lines(shop, tmp_path, kind, shown):
    first = json.dumps(obj("ConfigMap", "first"))
    bad = f"# a\n{first}\n---\napiVersion: v1\nkind: {kind}\nmetadata: {{name: a}}\ndata:\n  b: {{{{ .Values.a }}}}\n"
    write_tree(tmp_path, {"shop/templates/bad.yaml": bad})
    with pytest.raises(mf.RenderError) as raised:
        shop(set={"a": "hunter2: x"})
    assert f">   8 |   {shown}" in str(raised.value) and "7 | data:" in str(raised.value)


@needs_models
def test_run_cmp_starts_at_the_tests_folder(run_cmp):
    result = run_cmp(
        [sys.executable, "../../examples/typed-plugin/plugin.py", "generate"],
        "../../examples/typed-plugin/app",
        namespace="a",
    )
    assert len(result.manifest) == 3
    with pytest.raises(mf.ConfigError, match="nowhere: is no folder"):
        run_cmp("../../examples/argocd/plugin.yaml", "nowhere")


CONTAINER = "spec.template.spec.containers[0]"
EXPOSED = with_container(
    deployment(), env=[{"name": "DEBUG", "value": "1"}], securityContext={"privileged": True}
)


@pytest.mark.parametrize(
    ("field", "blind", "sound"),
    [
        ("env", not_(contains("DEBUG")), not_(contains(subset({"name": "TRACE"})))),
        ("env", [subset({"valeu": ABSENT})], [subset({"valueFrom": ABSENT})]),
        ("securityContext.privileged", not_("true"), not_(False)),
    ],
)
def test_a_denial_that_could_never_fail_does_not_pass(field, blind, sound):
    objects = mf.Manifest([EXPOSED])
    assert_values(objects, {f"{CONTAINER}.{field}": sound})
    with pytest.raises(AssertionError, match=r"proves nothing|always absent"):
        assert_values(objects, {f"{CONTAINER}.{field}": blind})


def test_a_misspelt_selection_or_a_bare_matcher_does_not_pass():
    objects = mf.Manifest([EXPOSED])
    for use in (containers, lambda found: assert_same(found, found)):
        with pytest.raises(AssertionError, match="web"):
            use(objects.select(name="wbe"))
    assert containers(objects.select(name="worker")) == []
    with pytest.raises(TypeError, match="contains needs its argument"):
        assert_values(objects, {f"{CONTAINER}.env": contains})


def test_a_failure_shows_no_secret_value_that_the_test_does_not_name():
    secret = mf.Manifest([obj("Secret", "a", stringData={"password": "hunter2", "user": "me"})])
    for assertion in (
        lambda: assert_values(secret, {"stringData": ABSENT}),
        lambda: assert_values(secret, {"stringData.password": ABSENT}),
        lambda: assert_same(secret, mf.Manifest([obj("Secret", "a", stringData={"user": "me"})])),
    ):
        with pytest.raises(AssertionError, match="password") as failure:
            assertion()
        assert "hunter2" not in str(failure.value)


def test_set_gives_an_integer_as_helms_flag_does(tmp_path, render_chart, helm):
    text = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: '{{ .Values.size }}'}}"
    write_tree(tmp_path, chart("big", text))
    made = render_chart(tmp_path / "big", binary=helm, set={"size": 10_000_000})
    assert made.one()["data.a"] == "10000000"


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"values": ["production.yaml"]}, "values_files"),
        ({"set": ["a=1"]}, "takes a mapping"),
        ({"show_only": "NOTES.txt"}, "render_notes"),
    ],
)
def test_another_tools_spelling_gets_advice(shop, options, advice):
    with pytest.raises(mf.FixupError, match=advice):
        shop(**options)


def test_a_mapping_in_set_is_merged_with_a_values_file(shop, tmp_path):
    write_tree(tmp_path, {"own.yaml": {"image": {"name": "web"}}})
    made = shop(values_files=[tmp_path / "own.yaml"], set={"image": {"tag": "2"}})
    assert json.loads(made.one(name="shop")["data.values"])["image"] == {"name": "web", "tag": "2"}


def test_show_only_passes_over_the_errors_of_other_templates(shop, tmp_path):
    write_tree(tmp_path, {"shop/templates/guard.yaml": '{{ fail "give a licence" }}'})
    assert shop(show_only="web.yaml").one().kind == "Deployment"
    with pytest.raises(mf.RenderError, match="give a licence"):
        shop(show_only=["web.yaml", "guard.yaml"])


def test_a_library_chart_is_tested_alone_and_through_its_user(tmp_path, render_chart, helm):
    helper = '{{ define "base" }}' + FACTS.replace("onlyUsed", "verbosity") + "{{ end }}"
    files = chart(
        "app", '{{ include "base" . }}', dependencies=[{"name": "base", "version": "1.0.0"}]
    )
    files |= chart("app/charts/base", '{{ include "base" . }}', type="library")
    write_tree(tmp_path, files | {"app/charts/base/templates/_base.tpl": helper})
    assert render_chart(tmp_path / "app/charts/base", binary=helm).one().name == "base"
    made = render_chart(tmp_path / "app", binary=helm, set={"verbosity": 1}, strict_values=True)
    assert json.loads(made.one()["data.values"])["verbosity"] == 1


@needs_models
def test_a_denied_model_that_is_there_fails():
    from kubernetes.client import V1EnvVar

    web = mf.Resource.from_dict(with_container(deployment(), env=[{"name": "A", "value": "1"}]))
    path = "spec.template.spec.containers[0].env"
    assert_values(web, {path: not_(contains(V1EnvVar(name="A", value="2")))})
    with pytest.raises(AssertionError):
        assert_values(web, {path: not_(contains(V1EnvVar(name="A", value="1")))})


def test_a_key_in_quotes_is_found():
    labelled = mf.Resource.from_dict(obj("ConfigMap", "a", labels={"shop.example/tier": "front"}))
    with pytest.raises(AssertionError, match="front"):
        assert_values(labelled, {'metadata.labels."shop.example/tier"': ABSENT})


def test_matchers_work_with_equals():
    assert [n for n in (1, 2, 3) if n == any_of(2, 3)] == [2, 3]
    assert [each == subset({"a": 1}) for each in ({"a": 1, "b": 2}, {"a": 2})] == [True, False]


def test_an_empty_selection_is_allowed_only_by_name():
    nothing = mf.loads(stream(deployment())).select(kind="Job")
    assert_values(nothing, {"spec.suspend": True}, allow_empty=True)
    with pytest.raises(AssertionError):
        assert_values(nothing, {"spec.suspend": True})
