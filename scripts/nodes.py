"""Kubernetes' real controllers and scheduler beside an API server, and one node that runs nothing.

Only the kubelet is played: it reports a pod as started once all that the pod needs exists. The
default storage class waits for a pod, and binds its claims to volumes that are made in advance.
"""

import json
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

PROGRAMS = ("kube-controller-manager", "kube-scheduler")
CONNECTS_TO = "test.example/connects-to"
_VOLUMES = 40


class Kubelet:
    def __init__(self, kubectl: Sequence[str]) -> None:
        self._kubectl = kubectl
        # By a workload's name, this has what its pod does when it starts.
        self.programs: dict[str, Callable[[], None]] = {}
        self.started = 0

    def kubectl(self, *arguments: str, given: object = None) -> str:
        """A failure counts as no output, since any object can go while the kubelet looks at it."""
        argv = [*self._kubectl, *arguments]
        return subprocess.run(argv, input=json.dumps(given), capture_output=True, text=True).stdout

    def tend_pods(self) -> None:
        pods = self._items("pods")
        waiting = [p for p in pods if "nodeName" in p["spec"] and p["status"]["phase"] == "Pending"]
        present = self._present(pods) if waiting else set()
        for pod in pods:
            place = ["pod", pod["metadata"]["name"], "-n", pod["metadata"]["namespace"]]
            if pod["metadata"].get("deletionGracePeriodSeconds"):
                self.kubectl("delete", *place, "--force", "--wait=false")
            elif pod in waiting and _needs(pod) <= present:
                self.programs.pop(_workload_of(pod), lambda: None)()
                patch = json.dumps({"status": _status_when_started(pod)})
                self.kubectl("patch", *place, "--subresource=status", "--type=merge", "-p", patch)
                self.started += 1

    def _items(self, kinds: str) -> list[Any]:
        return json.loads(self.kubectl("get", kinds, "-A", "-ojson") or "{}").get("items", [])

    def _present(self, pods: list[Any]) -> set[tuple[str, ...]]:
        found = set()
        for each in self._items("configmaps,secrets"):
            place = each["kind"], each["metadata"]["namespace"], each["metadata"]["name"]
            found |= {place, *((*place, key) for key in each.get("data", ()))}
        running = [pod for pod in pods if pod["status"]["phase"] == "Running"]
        return found | {("peer", p["metadata"]["namespace"], _workload_of(p)) for p in running}


@contextmanager
def running(folder: Path, inside: Sequence[str] = ()) -> Iterator[Kubelet]:
    """`folder` is that of a running API server, and `inside` enters its network namespace."""
    kubelet = Kubelet(
        [
            *inside,
            "kubectl",
            f"--kubeconfig={folder / 'kubeconfig'}",
            f"--cache-dir={folder / 'cache'}",
        ]
    )
    common = ["--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false"]
    manager = [
        # That one would mark the node as lost, since nothing renews its lease.
        "--controllers=*,-nodelifecycle",
        "--service-account-private-key-file=sa.key",
        "--horizontal-pod-autoscaler-sync-period=2s",
        "--pvclaimbinder-sync-period=2s",
        f"--flex-volume-plugin-dir={folder / 'flex'}",
    ]
    stop, failures = threading.Event(), []

    def play() -> None:
        try:
            while not stop.wait(0.5):
                kubelet.tend_pods()
        except Exception as error:
            failures.append(error)

    with ExitStack() as stack:
        log = stack.enter_context((folder / "controllers.log").open("wb"))
        for argv in ([PROGRAMS[0], *common, *manager], [PROGRAMS[1], *common]):
            process = subprocess.Popen([*inside, *argv], cwd=folder, stdout=log, stderr=log)
            stack.enter_context(process)
            stack.callback(process.kill)
        items = {"apiVersion": "v1", "kind": "List", "items": list(_hardware())}
        assert kubelet.kubectl("create", "-f-", given=items).count("created") == _VOLUMES + 2
        kubelet.kubectl("taint", "node", "only", "node.kubernetes.io/not-ready-")
        (thread := threading.Thread(target=play)).start()
        stack.callback(thread.join)
        stack.callback(stop.set)
        yield kubelet
    assert not failures, failures


def _hardware() -> Iterator[dict[str, Any]]:
    room = {"cpu": "100", "memory": "1Ti", "pods": "500"}
    status = {"capacity": room, "conditions": [{"type": "Ready", "status": "True"}]}
    yield {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "only"}, "status": status}
    is_default = {"storageclass.kubernetes.io/is-default-class": "true"}
    yield {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": "local", "annotations": is_default},
        "provisioner": "kubernetes.io/no-provisioner",
        "volumeBindingMode": "WaitForFirstConsumer",
    }
    for number in range(_VOLUMES):
        spec = {
            "storageClassName": "local",
            "capacity": {"storage": "1Gi"},
            "accessModes": ["ReadWriteOnce"],
            "hostPath": {"path": f"/unused/{number}"},
        }
        metadata = {"name": f"disk-{number}"}
        yield {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": spec}


def _workload_of(pod: dict[str, Any]) -> str:
    labels = pod["metadata"].get("labels", {})
    return labels.get("job-name") or labels.get("app", "")


def _needs(pod: dict[str, Any]) -> set[tuple[str, ...]]:
    """It is written without the product's table of references, which it is there to test.

    Admission sees to the pod's account, and the scheduler to its claims.
    """
    named = []
    for volume in pod["spec"].get("volumes", ()):
        named += [("ConfigMap", volume.get("configMap")), ("Secret", volume.get("secret"))]
    for container in pod["spec"]["containers"]:
        for source in container.get("envFrom", ()):
            named += [
                ("ConfigMap", source.get("configMapRef")),
                ("Secret", source.get("secretRef")),
            ]
        for source in (each.get("valueFrom", {}) for each in container.get("env", ())):
            named += [("ConfigMap", source.get("configMapKeyRef"))]
            named += [("Secret", source.get("secretKeyRef"))]
    home, needs = pod["metadata"]["namespace"], set()
    for kind, given in named:
        if given and not given.get("optional"):
            key = [given["key"]] if "key" in given else []
            needs.add((kind, home, given.get("secretName") or given["name"], *key))
    if peer := pod["metadata"].get("annotations", {}).get(CONNECTS_TO):
        needs.add(("peer", home, peer))
    return needs


def _status_when_started(pod: dict[str, Any]) -> dict[str, Any]:
    if pod["spec"]["restartPolicy"] != "Always":
        return {"phase": "Succeeded"}
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    ready = {"type": "Ready", "status": "True", "lastTransitionTime": now}
    return {"phase": "Running", "conditions": [ready]}
