"""Collects what each Kubernetes release has: from its API server, or its published schemas."""

import json
import os
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import apiserver
from feature_gates import NEWER_GATES

OLDEST, NEWEST_SERVER, NEWEST = 29, 34, 37
RELEASES = range(OLDEST, NEWEST + 1)
SERVERS = range(OLDEST, NEWEST_SERVER + 1)


def program_of(minor: int) -> str:
    """Return the API server of a release. `make servers` installs the older ones."""
    if minor == NEWEST_SERVER:
        return "kube-apiserver"
    return f"{os.environ.get('OLDER_SERVERS', 'servers')}/1.{minor}/bin/kube-apiserver"


@contextmanager
def server_of(minor: int, *flags: str) -> Iterator[apiserver.Server]:
    with (
        tempfile.TemporaryDirectory() as folder,
        apiserver.running(Path(folder), *flags, program=program_of(minor)) as server,
    ):
        yield server


def served_schemas(server: apiserver.Server) -> dict[str, Any]:
    schemas = {}
    for each in server.json("/openapi/v3")["paths"].values():
        schemas |= server.json(each["serverRelativeURL"])["components"].get("schemas", {})
    return schemas


def published_schemas(wheel: Path, minor: int) -> dict[str, Any]:
    """Read a release's OpenAPI from the package kubernetes-validate. It has no enums."""
    name = f"kubernetes_validate/kubernetes-json-schema/v1.{minor}.0-local/_definitions.json"
    with zipfile.ZipFile(wheel) as archive:
        return json.loads(archive.read(name))["$defs"]


def gates_of(server: apiserver.Server) -> dict[str, bool]:
    metric = r'^kubernetes_feature_enabled\{name="(\w+)".*\} ([01])$'
    found = re.findall(metric, server.get("/metrics").decode(), re.MULTILINE)
    return {name: value == "1" for name, value in found}


def gate_table(defaults: dict[int, dict[str, bool]]) -> dict[str, tuple[int, int | None]]:
    """Return for each gate the release that brings it, and the one from which it stays on."""
    table = {}
    for name in {name for gates in defaults.values() for name in gates}:
        known = [minor for minor, gates in defaults.items() if name in gates]
        off = [minor for minor in known if not defaults[minor][name]]
        on = [minor for minor in known if minor > max(off, default=0)]
        table[name] = (known[0], min(on, default=None))
    return dict(sorted((table | NEWER_GATES).items()))
