import os
import pty
import signal
import subprocess

import pytest
from support import (
    COMMAND,
    EXAMPLES,
    FIXTURES,
    HEAD,
    JOB,
    cli,
    execute,
    names,
    output_of,
    refusal_of,
)

import manifest_fixups as mf

RENDERED = EXAMPLES / "rendered.yaml"


def test_the_main_job():
    expected = (FIXTURES / "fixed.yaml").read_text()
    assert output_of(cli(*JOB, stdin=RENDERED.read_text())) == expected
    assert output_of(execute("manifest-fixups", *JOB, "-f", RENDERED)) == expected


def test_stages_are_the_two_halves():
    halves = [output_of(cli(*JOB, "-f", RENDERED, "--stage", s)) for s in ("definitions", "rest")]
    assert names(mf.loads(halves[0])) == [
        "Namespace/apps",
        "CustomResourceDefinition/pricebooks.shop.example",
    ]
    assert "".join(halves) == (FIXTURES / "fixed.yaml").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-n", "Not_Valid"], "no valid namespace"),
        (["--namespace="], "no valid namespace"),
        (["--instance", "a/b"], "not valid"),
        (["--instance", "a", "--instance-label", "a b"], "no valid label key"),
        (["--create-namespaces", "--namespace-label", "a"], "KEY=VALUE"),
        (["--create-namespace"], "did you mean --create-namespaces?"),
        (["--namespace shop"], "write it as --namespace=shop"),
        (["-n", "a", "helmfile"], "a subcommand comes first"),
        (["helmfile", "--", "sync"], "give it flags"),
        (["--tracking", "annotation"], "without --instance"),
        (["--override-namespace"], "pass -n"),
        (["--cluster-scoped", "Tree"], "name its group"),
        (["--scopes", "missing.yaml"], "missing.yaml: cannot be read"),
    ],
)
def test_usage_errors(arguments, message):
    assert message in refusal_of(cli(*arguments, stdin=HEAD), 2)


def test_bad_input_gives_one_message():
    message = refusal_of(cli(stdin=f"{HEAD}---\n{HEAD}a: [\n"))
    assert message.startswith("manifest-fixups: error: <stdin>:11: invalid YAML")
    assert message.count("\n") == 1


def test_empty_input_needs_permission_and_gets_no_namespace():
    assert "--allow-empty" in refusal_of(cli(*JOB))
    assert output_of(cli(*JOB, "--allow-empty", stdin="# none\n")) == "# none\n"


def test_warnings_go_to_stderr_and_strict_makes_them_fatal():
    done = cli(stdin=HEAD + "a: 1\na: 2\n")
    assert output_of(done) == HEAD + "a: 1\na: 2\n"
    assert done.stderr.startswith("manifest-fixups: warning: <stdin>:6: Probe/probe: ")
    assert "--strict" in refusal_of(cli("--strict", stdin=HEAD + "a: 1\na: 2\n"))


def test_an_output_file_is_replaced_whole_and_keeps_its_mode(tmp_path):
    target = tmp_path / "out.yaml"
    target.write_text(HEAD)
    target.chmod(0o600)
    refusal_of(cli("-o", target, stdin="["))
    assert output_of(cli("-n", "a", "-f", target, "-o", target)) == ""
    assert target.read_text() == HEAD + "  namespace: a\n"
    assert (target.stat().st_mode & 0o777, os.listdir(tmp_path)) == (0o600, ["out.yaml"])


def test_help_and_version():
    assert "examples:" in output_of(cli("--help"))
    assert output_of(cli("--version")) == f"manifest-fixups {mf.__version__}\n"


def test_a_terminal_gets_usage_instead_of_a_wait():
    leader, follower = pty.openpty()
    done = subprocess.run(COMMAND, stdin=follower, capture_output=True, timeout=60)
    os.close(leader), os.close(follower)
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"usage:" in done.stderr


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "-f", RENDERED], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c_ends_quietly(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    process = subprocess.Popen(
        [*COMMAND, "-f", fifo],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with open(fifo, "w"):  # returns once the command is reading
        process.send_signal(signal.SIGINT)
    assert (*process.communicate(timeout=60), process.returncode) == (b"", b"", 130)
