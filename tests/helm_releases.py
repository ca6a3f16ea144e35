"""Installs and upgrades of small charts, in all sorts of hook and object."""

import copy
import itertools

from support import crd, obj, stream, write_tree
from sync_stories import TEXT, custom, hook, twice_set

EVERY_TIME = {"helm.sh/hook": "pre-install,pre-upgrade"}
KEEP = {"helm.sh/resource-policy": "keep"}
MARKS = {
    "plain": {},
    "kept": KEEP,
    "hook": EVERY_TIME,
    "kepthook": EVERY_TIME | KEEP,
    "once": {"helm.sh/hook": "pre-install"},
    "late": {"helm.sh/hook": "post-install,post-upgrade"},
    "passing": EVERY_TIME | {"helm.sh/hook-delete-policy": "hook-succeeded"},
    "staying": EVERY_TIME | {"helm.sh/hook-delete-policy": "hook-failed"},
    "test": {"helm.sh/hook": "test"},
}
CRD_MARKS = ("plain", "kept", "hook", "folder", "absent")
ALL_UPGRADES = [
    *(("map", *pair) for pair in itertools.product([*MARKS, "absent"], repeat=2)),
    *(("crd", *pair) for pair in itertools.product(CRD_MARKS, repeat=2)),
]
FEW = [
    ("crd", "plain", "folder"),
    ("crd", "folder", "plain"),
    ("map", "kept", "hook"),
    ("map", "staying", "staying"),
]
FILLER = obj("ConfigMap", "filler")


def version_of(kind, mark, value):
    """The templates and the crds/ of a chart that has the object so marked, or lacks it."""
    body = crd("Subject") if kind == "crd" else obj("ConfigMap", "subject")
    body["metadata"] |= {"labels": {"value": value}, "annotations": MARKS.get(mark, {})}
    return [FILLER, *([body] if mark in MARKS else [])], [body] if mark == "folder" else []


def nameless(annotations):
    return FILLER | {"metadata": {"generateName": "made-", "annotations": annotations}}


DEFINITION, CUSTOM = custom("Pool", TEXT, {"text": "a"})
INSTALLS = {
    **{
        f"generated-{mark}": ([nameless(MARKS[mark])], [])
        for mark in ("plain", "hook", "passing", "staying")
    },
    "crd-in-templates": ([DEFINITION, CUSTOM], []),
    "crd-in-folder": ([CUSTOM], [DEFINITION]),
    "crd-as-hook": ([hook(copy.deepcopy(DEFINITION), "pre-install"), CUSTOM], []),
    "null-field": ([CUSTOM | {"spec": {"text": None}}], [DEFINITION]),
    **{
        f"twin-{mark}": ([FILLER, obj("ConfigMap", "filler", annotations=MARKS[mark])], [])
        for mark in ("passing", "test")
    },
    "twin-hooks": ([obj("ConfigMap", "a", annotations=MARKS[m]) for m in ("once", "late")], []),
    "upgrade-hook-first": (
        [hook(obj("ConfigMap", "a", "shop-own"), "pre-upgrade"), obj("Namespace", "shop-own")],
        [],
    ),
    "repeated-variable": ([twice_set()], []),
    "large": ([obj("ConfigMap", "a", data={"text": "word " * 60_000})], []),
    "namespace-last": ([obj("ConfigMap", "a", "shop-own"), obj("Namespace", "shop-own")], []),
}


def write_chart(folder, name, templates, crds):
    """The `name` takes the place of "shop" in the objects."""
    files = {"Chart.yaml": {"apiVersion": "v2", "name": "shop", "version": "1.0.0"}}
    for place, objects in {"templates": templates, "crds": crds}.items():
        if objects:
            files[f"{place}/all.yaml"] = stream(*objects).replace("shop", name)
    return write_tree(folder, files)
