import json
import re

import pytest
from support import HEAD, cli, deployment, execute, need, obj, output_of, refusal_of, write_tree

import manifest_fixups as mf


def test_krm_under_kustomize_keeps_hashed_names(tmp_path):
    need("kustomize")
    wipe = {
        "patch": {
            "target": "all",
            "json": [{"op": "add", "path": "/metadata/annotations", "value": {"a": "b"}}],
        }
    }
    spec = {"namespace": "shop", "createNamespaces": True, "transforms": [wipe]}
    marker = {"config.kubernetes.io/function": "exec: {path: ./fix}"}
    kustomization = {
        "resources": ["web.yaml"],
        "configMapGenerator": [{"name": "settings", "literals": ["on=yes"]}],
        "transformers": ["fixups.yaml"],
    }
    files = {
        "kustomization.yaml": kustomization,
        "web.yaml": deployment(volumes=[{"name": "v", "configMap": {"name": "settings"}}]),
        "fixups.yaml": obj("manifest-fixups/v1/Fixups", "f", annotations=marker, spec=spec),
        "fix": "#!/bin/sh\nexec manifest-fixups krm\n",
    }
    built = execute(
        "kustomize", "build", "--enable-alpha-plugins", "--enable-exec", write_tree(tmp_path, files)
    )
    namespace, config, web = mf.loads(output_of(built))
    assert config.name.startswith("settings-") and config.get("data") == {"on": "yes"}
    assert web.get("spec", "template", "spec", "volumes", 0, "configMap", "name") == config.name
    assert (namespace.name, web.namespace, web.annotations) == ("shop", "shop", {"a": "b"})
    assert "one ResourceList" in refusal_of(cli("krm", stdin=HEAD))


def test_a_config_map_as_kpt_passes_it():
    steps = "transforms: [{labels: {target: all, set: {team: shop}}}]"
    data = {"namespace": "123", "createNamespaces": "true", "fixups.yaml": steps}
    given = obj("config.kubernetes.io/v1/ResourceList", None, items=[obj("Secret", "a")])
    given["functionConfig"] = obj("ConfigMap", "function-input", data=data)
    result = mf.loads(output_of(cli("krm", stdin=json.dumps(given))))
    assert (result.one(kind="Secret").labels["team"], result.one(kind="Namespace").name) == (
        "shop",
        "123",
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"spec": {"namespace": "shop"}}, "under data"),
        ({"binaryData": {"namespace": "c2hvcA=="}}, "under data"),
        ({"data": ["namespace=shop"]}, "under data"),
        ({"data": {"fixups.yaml": "namespace: a\n---\ninstance: b\n"}}, "several documents"),
        ({"data": {"fixups.yaml": ""}}, "it is empty"),
    ],
)
def test_nothing_in_a_config_map_is_passed_over(fields, message):
    given = obj("config.kubernetes.io/v1/ResourceList", None, items=[obj("Secret", "a")])
    given["functionConfig"] = obj("ConfigMap", "function-input", **fields)
    assert message in refusal_of(cli("krm", stdin=json.dumps(given)), 2)


def test_comments_stay_with_their_items_when_others_come_and_go():
    items = "".join(
        f"- # about {name}\n  apiVersion: v1\n  kind: ConfigMap\n  metadata:\n"
        f"    name: {name} # kpt-set: ${{{name}}}\n  data:\n    a: |\n      one\n\n      two\n"
        for name in ("first", "second", "third")
    )
    spec = {"namespace": "shop", "createNamespaces": True}
    spec["transforms"] = [{"drop": {"target": {"name": "first"}}}]
    head = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n"
    given = f"{head}functionConfig: {json.dumps(spec)}\nitems:\n{items}"
    result = mf.loads(output_of(cli("krm", stdin=given)))
    assert {each.name: re.findall("# .*", each.text) for each in result} == {
        "shop": [],
        "second": ["# about second", "# kpt-set: ${second}"],
        "third": ["# about third", "# kpt-set: ${third}"],
    }
