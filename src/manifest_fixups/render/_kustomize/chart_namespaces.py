"""Carries the namespace of each of a kustomization's `helmCharts` through kustomize.

kustomize tells a chart its namespace, but does not set it on the chart's objects. So a stand-in for
Helm notes it in an annotation, which survives any renaming and is taken off after the build.
Where no kernel confines Helm, the stand-in also checks what each call would read.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._model import Manifest, dumps, loads
from manifest_fixups.render._helm.confinement import check_paths, check_schemas
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.flags import take_flag
from manifest_fixups.render._run.sandbox import Sandbox
from manifest_fixups.render._run.scratch import PYTHON, python_program, runnable

_ANNOTATION = "internal.manifest-fixups/release-namespace"
_CHECKS = "MANIFEST_FIXUPS_INTERNAL_CHECKS"
_HELM = "MANIFEST_FIXUPS_INTERNAL_HELM"


@contextmanager
def marking_helm(helm: str, context: Context) -> Iterator[tuple[str, Context]]:
    """Yield the program that kustomize should run in place of Helm, and its context."""
    own = {
        _HELM: helm,
        PYTHON: sys.executable,
        "MANIFEST_FIXUPS_INTERNAL_MARKING": python_program(__name__),
    }
    if context.sandbox.needs_checks:
        own[_CHECKS] = json.dumps([context.root, context.sandbox.limits_programs])
        # A kustomization can choose Helm's folders, and with them its plugins.
        own["HELM_PLUGINS"] = context.env.get("HELM_PLUGINS") or os.devnull
    with runnable("helm-marking", context) as script:
        yield script, context.with_env(own)


def main(arguments: list[str]) -> int:
    """Run Helm. After `helm template`, mark each object with the namespace that it was told."""
    try:
        if _CHECKS in os.environ:
            _check_call(arguments, *json.loads(os.environ[_CHECKS]))
    except FixupError as error:
        print(error, file=sys.stderr)
        return 1
    if arguments[0] != "template":
        os.execvp(os.environ[_HELM], [os.environ[_HELM], *arguments])
    done = subprocess.run([os.environ[_HELM], *arguments], stdout=subprocess.PIPE, close_fds=False)
    output = done.stdout
    if namespace := take_flag(arguments, "--namespace", "-n")[0]:
        with suppress(FixupError):  # kustomize has its own words for a broken stream.
            manifest = loads(output)
            for resource in manifest:
                resource.set_annotation(_ANNOTATION, namespace)
            output = dumps(manifest).encode()
    sys.stdout.buffer.write(output)
    return done.returncode


def _check_call(arguments: list[str], root: str, limits_programs: bool) -> None:
    """Fail if a call of Helm would read or write outside the `root` and the temporary folder."""
    sandbox = Sandbox((root, os.environ["TMPDIR"]), (), () if limits_programs else None, None)
    homes = (os.environ.get(f"HELM_{name}_HOME", "") for name in ("CONFIG", "CACHE", "DATA"))
    for word in (*arguments, *homes):
        # Helm reads the name of a values file as a row of CSV, and a flag may have its value too.
        for path in (word, *re.split('[,"=]', word)):
            is_outside = path and not sandbox.may_read(os.path.realpath(path))
            if is_outside or path.lower().startswith("file:"):
                raise ConfigError("a chart's entry names a path outside the repository")
    context = Context(os.environ, sandbox, root=root)
    if arguments[0] == "template":
        for word in arguments:
            if os.path.isfile(os.path.join(word, "Chart.yaml")) or _is_archive(word):
                check_paths(word, context)
                check_schemas(word, context)


def _is_archive(path: str) -> bool:
    return os.path.isfile(path) and tarfile.is_tarfile(path)


def move_marks_to_origins(manifest: Manifest) -> None:
    for resource in manifest:
        if namespace := resource.annotations.get(_ANNOTATION):
            resource._origin = resource.origin.replace(release_namespace=namespace)
            with resource.edit() as body:
                del body["metadata"]["annotations"][_ANNOTATION]
                if not body["metadata"]["annotations"]:
                    del body["metadata"]["annotations"]
