"""A stand-in for an API server on loopback, from which Helm's `lookup` gets the given objects."""

import json
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._errors import RenderError
from manifest_fixups._model import Manifest
from manifest_fixups.kube._api.kinds import is_known_cluster_scoped
from manifest_fixups.kube._api.secrets import secret_as_stored
from manifest_fixups.kube._cluster import DEFAULT_VERSION, Cluster
from manifest_fixups.render._helm.source import ChartSource
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.scratch import memory_file

_PATH = re.compile(
    r"/(?:api/(v1)|apis/([^/]+/[^/]+))(?:(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?)?"
)


class _FakeServer:
    """Answers Helm's requests. Helm 4 also asks it for the capabilities, and for every kind."""

    def __init__(self, objects: Manifest, home: str, cluster: Cluster) -> None:
        self._objects = objects.copy()
        for resource in self._objects:
            if not (resource.namespace or is_known_cluster_scoped(resource.group_kind)):
                resource.set_namespace(home)
        self._version = "v" + (cluster.version or f"{DEFAULT_VERSION}.0").removeprefix("v")
        self.kinds = {
            *cluster.schemas.kinds,
            *((resource.api_version, resource.kind) for resource in objects),
        }
        for api in cluster.api_versions:
            api_version, _, last = api.rpartition("/")
            self.kinds.add((api_version, last) if last[:1].isupper() else (api, "Placeholder"))

    def answer(self, path: str) -> JsonObject | None:
        if path == "/version":
            major, minor = self._version[1:].split(".")[:2]
            return {"major": major, "minor": minor, "gitVersion": self._version}
        if path == "/api":
            return {"kind": "APIVersions", "versions": ["v1"]}
        if path == "/apis":
            return {"kind": "APIGroupList", "apiVersion": "v1", "groups": self._groups()}
        if not (found := _PATH.fullmatch(path)):
            return None
        api_version, (namespace, plural, name) = found[1] or found[2], found.groups()[2:]
        kinds = {kube.plural_of(kind): kind for known, kind in self.kinds if known == api_version}
        if not plural:
            resources = [_resource(api_version, *pair) for pair in kinds.items()]
            return {"kind": "APIResourceList", "groupVersion": api_version, "resources": resources}
        items = [
            secret_as_stored(resource.read())
            for resource in self._objects
            if (resource.api_version, resource.kind) == (api_version, kinds.get(plural))
            and namespace in (None, resource.namespace)
            and name in (None, resource.name)
        ]
        listed: JsonObject = {
            "apiVersion": api_version,
            "kind": f"{kinds.get(plural)}List",
            "items": items,
        }
        listed["metadata"] = {"continue": "", "resourceVersion": ""}
        return next(iter(items), None) if name else listed

    def _groups(self) -> list[JsonObject]:
        versions: dict[str, list[JsonObject]] = {}
        for group_version in sorted(
            {api_version for api_version, _ in self.kinds if "/" in api_version}
        ):
            group, _, version = group_version.partition("/")
            versions.setdefault(group, []).append(
                {"groupVersion": group_version, "version": version}
            )
        return [{"name": n, "versions": v, "preferredVersion": v[0]} for n, v in versions.items()]


def _resource(api_version: str, plural: str, kind: str) -> JsonObject:
    namespaced = not is_known_cluster_scoped((api_version.rpartition("/")[0], kind))
    return {"name": plural, "kind": kind, "namespaced": namespaced, "verbs": ["get", "list"]}


def render_with_lookup(
    source: ChartSource, objects: Manifest, context: Context, home: str | None = None
) -> Manifest:
    """Render a chart whose `lookup` finds these `objects`."""
    cluster = _FakeServer(objects, home or source.namespace or "default", source.cluster)
    with _serving(cluster) as kubeconfig:
        flags = ["--dry-run=server", "--disable-openapi-validation", "--take-ownership"]
        flags += [f"--kubeconfig={kubeconfig}", "--kube-context=lookup"]
        while True:
            try:
                return replace(source, args=[*source.args, *flags]).render(context)
            except RenderError as error:
                named = re.findall(
                    r'no matches for kind "(\w+)" in version "([^"]+)"', error.message
                )
                if not (unknown := {(version, kind) for kind, version in named} - cluster.kinds):
                    raise
                cluster.kinds |= unknown


@contextmanager
def _serving(cluster: _FakeServer) -> Iterator[str]:
    """Serve the fake API on loopback behind a secret prefix, and yield a kubeconfig's path."""
    prefix = f"/{secrets.token_hex(16)}"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            found = cluster.answer(path.removeprefix(prefix)) if path.startswith(prefix) else None
            missing = {
                "kind": "Status",
                "apiVersion": "v1",
                "status": "Failure",
                "reason": "NotFound",
            }
            self.send_response(200 if found else 404)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(found or missing | {"code": 404}).encode())

        def log_message(self, *_: object) -> None:
            """Log nothing, where the default would print each request."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}{prefix}"
        config = {
            "current-context": "lookup",
            "contexts": [{"name": "lookup", "context": {"cluster": "lookup"}}],
            "clusters": [{"name": "lookup", "cluster": {"server": address}}],
        }
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            with memory_file(json.dumps(config).encode()) as kubeconfig:
                yield kubeconfig
        finally:
            server.shutdown()
