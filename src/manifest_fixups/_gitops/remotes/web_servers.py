"""Fetches a single file from a web server, or an artifact from an OCI registry."""

import hashlib
import json
import os
import sys
from pathlib import Path

from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._errors import RenderError
from manifest_fixups._gitops.app import text_at, texts_at
from manifest_fixups._gitops.remotes.remote import Offered, Remote, packed, unpack
from manifest_fixups._gitops.remotes.versions import is_a_range, newest_in_range
from manifest_fixups._gitops.tree import files_in
from manifest_fixups._gitops.urls import file_name
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import run
from manifest_fixups.render._run.scratch import python_program, scratch_folder

_DOWNLOAD = python_program("manifest_fixups._gitops.remotes.download")
_CHART_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
# Argo CD takes no other layer unless it is told to.
_LAYERS = (
    *("application/vnd.oci.image.layer.v1.tar", "application/vnd.oci.image.layer.v1.tar+gzip"),
    _CHART_LAYER,
)


def offered_file(remote: Remote, context: Context) -> Offered:
    def download() -> tuple[str, bytes]:
        with scratch_folder() as folder:
            Path(folder, name := file_name(remote.url)).write_bytes(_get(remote.url, context))
            return "", packed(folder, [name])

    return Offered("", download)


def offered_artifact(remote: Remote, context: Context) -> Offered:
    """Ask a registry for the digest of a tag, or of the newest tag in a range."""
    host, _, name = remote.url.removeprefix("oci://").rstrip("/").partition("/")
    start = f"https://{'registry-1.docker.io' if host == 'docker.io' else host}/v2/{name}"
    logins = _login_files(context)

    def get(path: str) -> bytes:
        return _get(f"{start}/{path}", context, *logins)

    reference = remote.revision or "latest"
    if is_a_range(reference):
        tags = texts_at(_parsed(get("tags/list")), "tags")
        reference = newest_in_range((tag.replace("_", "+") for tag in tags), reference, context)
    manifest = get(f"manifests/{reference.replace('+', '_')}")  # A tag cannot have a plus.
    digest = _digest(manifest, expected=reference)

    def download() -> tuple[str, bytes]:
        layers = mappings_at(_parsed(manifest), ("layers", "*"))
        own = [layer for layer in layers if layer.get("mediaType") in _LAYERS]
        if len(own) != 1:
            raise RenderError(
                f"Argo CD needs one layer that is a tar archive, and it has {len(own)}"
            )
        content = get(f"blobs/{text_at(own[0], 'digest')}")
        _digest(content, expected=text_at(own[0], "digest"))
        is_a_chart = own[0]["mediaType"] == _CHART_LAYER
        return digest, without_top_folder(content) if is_a_chart else content

    return Offered(digest, download)


def without_top_folder(chart: bytes) -> bytes:
    with scratch_folder() as folder:
        unpack(chart, folder, without_top=True)
        return packed(folder, files_in(folder))


def _get(url: str, context: Context, *login_files: str) -> bytes:
    argv = [sys.executable, "-I", "-c", _DOWNLOAD, url, *login_files]
    return run("the download", argv, context).stdout


def _login_files(context: Context) -> list[str]:
    docker = context.env.get("DOCKER_CONFIG") or os.path.join(
        context.env.get("HOME", "/"), ".docker"
    )
    files = [os.path.join(docker, "config.json")]
    if helm := context.which(context.programs.helm):
        said = run("helm env", [helm, "env", "HELM_REGISTRY_CONFIG"], context).stdout
        files.insert(0, os.fsdecode(said.strip()))
    return files


def _digest(content: bytes, expected: str) -> str:
    """Return the digest of some content, or fail if another digest is `expected`."""
    digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
    if expected.startswith("sha256:") and digest != expected:
        raise RenderError(f"the registry has answered for {expected} with other content")
    return digest


def _parsed(answer: bytes) -> JsonObject:
    try:
        return mapping_at(json.loads(answer))
    except ValueError:
        raise RenderError("the server has not answered as a registry does") from None
