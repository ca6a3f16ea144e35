import copy
import pickle
import random
import re

import pytest
from support import names, obj, stream

import manifest_fixups as mf


@pytest.fixture
def manifest():
    return mf.loads(
        stream(
            obj("apps/v1/Deployment", "web-a", "shop", {"tier": "web", "rank": "3"}),
            obj("apps/v1/Deployment", "batch", "jobs", {"tier": "batch"}),
            obj("Service", "web-a", annotations={"helm.sh/hook": "post-install, test-success"}),
        ),
        name="in.yaml",
    )


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"kind": "Deployment", "name": "web-*"}, [0]),
        ({"name": re.compile("web-.|bat")}, [0, 2]),
        ({"group": ""}, [2]),
        ({"namespace": "[sj]*"}, [0, 1]),
        ({"labels": "tier in (web, batch), !rank"}, [1]),
        ({"labels": "tier notin (web)"}, [1, 2]),
        ({"labels": "tier!=web,tier"}, [1]),
        ({"labels": "rank>2"}, [0]),
        ({"labels": {"tier": "web"}}, [0]),
        ({"annotations": "helm.sh/hook"}, [2]),
        ({"hook": "test"}, [2]),
        ({"hook": "pre-*"}, []),
    ],
)
def test_select(manifest, fields, expected):
    assert manifest.select(**fields) == [list(manifest)[index] for index in expected]


@pytest.mark.parametrize("text", ["a in b", "a=b,", "=b", "a in (b", "a>x", "a b"])
def test_a_malformed_selector_is_an_error(text):
    with pytest.raises(mf.ConfigError, match="invalid selector"):
        mf.Selector(labels=text)


def test_one_names_near_misses_and_rivals(manifest):
    with pytest.raises(
        mf.SelectionError, match=r"closest: Deployment/web-a in shop \(differs in name"
    ):
        manifest.one(kind="Deployment", name="web")
    with pytest.raises(
        mf.SelectionError, match=r"2 objects .*Deployment/web-a in shop, Service/web-a"
    ):
        manifest.one(name="web-a")
    with pytest.raises(TypeError, match="takes group"):
        manifest.one(nmae="web-a")


def test_selection_follows_renames_additions_and_removals(manifest):
    with manifest.one(name="batch").edit() as body:
        body["metadata"]["name"] = "renamed"
    manifest.remove(manifest.one(name="renamed"))
    manifest.add(obj("Secret", "renamed"), index=0)
    assert names(manifest.select(name="renamed")) == names(manifest)[:1] == ["Secret/renamed"]


def test_a_selector_keeps_the_labels_that_it_was_given(manifest):
    labels = {"tier": "web"}
    selector = mf.Selector(labels=labels)
    labels["tier"] = "batch"
    assert names(manifest.select(selector)) == ["Deployment/web-a"]


def test_selection_agrees_with_asking_every_object_whatever_has_changed():
    rng = random.Random(0)

    def word():
        return rng.choice("abc")

    def name():
        return "".join(rng.choices("abc", k=rng.randint(1, 4)))

    def new():
        return obj(f"{word()}/v1/{word()}", name(), word(), {word(): word()})

    manifest = mf.Manifest(new() for _ in range(20))
    for _ in range(1500):
        some = rng.choice(list(manifest))
        match rng.randrange(7):
            case 0:
                manifest.remove(some)
                manifest.add(rng.choice([some, new()]), index=rng.choice([None, None, 3]))
            case 1:
                with some.edit() as body:
                    body.update(new())
            case 2:
                some.set_label(word(), word())
            case 3:
                some.set_annotation(word(), word())
            case 4:
                some.set_namespace(rng.choice([None, word()]))
            case 5 if rng.random() < 0.1:
                manifest.sort(lambda _: rng.random())
        fields = {field: word() for field in ("kind", "group")}
        fields["name"] = rng.choice(["", "*"]) + name()[:2] + rng.choice(["", "*", "?", "[ab]*"])
        fields["namespace"] = rng.choice(["", word()])
        fields["labels"] = rng.choice([f"{word()} in (a,{word()})", f"a!={word()}", {"b": word()}])
        fields["annotations"] = {word(): word()}
        selector = mf.Selector(**dict(rng.sample(list(fields.items()), rng.randint(1, 2))))
        assert list(map(id, manifest.select(selector))) == [id(r) for r in manifest if selector(r)]


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_clone_is_a_manifest_of_its_own(manifest, clone):
    assert manifest.select(namespace="jobs")
    other = clone(manifest)
    other.one(namespace="jobs").set_namespace("moved")
    other.remove(other.one(namespace="moved"))
    assert (len(other), len(manifest), manifest.select(namespace="moved")) == (2, 3, [])


def test_apply_leaves_the_original_alone_even_when_it_fails(manifest):
    before = mf.dumps(manifest)

    def breaks(manifest):
        manifest.remove(*manifest)
        raise KeyError("s3cret")

    with pytest.raises(mf.TransformError, match=r"^breaks: raised KeyError at .*py:\d+$"):
        manifest.apply(mf.InjectNamespace("x", override=True), breaks)
    assert mf.dumps(manifest) == before


@pytest.mark.parametrize("transform", [lambda manifest: manifest, mf.DefinitionsFirst, "text"])
def test_what_is_no_transform_raises(manifest, transform):
    with pytest.raises(mf.TransformError):
        manifest.apply(transform)


def test_errors_name_file_line_object_and_transform(manifest):
    def mislabel(manifest):
        manifest.one(name="batch").set_label("a", 1)

    with pytest.raises(mf.EditError, match=r"^in.yaml:11: Deployment/batch: mislabel: "):
        manifest.apply(mislabel)


def test_equality_is_by_meaning():
    one, other = (mf.loads(f"apiVersion: v1\nkind: A\nv: {value}\n") for value in ("yes", "true"))
    assert one == other != mf.loads("apiVersion: v1\nkind: A\nv: 1\n")


def test_a_key_follows_an_object_through_a_rename_and_tells_it_from_its_copy():
    before = mf.Manifest([obj("Secret", "a"), obj("Secret", "b")])
    after = before.apply(mf.Rename({"name": "a"}, name="z"), lambda m: m.sort(lambda r: r.name))
    assert [each.key for each in after] == [each.key for each in before][::-1]
    after.add(after.one(name="z"))
    assert len({each.key for each in after}) == 3
    with pytest.raises(mf.SelectionError, match="not in this manifest"):
        after.remove(before.one(name="b"))
