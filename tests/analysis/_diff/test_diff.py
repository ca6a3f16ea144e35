import pytest
from support import cli, deployment, obj, output_of, stream, write_tree

import manifest_fixups as mf


def changed(old, new):
    found = mf.diff(mf.Manifest([old]), mf.Manifest([new]))
    return [(field.label, field.old, field.new) for each in found for field in each.fields]


def with_container(**fields):
    return deployment(containers=[{"name": "main", "image": "a", **fields}])


def variables(*pairs):
    return with_container(env=[{"name": name, "value": value} for name, value in pairs])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            with_container(resources={"limits": {"cpu": 1}}),
            with_container(resources={"limits": {"cpu": "1000m"}}),
        ),
        (with_container(args=[], resources={}), with_container()),
        (variables(("A", "1"), ("B", "2")), variables(("B", "2"), ("A", "1"))),
        (obj("Secret", "s", data={"a": "Yg=="}), obj("Secret", "s", stringData={"a": "b"})),
    ],
)
def test_another_spelling_is_no_change(old, new):
    assert changed(old, new) == []


def test_the_order_of_variables_counts_where_one_uses_another():
    [(label, _, _)] = changed(
        variables(("A", "1"), ("B", "$(A)")), variables(("B", "$(A)"), ("A", "1"))
    )
    assert label == "spec.template.spec.containers[name=main].env"


def test_an_item_is_followed_by_its_key():
    found = changed(variables(("A", "1"), ("B", "2")), variables(("B", "3")))
    assert [(label.partition(".env")[2], old, new) for label, old, new in found] == [
        ("[name=A]", {"name": "A", "value": "1"}, None),
        ("[name=B].value", "2", "3"),
    ]


def test_an_object_in_another_namespace_is_another_object():
    found = mf.diff(*(mf.Manifest([obj("Secret", "s", each)]) for each in "ab"))
    assert [(each.identity.namespace, each.action) for each in found] == [
        ("a", "removed"),
        ("b", "added"),
    ]


@pytest.mark.parametrize(
    "holder",
    [
        lambda size: deployment(volumes=[{"name": "v", "emptyDir": {"sizeLimit": size}}]),
        lambda size: deployment(overhead={"memory": size}),
        lambda size: obj(
            "LimitRange", "l", spec={"limits": [{"type": "Pod", "max": {"memory": size}}]}
        ),
    ],
)
def test_every_quantity_is_compared_by_its_amount(holder):
    assert changed(holder("1Gi"), holder("1024Mi")) == []
    assert len(changed(holder("1Gi"), holder("1000Mi"))) == 1


def test_spelling_out_the_destination_is_no_change(tmp_path):
    old = [obj("PersistentVolumeClaim", "data"), obj("Namespace", "shop")]
    new = [obj("PersistentVolumeClaim", "data", "shop"), obj("Namespace", "shop")]
    write_tree(tmp_path, {"old.yaml": stream(*old), "new.yaml": stream(*new)})
    command = ("diff", "old.yaml", "new.yaml", "--fail-on=data-loss")
    assert output_of(cli(*command, "-n", "shop", cwd=tmp_path)) == ""
    assert cli(*command, "-n", "other", cwd=tmp_path).returncode == 1


PROSE = "# Use OAuth authentication through oauth2proxy and k8sattributes."
WORDS = "oauth2proxy --authentication k8sattributes"


@pytest.mark.parametrize(
    ("file", "credential"),
    [
        ('"app" "{}"\n"reader" "x"', "open-sesame"),
        ("Bearer {}", "open.sesame"),
        ("CREATE USER app IDENTIFIED BY '{}';", "open!sesame"),
        ("masterauth {}", "open-sesame"),
        ("user default on >{} ~* +@all", "open-sesame"),
        ("https://{}@errors.example/1", "5entryKey0123456789"),
        ("login(app, {})", "Zq9xLm20aaPG"),
    ],
)
def test_a_credential_inside_a_secrets_file_is_masked_elsewhere(file, credential):
    secret = obj("Secret", "app", stringData={"file": file.format(credential), "b": PROSE})
    repeating = obj("ConfigMap", "app", data={"a": credential, "b": WORDS})
    [added] = mf.diff(mf.Manifest([secret]), mf.Manifest([secret, repeating]))
    assert added.body["data"] == {"a": "(masked)", "b": WORDS}
