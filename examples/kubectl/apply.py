"""Applies a planned stream step by step, and prunes what has left it. apply.sh runs this."""

import json
import subprocess
import sys
import time
from itertools import groupby

import manifest_fixups as mf
from manifest_fixups import analysis, kube

PATIENCE = 600  # These are the seconds to wait for one hook, or for one webhook's workload.


def main(app, namespace):
    manifest = mf.load(sys.stdin.buffer)
    definitions, rest = manifest.stages()
    create_missing_namespaces(manifest, namespace)
    if definitions:
        apply(definitions)
    if crds := definitions.select(kind="CustomResourceDefinition"):
        kubectl("wait", "--for=condition=Established", "-f-", stdin=mf.dumps(crds))

    # A ConfigMap lists what is applied. It has both lists until the end, in case a step fails.
    record = ["configmap", f"applied-{app}", "-n", namespace]
    before = set(((live(*record) or {}).get("data") or {}).get("objects", "").splitlines())
    now = set(map(entry_for, rest))
    save(record, before | now)
    apply_in_turn(rest)
    for entry in sorted(before - now):
        prune(entry)
    save(record, now)


def create_missing_namespaces(manifest, own):
    """One that exists may be someone else's, and to apply it would strip their labels."""
    declared = {each.name for each in manifest.select(group="", kind="Namespace")}
    for name in sorted({own, *(each.namespace for each in manifest)} - declared - {None}):
        if not live("namespace", name):
            kubectl("create", "namespace", name)


def apply_in_turn(manifest):
    survey = analysis.Survey(manifest, mf.Scopes().resolve(manifest))
    serving_webhooks = {need.needed.identity for need in analysis.needs(survey) if need.guard}

    def turn(resource):
        handling = survey.handling(resource)
        # Argo CD ignores some kinds, such as Endpoints, which are applied here in the Sync phase.
        return kube.Turn(1, 0) if handling.left_alone and not resource.hooks else handling.turn

    for _, group in groupby(sorted(manifest, key=turn), turn):
        step = list(group)
        for each in step:
            if each.group_kind == ("batch", "Job") or (each.kind == "Pod" and each.hooks):
                # Neither can be updated, so the earlier one makes room.
                kubectl("delete", "--ignore-not-found", *target(entry_for(each)))
        apply(step)
        for each in step:
            is_awaited = each.hooks or each.identity in serving_webhooks
            if is_awaited and each.kind in ("Job", "Pod"):
                wait_until_finished(each)
            elif is_awaited and each.kind in ("Deployment", "StatefulSet", "DaemonSet"):
                kubectl("rollout", "status", f"--timeout={PATIENCE}s", *target(entry_for(each)))


def wait_until_finished(hook):
    deadline = time.monotonic() + PATIENCE
    # A Job with a time to live may be gone already.
    while found := live(*target(entry_for(hook))):
        status = found.get("status", {})
        states = {each["type"] for each in status.get("conditions", ()) if each["status"] == "True"}
        states.add(status.get("phase"))
        if states & {"Complete", "Succeeded"}:
            return
        if "Failed" in states or time.monotonic() > deadline:
            sys.exit(f"{hook} did not succeed, so nothing after it was applied")
        time.sleep(1)


def prune(entry):
    annotations = (live(*target(entry)) or {}).get("metadata", {}).get("annotations", {})
    is_kept = annotations.get("helm.sh/resource-policy") == "keep"
    if is_kept or {"Prune=false", "Prune=confirm"} & set(kube.sync_options(annotations)):
        print(f"{entry} has left the stream, and is kept as it asks")
    else:
        kubectl("delete", "--ignore-not-found", *target(entry))


def entry_for(resource):
    """Its line in the record, which is "Kind.group namespace name"."""
    return (
        f"{kube.kind_name(resource.group_kind)} {resource.namespace or 'default'} {resource.name}"
    )


def target(entry):
    kind, namespace, name = entry.split(" ", 2)
    return ["-n", namespace, f"{kind}/{name}"]


def save(record, entries):
    _, name, _, namespace = record
    metadata = {"name": name, "namespace": namespace}
    data = {"objects": "\n".join(sorted(entries))}
    apply(
        mf.Manifest([{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}])
    )


def apply(resources):
    kubectl("apply", "--server-side", "-f-", stdin=mf.dumps(resources))


def live(*arguments):
    found = kubectl("get", "--ignore-not-found", "-ojson", *arguments, stdout=subprocess.PIPE)
    return json.loads(found) if found else None


def kubectl(*arguments, stdin="", stdout=None):
    done = subprocess.run(["kubectl", *arguments], input=stdin.encode(), stdout=stdout)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


if __name__ == "__main__":
    main(*sys.argv[1:])
