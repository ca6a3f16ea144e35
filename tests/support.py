import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

import manifest_fixups as mf

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
FIXTURES = ROOT / "tests" / "fixtures"
COMMAND = [sys.executable, "-m", "manifest_fixups"]
JOB = ["-n", "apps", "--create-namespaces", "--instance", "demo"]
INSTANCE = "app.kubernetes.io/instance"
HEAD = "apiVersion: v1\nkind: Probe\nmetadata:\n  name: probe\n"


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            outcome = pytest.fail if os.environ.get("CI") else pytest.skip
            outcome(f"{program} is not installed; `make tools` or the system's packages have it")


def execute(*argv, stdin="", env=None, decode=True, timeout=60, **options):
    done = subprocess.run(
        [str(argument) for argument in argv],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        timeout=timeout,
        **options,
    )
    if decode:
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def cli(*arguments, **options):
    return execute(*COMMAND, *arguments, **options)


def output_of(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal_of(done, code=1):
    assert (done.returncode, done.stdout) == (code, ""), done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr


def kubectl_reads(stream, patch="[]", patch_type="json"):
    need("kubectl")
    command = ["kubectl", "patch", "--local", "-f-", "-ojson", f"--type={patch_type}", "-p", patch]
    text = output_of(execute(*command, stdin=stream))
    return [json.loads(part) for part in re.split(r"(?m)^(?=\{)", text) if part]


def obj(type_, name, namespace=None, labels=None, annotations=None, **body):
    """An object from "apps/v1/Deployment" and its name."""
    api_version, _, kind = type_.rpartition("/")
    fields = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
    metadata = {field: value for field, value in fields.items() if value is not None}
    return {"apiVersion": api_version or "v1", "kind": kind, "metadata": metadata, **body}


def crd(kind, scope="Namespaced", group="shop.example", **spec):
    plural = kind.lower() + "s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    names = {"kind": kind, "plural": plural}
    spec = {"group": group, "names": names, "scope": scope, "versions": versions, **spec}
    return obj("apiextensions.k8s.io/v1/CustomResourceDefinition", f"{plural}.{group}", spec=spec)


def deployment(name="web", namespace=None, image="nginx:1.27", **pod):
    pod = {"containers": [{"name": "main", "image": image}], **pod}
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return obj("apps/v1/Deployment", name, namespace, spec=spec)


def stream(*objects):
    return mf.dumps(mf.Manifest(objects))


def fixed(objects, *transforms):
    """Apply transforms, and hold them to idempotence on the way."""
    result = mf.loads(objects if isinstance(objects, str) else stream(*objects)).apply(*transforms)
    text = mf.dumps(result)
    assert mf.dumps(mf.loads(text, allow_empty=True).apply(*transforms)) == text
    return result


def survey_of(objects, namespace=None):
    manifest = objects if isinstance(objects, mf.Manifest) else mf.Manifest(objects)
    return mf.analysis.Survey(manifest, mf.Scopes().resolve(manifest), namespace)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid_file):
    state = execute("ps", "-o", "stat=", "-p", pid_file.read_text().strip()).stdout
    return state.strip()[:1] in ("", "Z")


def with_a_terminal(*arguments, cwd):
    """The command's stdout, and what it shows on a stderr that is a terminal."""
    leader, follower = pty.openpty()
    done = subprocess.run([*COMMAND, *arguments], cwd=cwd, stdout=subprocess.PIPE, stderr=follower)
    shown = os.read(leader, 1 << 16)
    os.close(leader), os.close(follower)
    return done.stdout, shown


def interrupted(arguments, number, is_ready, *, to_a_worker=False, **options):
    """The command's stdout and exit code, after a signal that it gets once `is_ready()`."""
    if to_a_worker and sys.platform != "linux":
        pytest.skip("only Linux lets a test choose the thread that takes a signal")
    with subprocess.Popen(
        [*COMMAND, *arguments],
        stdout=subprocess.PIPE,
        start_new_session=True,
        # A shell's background job would inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    ) as process:
        try:
            eventually(is_ready)
            receiver = process.pid
            if to_a_worker:
                threads = set(map(int, os.listdir(f"/proc/{process.pid}/task")))
                receiver = max(threads - {process.pid})
            os.kill(receiver, number)
            return process.communicate(timeout=60)[0], process.returncode
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise


def names(resources):
    return [str(resource) for resource in resources]


def write_tree(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write = json.dumps if name.endswith(".json") else yaml.safe_dump
        path.write_text(content if isinstance(content, str) else write(content), "utf-8")
        if isinstance(content, str) and content.startswith("#!"):
            path.chmod(0o755)
    return folder


def through_us(*flags):
    return [
        "--post-renderer",
        "manifest-fixups",
        *(f"--post-renderer-args={flag}" for flag in flags),
    ]


needs_models = pytest.mark.skipif(
    int(version("kubernetes").partition(".")[0]) < 37,
    reason="the kubernetes client has pydantic models from version 37",
)

needs_cel = pytest.mark.skipif(
    sys.version_info >= (3, 15), reason="the engine for CEL has no wheel for this Python"
)


_WITHOUT_LANDLOCK = """
import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | 38), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in steps))
libc, zero = ctypes.CDLL(None), ctypes.c_long(0)
assert libc.prctl(38, ctypes.c_long(1), zero, zero, zero) == 0
program = struct.pack("HP", len(steps), ctypes.addressof(code))
assert libc.prctl(22, ctypes.c_long(2), program, zero, zero) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"""
# Ahead of a command, this has seccomp answer Landlock's first system call with ENOSYS.
NO_LANDLOCK = [sys.executable, "-c", _WITHOUT_LANDLOCK] if sys.platform == "linux" else []


def turn_of(resource):
    return mf.kube.Applier().handling(resource.group_kind, resource.annotations).turn


def small_pod(container=None, **spec):
    containers = [{"name": "c", "image": "web:1", **(container or {})}]
    return obj("Pod", "web", spec={"containers": containers, **spec})


def small_service(name="web", **spec):
    return obj("Service", name, spec={"ports": [{"port": 80}], **spec})
