"""Carries the namespace of each of a kustomization's `helmCharts` through kustomize.

kustomize tells a chart its namespace, but does not set it on the chart's objects. So a stand-in for
Helm notes it in an annotation, which survives any renaming and is taken off after the build.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from manifest_fixups._errors import FixupError
from manifest_fixups._model import Manifest, dumps, loads
from manifest_fixups.render._run import PYTHON, Context, python_program, runnable, take_flag

_ANNOTATION = "internal.manifest-fixups/release-namespace"
_HELM = "MANIFEST_FIXUPS_INTERNAL_HELM"


@contextmanager
def marking_helm(helm: str, context: Context) -> Iterator[tuple[str, Context]]:
    """What kustomize should run for Helm, and in what context."""
    own = {
        _HELM: helm,
        PYTHON: sys.executable,
        "MANIFEST_FIXUPS_INTERNAL_MARKING": python_program(__name__),
    }
    with runnable("helm-marking", context) as script:
        yield script, context.with_env(own)


def main(arguments: list[str]) -> int:
    """Run `helm template`, and mark each object with the namespace that Helm was told."""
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


def move_marks_to_origins(manifest: Manifest) -> None:
    for resource in manifest:
        if namespace := resource.annotations.get(_ANNOTATION):
            resource._origin = resource.origin.replace(release_namespace=namespace)
            with resource.edit() as body:
                del body["metadata"]["annotations"][_ANNOTATION]
                if not body["metadata"]["annotations"]:
                    del body["metadata"]["annotations"]
