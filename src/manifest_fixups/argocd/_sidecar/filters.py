"""Pipes a plugin's result through the sidecar's filters, such as argocd-vault-plugin."""

import os

from manifest_fixups._errors import FixupError, InputError
from manifest_fixups._model import Manifest, dumps, loads
from manifest_fixups.argocd._sidecar.settings import Sidecar
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import find_program, run
from manifest_fixups.transforms.checksums import refresh_checksums


def run_filters(manifest: Manifest, allow_empty: bool) -> Manifest:
    if not manifest:
        return manifest
    sidecar, filtered = Sidecar.from_environ(os.environ), manifest
    for argv in sidecar.filters:
        stage = f"the filter {os.path.basename(argv[0])}"
        program = find_program(argv[0], "a full path in MANIFEST_FIXUPS_FILTERS", Context.current())
        text = dumps(filtered).encode()
        output = run(
            stage, [program, *argv[1:]], Context.current(), stdin=text, timeout=sidecar.timeout
        ).stdout
        try:
            filtered = loads(output, allow_empty=True)
        except InputError as error:
            # No line, object or template is named, because a filter may put secrets anywhere.
            problem = error.message.partition(" (from ")[0]
            raise FixupError(f"{stage} printed no valid stream: {problem}") from None
        refuse_empty(filtered, stage, allow_empty)
    if filtered is not manifest:
        refresh_checksums(manifest, filtered)
    return filtered


def refuse_empty(manifest: Manifest, stage: str, allow_empty: bool) -> None:
    if not manifest and not allow_empty:
        problem = f"{stage} gave no object, and Argo CD would prune the whole app"
        raise InputError(f"{problem}; set the parameter allow-empty if that is meant")
