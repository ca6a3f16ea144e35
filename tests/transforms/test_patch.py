import json
import random

import pytest
from support import EXAMPLES, crd, deployment, fixed, kubectl_reads, names, obj, stream

import manifest_fixups as mf

RENDERED = (EXAMPLES / "rendered.yaml").read_text()


def merged(body, patch, *more):
    return next(
        iter(fixed([body, *more], mf.Patch({"name": body["metadata"]["name"]}, merge=patch)))
    )


def in_pod(**pod):
    return {"spec": {"template": {"spec": pod}}}


def test_a_patch_changes_only_its_lines():
    patch = mf.Patch(
        {"kind": "Deployment"}, merge=in_pod(containers=[{"name": "web", "image": "httpd"}])
    )
    assert mf.dumps(fixed(RENDERED, patch)) == RENDERED.replace("nginx:1.27", "httpd")


def test_json_patch_parents_are_created_only_on_request():
    operations = [{"op": "add", "path": "/spec/a~1b/list/-", "value": 1}]
    manifest = mf.Manifest([obj("Secret", "s")])
    with pytest.raises(mf.TransformError, match=r"Secret/s: Patch: operation 1 .*createParents"):
        manifest.apply(mf.Patch("all", json=operations))
    assert manifest.apply(mf.Patch("all", json=operations, create_parents=True)).one().get(
        "spec"
    ) == {"a/b": {"list": [1]}}


@pytest.mark.parametrize(("path", "value"), [("/flag", 1), ("/text/0", "a")])
def test_the_test_operation_is_strict(path, value):
    with pytest.raises(mf.TransformError):
        mf.Manifest([obj("A", "a", flag=True, text="abc")]).apply(
            mf.Patch("all", json=[{"op": "test", "path": path, "value": value}])
        )


def test_the_json_patch_conformance_suite(reference_data):
    files = sorted((reference_data / "conformance").glob("json-patch-*.json"))
    cases = [
        case for file in files for case in json.loads(file.read_text()) if not case.get("disabled")
    ]
    assert len(cases) > 100

    def patched(case):
        def wrap(key, value):
            is_pointer = (
                key in ("path", "from") and isinstance(value, str) and value[:1] in ("", "/")
            )
            return f"/spec{value}" if is_pointer else value

        operations = [
            {key: wrap(key, value) for key, value in each.items()} for each in case["patch"]
        ]
        return mf.Manifest([obj("A", "a", spec=case["doc"])]).apply(
            mf.Patch("all", json=operations)
        )

    for case in cases:
        if "error" in case:
            with pytest.raises((mf.ConfigError, mf.TransformError), match="operation"):
                patched(case)
        else:
            assert patched(case) == mf.Manifest(
                [obj("A", "a", spec=case.get("expected", case["doc"]))]
            ), case


def test_ports_are_keyed_by_number_and_protocol():
    service = obj("Service", "dns", spec={"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53}]})
    patch = {"spec": {"ports": [{"port": 53, "protocol": "TCP", "name": "tcp"}]}}
    assert [port.get("name") for port in merged(service, patch).get("spec", "ports")] == [
        None,
        "tcp",
    ]
    patch = {"spec": {"ports": [{"port": 53, "$patch": "delete", "protocol": "UDP"}]}}
    assert merged(service, patch).get("spec", "ports") == [{"port": 53}]


def test_a_custom_resource_merges_by_its_crd_or_else_as_json():
    definition = crd("Tree")
    keyed = {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"]}
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] = {"fruit": keyed}
    tree = obj("shop.example/v1/Tree", "t", fruit=[{"id": 1}, {"id": 2, "ripe": False}], old=1)
    patch = {"fruit": [{"id": 2, "ripe": True}], "old": None}
    assert merged(tree, patch, definition).get("fruit") == [{"id": 1}, {"id": 2, "ripe": True}]
    assert merged(tree, patch).read() == obj("shop.example/v1/Tree", "t", fruit=patch["fruit"])


def test_directives_on_mappings():
    secret = obj("Secret", "s", data={"a": "1"}, stringData={"b": "2"})
    patch = {"data": {"$patch": "replace", "c": "3"}, "stringData": {"$patch": "delete"}}
    assert merged(secret, patch).read() == obj("Secret", "s", data={"c": "3"})
    with pytest.raises(mf.TransformError, match="lacks its merge key 'name'"):
        merged(deployment(), in_pod(containers=[{"image": "x"}]))


def test_a_merge_patch_that_names_an_object_is_its_own_target():
    text = stream(obj("Secret", "a", type="x"), {**obj("Secret", "b"), "$patch": "delete"})
    result = mf.Manifest([obj("Secret", name) for name in "abc"]).apply(mf.Patch(text=text))
    assert (names(result), result.one(name="a").get("type")) == (["Secret/a", "Secret/c"], "x")


def test_a_target_that_misses_or_says_nothing():
    with pytest.raises(mf.SelectionError, match=r"closest: Deployment/web .*optional"):
        fixed(RENDERED, mf.Patch({"kind": "Deployment", "name": "wbe"}, merge={"a": 1}))
    assert (
        mf.dumps(fixed(RENDERED, mf.Patch({"name": "x"}, merge={"a": 1}, optional=True)))
        == RENDERED
    )
    for target in (None, {}, {"labels": " "}, mf.Selector()):
        with pytest.raises(mf.ConfigError, match='"all" is everything'):
            mf.Patch(target, merge={"a": 1})


def generated_pod(rng, patching):
    def items(key, values, make):
        chosen = [{key: value, **make()} for value in rng.sample(values, rng.randint(1, 3))]
        if patching and rng.random() < 0.25:
            chosen[0] = {key: chosen[0][key], "$patch": "delete"}
        elif patching and rng.random() < 0.1:
            chosen.append({"$patch": "replace"})
        return chosen

    def text():
        return rng.choice(["x", "y", "z"])

    def container():
        env = items("name", list("ABCD"), lambda: {"value": text()})
        ports = items("containerPort", [1, 2, 3, 4], lambda: {"name": text()})
        fields = {
            "image": rng.choice(["i", None]) if patching else "old",
            "args": [text(), text()],
            "env": env,
            "ports": ports,
        }
        return {name: value for name, value in fields.items() if not patching or rng.random() < 0.6}

    containers = [
        {"name": name, **container()}
        for name in rng.sample("abc", rng.randint(1, 3) if patching else 3)
    ]
    volumes = items("name", list("uvwx"), lambda: {"emptyDir": {"medium": text()}})
    return {
        "containers": containers,
        "volumes": volumes,
        "tolerations": [{"key": text()}],
        "nodeSelector": {text(): text()},
    }


@pytest.mark.parametrize("seed", range(25))
def test_strategic_merge_agrees_with_kubectl(seed):
    rng = random.Random(seed)
    text = stream(*(deployment(f"d{number}", **generated_pod(rng, False)) for number in range(8)))
    patch = in_pod(**generated_pod(rng, True))
    ours = fixed(text, mf.Patch("all", merge=patch))
    assert [resource.read() for resource in ours] == kubectl_reads(
        text, json.dumps(patch), "strategic"
    )


def test_kubectl_differs_as_the_manual_says():
    def theirs(body, patch):
        return kubectl_reads(stream(body), json.dumps(patch), "strategic")[0]

    service = obj("Service", "dns", spec={"ports": [{"port": 53, "protocol": "UDP"}]})
    tcp = {"spec": {"ports": [{"port": 53, "protocol": "TCP"}]}}
    assert (
        len(theirs(service, tcp)["spec"]["ports"]),
        len(merged(service, tcp).get("spec", "ports")),
    ) == (1, 2)
    assert theirs(service, {"spec": {"$patch": "delete"}})["spec"] == {}
    with pytest.raises(AssertionError, match="strategic merge patch"):
        theirs(obj("shop.example/v1/Tree", "t"), {"a": 1})


def test_a_lone_container_without_a_name_is_merged():
    def service(**container):
        return {"spec": {"template": {"spec": {"containers": [container]}}}}

    env = [{"name": "A", "value": "1"}]
    body = obj("serving.knative.dev/v1/Service", "a") | service(image="a:1", env=env)
    for given in ({"image": "a:2"}, {"name": "main", "tty": True}):
        result = fixed([body], mf.Patch("all", merge=service(**given))).one()
        assert result.get("spec") == service(**{"image": "a:1", "env": env, **given})["spec"]


def test_an_operators_pod_fields_merge_even_without_containers():
    body = obj("monitoring.coreos.com/v1/Prometheus", "a", spec={"volumes": [{"name": "a"}]})
    result = fixed([body], mf.Patch("all", merge={"spec": {"volumes": [{"name": "b"}]}})).one()
    assert {each["name"] for each in result.get("spec", "volumes")} == {"a", "b"}


@pytest.mark.parametrize(
    "text",
    [
        "metadata: {name: any, annotations: {port: 80, scrape: true}}",
        "kind: Secret\nmetadata: {annotations: {port: 80, scrape: true}}",
        "kind: List\nitems: [{metadata: {annotations: {port: 80, scrape: true}}}]",
    ],
)
def test_a_pasted_patch_keeps_the_identity_and_writes_annotations_as_strings(text):
    result = fixed([obj("ConfigMap", "a")], mf.Patch({"kind": "ConfigMap"}, patch=text)).one()
    assert str(result) == "ConfigMap/a"
    assert result.get("metadata", "annotations") == {"port": "80", "scrape": "true"}


def test_a_patch_cannot_take_the_metadata_away():
    with pytest.raises(mf.TransformError, match="leaves no metadata"):
        fixed([obj("ConfigMap", "a")], mf.Patch("all", merge={"metadata": {"$patch": "delete"}}))
