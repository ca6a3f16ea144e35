"""The verdicts of `--applied-by helm` beside what Helm 3 and Helm 4 did to a real API server."""

from functools import cache

import pytest
from helm_releases import ALL_UPGRADES, INSTALLS, version_of, write_chart
from records import recorded
from support import execute, output_of

import manifest_fixups as mf
from manifest_fixups import render


@pytest.fixture
def major(helm):
    return 4 if output_of(execute(helm, "version", "--short")).startswith("v4") else 3


@pytest.fixture
def applier(major):
    return {"applied_by": "helm", "sync_options": ["ServerSideApply=true"] if major == 4 else []}


def test_diff_foresees_what_an_upgrade_refuses_and_deletes(helm, major, applier, tmp_path):
    @cache
    def rendered(*version):
        chart = write_chart(tmp_path / "-".join(version), "shop", *version_of(*version))
        return render.chart(chart, namespace="shop", binary=helm)

    record = recorded(f"helm-{major}-upgrades")
    for case in ALL_UPGRADES:
        (kind, before, after), verdict = case, record[" ".join(case)]
        new = rendered(kind, after, "new")
        changes = mf.diff(rendered(kind, before, "old"), new, **applier)
        assert any(each.refusal for each in changes) == (verdict == "fails"), case
        if verdict in ("deletes", "keeps"):
            is_deleted = any(each.pruned or each.made_anew for each in changes)
            assert is_deleted == (verdict == "deletes"), case
        if before == after:
            rules = [each.rule for each in mf.check(new, namespace="shop", **applier)]
            assert ("hook-left-behind" in rules) == (verdict == "fails"), case


def test_check_foresees_what_an_install_refuses(helm, major, applier, tmp_path):
    said = {}
    for name, objects in INSTALLS.items():
        chart = write_chart(tmp_path / name, "shop", *objects)
        found = mf.check(
            render.chart(chart, namespace="shop", binary=helm), namespace="shop", **applier
        )
        said[name] = "fails" if any(each.severity == "error" for each in found) else "works"
    assert said == recorded(f"helm-{major}-installs")
