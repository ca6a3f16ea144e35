"""Written models, as one builds new objects with them."""

import importlib.util
import sys

import pytest
from support import cli, crd, needs_models, obj, output_of, refusal_of, stream

import manifest_fixups as mf

pytestmark = needs_models
TEXT = {"type": "string"}
_EXPRESSION = {"key": TEXT, "operator": TEXT, "values": {"type": "array", "items": TEXT}}
SELECTOR = {
    "matchLabels": {"type": "object", "additionalProperties": TEXT},
    "matchExpressions": {
        "type": "array",
        "items": {"type": "object", "properties": _EXPRESSION, "required": ["key", "operator"]},
    },
}


def defined(kind, **more):
    fields = {
        "tonnes": {"type": "integer", "minimum": 1},
        "code": TEXT | {"pattern": "^[a-z]+$"},
        "owner": {"type": "object", "properties": {"person": TEXT}},
        "selector": {"type": "object", "properties": SELECTOR},
    }
    spec = {"type": "object", "properties": fields, **more}
    body = crd(kind)
    schema = {"type": "object", "properties": {"spec": spec}}
    body["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": schema}
    return body


@pytest.fixture
def models(tmp_path, monkeypatch):
    def written(*crds, flags=()):
        path = tmp_path / "farm.py"
        output_of(cli("models", "-o", path, *flags, stdin=stream(*crds)))
        spec = importlib.util.spec_from_file_location("farm", path)
        monkeypatch.setitem(sys.modules, "farm", importlib.util.module_from_spec(spec))
        spec.loader.exec_module(sys.modules["farm"])
        return sys.modules["farm"]

    return written


def test_a_class_has_its_own_kinds_name_or_is_the_clients(models):
    from kubernetes.client import V1LabelSelector

    farm = models(defined("Barn"), defined("Silo"))
    spec = farm.SiloSpec.model_validate({"owner": {}, "selector": {}})
    assert type(spec.owner) is farm.SiloSpecOwner is not farm.BarnSpecOwner
    assert type(spec.selector) is V1LabelSelector


def test_kind_chooses_among_the_crds(models):
    farm = models(defined("Barn"), defined("Silo"), flags=["--kind=Silo"])
    assert hasattr(farm, "Silo") and not hasattr(farm, "Barn")
    misspelt = cli("models", "--kind=Sillo", stdin=stream(defined("Silo")))
    assert "did you mean 'Silo'" in refusal_of(misspelt, 2)


def test_bounds_and_patterns_are_kept(models):
    farm = models(defined("Silo"))
    for wrong in ({"tonnes": 0}, {"code": "A"}):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            farm.SiloSpec(**wrong)


def test_add_takes_several_and_checks_all_first(models):
    definition = defined("Silo", minProperties=1)
    farm, manifest = models(definition), mf.loads(stream(definition))

    def silo(**spec):
        return farm.Silo.model_validate(
            {"spec": spec, "metadata": {"labels": {"a": "b"}, "name": "north"}}
        )

    with pytest.raises(mf.FixupError, match="spec"):
        manifest.add(obj("ConfigMap", "a"), silo())
    assert len(manifest) == 1
    added, settings = manifest.add(silo(tonnes=2), mf.loads(stream(obj("ConfigMap", "a"))))
    assert added.typed().spec.tonnes == 2 and list(manifest)[2].key == settings.key
    assert added.text.startswith(
        "apiVersion: shop.example/v1\nkind: Silo\nmetadata:\n  name: north\n"
    )
