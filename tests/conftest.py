import os
import shutil
import sys
from pathlib import Path

import apiserver
import pytest
from support import cli, execute, need, output_of


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """No test sees the user's cluster or Helm folders, and all find this installation."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("HELM_", "HELMFILE_"))]:
            patch.delenv(name)
        for name in ("HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "KUBECONFIG"):
            patch.setenv(name, str(home / name))
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        patch.setenv("HELMFILE_CACHE_HOME", str(home / "helmfile"))
        patch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


@pytest.fixture(params=["helm3", "helm4"])
def helm(request):
    """Helm 4 is the one on PATH, and HELM3 names the other."""
    program = os.environ.get("HELM3", "helm3") if request.param == "helm3" else "helm"
    need(program)
    return shutil.which(program)


@pytest.fixture
def helm_with_plugin(helm, tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_DATA_HOME", str(tmp_path / "helm-data"))
    if output_of(execute(helm, "version", "--short")).startswith("v4"):
        output_of(execute(helm, "plugin", "install", output_of(cli("helm-plugin")).strip()))
    return helm


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    need("etcd", "kube-apiserver", "kubectl", "openssl")
    with apiserver.running(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def cluster(server, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(server.kubeconfig))
    monkeypatch.setenv("KUBECACHEDIR", str(server.kubeconfig.parent / "cache"))
    return server


@pytest.fixture(scope="session")
def reference_data():
    if not (folder := os.environ.get("REFERENCE_DATA")):
        pytest.skip("REFERENCE_DATA names no folder of public charts and conformance suites")
    return Path(folder)


@pytest.fixture(scope="session")
def corpus(reference_data):
    """The paths of the rendered public charts."""
    paths = sorted((reference_data / "corpus").glob("*.yaml"))
    assert paths, f"{reference_data} has no corpus"
    return paths
