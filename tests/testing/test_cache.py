"""A fixture gives what the plain render would give now."""

import sys

import pytest
from support import execute, need, write_tree

CHART = {
    "chart/Chart.yaml": {"apiVersion": "v2", "name": "app", "version": "1.0.0"},
    "chart/templates/page_cache/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
    "data: {random: r{{ randAlphaNum 20 }}}\n",
    # Helm would follow this reference, if it saw the file.
    "chart/drafts/values.schema.json": '{"$ref": "parts/sides.json"}',
    "chart/.helmignore": "drafts/\n",
    "values.yaml": "a: 1\n",
    "wrapper": '#!/bin/sh\nexec helm "$@"\n',
}
TWO_TESTS = """\
import os, pathlib
os.chdir(pathlib.Path(__file__).parent)
seen = []

def test_first(render_chart):
    seen.append(render_chart("chart", {options}))
    seen[0].one().set_label("changed", "here")
    {between}

def test_second(render_chart):
    second = render_chart("chart", {options}).one()
    assert second.labels == {{}}
    assert (second.get("data") == seen[0].one().get("data")) == {is_shared}
"""
EDIT = 'open("{}", "a").write("\\n")'.format


@pytest.mark.parametrize(
    ("options", "between", "is_shared"),
    [
        ('args=["--set", "path=/"]', "", True),
        ("", EDIT("chart/templates/page_cache/a.yaml"), False),
        ("", EDIT("chart/drafts/values.schema.json"), True),
        ('values_files=["values.yaml"]', EDIT("values.yaml"), False),
        ('args=["-f", "values.yaml"]', EDIT("values.yaml"), False),
        ('args=["--set-file", "a=values.yaml"]', "", False),
        ('binary="./wrapper"', "", False),
    ],
)
def test_two_tests_share_a_render_only_if_all_its_inputs_are_known(
    tmp_path, options, between, is_shared
):
    need("helm")
    code = TWO_TESTS.format(options=options, between=between, is_shared=is_shared)
    write_tree(tmp_path, CHART | {"test_two.py": code})
    done = execute(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", cwd=tmp_path)
    assert done.returncode == 0 and "2 passed" in done.stdout, done.stdout


def test_one_test_that_asks_twice_sees_a_charts_random_values(render_chart, tmp_path):
    need("helm")
    chart = write_tree(tmp_path, CHART) / "chart"
    assert render_chart(chart) != render_chart(chart)


def test_a_helmfile_is_rendered_each_time(render_helmfile, tmp_path):
    need("helm", "helmfile")
    state = 'releases: [{name: \'{{ exec "cat" (list "../name") }}\', chart: ../chart}]\n'
    write_tree(tmp_path, CHART | {"deploy/helmfile.yaml.gotmpl": state})
    for name in ("one", "two"):
        write_tree(tmp_path, {"name": name})
        assert render_helmfile(tmp_path / "deploy").one().origin.release == name
