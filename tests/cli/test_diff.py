import json
import shutil

import pytest
from lifecycle import job
from support import (
    EXAMPLES,
    cli,
    crd,
    deployment,
    execute,
    need,
    obj,
    output_of,
    stream,
    write_tree,
)

import manifest_fixups as mf


def run(tmp_path, old, new, *flags):
    write_tree(tmp_path, {"old.yaml": stream(*old), "new/all.yaml": stream(*new)})
    return cli("diff", "old.yaml", "new", *flags, cwd=tmp_path)


def web(env=(), **fields):
    variables = [{"name": name, "value": value} for name, value in env]
    return deployment(containers=[{"name": "main", "image": "web:1", "env": variables, **fields}])


def labels(old, new):
    return [
        f.label for each in mf.diff(mf.Manifest([old]), mf.Manifest([new])) for f in each.fields
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (web(["A1", "B2"]), web(["B2", "A1"])),
        (web(resources={"limits": {"cpu": 1}}), web(resources={"limits": {"cpu": "1000m"}})),
        (web(args=None, resources={}), web(args=[])),
        (obj("Secret", "s", data={"a": "Yg=="}), obj("Secret", "s", stringData={"a": "b"})),
    ],
)
def test_another_spelling_is_no_change(old, new):
    assert labels(old, new) == []


def test_an_item_shows_by_its_key_and_an_order_that_matters_shows():
    place = "spec.template.spec.containers[name=main]"
    assert labels(web(["A1", "B2"]), web(["C3", "A1", "B9"])) == [
        f"{place}.env[name=C]",
        f"{place}.env[name=B].value",
    ]
    assert labels(web(args=["a", "b"]), web(args=["b", "a"]))


@pytest.mark.parametrize("form", ["text", "markdown", "json", "ignore-differences"])
def test_no_format_shows_a_secret(tmp_path, form):
    def side(value):
        secret = obj("Secret", "s", annotations={"copy": value}, stringData={"k": value})
        return [secret, web([("URL", f"db://u:{value}@db")])]

    shown = output_of(run(tmp_path, side("hunter2-old"), side("hunter2-new"), "--format", form))
    assert "hunter2" not in shown and "aHVudGVy" not in shown and "Secret" in shown


def test_hooks_and_protected_objects_are_neither_pruned_nor_immutable(tmp_path):
    kept = obj("ConfigMap", "kept", annotations={mf.kube.SYNC_OPTIONS: "Prune=false"})
    old, new = (
        [kept, job("a", "pre-install"), job("b", "test")],
        [job("a", "pre-install", args=["x"])],
    )
    done = run(tmp_path, old, new, "--fail-on=prune", "--fail-on=immutable", "--format=json")
    assert [each["action"] for each in json.loads(output_of(done))] == [
        "removed",
        "changed",
        "removed",
    ]


def test_markdown_stays_small_and_names_stay_text(tmp_path):
    def side(word):
        big = crd("Big", fields={f"f{n}": f"``` {word} {n}" for n in range(5000)})
        return [
            big,
            *(obj("ConfigMap", f"<b>@{n}", "shop", data={"a": word * 90}) for n in range(400)),
        ]

    shown = output_of(run(tmp_path, [*side("old"), deployment()], side("new"), "--format=markdown"))
    assert len(shown) < 65_536 and "<b>" not in shown and "````diff" in shown
    assert shown.splitlines()[2] == "- Deployment/web: removed, and so pruned"


def test_the_example_gate(tmp_path):
    need("helmfile", "helm")
    for side in ("old", "new"):
        shutil.copytree(EXAMPLES / "helmfile", tmp_path / side)
    with open(tmp_path / "new/helmfile.yaml", "a") as state:
        state.write("    values: [{settings: false}]\n")
    shutil.copy(EXAMPLES / "pull-request/gate.sh", tmp_path / "new")
    steps = mf.load_data(EXAMPLES / "pull-request/workflow.yaml")[0]["jobs"]["gate"]["steps"]
    output_of(execute("bash", "-c", steps[2]["run"], cwd=tmp_path))
    assert (
        "ConfigMap/worker-settings in backoffice: removed" in (tmp_path / "comment.md").read_text()
    )


@pytest.mark.parametrize(
    ("value", "repeated"),
    [
        ("hunter2", "u:hunter2@"),
        ("hunter&2", "u:hunter%262@"),
        ('hunter&"2', 'hunter\\u0026\\"2'),
        ("user: bob\npassword: hunter22\n", "hunter22"),
        ("postgres://bob:hunter22@db/shop", "hunter22"),
    ],
)
def test_a_value_is_masked_however_another_object_repeats_it(tmp_path, value, repeated):
    def side(host):
        return [obj("Secret", "s", stringData={"k": value}), web([("A", f"{repeated} {host}")])]

    shown = output_of(run(tmp_path, side("db1"), side("db2")))
    assert "db2" in shown and "hunter" not in shown


def test_a_repeated_object_gets_a_warning(tmp_path):
    assert "same identity" in run(tmp_path, [web()], [web(["A1"]), web()]).stderr
