"""What is different when Helm itself runs the filter as its post-renderer."""

from __future__ import annotations

import os
import re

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
