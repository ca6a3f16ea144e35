import pytest
from support import fixed, names, obj

import manifest_fixups as mf


def test_drop_may_miss_and_keep_may_not():
    objects = [obj("Pod", "t", annotations={"helm.sh/hook": "test"}), obj("Secret", "s")]
    assert names(fixed(objects, mf.Drop({"hook": "test"}))) == ["Secret/s"]
    assert names(fixed(objects, mf.Keep({"hook": "*"}))) == ["Pod/t"]
    with pytest.raises(mf.SelectionError):
        fixed(objects, mf.Keep({"kind": "Job"}))


OBJECTS = [
    obj("Secret", "db-password", "shop", {"tier": "backend"}),
    obj("Service", "web-1", "shop", annotations={"helm.sh/hook": "pre-install"}),
]
STEPS = {
    "drop": lambda where, **more: mf.Drop(where, **more),
    "a drop's exclude": lambda where, **more: mf.Drop({"kind": "Service"}, exclude=where, **more),
    "an exclude": lambda where, **more: mf.Labels("all", exclude=where, set={"a": "b"}, **more),
}


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
@pytest.mark.parametrize(
    "where",
    [
        {"kind": "Secrets"},
        {"kind": "secret"},
        {"kind": "Deploymnet"},
        {"kind": ["Service", "Secrt"]},
        {"name": "db-pasword"},
        {"namespace": "shopp"},
        {"labels": "tier=backnd"},
        {"hook": "tests"},
    ],
)
def test_a_misspelt_selector_is_an_error_unless_it_is_optional(step, where):
    with pytest.raises(mf.SelectionError, match="did you mean"):
        mf.Manifest(OBJECTS).apply(step(where))
    assert not mf.Manifest(OBJECTS).apply(step(where, optional=True)).warnings


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
@pytest.mark.parametrize(
    ("where", "warns"),
    [
        ({"kind": "Ingress"}, False),
        ({"kind": "Job", "name": "anything"}, False),
        ({"hook": "test"}, False),
        ({"namespace": "kube-system"}, False),
        ({"name": "web-2"}, True),
        ({"kind": "Secret", "name": "other"}, True),
        ({"release": "db"}, True),
    ],
)
def test_any_other_miss_is_a_warning_if_it_could_be_a_typo(step, where, warns):
    assert bool(mf.Manifest(OBJECTS).apply(step(where)).warnings) == warns


def test_keep_does_not_drop_a_kind_that_its_list_misspells():
    with pytest.raises(mf.SelectionError, match="did you mean 'Service'"):
        mf.Manifest(OBJECTS).apply(mf.Keep({"kind": ["Secret", "Servce"]}))
