"""Every step and subcommand on a stream, and on one of ten times the size."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import streams
import yaml

TENTH = 1000  # objects
_POD = {"template": {"spec": {"containers": [{"name": "app", "tty": True}]}}}
STEPS = {
    "patch": {"target": {"kind": "Deployment"}, "merge": {"spec": _POD}},
    "pods": {"containers": {"defaults": {"resources": {"requests": {"cpu": "10m"}}}}},
    "images": {"registries": {"registry.example": "mirror.example"}},
    "rename": {"target": "all", "prefix": "pr-"},
    "labels": {"target": "all", "set": {"team": "a"}, "podTemplates": True},
    "annotations": {"target": "all", "set": {"team": "a"}},
    "checksums": {},
    "drop": {"target": {"kind": "Service"}},
    "keep": {"target": {"kind": "Service"}},
    "syncOptions": {"target": "all", "options": ["Prune=false"]},
    "syncWave": {"target": "all", "wave": 1},
}
FLAGS = {
    "the main job": "-n apps --create-namespaces --instance demo",
    "--override-namespace": "-n other --override-namespace",
    "--map-namespace": "--map-namespace apps=other",
    "--preview": "-n apps --preview pr-7",
    "--order install --hooks install": "--order install --hooks install --server-side-large",
    "--sync-plan": "-n apps --sync-plan",
    "--diff --explain": "-n other --instance other --diff --explain",
    "--output-dir": "--output-dir {folder}/out",
    "check": "check -n apps",
    "images (the subcommand)": "images",
}
_ADD_AT_FRONT = """
import sys, manifest_fixups as mf
manifest = mf.load(sys.argv[1])
for each in manifest.select(kind="Service"):
    manifest.one(kind="Service", name=each.name)
    manifest.add({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": each.name}}, index=0)
mf.dump(manifest, sys.stdout.buffer)
"""


def jobs(folder: Path, size: int) -> Iterator[tuple[str, list[object]]]:
    """Each job's name and command. Its files are written to `folder`."""
    folder.mkdir()

    def write(name: str, text: str) -> Path:
        (folder / name).write_text(text)
        return folder / name

    def each(name: str, line: Callable[[int], str], count: int = size) -> Path:
        return write(name, "".join(map(line, range(count))))

    def with_step(name: str, options: object, stream: Path) -> list[object]:
        config = write(f"{name}-{stream.stem}.json", json.dumps({"transforms": [{name: options}]}))
        return ["manifest-fixups", "--config", config, "-f", stream]

    # Each Deployment uses its own ConfigMap, and one hook in each release needs it too.
    releases = range(size // 5)
    source = write("in.yaml", "".join(streams.linked_release(f"r{n}") for n in releases))
    for name, options in STEPS.items():
        yield name, with_step(name, options, source)
    for name, flags in FLAGS.items():
        yield name, ["manifest-fixups", *flags.format(folder=folder).split(), "-f", source]
    changed = write("new.yaml", source.read_text().replace("1.2.3", "1.2.4"))
    yield "diff", ["manifest-fixups", "diff", source, changed]
    items = "".join(f"- {_object('ConfigMap', f'c{n}')}\n" for n in range(size))
    head = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nfunctionConfig: {namespace: a}"
    listed = write("list.yaml", f"{head}\nitems:\n{items}")
    yield "krm", ["sh", "-c", 'exec manifest-fixups krm < "$0"', listed]
    (folder / "app").mkdir()
    write("app/in.yaml", source.read_text())
    yield (
        "cmp generate",
        ["sh", "-c", 'cd "$0" && exec manifest-fixups cmp generate', folder / "app"],
    )
    chart = str(Path(__file__).parents[1] / "examples/helmfile/charts/app")
    state = {
        "releases": [
            {"name": f"r{n}", "namespace": "a", "chart": chart} for n in range(size // 200)
        ]
    }
    yield (
        "helmfile, 5 and 50 releases",
        ["manifest-fixups", "helmfile", "--", "-f", write("helmfile.yaml", yaml.safe_dump(state))],
    )
    yield "one() and add(index=0)", [sys.executable, "-c", _ADD_AT_FRONT, source]

    spread = each("spread.yaml", lambda n: f"---\n{_object('Secret', 'pull', f'n{n}')}\n")
    yield "add of one name to many namespaces", with_step("add", {"files": [str(spread)]}, source)
    kinds = each("kinds.yaml", lambda n: _CUSTOM_KIND.format(n=n), size // 5)
    merge = {"target": {"group": "x.example"}, "merge": {"spec": {"a": 1}}}
    yield "a merge over many custom kinds", with_step("patch", merge, kinds)
    variables = "".join(f"    - name: E{n}\n      value: a\n" for n in range(size))
    pod = write(
        "pod.yaml",
        f"apiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - name: a\n    env:\n{variables}",
    )
    container = {"name": "a", "env": [{"name": f"E{n}", "value": "b"} for n in range(size)]}
    merge = {"target": "all", "merge": {"spec": {"containers": [container]}}}
    yield "a merge of long keyed lists", with_step("patch", merge, pod)


def _object(kind: str, name: str, namespace: str = "") -> str:
    metadata = {"name": name, "namespace": namespace}
    return json.dumps({"apiVersion": "v1", "kind": kind, "metadata": metadata})


_CUSTOM_KIND = """\
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: k{n}s.x.example
spec:
  group: x.example
  names: {{kind: K{n}}}
---
apiVersion: x.example/v1
kind: K{n}
metadata:
  name: a
"""
