"""What is different when Helm itself runs the filter as its post-renderer."""

from __future__ import annotations

import os
import re

from manifest_fixups._kube.known import HELM_FILENAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from manifest_fixups._model.manifest import Manifest

# Helm 4 calls us even for a chart that has only crds/, and refuses an empty answer.
NOTHING_RENDERED = "# The chart rendered no templates.\n"


def is_helm_the_caller() -> bool:
    """Helm 3 sets no variable. Where its name cannot be seen either, we are only stricter."""
    if os.environ.get("HELM_PLUGIN_NAME") == "manifest-fixups":
        return True
    try:
        with open(f"/proc/{os.getppid()}/comm", "rb") as name:
            return bool(re.fullmatch(rb"helm([-_.]?v?[0-9][0-9.]*)?\n", name.read()))
    except OSError:
        return False


def restore_filenames(before: Manifest, after: Manifest) -> None:
    """A step that replaces all annotations must not take Helm 4's bookkeeping with them."""
    filenames = {id(r.origin): r.annotations.get(HELM_FILENAME) for r in before}
    for resource in after:
        if filename := filenames.get(id(resource.origin)):
            resource.set_annotation(HELM_FILENAME, filename)
