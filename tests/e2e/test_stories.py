"""Each story under a real Argo CD with Kubernetes' controllers. `make stories` runs them all."""

import os
import time

import pytest
from lifecycle import job
from live_argocd import wait_for
from support import deployment, obj, stream, write_tree
from sync_stories import STORIES, reading

import manifest_fixups as mf

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("argocd")]

FEW = ("claim-ahead-of-user", "crd-in-a-later-wave", "default-in-atom", "replicas-and-autoscaler")
NAMES = list(STORIES) if os.environ.get("ALL_STORIES") else FEW


def deploy(argocd, app, text, options=()):
    write_tree(argocd.repositories / f"{app}.git", {"all.yaml": text})
    argocd.application(app, {"repoURL": argocd.commit(app)}, app, options)


def holders_of_data(argocd):
    found = argocd.get("namespaces,crds,pvc", "-A")["items"]
    return {e["metadata"]["uid"] for e in found if "deletionTimestamp" not in e["metadata"]}


def fate_of(argocd, app, text, story, may_hang):
    deploy(argocd, app, text, story.options)
    phase, _ = argocd.sync(app, 20 if may_hang else 180, story.options)
    if phase != "Succeeded":
        return "hangs" if phase == "Running" else "fails"
    # The controllers need a while to cause a drift. Where none is expected, a short look will do.
    deadline = time.monotonic() + (60 if story.fate == "drifts" else 3)
    while time.monotonic() < deadline:
        time.sleep(1)
        if argocd.refresh(app)["sync"]["status"] != "Synced":
            return "drifts"
    before = holders_of_data(argocd)
    if argocd.sync(app, options=story.options)[0] != "Succeeded":
        return "fails later"
    if before - holders_of_data(argocd):
        return "deletes"
    secrets = mf.loads(text).select(kind="Secret")
    return (
        "ok" if all(argocd.get("secret", e.name, "-n", app) for e in secrets) else "lacks a Secret"
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_story_ends_as_it_is_told(argocd, name):
    story, text = STORIES[name], stream(*STORIES[name].objects)
    assert fate_of(argocd, name, text, story, story.fate == "hangs") == story.fate
    if story.plan_mends:
        planned = mf.dumps(mf.loads(text).apply(mf.SyncPlan()))
        assert fate_of(argocd, f"{name}-planned", planned, story, may_hang=False) == "ok"


def test_a_hook_that_makes_a_secret_is_brought_ahead_of_its_reader(argocd):
    maker = job("certs", "post-install", args=["kubectl", "create", "secret", "generic", "tls"])
    planned = mf.Manifest([deployment(**reading("tls")), maker]).apply(mf.SyncPlan())
    argocd.kubelet.programs["certs"] = lambda: argocd.apply(obj("Secret", "tls", "maker"))
    deploy(argocd, "maker", mf.dumps(planned))
    assert argocd.sync("maker")[0] == "Succeeded"
    wait_for(lambda: argocd.refresh("maker")["health"]["status"] == "Healthy")
