"""Models from CRDs, and what holds for any model."""

import copy
import importlib.util
import pickle
import sys
from typing import Literal

import pytest
from kubernetes import client
from pydantic import BaseModel
from support import (
    EXAMPLES,
    ROOT,
    cli,
    deployment,
    execute,
    needs_models,
    obj,
    output_of,
    refusal_of,
    stream,
)
from sync_stories import custom

import manifest_fixups as mf

pytestmark = needs_models

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
ODD = [
    "from",
    "json",
    "list",
    "str",
    "model_config",
    "$ref",
    "2fa",
    "fooBar",
    "foo_bar",
    "_x",
    "é",
    '"); exit("',
]
FIELDS = {
    "heat": NUMBER
    | {"maximum": 300, "default": 20, "description": "It is \"hot\"\n\\ and ''' dry."},
    "mode": TEXT | {"enum": ["fan", "grill"]},
    "port": {"x-kubernetes-int-or-string": True},
    "share": {"type": "number"},
    "byName": {
        "type": "object",
        "additionalProperties": {"type": "object", "properties": {"a": TEXT}},
    },
    "free": {"x-kubernetes-preserve-unknown-fields": True},
    "trays": {
        "type": "array",
        "items": {"type": "object", "required": ["level"], "properties": {"level": NUMBER}},
    },
    **dict.fromkeys(ODD, TEXT),
}
SPEC = {
    "mode": "fan",
    "port": "a",
    "share": 1,
    "byName": {"x": {"a": "b"}},
    "free": [None],
    "trays": [{"level": 1, "newer": "kept"}],
}


@pytest.fixture
def ovens():
    return mf.Manifest(custom("Oven", FIELDS, SPEC | {key: key for key in ODD}))


def imported(path):
    module = importlib.util.module_from_spec(
        spec := importlib.util.spec_from_file_location("own_models", path)
    )
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module


def mypy_errors(*paths):
    said = execute(
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--config-file=",
        f"--cache-dir={ROOT / '.mypy_cache/users'}",
        *paths,
        timeout=900,
    )
    assert said.returncode in (0, 1), said.stdout + said.stderr
    return [line for line in said.stdout.splitlines() if ": error: " in line]


@pytest.fixture(params=["built", "written"])
def model(request, ovens, tmp_path):
    if request.param == "built":
        return ovens.one(kind="Oven").model()
    output_of(cli("models", "-o", tmp_path / "models.py", stdin=mf.dumps(ovens)))
    return imported(tmp_path / "models.py").Oven


def test_every_field_is_reached_and_an_edit_changes_only_its_own(ovens, model):
    oven = ovens.one(model)
    before, spec = oven.text, oven.typed().spec
    assert (spec.from_, spec.json_, spec.foo_bar, spec.foo_bar_, spec.heat) == (
        "from",
        "json",
        "foo_bar",
        "fooBar",
        None,
    )
    assert set(ODD) <= spec.model_dump(by_alias=True, exclude_none=True).keys()
    with oven.edit() as body:
        body.spec.trays[0].level = 2
    assert ovens.one(kind="Oven").text == before.replace("level: 1", "level: 2")


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("heat", "hunter2", "heat must be of type int"),
        ("heat", True, "heat must be of type int"),
        ("heat", 301, "heat is above its maximum"),
        ("mode", "hunter2", "mode has none of the values"),
        ("heet", "hunter2", "heet is no field"),
    ],
)
def test_a_wrong_value_is_an_error_that_does_not_quote_it(ovens, model, field, value, words):
    before = mf.dumps(ovens)
    with (
        pytest.raises(mf.ModelError, match=f"Oven/main: .*{words}") as raised,
        ovens.one(model).edit() as body,
    ):
        setattr(body.spec, field, value)
    assert "hunter2" not in str(raised.value) and mf.dumps(ovens) == before


def test_a_new_object_is_made_of_a_model(ovens, model):
    made = ovens.add(model(metadata=client.V1ObjectMeta(name="new"), spec={"heat": 3}))
    assert made.read() == obj("shop.example/v1/Oven", "new", spec={"heat": 3})


def test_a_crd_may_be_supplied(ovens):
    alone = mf.Manifest(ovens.select(kind="Oven")).one()
    with pytest.raises(mf.ModelError, match="crds="):
        alone.typed()
    assert alone.typed(crds=ovens).spec.mode == "fan"
    with (
        pytest.raises(mf.ModelError, match="heat"),
        alone.edit(alone.model(crds=ovens), crds=ovens) as body,
    ):
        body.spec.heat = 301
    assert (
        mf.load(EXAMPLES / "argocd/applications.yaml").one(name="shop").typed().spec.source.repo_url
    )


class Tray(BaseModel):
    level: int | None = None


class OwnSpec(BaseModel):
    mode: str | None = None
    trays: list[Tray]


class Own(BaseModel):
    kind: Literal["Oven"] = "Oven"
    spec: OwnSpec


@pytest.mark.parametrize(
    "copied",
    [copy.copy, copy.deepcopy, BaseModel.model_copy, lambda each: pickle.loads(pickle.dumps(each))],
)
def test_a_copy_keeps_what_its_model_does_not_know(ovens, copied):
    with ovens.one(Own).edit() as body:
        body.spec.trays = [copied(each) for each in body.spec.trays * 2]
        body.spec.trays[1].level = 5
    assert ovens.one(Own)["spec.trays"] == [{"level": level, "newer": "kept"} for level in (1, 5)]
    assert ovens.add(copied(ovens.one(Own).typed())) == ovens.select(kind="Oven")[0]


def test_a_part_of_one_object_keeps_its_fields_in_another():
    web = deployment()
    web["spec"]["template"]["spec"]["containers"][0]["newer"] = 1
    pod = mf.Resource.from_dict(web).typed().spec.template.spec
    added = mf.Manifest().add(client.V1Pod(metadata=client.V1ObjectMeta(name="a"), spec=pod))
    assert added["spec.containers[0].newer"] == 1


def test_an_item_that_is_rebuilt_fails_where_its_fields_would_be_lost(ovens):
    with pytest.raises(mf.ModelError, match="would be lost"), ovens.one(Own).edit() as body:
        body.spec.trays = [Tray(level=each.level + 1) for each in body.spec.trays]
    with ovens.one(Own).edit() as body:
        body.spec.trays.append(Tray(level=7))
    assert ovens.one(Own).get("spec.trays[*].newer") == ["kept", None]


@pytest.mark.parametrize(
    "change",
    [
        lambda spec: setattr(spec, "mode", ["hunter2"]),
        lambda spec: setattr(spec.trays[0], "level", "3"),
        lambda spec: spec.trays.append("hunter2"),
    ],
)
def test_a_wrong_type_does_not_pass_through_a_users_own_model(ovens, change):
    alone = mf.Manifest(ovens.select(kind="Oven"))
    with (
        pytest.raises(mf.ModelError, match="must be of type") as raised,
        alone.one(Own).edit() as body,
    ):
        change(body.spec)
    assert "hunter2" not in str(raised.value)
    with pytest.raises(mf.ModelError, match="must be of type"):
        alone.add(body)


def test_a_model_selects_its_kind_and_its_group():
    manifest = mf.Manifest([deployment("a"), deployment("b"), obj("x.example/v1/Deployment", "a")])
    assert [each.typed().metadata.name for each in manifest.select(client.V1Deployment)] == [
        "a",
        "b",
    ]
    manifest.one(client.V1Deployment, name="a").set_label("a", "b")
    manifest.remove(manifest.one(client.V1Deployment, labels="a=b"))
    assert [(each.group, each.name) for each in manifest] == [("apps", "b"), ("x.example", "a")]
    for unfit in (Tray, client.V1Container):
        with pytest.raises(TypeError, match="kind="):
            manifest.select(unfit)


def test_without_a_crd_the_command_says_so():
    assert "no CRD" in refusal_of(cli("models", stdin=stream(deployment())))


@pytest.mark.xdist_group("mypy")
def test_mypy_passes_the_example_plugin_and_catches_slips(tmp_path, ovens):
    example = EXAMPLES / "typed-plugin"
    assert (
        output_of(cli("models", "-f", EXAMPLES / "typed-plugin/app"))
        == (example / "models.py").read_text()
    )
    output_of(cli("models", "-o", tmp_path / "odd.py", stdin=mf.dumps(ovens)))
    text = (example / "plugin.py").read_text()
    (tmp_path / "misspelt.py").write_text(text.replace("spec.currency", "spec.curency"))
    (tmp_path / "mistyped.py").write_text(text.replace("replicas = 2", 'replicas = "2"'))
    errors = mypy_errors(example, *tmp_path.glob("*.py"))
    assert {line.partition(":")[0].rpartition("/")[2] for line in errors} == {
        "misspelt.py",
        "mistyped.py",
    }, errors


def test_the_example_plugin(run_cmp):
    example = EXAMPLES / "typed-plugin"
    result = run_cmp(
        [sys.executable, example / "plugin.py", "generate"],
        example / "app",
        namespace="shop",
        parameters={"currency": "GBP", "sync-plan": "true"},
    )
    assert result.manifest.one(kind="PriceBook")["spec.currency"] == "GBP"
    assert result.manifest.one(kind="Deployment")["spec.replicas"] == 2


@pytest.mark.xdist_group("mypy")
def test_every_public_crd_gives_a_model_that_loads_its_resources(corpus, tmp_path):
    everything = mf.load(*corpus)
    crds = mf.analysis.definitions(everything)
    (tmp_path / "public.py").write_text(
        output_of(cli("models", stdin=mf.dumps(crds.values()), timeout=300))
    )
    written = vars(imported(tmp_path / "public.py")).values()
    for (group, kind), crd in crds.items():
        for version in crd.get("spec", "versions"):
            empty = mf.Resource.from_dict(obj(f"{group}/{version['name']}/{kind}", "a"))
            assert (
                empty.model(crds=[crd]).model_json_schema()["properties"]["kind"]["const"] == kind
            )
    own = [each for each in everything if each.group_kind in crds]
    for each in own:
        before, built = each.text, each.model()
        [same] = [
            model
            for model in written
            if [
                getattr(getattr(model, "model_fields", {}).get(key), "default", None)
                for key in ("api_version", "kind")
            ]
            == [each.api_version, each.kind]
        ]
        for model in (built, same):
            with each.edit(model):
                pass
            assert each.text == before and mf.Manifest().add(each.typed(model)) == each
    print(f"{len(crds)} CRDs, {len(own)} custom resources")
    assert len(own) > 30 and mypy_errors(tmp_path / "public.py") == []
    prometheus = everything.select(kind="Prometheus")[0].typed()
    assert isinstance(prometheus.spec.security_context, client.V1PodSecurityContext)


@pytest.mark.parametrize("is_custom", [False, True])
def test_a_copy_with_a_name_that_is_no_field_fails_the_edit(is_custom):
    objects = custom("Set", {"minReadySeconds": NUMBER}, {}) if is_custom else [deployment()]
    resource = list(mf.Manifest(objects))[-1]
    refusal = pytest.raises(mf.ModelError, match="min_ready_seconds")
    with refusal, resource.edit(resource.model()) as model:
        model.spec = model.spec.model_copy(update={"minReadySeconds": 5})
