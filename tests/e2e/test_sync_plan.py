"""Each rule of the plan under a real Argo CD: the app fails or hangs without it, and syncs with it."""

import base64
import sys
import time

import pytest
from lifecycle import account_with_role, in_wave, job, webhook_for
from live_argocd import wait_for
from nodes import CONNECTS_TO
from support import ROOT, crd, deployment, execute, obj, output_of, stream, write_tree

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("argocd")]


def prove(argocd, name, files_for, complaint):
    """The two apps differ in their names, so that nothing of the first can help the second."""
    for app, planned in ((f"{name}-plain", False), (name, True)):
        write_tree(argocd.repositories / f"{app}.git", files_for(app))
        parameters = [{"name": "sync-plan", "string": str(planned).lower()}]
        plugin = {"name": "manifest-fixups", "parameters": parameters}
        argocd.application(app, {"repoURL": argocd.commit(app), "plugin": plugin}, app)
        phase, message = argocd.sync(app, seconds=180 if planned else 12)
        assert (phase == "Succeeded") == planned, message
        assert planned or complaint in message

    def versions():
        kinds = "deployments,configmaps,serviceaccounts,services,rolebindings"
        objects = [each["metadata"] for each in argocd.get(kinds, "-n", name)["items"]]
        # A controller writes to a Deployment's status, which leaves its generation alone.
        return [each.get("generation") or each["resourceVersion"] for each in objects]

    first = versions()
    assert argocd.sync(name)[0] == "Succeeded"
    assert (versions(), argocd.refresh(name)["sync"]["status"]) == (first, "Synced")


def test_a_hook_and_an_early_wave_find_what_they_need(argocd):
    settings = [{"name": "a", "configMap": {"name": "settings"}}]
    objects = [
        *account_with_role("app"),
        job("migrate", "pre-install,pre-upgrade", serviceAccountName="app"),
        in_wave(deployment(volumes=settings), -1),
        obj("ConfigMap", "settings"),
    ]
    prove(argocd, "hooked", lambda _: {"all.yaml": stream(*objects)}, "migrate")


def test_an_object_waits_for_its_webhook(argocd, tmp_path):
    def files_for(app):
        key, certificate = tmp_path / f"{app}.key", tmp_path / f"{app}.crt"
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=guard"]
        names = ["-addext", f"subjectAltName=DNS:{app}.{app}.svc"]
        output_of(execute(*request, *names, "-keyout", key, "-out", certificate))

        def serve():
            time.sleep(5)  # A pod takes a while to start.
            address = argocd.get("service", app, "-n", app)["spec"]["clusterIP"]
            argocd.start(
                app, [sys.executable, ROOT / "scripts/webhook.py", address, certificate, key]
            )
            wait_for(lambda: "listening" in argocd.log(app))

        argocd.kubelet.programs[app] = serve
        client = {"caBundle": base64.b64encode(certificate.read_bytes()).decode()}
        group = f"{app}.example"
        workload, service, guard = webhook_for("pools", app, group, app, client)
        # With the guard a wave ahead, the refusal does not depend on the order within a wave.
        objects = [workload, service, in_wave(guard, -1), crd("Pool", group=group)]
        return {"all.yaml": stream(*objects, obj(f"{group}/v1/Pool", "main"))}

    prove(argocd, "guarded", files_for, "failed calling webhook")


def test_a_kind_that_an_operator_defines_skips_its_dry_run(argocd):
    def files_for(app):
        def define():
            argocd.apply(crd("Tank", group=f"{app}.example"))
            argocd.kubectl("wait", "--for=condition=Established", "crd", "--all")

        argocd.kubelet.programs[app] = define
        return {
            "all.yaml": stream(deployment(app), in_wave(obj(f"{app}.example/v1/Tank", "main"), 1))
        }

    prove(argocd, "operated", files_for, "tasks are not valid")


def test_a_release_waits_for_the_one_that_it_needs(argocd):
    def files_for(app):
        # The hook reaches its database over the network, which no reference shows.
        hook = job("migrate", "pre-install")
        hook["spec"]["template"]["metadata"] = {"annotations": {CONNECTS_TO: "db"}}
        releases = [
            {"name": "web", "namespace": app, "chart": "./web", "needs": ["db"]},
            {"name": "db", "namespace": app, "chart": "./db"},
        ]
        files = {"helmfile.yaml": {"releases": releases}}
        for name, objects in (("web", [hook, deployment()]), ("db", [deployment("db")])):
            files[f"{name}/Chart.yaml"] = {"apiVersion": "v2", "name": name, "version": "1.0.0"}
            files[f"{name}/templates/all.yaml"] = stream(*objects)
        return files

    prove(argocd, "needing", files_for, "migrate")
