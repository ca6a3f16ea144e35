"""Holds the verdicts of `--applied-by helm` to what Helm 3 and Helm 4 do to a real API server."""

import copy
import itertools
import json
import os

import pytest
from support import crd, execute, obj, output_of, stream, write_tree
from sync_stories import TEXT, custom, hook, twice_set

import manifest_fixups as mf
from manifest_fixups import render

pytestmark = [
    pytest.mark.e2e,
    pytest.mark.xdist_group("cluster"),
    pytest.mark.usefixtures("cluster"),
]

CHART = {"apiVersion": "v2", "name": "shop", "version": "1.0.0"}


class Release:
    """Its name is also its namespace, and takes the place of "shop" in its objects."""

    def __init__(self, helm, folder, name):
        is_helm_4 = output_of(execute(helm, "version", "--short")).startswith("v4")
        self.helm, self.folder, self.name = helm, folder, f"{name}-{4 if is_helm_4 else 3}"
        options = ["ServerSideApply=true"] if is_helm_4 else []
        self.applier = {"applied_by": "helm", "sync_options": options}

    def upgrade(self, version, templates, crds=()):
        """The render, and Helm's message if it fails."""
        folders = {"templates": templates, "crds": crds}
        own = {
            f"{folder}/all.yaml": stream(*objects).replace("shop", self.name)
            for folder, objects in folders.items()
            if objects
        }
        chart = write_tree(self.folder / version, {"Chart.yaml": CHART, **own})
        place = ("--namespace", self.name, "--create-namespace")
        done = execute(self.helm, "upgrade", "--install", self.name, chart, *place)
        rendered = render.chart(chart, namespace=self.name, binary=self.helm)
        return rendered, done.stderr if done.returncode else ""

    def uids(self):
        found = execute("kubectl", "get", "configmaps,crds", "-n", self.name, "-ojson")
        metadata = [each["metadata"] for each in json.loads(output_of(found))["items"]]
        return {each["name"]: each["uid"] for each in metadata if "deletionTimestamp" not in each}

    def rules(self, rendered, severity):
        found = mf.check(rendered, namespace=self.name, **self.applier)
        return [each.rule for each in found if each.severity == severity]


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


@pytest.mark.parametrize(
    ("kind", "before", "after"), ALL_UPGRADES if os.environ.get("ALL_STORIES") else FEW
)
def test_diff_foresees_what_an_upgrade_refuses_and_deletes(helm, tmp_path, kind, before, after):
    release = Release(helm, tmp_path, f"{kind}-{before}-{after}")
    name = f"subjects.{release.name}.example" if kind == "crd" else "subject"
    old, failure = release.upgrade("old", *version_of(kind, before, "old"))
    assert not failure
    was = release.uids().get(name)
    new, failure = release.upgrade("new", *version_of(kind, after, "new"))
    changes = mf.diff(old, new, **release.applier)
    assert any(each.refusal for each in changes) == bool(failure), failure
    if was and not failure:
        is_deleted = release.uids().get(name) != was
        assert any(each.pruned or each.made_anew for each in changes) == is_deleted
    if before == after:
        assert ("hook-left-behind" in release.rules(new, "warning")) == bool(failure)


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


@pytest.mark.parametrize("name", INSTALLS)
def test_check_foresees_what_an_install_refuses(helm, tmp_path, name):
    release = Release(helm, tmp_path, name)
    rendered, failure = release.upgrade("first", *INSTALLS[name])
    assert bool(release.rules(rendered, "error")) == bool(failure), failure
