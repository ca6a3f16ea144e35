"""Runs any config management plugin in the environment that Argo CD gives it."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from manifest_fixups._data import JsonObject, JsonValue, mapping_at
from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._model import Manifest, load, loads
from manifest_fixups.argocd._environment import (
    BuildEnvironment,
    build_variables,
    cluster_variables,
    parameter_variables,
)
from manifest_fixups.options import require_choice
from manifest_fixups.render._source import expand_variables, without_braces
from manifest_fixups.testing._cache import for_a_test

_GRACE_SECONDS = 5
Phase = Literal["generate", "discover", "parameters"]
PathLike = str | os.PathLike[str]
Parameters = Mapping[str, str | Sequence[str] | Mapping[str, str]]


def run_in_own_group(
    argv: Sequence[str], cwd: os.PathLike[str], env: Mapping[str, str], timeout: float
) -> tuple[int, str, str]:
    """Run a command in its own process group, and return its exit status and both outputs.

    As Argo CD does, this ends the whole group afterwards.
    """
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        )
    except OSError as error:
        raise RenderError(f"{argv[0]} cannot be run: {error.strerror}") from None
    with process:
        try:
            try:
                output, errors = process.communicate(timeout=max(timeout, 0))
            except subprocess.TimeoutExpired:
                # The command itself gets no chance to clean up. Only its children do.
                process.kill()
                _signal_group(process.pid, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=_GRACE_SECONDS)
                return -signal.SIGKILL, "", "killed at the deadline"
            return process.returncode, output.decode(), errors.decode(errors="replace")
        finally:
            _signal_group(process.pid, signal.SIGKILL)


def _signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


@dataclass(frozen=True)
class CmpResult:
    """The `returncode`, `stdout` and `stderr` of a plugin's run."""

    returncode: int
    stdout: str
    stderr: str

    @property
    def manifest(self) -> Manifest:
        """What was generated. Fails the test, with the plugin's message, if the plugin failed."""
        __tracebackhide__ = True
        if self.returncode:
            raise AssertionError(f"the plugin exited with {self.returncode}:\n{self.stderr}")
        return for_a_test(loads(self.stdout, name="<plugin>", allow_empty=True))

    @property
    def matched(self) -> bool:
        """Whether Argo CD would take this answer to discovery for a yes."""
        return self.returncode == 0 and bool(self.stdout.removesuffix("\n"))


def run_cmp(
    plugin: PathLike | Sequence[PathLike],
    repository: PathLike,
    *,
    phase: Phase = "generate",
    path: str = ".",
    app_name: str = "app",
    namespace: str = "",
    parameters: Parameters | None = None,
    env: Mapping[str, str] | None = None,
    sidecar_env: Mapping[str, PathLike] | None = None,
    repo_url: str = "https://git.example/repository.git",
    kube_version: str = "",
    api_versions: Iterable[str] = (),
    timeout: float = 60,
) -> CmpResult:
    """Run a plugin as Argo CD would, in a fresh copy of a repository.

    Args:
        plugin: A plugin.yaml, or one command as a list.
        repository: Its folder.
        phase: One of generate, which comes after init, discover and parameters.
        path: The app's folder in the repository.
        app_name: The Application's name.
        namespace: Its destination.
        parameters: Its parameters for the plugin.
        env: Its variables for the plugin.
        sidecar_env: The container's own environment.
        repo_url: The repository's URL.
        kube_version: The cluster's version.
        api_versions: The cluster's APIs.
        timeout: The seconds after which the plugin is killed.
    """
    require_choice("the phase", phase, get_args(Phase))
    if not Path(repository, path).is_dir():
        raise ConfigError("is no folder", file=os.path.normpath(Path(repository, path)))
    spec = _spec_of(plugin, phase)
    app = BuildEnvironment(
        instance_name=app_name,
        destination_namespace=namespace,
        project="default",
        revision="0123456789abcdef0123456789abcdef01234567",
        source_path=path,
        repo_url=repo_url,
        target_revision="HEAD",
        kube_version=kube_version,
        api_versions=tuple(sorted(api_versions)),
    )
    build = build_variables(app) | cluster_variables(app)
    if phase == "parameters":  # Argo CD asks for these before it knows the rest.
        build = {name: build[name] for name in build if re.search("_NAME$|_SOURCE_", name)}
        del build["ARGOCD_APP_PROJECT_NAME"]
    with tempfile.TemporaryDirectory(prefix="cmp-") as scratch:
        copy = Path(scratch, "_cmp_server", "repository")
        copier = shutil.copy if spec.get("preserveFileMode") else shutil.copyfile
        shutil.copytree(repository, copy, symlinks=True, copy_function=copier, ignore=_unsent)
        variables = {
            **{
                name: value
                for name, value in os.environ.items()
                if not name.startswith(("ARGOCD_", "PARAM_"))
            },
            "TMPDIR": scratch,
            **{name: os.fspath(value) for name, value in (sidecar_env or {}).items()},
            **build,
            **{
                f"ARGOCD_ENV_{name}": expand_variables(value, build)
                for name, value in (env or {}).items()
            },
            **parameter_variables([_entry(*pair) for pair in (parameters or {}).items()]),
        }

        deadline = time.monotonic() + timeout  # Argo CD gives init and generate one between them.

        def run(section: Mapping[str, JsonValue]) -> CmpResult:
            argv = [*section["command"], *(section.get("args") or ())]
            return CmpResult(
                *run_in_own_group(argv, copy / path, variables, deadline - time.monotonic())
            )

        return _run_phase(spec, phase, copy / path, run)


def _spec_of(plugin: PathLike | Sequence[PathLike], phase: str) -> JsonObject:
    if isinstance(plugin, (str, os.PathLike)):
        if not os.path.exists(plugin):
            raise ConfigError("no such plugin.yaml; give a command as a list", file=str(plugin))
        return mapping_at(load(plugin).one(kind="ConfigManagementPlugin").read(), "spec")
    command = {"command": [os.fspath(word) for word in plugin]}
    sections = {
        "generate": command,
        "discover": {"find": command},
        "parameters": {"dynamic": command},
    }
    return {phase: sections[phase], "preserveFileMode": True}


def _run_phase(
    spec: JsonObject, phase: str, folder: Path, run: Callable[[Mapping[str, JsonValue]], CmpResult]
) -> CmpResult:
    if phase == "discover":
        find = mapping_at(spec, "discover", "find")
        name = mapping_at(spec, "discover").get("fileName", "").replace("**", "*")
        if patterns := [name] if name else without_braces(find.get("glob", "")):
            found = [path for pattern in patterns for path in folder.glob(pattern)]
            return CmpResult(0, "".join(f"{path.name}\n" for path in found), "")
        return run(find) if find else CmpResult(0, "", "")
    if phase == "parameters":
        dynamic = mapping_at(spec, "parameters", "dynamic")
        return run(dynamic) if dynamic else CmpResult(0, "[]", "")
    if not mapping_at(spec, "generate").get("command"):
        raise ConfigError("the plugin has no spec.generate.command")
    if spec.get("init") and (initialised := run(spec["init"])).returncode:
        return CmpResult(initialised.returncode, "", initialised.stderr)
    return run(spec["generate"])


def _unsent(_: str, names: list[str]) -> list[str]:
    return [name for name in names if name in (".git", ".venv")]


def _entry(name: str, value: object) -> JsonObject:
    """Return a parameter as it is written in an Application."""
    if isinstance(value, str):
        return {"name": name, "string": value}
    if isinstance(value, Mapping):
        return {"name": name, "map": dict(value)}
    if not isinstance(value, Sequence):
        raise ConfigError(f"the parameter {name} must be a string, as Argo CD sends it")
    return {"name": name, "array": list(value)}
