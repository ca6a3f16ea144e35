import pytest
from support import need


@pytest.fixture
def repo(tmp_path):
    need("git", "helm", "kustomize", "helmfile")
    return tmp_path / "repo"
