"""Pasted entries of a kustomization, held to the real kustomize."""

import pytest
import yaml
from support import cli, deployment, execute, need, obj, output_of, stream, write_tree

OBJECTS = [
    obj("ConfigMap", "settings", data={"a": "1"}),
    obj("ConfigMap", "settings", "other", data={"a": "1"}),
    deployment("web", "other"),
]
SETTINGS = {"kind": "ConfigMap", "name": "settings", "namespace": "other"}


def patch(content, **fields):
    return {"patch": yaml.safe_dump(content), **fields}


RENAME = [{"op": "replace", "path": "/metadata/name", "value": "renamed"}]
CASES = {
    "no namespace": {"patches": [patch(obj("ConfigMap", "settings", data={"a": "2"}))]},
    "default": {"patches": [patch(obj("ConfigMap", "settings", "default", data={"a": "2"}))]},
    "delete": {"patches": [patch(obj("ConfigMap", "settings") | {"$patch": "delete"})]},
    "kind change alone": {
        "patches": [
            patch(obj("ConfigMap", "x"), target=SETTINGS, options={"allowKindChange": True})
        ]
    },
    "name change alone": {
        "patches": [patch(obj("Secret", "x"), target=SETTINGS, options={"allowNameChange": True})]
    },
    "earlier name": {
        "patches": [
            patch(RENAME, target=SETTINGS),
            patch([{"op": "add", "path": "/data/b", "value": "2"}], target=SETTINGS),
        ]
    },
    "replace of a missing key": {
        "patches": [patch([{"op": "replace", "path": "/data/b", "value": "2"}], target=SETTINGS)]
    },
    "unquoted annotations": {
        "patches": [patch(obj("ConfigMap", "settings", annotations={"port": 80, "scrape": True}))]
    },
    "a List": {
        "patches": [patch(obj("List", None, items=[obj("ConfigMap", "settings", data={"a": "2"})]))]
    },
    "chained images": {
        "images": [{"name": "nginx", "newName": "proxy"}, {"name": "proxy", "newTag": "v2"}]
    },
}


@pytest.mark.parametrize("entries", CASES.values(), ids=CASES)
def test_the_result_is_that_of_kustomize(entries, tmp_path):
    need("kustomize")
    steps = [{"patch": each} for each in entries.get("patches", ())]
    steps += [{"images": {"images": entries["images"]}}] if "images" in entries else []
    files = {
        "in.yaml": stream(*OBJECTS),
        "kustomization.yaml": {"resources": ["in.yaml"], **entries},
        "fixups.yaml": {"transforms": steps},
    }
    write_tree(tmp_path, files)
    theirs = output_of(execute("kustomize", "build", tmp_path))
    ours = output_of(cli("--config", "fixups.yaml", "-f", "in.yaml", cwd=tmp_path))
    assert sorted(map(yaml.dump, yaml.safe_load_all(ours))) == sorted(
        map(yaml.dump, yaml.safe_load_all(theirs))
    )


def test_a_targets_pattern_cannot_hang(tmp_path):
    step = patch(RENAME, target={"kind": "Config.*", "name": "(a+)+b"})
    write_tree(tmp_path, {"fixups.yaml": {"transforms": [{"patch": step}]}})
    done = cli("--config=fixups.yaml", stdin=stream(obj("ConfigMap", "a" * 200)), cwd=tmp_path)
    assert done.returncode == 1 and "nothing matches" in done.stderr
