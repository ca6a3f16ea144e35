"""`--jobs` and `--cache`."""

import os
import shutil

import pytest
from repositories import PASSWORD, USERNAME, serving
from support import cli, execute, need, output_of, refusal_of, write_tree

from manifest_fixups.render import _render_cache

TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  word: {{ required "a word is needed" .Values.word }}
  file: {{ .Files.Get "file" | quote }}
  version: {{ .Capabilities.KubeVersion.Minor | quote }}
"""
# This Helm logs its renders, and is slow enough for helmfile to have cleaned up long before.
SLOW_HELM = """\
#!/bin/sh
[ "$1" = template ] && echo "$$" >> "$(dirname "$0")/renders" && sleep "${DELAY:-0}"
[ "$*" = version ] && echo "$BUILD"
exec helm "$@"
"""


def release(name, **fields):
    return {"name": name, "namespace": name, "chart": "./app", "values": [{"word": name}], **fields}


@pytest.fixture
def folder(tmp_path):
    need("helmfile", "helm")
    files = {
        "app/Chart.yaml": {"apiVersion": "v2", "name": "app", "version": "1.0.0"},
        "app/templates/all.yaml": TEMPLATE,
        "app/file": "first",
        "slow-helm": SLOW_HELM,
        "helmfile.yaml": {"releases": [release("a"), release("b")]},
    }
    return write_tree(tmp_path / "repository", files)


def render(folder, *flags, **env):
    (folder / "renders").write_text("")
    return cli("helmfile", f"--helm-binary={folder}/slow-helm", *flags, cwd=folder, env=env)


def renders(folder):
    return (folder / "renders").read_text().split()


def test_the_output_is_that_of_one_job_whatever_helmfile_and_its_hooks_change(folder):
    need("kustomize")
    hook = {"events": ["cleanup"], "command": "sh", "args": ["-c", "echo second > app/file"]}
    patch = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"x": "y"}}
    releases = [
        release("a", hooks=[hook]),
        release("b"),
        release("c", strategicMergePatches=[patch]),
    ]
    releases.append(release("d", set=[{"name": "other", "file": "app/Chart.yaml"}]))
    write_tree(folder, {"helmfile.yaml": {"releases": releases}})
    alone = output_of(render(folder, "--jobs=1"))
    write_tree(folder, {"app/file": "first"})
    assert output_of(render(folder, "--jobs=2", DELAY=0.5)) == alone
    assert "first" in alone and "second" in alone


def test_a_failure_names_its_release_and_leaves_nothing_behind(folder, tmp_path):
    releases = [release("good"), release("wordless", values=[]), *map(release, "cdef")]
    write_tree(folder, {"helmfile.yaml": {"releases": releases}})
    (scratch := tmp_path / "tmp").mkdir()
    said = refusal_of(render(folder, "--jobs=3", DELAY=0.3, TMPDIR=scratch))
    assert "release wordless in wordless" in said and "a word is needed" in said
    assert not list(scratch.iterdir())
    for pid in renders(folder):
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


def test_the_timeout_covers_renders_that_outlast_helmfile(folder):
    assert "did not finish" in refusal_of(render(folder, "--jobs=2", "--timeout=3", DELAY=50))


CHANGES = {
    "a chart's file": ({"app/file": "second"}, [], {}, 2),
    "a new template": ({"app/templates/_more.tpl": "{{/* */}}"}, [], {}, 2),
    "values": (
        {"helmfile.yaml": {"releases": [release("a"), release("b", values=[{"word": "x"}])]}},
        [],
        {},
        1,
    ),
    "a namespace": (
        {"helmfile.yaml": {"releases": [release("a"), release("b", namespace="x")]}},
        [],
        {},
        1,
    ),
    "an argument": ({}, ["--", "--kube-version=1.30.0"], {}, 2),
    "Helm's version": ({}, [], {"BUILD": "newer"}, 2),
    "nothing": ({}, [], {}, 0),
}


@pytest.mark.parametrize(("files", "flags", "env", "misses"), CHANGES.values(), ids=CHANGES)
def test_each_input_is_in_the_key(folder, tmp_path, files, flags, env, misses):
    cache = f"--cache={tmp_path}/cache"
    output_of(render(folder, cache))
    write_tree(folder, files)
    cached = output_of(render(folder, cache, *flags, **env))
    assert len(renders(folder)) == misses
    assert cached == output_of(render(folder, "--jobs=1", *flags))


def test_entries_are_private_and_separate_and_a_damaged_one_is_a_miss(folder, tmp_path):
    cache = tmp_path / "cache"
    first = output_of(render(folder, "--cache", cache))
    assert {each.stat().st_mode & 0o077 for each in (cache, *cache.iterdir())} == {0}
    entry = next(cache.iterdir())
    entry.write_bytes(entry.read_bytes()[:-9])
    assert (output_of(render(folder, "--cache", cache)), len(renders(folder))) == (first, 1)
    output_of(render(other := shutil.copytree(folder, tmp_path / "other"), "--cache", cache))
    assert len(renders(other)) == 2


def test_a_local_subchart_counts_by_its_content(folder, tmp_path):
    dependency = {"name": "part", "version": "1.0.0", "repository": "file://../part"}
    described = {"apiVersion": "v2", "version": "1.0.0"}
    files = {"part/Chart.yaml": described | {"name": "part"}, "part/values.yaml": "a: 1\n"}
    write_tree(
        folder,
        files | {"app/Chart.yaml": described | {"name": "app", "dependencies": [dependency]}},
    )
    counts = []
    for text in ("a: 1\n", "a: 1\n", "a: 2\n"):
        write_tree(folder, {"part/values.yaml": text})
        os.utime(folder / "part/values.yaml", (len(counts), len(counts)))
        output_of(render(folder, "--cache", tmp_path / "cache"))
        counts.append(len(renders(folder)))
    assert counts == [2, 0, 2]


def test_a_remote_chart_is_cached_only_at_a_fixed_version(folder, tmp_path):
    output_of(execute("helm", "package", folder / "app", "-d", tmp_path / "served"))
    output_of(execute("helm", "repo", "index", tmp_path / "served"))
    with serving(tmp_path / "served") as server:
        repository = {"name": "r", "url": server.url, "username": USERNAME, "password": PASSWORD}
        releases = [
            release(n, chart="r/app", version=v) for n, v in (("a", "1.0.0"), ("b", "^1.0.0"))
        ]
        write_tree(folder, {"helmfile.yaml": {"repositories": [repository], "releases": releases}})
        flags, env = ("--cache", tmp_path / "cache"), {"HELM_CONFIG_HOME": tmp_path / "config"}
        assert output_of(render(folder, *flags, **env)) == output_of(render(folder, *flags, **env))
    assert len(renders(folder)) == 1


def test_a_release_with_a_flag_that_reads_more_is_not_cached(folder, tmp_path):
    reads = release("a", set=[{"name": "other", "file": "app/file"}])
    write_tree(folder, {"helmfile.yaml": {"releases": [reads]}})
    output_of(render(folder, "--cache", tmp_path / "cache"))
    assert not list((tmp_path / "cache").iterdir())


def test_the_oldest_entries_go_when_the_cache_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(_render_cache, "MOST_BYTES", 300)
    cache, keys = _render_cache.RenderCache(tmp_path, "app"), [digit * 64 for digit in "012"]
    (tmp_path / "notes").write_text("x" * 999)
    for age, key in enumerate(keys):
        cache.put(key, b"x" * 100)
        os.utime(next(tmp_path.glob(f"*{key}*")), (age, age))
    cache.trim()
    assert [bool(cache.get(key)) for key in keys] == [False, True, True]
    assert (tmp_path / "notes").exists()


def test_a_cache_inside_the_chart_is_no_change_to_it(folder):
    for expected in (2, 0):
        output_of(render(folder, "--cache=app/cache"))
        assert len(renders(folder)) == expected
