import os
import resource
import signal
import subprocess

from support import COMMAND, cli, obj, refusal_of, stream, write_tree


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
