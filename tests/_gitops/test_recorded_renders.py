"""`apps` beside what a real Argo CD rendered, and the plugin beside a Helm source."""

import random

import gitops
import pytest
from blind_apps import blind_files
from records import recorded
from support import need, stream

from manifest_fixups import render


@pytest.fixture(autouse=True)
def _programs():
    need("git", "helm", "kustomize", "jsonnet")


def test_every_option_and_generator(tmp_path, monkeypatch):
    # The tags in a range of versions are asked of the remote.
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{tmp_path}.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", gitops.URL)
    folder = gitops.commit_every_option(tmp_path, gitops.URL, blind_files(gitops.URL))
    apps = render.applications(folder / "roots", checkout=folder, allow_errors=True)
    said = {
        name: None
        if app.error
        else gitops.comparable([each.read() for each in app.manifest], folder)
        for name, app in apps.items()
        if name != "root"
    }
    assert said == recorded("applications")


FILES = [
    *("more.yaml", "/values/a.yaml", "../values/a.yaml", "/values/b.yaml", "/values/[ab].yaml"),
    *(
        "../values/*.yaml",
        "/**/b.yaml",
        "/values/a${NONE}.yaml",
        "/values/$ARGOCD_APP_NAMESPACE.yaml",
    ),
    *("none.yaml", "none-*.yaml", "../../outside.yaml"),
]
TEXTS = ["", "from: text", "kept: null\nbig: 12345678901\non: 0755", "number: text"]


def test_one_chart_gives_the_same_objects_through_the_plugin(tmp_path):
    rng, apps = random.Random(1), []
    for number in range(30):
        files = rng.choices(FILES, [4] * 9 + [1] * 3, k=rng.randrange(4))
        values, skips_crds = rng.choice(TEXTS), rng.random() < 0.5
        helm = {"valueFiles": files, "values": values, "releaseName": "r", "skipCrds": skips_crds}
        texts = {"values": values, "release-name": "r", "include-crds": str(not skips_crds).lower()}
        texts |= {"stamp-instance": "false", "inject-namespace": "false"}
        given = [{"name": name, "string": text} for name, text in texts.items()]
        given.append({"name": "values-files", "array": files})
        plugin = {"name": "manifest-fixups", "parameters": given}
        apps.append(gitops.app(f"helm-{number}", "full", helm=helm))
        apps.append(gitops.app(f"plugin-{number}", "full", plugin=plugin))
    files = {"roots/root.yaml": stream(*apps), "values/shop.yaml": {"from": "namespace"}}
    folder = gitops.commit(tmp_path, gitops.every_option(gitops.URL) | files)
    found = render.applications(folder / "roots", checkout=folder, allow_errors=True)
    renders = {
        name: None
        if app.error
        else gitops.comparable([each.read() for each in app.manifest], folder)
        for name, app in found.items()
    }
    native = [renders[f"helm-{number}"] for number in range(30)]
    assert [renders[f"plugin-{number}"] for number in range(30)] == native
    assert 15 < sum(map(bool, native)) < 30
