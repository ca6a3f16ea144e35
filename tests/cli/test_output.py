"""Nothing is overwritten, left half written, leaked or forged."""

import base64
import os
import signal
import subprocess
import sys

import pytest
from support import COMMAND, HEAD, cli, obj, output_of, refusal_of, stream, write_tree

SECRET = "s3cret-marker"


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_a_name_for_stdout_does_not_replace_a_log(tmp_path, name):
    (tmp_path / "link").symlink_to("/dev/stdout")
    write_tree(tmp_path, {"log": "earlier\n"})
    with open(tmp_path / "log", "ab") as log:
        subprocess.run(
            [*COMMAND, "-o", name], input=HEAD.encode(), stdout=log, cwd=tmp_path, check=True
        )
    assert (tmp_path / "log").read_text() == "earlier\n" + HEAD


@pytest.mark.parametrize(
    "flags",
    [
        ["--diff", "-f", "in/a.yaml", "-o", "in/../in/a.yaml"],
        ["--diff", "-f", "in", "-o", "in/a.yaml"],
        ["--diff", "-o", "in/a.yaml"],
        ["--stage=definitions", "-f", "in/a.yaml", "-o", "in/a.yaml"],
        ["--config=f.yaml", "-o", "f.yaml"],
    ],
)
def test_only_the_whole_stream_may_replace_what_was_read(tmp_path, flags):
    files = {"in/a.yaml": HEAD, "f.yaml": "order: keep\n"}
    with open(write_tree(tmp_path, files) / "in/a.yaml") as given:
        done = subprocess.run(
            [*COMMAND, "-nx", *flags], stdin=given, cwd=tmp_path, capture_output=True, text=True
        )
    assert "would destroy it" in refusal_of(done, 2)
    assert {name: (tmp_path / name).read_text() for name in files} == files


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("flags", [[], ["-o", "out"]])
def test_a_signal_while_writing_leaves_nothing(tmp_path, number, flags):
    code = f"""
import os, sys, signal
from manifest_fixups.cli import main
import builtins, io
class Interrupted(io.FileIO):
    def writelines(self, _):
        self.write(b"x" * 100_000)
        signal.raise_signal({int(number)})
def opened(path, mode="r", **options):
    return (Interrupted if mode == "wb" else io.open)(path, mode, **options)
builtins.open = opened
signal.signal({int(number)}, signal.SIG_DFL)
main({flags})
"""
    with open(tmp_path / "out", "wb") as out:
        done = subprocess.run(
            [sys.executable, "-c", code], input=HEAD.encode(), stdout=out, cwd=tmp_path
        )
    assert (done.returncode, os.listdir(tmp_path), (tmp_path / "out").read_bytes()) == (
        128 + number,
        ["out"],
        b"",
    )


@pytest.mark.parametrize("line_end", ["\r", "\x85", "\u2028"])
def test_odd_line_ends_do_not_put_the_stream_into_a_message(line_end):
    text = f"# Source: a/b.yaml\n{HEAD}a: {SECRET}\n---\n{HEAD}".replace("\n", line_end)
    assert SECRET not in refusal_of(cli(stdin=text))


def test_a_diff_shows_no_secret_wherever_it_is_repeated():
    encoded = base64.b64encode(SECRET.encode()).decode()
    copies = {"original": f'{{"p": "{SECRET}"}}', "short": "x1y", "helm.sh/note": f"is {SECRET}"}
    text = stream(
        obj(
            "Secret",
            "a",
            labels={"copy": "x1y"},
            annotations=copies,
            data={"p": encoded},
            stringData={"s": "x1y"},
        ),
        obj("ConfigMap", "b", annotations={"url": f"pg://u:{SECRET}@db", "raw": encoded}),
    )
    shown = output_of(cli("--diff", "-nx", stdin=text))
    assert "pg://u:(masked)@db" in shown
    assert not any(each in shown for each in (SECRET, encoded, "x1y"))


@pytest.mark.parametrize(
    "command",
    [
        ["check"],
        ["-nx", "--override-namespace", "--explain", "--diff"],
        ["-nx", "--unknown-scope=error"],
    ],
)
@pytest.mark.parametrize("forged", ["\n::error::", "\r::error::", "\x1b[2K"])
def test_text_from_the_stream_forges_no_line(command, forged):
    body = obj(
        f"g{forged}/v1{forged}/Thing{forged}", f"a{forged}", f"n{forged}", {f"k{forged}": "v"}
    )
    done = cli(
        *command,
        stdin=stream(
            body, body, obj("ConfigMap", "b", data={f"k{forged}": 1}, **{f"z{forged}": 1})
        ),
    )
    assert "Thing" in done.stdout + done.stderr and forged not in done.stdout + done.stderr
