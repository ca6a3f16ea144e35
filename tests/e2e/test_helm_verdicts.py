"""What Helm 3 and Helm 4 do to a real API server, as tests/checks/test_recorded_helm.py has it."""

import json
import os

import pytest
from helm_releases import ALL_UPGRADES, FEW, INSTALLS, version_of, write_chart
from records import hold_to_record
from support import execute, output_of

pytestmark = [
    pytest.mark.e2e,
    pytest.mark.xdist_group("cluster"),
    pytest.mark.usefixtures("cluster"),
]


class Release:
    """Its name is also its namespace, and takes the place of "shop" in its objects."""

    def __init__(self, helm, folder, name):
        is_helm_4 = output_of(execute(helm, "version", "--short")).startswith("v4")
        self.helm, self.folder, self.major = helm, folder, 4 if is_helm_4 else 3
        self.name = f"{name}-{self.major}"

    def upgrade(self, version, templates, crds=()):
        """Helm's message, if it fails."""
        chart = write_chart(self.folder / version, self.name, templates, crds)
        place = ("--namespace", self.name, "--create-namespace")
        done = execute(self.helm, "upgrade", "--install", self.name, chart, *place)
        return done.stderr if done.returncode else ""

    def uids(self):
        found = execute("kubectl", "get", "configmaps,crds", "-n", self.name, "-ojson")
        metadata = [each["metadata"] for each in json.loads(output_of(found))["items"]]
        return {each["name"]: each["uid"] for each in metadata if "deletionTimestamp" not in each}


def test_the_recorded_verdicts_of_upgrades(helm, tmp_path):
    verdicts = {}
    for case in ALL_UPGRADES if os.environ.get("ALL_STORIES") else FEW:
        kind, before, after = case
        release = Release(helm, tmp_path / "-".join(case), "-".join(case))
        name = f"subjects.{release.name}.example" if kind == "crd" else "subject"
        assert not release.upgrade("old", *version_of(kind, before, "old"))
        was = release.uids().get(name)
        if release.upgrade("new", *version_of(kind, after, "new")):
            verdicts[" ".join(case)] = "fails"
        else:
            is_deleted = was and release.uids().get(name) != was
            verdicts[" ".join(case)] = "deletes" if is_deleted else "keeps" if was else "had none"
    hold_to_record(f"helm-{release.major}-upgrades", verdicts)


def test_the_recorded_verdicts_of_installs(helm, tmp_path):
    verdicts = {}
    for name, (templates, crds) in INSTALLS.items():
        release = Release(helm, tmp_path / name, name)
        verdicts[name] = "fails" if release.upgrade("first", templates, crds) else "works"
    hold_to_record(f"helm-{release.major}-installs", verdicts)
