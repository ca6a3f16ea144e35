"""A whole Argo CD on a real API server, for the tests.

Argo CD's controller listens on every address, and no flag changes that. So everything runs in a
network namespace that has nothing but loopback, where fixed ports cannot collide either.
"""

import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import apiserver
import nodes
from repositories import PASSWORD, USERNAME

PROGRAMS = ("argocd", "redis-server", "kube-apiserver", "etcd", *nodes.PROGRAMS)
PROGRAMS += ("kubectl", "git", "openssl", "unshare", "nsenter", "ip")
GIT_URL = "http://127.0.0.1:8000"
# A user other than root needs a user namespace to be allowed a network namespace.
UNSHARE = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]

_REDIS = "--redis=127.0.0.1:6379"
# With two cores, Argo CD can judge a new CRD by a stale copy, and fail a sync that is fine.
_CRDS_ARE_HEALTHY = {
    "resource.customizations.health.apiextensions.k8s.io_CustomResourceDefinition": (
        'return {status = "Healthy"}'
    )
}


class ArgoCD:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self._stack = folder, stack
        self.repositories = folder / "git"
        holder = subprocess.Popen(
            [*UNSHARE, "sh", "-c", "ip link set lo up && echo && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        stack.enter_context(holder).stdout.readline()
        as_user = ["--user", "--preserve-credentials"] if os.geteuid() else []
        self.inside = ["nsenter", f"--target={holder.pid}", "--net", *as_user]
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "KUBECONFIG": str(folder / "kubeconfig"),
            "ARGOCD_FAKE_IN_CLUSTER": "true",
            "ARGOCD_GPG_ENABLED": "false",
            "ARGOCD_ASK_PASS_SOCK": str(folder / "askpass"),
            "ARGOCD_PLUGINSOCKFILEPATH": str(folder / "sockets"),
            "ARGOCD_SYNC_WAVE_DELAY": "0",
        }
        self.kubelet: nodes.Kubelet

    def start(self, name: str, argv: Sequence[object], **env: str) -> None:
        (scratch := self.folder / f"tmp-{name}").mkdir()
        log = self._stack.enter_context((self.folder / f"{name}.log").open("wb"))
        process = subprocess.Popen(
            [*self.inside, *map(str, argv)],
            cwd=self.folder,
            env={**self.env, "TMPDIR": str(scratch), **env},
            stdout=log,
            stderr=log,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text()

    def kubectl(self, *arguments: str, given: object = None, check: bool = True) -> str:
        done = subprocess.run(
            [*self.inside, "kubectl", *arguments],
            input=json.dumps(given),
            env=self.env,
            capture_output=True,
            text=True,
        )
        assert not (check and done.returncode), done.stderr
        return done.stdout

    def get(self, *arguments: str) -> Any:
        """None where it is not there."""
        return json.loads(self.kubectl("get", *arguments, "-ojson", check=False) or "null")

    def apply(self, *objects: Mapping[str, Any]) -> None:
        self.kubectl("apply", "-f-", given={"apiVersion": "v1", "kind": "List", "items": objects})

    def configure(self, settings: Mapping[str, str]) -> None:
        self.apply(_own("v1", "ConfigMap", "argocd-cm", data=_CRDS_ARE_HEALTHY | settings))

    def commit(self, name: str) -> str:
        """Commit all that is in the repository of that name, and return its URL."""
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["init", "-qb", "main"], ["add", "-Af"], ["commit", "-qm", "change"]):
            folder = self.repositories / f"{name}.git"
            subprocess.run(
                ["git", *identity, *command], cwd=folder, check=True, capture_output=True
            )
        return f"{GIT_URL}/{name}.git"

    def application(
        self,
        name: str,
        source: Mapping[str, Any],
        namespace: str | None = None,
        options: Sequence[str] = (),
        **metadata: Any,
    ) -> None:
        """Create it, or change it."""
        spec = {
            "project": "default",
            "destination": {"server": "https://kubernetes.default.svc", "namespace": namespace},
            "source": {"path": ".", "targetRevision": "main", **source},
            "syncPolicy": {"syncOptions": list(options)},
        }
        body = _own("argoproj.io/v1alpha1", "Application", name, spec=spec)
        body["metadata"] |= {"finalizers": ["resources-finalizer.argocd.argoproj.io"], **metadata}
        self.apply(body)

    def refresh(self, name: str) -> dict[str, Any]:
        """Render the app anew, and return its status."""
        key = "argocd.argoproj.io/refresh"
        self.kubectl("annotate", "--overwrite", "-nargocd", "applications", name, f"{key}=hard")
        wait_for(lambda: key not in self._app(name)["metadata"].get("annotations", {}))
        return self._app(name)["status"]

    def sync(self, name: str, seconds: float = 180, options: Sequence[str] = ()) -> tuple[str, str]:
        """One attempt, with pruning. Returns its phase, which is "Running" if it hangs, and why."""
        self.refresh(name)
        sync = {"prune": True, "syncOptions": ["CreateNamespace=true", *options]}
        self._patch(name, {"status": {"operationState": None}, "operation": {"sync": sync}})
        deadline = time.monotonic() + seconds
        for tick in itertools.count(1):
            state = self._app(name)["status"].get("operationState", {})
            phase = state.get("phase", "Running")
            if phase != "Running" or time.monotonic() > deadline:
                break
            if tick % 5 == 0:
                # Argo CD can miss a change of health until its next refresh, minutes later.
                self._patch(
                    name, {"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}
                )
            time.sleep(0.3)
        return phase, state.get("message", "")

    def delete(self, name: str) -> None:
        self.kubectl("delete", "-nargocd", "applications", name, "--timeout=180s")

    def start_generating(self) -> None:
        """Start the ApplicationSet controller, and the server that tells an app's manifests."""
        shared = ["argocd", "--namespace=argocd", "--repo-server-plaintext"]
        api = ["--insecure", "--disable-auth", "--address=127.0.0.1", "--port=8090", _REDIS]
        api += ["--metrics-address=127.0.0.1", "--repo-server=127.0.0.1:8081"]
        self.start("server", [*shared, *api], ARGOCD_BINARY_NAME="argocd-server")
        ports = {"metrics": 8091, "probe": 8092, "webhook": 8093}
        sets = [f"--{name}-addr=127.0.0.1:{port}" for name, port in ports.items()]
        sets.append("--argocd-repo-server=127.0.0.1:8081")
        self.start("sets", [*shared, *sets], ARGOCD_BINARY_NAME="argocd-applicationset-controller")
        wait_for(lambda: self._ask("version"))

    def manifests(self, name: str) -> list[Any] | None:
        """None where Argo CD cannot render the app."""
        answer = self._ask(f"v1/applications/{name}/manifests")
        return None if answer is None else list(map(json.loads, answer.get("manifests") or ()))

    def _ask(self, path: str) -> Any:
        code = "import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())"
        argv = [*self.inside, sys.executable, "-c", code, f"http://127.0.0.1:8090/api/{path}"]
        return json.loads(subprocess.run(argv, env=self.env, capture_output=True).stdout or "null")

    def _app(self, name: str) -> Any:
        return self.get("-nargocd", "applications", name)

    def _patch(self, name: str, patch: object) -> None:
        self.kubectl(
            "patch", "-nargocd", "applications", name, "--type=merge", "-p", json.dumps(patch)
        )


@contextmanager
def running(
    folder: Path, plugins: Mapping[str, tuple[Path, Mapping[str, str]]]
) -> Iterator[ArgoCD]:
    """`plugins` gives each sidecar's plugin.yaml and its environment."""
    with ExitStack() as stack:
        argocd = ArgoCD(folder, stack)
        for name in ("git", "sockets"):
            (folder / name).mkdir()
        stack.enter_context(apiserver.running(folder, inside=argocd.inside))
        argocd.kubelet = stack.enter_context(nodes.running(folder, argocd.inside))
        argocd.start("redis", ["redis-server", "--bind", "127.0.0.1", "--save", ""])
        server = Path(__file__).with_name("repositories.py")
        argocd.start("git", [sys.executable, server, argocd.repositories, 8000])
        _install(argocd)
        for name, (plugin, env) in plugins.items():
            (folder / name).mkdir()
            (folder / name / "plugin.yaml").write_text(plugin.read_text())
            argv = ["argocd", f"--config-dir-path={folder / name}"]
            argocd.start(name, argv, ARGOCD_BINARY_NAME="argocd-cmp-server", **env)
        argv = [
            "argocd",
            "--address=127.0.0.1",
            "--metrics-address=127.0.0.1",
            "--disable-tls",
            _REDIS,
        ]
        argv.append("--plugin-use-manifest-generate-paths")
        argocd.start("repo-server", argv, ARGOCD_BINARY_NAME="argocd-repo-server")
        wait_for(lambda: len(os.listdir(folder / "sockets")) == len(plugins))
        wait_for(lambda: "listening" in argocd.log("repo-server"))
        argv = [
            "argocd",
            _REDIS,
            "--repo-server=127.0.0.1:8081",
            "--repo-server-plaintext",
            "-nargocd",
        ]
        argocd.start(
            "controller", argv, ARGOCD_BINARY_NAME="argocd-application-controller", HOSTNAME="c-0"
        )
        yield argocd


def wait_for(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "what was awaited did not happen"
        time.sleep(0.2)


def _install(argocd: ArgoCD) -> None:
    argocd.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "argocd"}})
    argocd.apply(*map(_definition, ("Application", "ApplicationSet", "AppProject")))
    argocd.kubectl("wait", "--for=condition=Established", "crd", "--all")
    argocd.configure({})
    anything = {
        "sourceRepos": ["*"],
        "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    }
    login = {"type": "git", "url": GIT_URL, "username": USERNAME, "password": PASSWORD}
    credentials = _own("v1", "Secret", "git", stringData=login)
    credentials["metadata"]["labels"]["argocd.argoproj.io/secret-type"] = "repo-creds"
    argocd.apply(
        _own("v1", "Secret", "argocd-secret", stringData={"server.secretkey": "test"}),
        _own("argoproj.io/v1alpha1", "AppProject", "default", spec=anything),
        credentials,
    )


def _own(api_version: str, kind: str, name: str, **fields: Any) -> dict[str, Any]:
    labels = {"app.kubernetes.io/part-of": "argocd"}
    metadata = {"name": name, "namespace": "argocd", "labels": labels}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def _definition(kind: str) -> dict[str, Any]:
    """Argo CD validates its objects by itself, so any content will do."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1alpha1", "served": True, "storage": True, "schema": schema}
    if kind == "ApplicationSet":
        version["subresources"] = {"status": {}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.argoproj.io"},
        "spec": {
            "group": "argoproj.io",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [version],
        },
    }
