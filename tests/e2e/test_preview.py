"""Production and its preview on one API server. `make previews` tries every public chart."""

import json
import os

import apiserver
import pytest
from previews import production
from support import execute, need, output_of

import manifest_fixups as mf

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("preview")]


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    need("etcd", "kube-apiserver", "kubectl", "openssl")
    folder = tmp_path_factory.mktemp("preview")

    def run(*arguments, given):
        own = [f"--kubeconfig={server.kubeconfig}", f"--cache-dir={folder / 'cache'}"]
        return execute("kubectl", *own, *arguments, "-f-", stdin=mf.dumps(given), timeout=300)

    with apiserver.running(folder) as server:
        yield run


def versions(kubectl, manifest):
    found = json.loads(kubectl("get", "--ignore-not-found", "-ojson", given=manifest).stdout)
    objects = [each["metadata"] for each in found.get("items", [found])]
    return {each["uid"]: each.get("generation") or each["resourceVersion"] for each in objects}


def harm_of_preview(kubectl, original, name):
    """What the server refused of the preview, and whether the original has changed."""
    apply = ("apply", "--server-side", "--force-conflicts")
    definitions, _ = original.stages()
    kubectl(*apply, given=definitions)
    if crds := definitions.select(kind="CustomResourceDefinition"):
        output_of(kubectl("wait", "--for=condition=Established", given=crds))
    refused_anyway = kubectl(*apply, given=original).returncode
    # With every question answered in the least careful way, the copy still must not collide.
    step = mf.Preview(name, copy=["*"], share=["*"], mentions=mf.Mentions("keep"))
    before, preview = versions(kubectl, original), original.apply(step)
    applied = kubectl(*apply, given=preview)
    during = versions(kubectl, original)
    kubectl("delete", "--wait=false", given=preview)
    refusal = applied.stderr if applied.returncode and not refused_anyway else ""
    return refusal, not before == during == versions(kubectl, original), bool(refused_anyway)


def test_a_preview_comes_and_goes_without_touching_production(kubectl):
    assert harm_of_preview(kubectl, mf.Manifest(production()), "pr-7") == ("", False, False)


@pytest.mark.skipif(not os.environ.get("ALL_PREVIEWS"), reason="`make previews` runs it")
def test_so_does_that_of_each_public_chart(kubectl, corpus):
    # Nothing serves these here, so they would fail the requests of every later chart.
    served = ("APIService", "*WebhookConfiguration")
    job = (mf.InjectNamespace("apps"), mf.CreateNamespaces(), mf.Hooks("install"))
    job += (mf.Drop({"kind": list(served)}, optional=True), mf.DefinitionsFirst())
    outcomes = {
        path.stem: harm_of_preview(kubectl, mf.load(path).apply(*job), f"pr-{number}")
        for number, path in enumerate(corpus, 100)
    }
    print("refused without a preview:", [name for name, each in outcomes.items() if each[2]])
    assert {name: each for name, each in outcomes.items() if any(each[:2])} == {}
