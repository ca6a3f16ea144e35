import os
import resource
import signal
import subprocess
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import (
    COMMAND,
    EXAMPLES,
    FIXTURES,
    HEAD,
    cli,
    need,
    obj,
    output_of,
    refusal_of,
    stream,
    write_tree,
)

import manifest_fixups as mf
from manifest_fixups import render
from manifest_fixups._yaml import parser
from manifest_fixups.testing import run_cmp

SECRET = "s3cret-marker"
PRINTS_A_RELEASE = (
    f'#!/bin/sh\necho "# $MANIFEST_FIXUPS_INTERNAL_MARKER r n"; echo "{HEAD}a: {SECRET}"\n'
)
HOSTILE = [
    "a\"b'c",
    "a\nkind: Evil",
    "$(touch made)",
    "`touch made`",
    "--help",
    "-x",
    "a: b # c",
    "{{ x }}",
]


@pytest.mark.parametrize(
    ("ending", "message"), [("kill -9 $$", "killed by signal 9"), ("sleep 600", "timeout")]
)
@pytest.mark.parametrize("to_file", [True, False])
def test_a_renderer_that_does_not_finish(tmp_path, ending, message, to_file):
    write_tree(tmp_path, {"helmfile": PRINTS_A_RELEASE + ending, "out.yaml": "before"})
    flags = [
        "--helmfile-binary=./helmfile",
        "--helm-binary=true",
        "--timeout=2",
        *["-o", "out.yaml"] * to_file,
    ]
    said = refusal_of(cli("helmfile", *flags, cwd=tmp_path))
    assert message in said and SECRET not in said
    assert (tmp_path / "out.yaml").read_text() == "before"


def test_a_full_disk(tmp_path):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    text = stream(*(obj("Secret", f"s{n}", data="x" * 1000) for n in range(300)))
    write_tree(tmp_path, {"out.yaml": "before"})
    assert "out.yaml: cannot be written" in refusal_of(
        cli("-o", tmp_path / "out.yaml", stdin=text, preexec_fn=little_room)
    )
    assert (os.listdir(tmp_path), (tmp_path / "out.yaml").read_text()) == (["out.yaml"], "before")
    with open(tmp_path / "stdout", "wb") as stdout:
        done = subprocess.run(
            COMMAND,
            input=text.encode(),
            stdout=stdout,
            stderr=subprocess.PIPE,
            preexec_fn=little_room,
        )
    assert (done.returncode, (tmp_path / "stdout").read_bytes()) == (1, b"")
    assert done.stderr.count(b"\n") == 1


@pytest.mark.parametrize("to_file", [True, False])
def test_a_transform_that_prints_and_raises(tmp_path, to_file):
    files = {
        "mine.py": "def step(manifest):\n    print('chatter')\n    int(manifest.one().get('a'))\n",
        "mine-1.dist-info/METADATA": "Name: mine\n",
        "mine-1.dist-info/entry_points.txt": "[manifest_fixups.transforms]\nmine = mine:step\n",
        "fixups.yaml": "transforms: [mine: {}]\n",
        "out.yaml": "before",
    }
    flags = ["--config=fixups.yaml", *["-o", "out.yaml"] * to_file]
    said = refusal_of(
        cli(
            *flags,
            stdin=f"{HEAD}a: {SECRET}\n",
            cwd=write_tree(tmp_path, files),
            env={"PYTHONPATH": tmp_path},
        )
    )
    assert "mine at fixups.yaml:1: raised ValueError at" in said and SECRET not in said
    assert (tmp_path / "out.yaml").read_text() == "before"


def assert_keeps_quiet(action):
    with pytest.raises(mf.FixupError) as caught:
        action()
    assert SECRET not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("with_libyaml", [True, False])
@pytest.mark.parametrize(
    "line",
    [
        'a: "%s',
        "a: %s: b",
        "a: *%s",
        "a: !!int %s",
        "a: !!binary %s",
        "%s",
        "a: [%s",
        "a: %s\x01",
        "a: !x!%s b",
        "--- %s",
        "<<: %s",
    ],
)
def test_no_parser_quotes_a_value(line, with_libyaml, monkeypatch):
    if not with_libyaml:
        monkeypatch.setattr(parser, "libyaml", None)
    assert_keeps_quiet(lambda: mf.loads(HEAD + line % SECRET + "\n").one().read())


def test_no_model_patch_or_warning_quotes_a_value():
    manifest = mf.loads(
        f"{HEAD.replace('Probe', 'Secret')}  labels: {{a: {SECRET}, a: {SECRET}/}}\nimmutable: {SECRET}\n"
    )
    assert_keeps_quiet(manifest.one().typed)
    for operation in (
        {"op": "test", "path": "/immutable", "value": 1},
        {"op": "remove", "path": "/none"},
        {"op": "add", "path": "/immutable/x", "value": SECRET},
        {"op": "move", "from": "/metadata", "path": "/metadata/labels/x"},
    ):
        assert_keeps_quiet(
            lambda operation=operation: manifest.apply(mf.Patch("all", json=[operation]))
        )
    said = [*manifest.warnings, *mf.check(manifest, types=True)]
    assert len(said) == 4 and SECRET not in repr(said)


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_stays_text(text, tmp_path):
    for flag in ("--namespace", "--instance"):
        refusal_of(cli(f"{flag}={text}", stdin=HEAD), 2)
    flags = ["-n", "a", "--create-namespaces", f"--namespace-annotation=note={text}"]
    assert (
        mf.loads(output_of(cli(*flags, stdin=HEAD))).one(kind="Namespace").annotations["note"]
        == text
    )
    need("helm")
    chart = EXAMPLES / "chart-tests/chart"
    with pytest.raises(mf.RenderError, match="release name"):
        render.chart(chart, release=text)
    plugin = EXAMPLES / "argocd/plugin.yaml"
    refusal_of(run_cmp(plugin, chart, app_name=text), 2)
    values = stream(obj("A", "a", password=text))
    [secret] = run_cmp(plugin, chart, parameters={"values": values}).manifest.select(kind="Secret")
    assert mf.testing.secret_data(secret) == {"password": text}


def test_threads_share_transforms_and_a_manifest():
    chain, manifest = (
        mf.load_config(FIXTURES / "config-v1/fixups.yaml"),
        mf.load(EXAMPLES / "rendered.yaml"),
    )

    def work(number):
        return mf.dumps(manifest.apply(*chain, mf.StampInstance(f"app-{number}")))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(64))) == list(map(work, range(64)))
