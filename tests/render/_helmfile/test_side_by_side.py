"""`--jobs` and `--cache`."""

import os
import shutil
import sys

import pytest
from repositories import PASSWORD, USERNAME, serving
from support import COMMAND, cli, execute, need, output_of, refusal_of, write_tree

import manifest_fixups as mf
from manifest_fixups.render._helmfile import render_cache

# A render that comes from the cache has the `random` of the one before it.
TEMPLATE = """\
{{- range until (int .Values.work) }}{{ $_ := bcrypt "x" }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  word: {{ required "a word is needed" .Values.word }}
  file: {{ .Files.Get "file" | quote }}
  random: r{{ randAlphaNum 20 }}
"""


def release(name, **fields):
    return {"name": name, "namespace": name, "chart": "./app", "values": [{"word": name}], **fields}


def state(*releases, **more):
    return {"helmfile.yaml": {"releases": list(releases), **more}}


@pytest.fixture
def folder(tmp_path):
    need("helmfile", "helm")
    files = {
        "app/Chart.yaml": {"apiVersion": "v2", "name": "app", "version": "1.0.0"},
        "app/templates/all.yaml": TEMPLATE,
        "app/file": "first",
        **state(release("a"), release("b")),
    }
    return write_tree(tmp_path / "repository", files)


def render(folder, *flags, **env):
    return mf.loads(output_of(cli("helmfile", *flags, cwd=folder, env=env)))


def cached(folder, *flags, **env):
    return render(folder, f"--cache={folder.parent}/cache", *flags, **env)


def field(manifest, key):
    return {each.name: each.get("data", key) for each in manifest}


def rendered_anew(before, after):
    old = field(before, "random")
    return "".join(name for name, value in field(after, "random").items() if old[name] != value)


def test_a_patched_chart_outlasts_helmfiles_cleaning_up(folder):
    need("kustomize")
    patch = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"x": "y"}}
    slow = [{"word": "slow", "work": 10}]
    releases = [release(name, values=slow) for name in "ab"]
    write_tree(folder, state(*releases, release("c", strategicMergePatches=[patch])))
    assert field(render(folder, "--jobs=2"), "x") == {"a": None, "b": None, "c": "y"}


def test_a_failure_names_its_release_and_leaves_nothing_behind(folder, tmp_path):
    write_tree(
        folder, state(release("good"), release("wordless", values=[]), *map(release, "cdef"))
    )
    (scratch := tmp_path / "tmp").mkdir()
    said = refusal_of(cli("helmfile", "--jobs=3", cwd=folder, env={"TMPDIR": scratch}))
    assert "release wordless in wordless" in said and "a word is needed" in said
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_timeout_names_a_release_that_is_too_slow(folder, jobs):
    write_tree(folder, state(release("a", values=[{"word": "a", "work": 9999}])))
    said = refusal_of(cli("helmfile", f"--jobs={jobs}", "--timeout=4", cwd=folder))
    assert "release a in a did not finish" in said


CHANGES = {
    "a chart's file": ({"app/file": "second"}, [], "ab"),
    "a new template": ({"app/templates/_more.tpl": "{{/* */}}"}, [], "ab"),
    "values": (state(release("a"), release("b", values=[{"word": "x"}])), [], "b"),
    "a namespace": (state(release("a"), release("b", namespace="x")), [], "b"),
    "an argument": ({}, ["--", "--kube-version=1.30.0"], "ab"),
    "Helm": ({}, ["--helm-binary", os.environ.get("HELM3", "helm3")], "ab"),
    "nothing": ({}, [], ""),
}


@pytest.mark.parametrize(("files", "flags", "misses"), CHANGES.values(), ids=CHANGES)
def test_each_input_is_in_the_key(folder, files, flags, misses):
    need(os.environ.get("HELM3", "helm3"))
    before = cached(folder)
    assert rendered_anew(before, cached(write_tree(folder, files), *flags)) == misses


@pytest.mark.parametrize(
    ("flags", "env"),
    [
        (["--", "-e", "prod"], {}),
        ([], {"HELMFILE_ENVIRONMENT": "prod"}),
        (["--", "--state-values-set", "stage=prod"], {}),
        (["--", "-f", "prod.yaml"], {}),
        ([], {"KUBECONFIG": "prod.kubeconfig"}),
    ],
)
def test_two_environments_never_share_a_generated_password(folder, flags, env):
    text = "environments: {default: {}, prod: {}}\n---\n" + (folder / "helmfile.yaml").read_text()
    write_tree(folder, {"helmfile.yaml": text, "prod.yaml": text, "prod.kubeconfig": {"users": []}})
    assert rendered_anew(cached(folder), cached(folder, *flags, **env)) == "ab"


def test_entries_are_private_and_separate_and_a_damaged_one_is_a_miss(folder, tmp_path):
    first, cache = cached(folder), tmp_path / "cache"
    assert {each.stat().st_mode & 0o077 for each in (cache, *cache.iterdir())} == {0}
    entry = next(cache.iterdir())
    entry.write_bytes(entry.read_bytes()[:-9])
    assert len(rendered_anew(first, cached(folder))) == 1
    assert rendered_anew(first, cached(shutil.copytree(folder, tmp_path / "other"))) == "ab"


def test_a_local_subchart_counts_by_its_content(folder):
    dependency = {"name": "part", "version": "1.0.0", "repository": "file://../part"}
    described = {"apiVersion": "v2", "version": "1.0.0"}
    files = {
        "part/Chart.yaml": described | {"name": "part"},
        "part/values.yaml": "a: 1\n",
        "app/Chart.yaml": described | {"name": "app", "dependencies": [dependency]},
    }
    first = cached(write_tree(folder, files))
    os.utime(folder / "part/values.yaml", (1, 1))
    assert rendered_anew(first, cached(folder)) == ""
    assert rendered_anew(first, cached(write_tree(folder, {"part/values.yaml": "a: 2\n"}))) == "ab"


def test_a_repositorys_chart_counts_by_its_bytes_and_not_by_its_version(folder, tmp_path, helm):
    def publish(repository, text):
        write_tree(folder, {"app/file": text})
        output_of(execute(helm, "package", folder / "app", "-d", tmp_path / "served" / repository))
        output_of(execute(helm, "repo", "index", tmp_path / "served" / repository))

    publish("a", "upstream"), publish("b", "fork")
    with serving(tmp_path / "served") as server:
        login = {"username": USERNAME, "password": PASSWORD}
        repositories = [{"name": name, "url": f"{server.url}/{name}", **login} for name in "ab"]
        releases = [release(name, chart=f"{name}/app", version="1.0.0") for name in "ab"]
        write_tree(folder, state(*releases, repositories=repositories))
        flags, env = ("--jobs=2", "--helm-binary", helm), {"HELM_CONFIG_HOME": tmp_path / "config"}
        first = cached(folder, *flags, **env)
        publish("b", "again")
        second = cached(folder, *flags, **env)
    assert field(first, "file") == {"a": "upstream", "b": "fork"}
    assert field(second, "file") == {"a": "upstream", "b": "again"}
    assert rendered_anew(first, second) == "b"


@pytest.mark.parametrize(
    "files",
    [
        state(release("a", set=[{"name": "other", "file": "app/file"}])),
        state(release("a"), helmBinary="./wrapper") | {"wrapper": '#!/bin/sh\nexec helm "$@"\n'},
    ],
    ids=["a flag that reads more", "a wrapper"],
)
def test_what_cannot_be_known_is_not_cached(folder, tmp_path, files):
    assert len(cached(write_tree(folder, files))) == 1
    assert not list(tmp_path.glob("cache/*"))


def test_a_chart_that_cannot_be_copied_whole_is_rendered_where_it_is(folder):
    write_tree(folder, {"app/file": "x" * 200_000, "app/a-small-file": "y"})
    limited = ["sh", "-c", 'ulimit -f 100; exec "$@"', "sh", *COMMAND]
    done = execute(*limited, "helmfile", "--jobs=2", f"--cache={folder.parent}/cache", cwd=folder)
    for manifest in (mf.loads(output_of(done)), cached(folder)):
        assert [len(text) for text in field(manifest, "file").values()] == [200_000, 200_000]


def test_the_copies_that_wait_do_not_grow_with_the_releases(folder, tmp_path):
    releases = [release(f"r{n}", values=[{"word": "x", "work": 3}]) for n in range(12)]
    write_tree(folder, state(*releases))
    (scratch := tmp_path / "tmp").mkdir()
    program = (
        "import glob; from manifest_fixups import render\n"
        f"render.helmfile(jobs=2, progress=lambda _: print(len(glob.glob('{scratch}/*/*/chart'))))"
    )
    done = execute(sys.executable, "-c", program, cwd=folder, env={"TMPDIR": scratch})
    assert 2 <= max(map(int, output_of(done).split())) <= 4


def test_the_oldest_entries_go_when_the_cache_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(render_cache, "MOST_BYTES", 300)
    cache, keys = render_cache.RenderCache(tmp_path, "app"), [digit * 64 for digit in "012"]
    (tmp_path / "notes").write_text("x" * 999)
    for age, key in enumerate(keys):
        cache.put(key, b"x" * 100)
        os.utime(next(tmp_path.glob(f"*{key}*")), (age, age))
    cache.trim()
    assert [bool(cache.get(key)) for key in keys] == [False, True, True]
    assert (tmp_path / "notes").exists()
