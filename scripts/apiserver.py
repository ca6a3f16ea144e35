"""A real kube-apiserver with etcd on loopback, for the tests and the table generator."""

import json
import secrets
import socket
import ssl
import subprocess
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

_START_SECONDS = 120


@dataclass(frozen=True)
class Server:
    url: str
    token: str
    certificate: Path
    kubeconfig: Path
    warnings: list[str] = field(default_factory=list)  # These are of the last request.
    stored: dict[str, Any] = field(default_factory=dict)  # This is its object, if it was taken.
    _paths: dict[tuple[str, str], str] = field(default_factory=dict)

    @cached_property
    def _opener(self) -> urllib.request.OpenerDirector:
        context = ssl.create_default_context(cafile=self.certificate)
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # the server signs its own certificate
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        )
        opener.addheaders = [("Authorization", f"Bearer {self.token}")]
        return opener

    def get(self, path: str) -> bytes:
        with self._opener.open(self.url + path, timeout=30) as response:
            return response.read()

    def create(self, body: Any, dry_run: bool = True) -> tuple[int, str]:
        """The status, and the server's complaint. Without a namespace it goes to `default`."""
        return self._send("POST", body, "", dry_run)

    def apply(self, body: Any, dry_run: bool = True) -> tuple[int, str]:
        """Like `create`, with a server-side apply."""
        return self._send("PATCH", body, f"/{body['metadata']['name']}", dry_run)

    def _send(self, method: str, body: Any, name: str, dry_run: bool) -> tuple[int, str]:
        base = ("/apis/" if "/" in body["apiVersion"] else "/api/") + body["apiVersion"]
        query = "?fieldValidation=Strict&fieldManager=test" + "&dryRun=All" * dry_run
        query += "&force=true" * (method == "PATCH")
        media = "application/apply-patch+yaml" if method == "PATCH" else "application/json"
        try:
            if (key := (base, body["kind"])) not in self._paths:
                for each in reversed(self.json(base)["resources"]):
                    home = "/namespaces/{}" * each["namespaced"]
                    if "/" not in each["name"]:
                        self._paths[base, each["kind"]] = f"{base}{home}/{each['name']}"
            metadata = body.get("metadata")
            home = metadata.get("namespace") if isinstance(metadata, dict) else None
            url = self.url + self._paths.get(key, "/none").format(home or "default") + name + query
            request = urllib.request.Request(
                url, json.dumps(body).encode(), {"Content-Type": media}, method=method
            )
            with self._opener.open(request, timeout=30) as response:
                self.warnings[:] = response.headers.get_all("Warning", [])
                self.stored.clear()
                self.stored.update(json.load(response))
                return response.status, ""
        except urllib.error.HTTPError as error:
            with error:
                return error.code, "" if error.code == 404 else json.load(error)["message"]

    def json(self, path: str) -> Any:
        return json.loads(self.get(path))

    def scopes(self) -> dict[tuple[str, str], bool]:
        """Whether each kind that the server has is cluster-scoped."""
        paths = [("", "/api/v1")] + [
            (group["name"], f"/apis/{version['groupVersion']}")
            for group in self.json("/apis")["groups"]
            for version in group["versions"]
        ]
        return {
            (group, resource["kind"]): not resource["namespaced"]
            for group, path in paths
            for resource in self.json(path)["resources"]
            if "/" not in resource["name"]
        }


@contextmanager
def running(
    folder: Path, *flags: str, inside: Sequence[str] = (), program: str = "kube-apiserver"
) -> Iterator[Server]:
    """`inside` is a command that runs another in a network namespace."""
    client, peer, port = _free_ports(3)
    etcd, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
    server = Server(
        f"https://127.0.0.1:{port}",
        secrets.token_hex(16),
        folder / "certs" / "apiserver.crt",
        folder / "kubeconfig",
    )
    _write_credentials(folder, server)
    commands = [
        [
            *("etcd", "--data-dir=etcd", "--unsafe-no-fsync", f"--initial-cluster=default={peers}"),
            *(f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}"),
            *(f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"),
        ],
        [
            *(program, f"--etcd-servers={etcd}", "--cert-dir=certs"),
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={port}"),
            *("--token-auth-file=tokens.csv", "--authorization-mode=RBAC"),
            *("--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key"),
            *("--service-account-issuer=https://test.invalid", "--endpoint-reconciler-type=none"),
            *("--service-cluster-ip-range=127.1.0.0/16", "--allow-privileged", *flags),
        ],
    ]
    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("wb"))
        processes = []
        for command in commands:
            process = subprocess.Popen([*inside, *command], cwd=folder, stdout=log, stderr=log)
            stack.enter_context(process)
            stack.callback(process.kill)  # a graceful stop takes eight seconds
            processes.append(process)
        deadline = time.monotonic() + _START_SECONDS
        while not _is_ready(server, inside):
            if time.monotonic() > deadline or any(p.poll() is not None for p in processes):
                raise RuntimeError("no API server:\n" + (folder / "log").read_text()[-3000:])
            time.sleep(0.2)
        yield server


def _write_credentials(folder: Path, server: Server) -> None:
    subprocess.run(
        ["openssl", "genrsa", "-out", folder / "sa.key"], check=True, capture_output=True
    )
    (folder / "tokens.csv").write_text(f"{server.token},admin,1,system:masters\n")
    cluster = {"server": server.url, "certificate-authority": str(server.certificate)}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": server.token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    server.kubeconfig.write_text(json.dumps(config))
    server.kubeconfig.chmod(0o600)


def _is_ready(server: Server, inside: Sequence[str]) -> bool:
    kubectl = [*inside, "kubectl", f"--kubeconfig={server.kubeconfig}", "get", "--raw"]
    return all(
        subprocess.run([*kubectl, path], capture_output=True).returncode == 0
        for path in ("/readyz", "/api/v1/namespaces/default")
    )


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]
