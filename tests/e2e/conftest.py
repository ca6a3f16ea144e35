import json
import os
import tempfile
from pathlib import Path

import live_argocd
import pytest
from support import EXAMPLES, execute, need

FILTERS = [["sed", "s/<path:shop#password>/filled-in/"]]


@pytest.fixture(scope="session")
def may_run_argocd():
    need(*live_argocd.PROGRAMS, "helm", "helmfile", "kustomize")
    if execute(*live_argocd.UNSHARE, "true").returncode:
        outcome = pytest.fail if os.environ.get("CI") else pytest.skip
        outcome("this user may not create a network namespace, which Argo CD is kept in")


@pytest.fixture(scope="session")
def argocd(may_run_argocd):
    """Argo CD with both example plugins. The one that is chosen by name has a filter."""
    plugins = {
        "named": (
            EXAMPLES / "argocd/plugin.yaml",
            {
                "MANIFEST_FIXUPS_FILTERS": json.dumps(FILTERS),
                "MANIFEST_FIXUPS_KUSTOMIZE_OPTIONS": "--enable-helm",
            },
        ),
        "discovering": (EXAMPLES / "argocd/plugin-helmfile.yaml", {}),
    }
    # pytest's own folders have names too long for a socket.
    with (
        tempfile.TemporaryDirectory() as folder,
        live_argocd.running(Path(folder), plugins) as live,
    ):
        yield live
