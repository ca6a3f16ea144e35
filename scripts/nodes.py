"""Stands in for a cluster's nodes: a workload comes up once all that its pod needs exists."""

import json
import time
from collections.abc import Callable
from typing import Any


class Nodes:
    def __init__(self, cluster: Any) -> None:
        self._cluster = cluster
        # By a workload's name, this has what its pod does when it starts.
        self.programs: dict[str, Callable[[], None]] = {}

    def run_what_can_run(self) -> bool:
        """Returns whether anything changed."""
        kinds = "jobs,deployments,serviceaccounts,configmaps,secrets,services,roles,rolebindings"
        objects = self._cluster.get(kinds, "--all-namespaces")["items"]
        present = {
            (o["kind"], o["metadata"]["namespace"], o["metadata"]["name"]): o for o in objects
        }
        waiting = [o for o in objects if o["kind"] in ("Job", "Deployment") and not _is_up(o)]
        up = {key for key, each in present.items() if key[0] != "Deployment" or _is_up(each)}
        ready = [each for each in waiting if _needs(each) <= up]
        for each in ready:
            self.programs.pop(each["metadata"]["name"], lambda: None)()
            metadata, patch = each["metadata"], json.dumps({"status": _status_when_up(each)})
            place = [each["kind"], metadata["name"], "-n", metadata["namespace"]]
            self._cluster.kubectl(
                "patch", *place, "--subresource=status", "--type=merge", "-p", patch, check=False
            )
        return bool(ready)


def _needs(workload: dict[str, Any]) -> set[tuple[str, str, str]]:
    """It is written without the product's table of references, which it is there to test."""
    pod, needs = workload["spec"]["template"]["spec"], set()
    if account := pod.get("serviceAccountName"):
        needs.add(("ServiceAccount", account))
    if peer := workload["metadata"].get("annotations", {}).get("test.example/connects-to"):
        needs.add(("Deployment", peer))
    for volume in pod.get("volumes", ()):
        needs |= {("ConfigMap", volume["configMap"]["name"])} if "configMap" in volume else set()
        needs |= {("Secret", volume["secret"]["secretName"])} if "secret" in volume else set()
    for source in (
        each for container in pod["containers"] for each in container.get("envFrom", ())
    ):
        for kind, key in (("ConfigMap", "configMapRef"), ("Secret", "secretRef")):
            needs |= {(kind, source[key]["name"])} if key in source else set()
    return {(kind, workload["metadata"]["namespace"], name) for kind, name in needs}


def _is_up(workload: dict[str, Any]) -> bool:
    status = workload["status"]
    return (
        "succeeded" in status
        or status.get("observedGeneration") == workload["metadata"]["generation"]
    )


def _status_when_up(workload: dict[str, Any]) -> dict[str, Any]:
    if workload["kind"] == "Job":
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        conditions = [
            {"type": each, "status": "True"} for each in ("SuccessCriteriaMet", "Complete")
        ]
        return {"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions}
    counts = ("replicas", "readyReplicas", "updatedReplicas", "availableReplicas")
    generation = {"observedGeneration": workload["metadata"]["generation"]}
    return dict.fromkeys(counts, workload["spec"]["replicas"]) | generation
