"""Fetches a chart from a Helm repository or an OCI registry, with Helm."""

import hashlib
import os
import tempfile
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from manifest_fixups._data import JsonObject, mappings_at
from manifest_fixups._errors import FixupError, RenderError
from manifest_fixups._gitops.app import text_at
from manifest_fixups._gitops.once import Once
from manifest_fixups._gitops.remotes.remote import Offered, Remote, may_pass
from manifest_fixups._gitops.remotes.web_servers import offered_artifact, without_top_folder
from manifest_fixups._model.files import first_value_of
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import run
from manifest_fixups.render._run.scratch import scratch_folder

# These are the keys of an entry in Helm's repositories.yaml, and the flags that set them.
_LOGIN_FLAGS = {
    "username": "--username",
    "caFile": "--ca-file",
    "certFile": "--cert-file",
    "keyFile": "--key-file",
    "insecure_skip_tls_verify": "--insecure-skip-tls-verify",
    "pass_credentials_all": "--pass-credentials",
}


class ChartServers:
    """Reads the index of each Helm repository once, into a folder of its own below `scratch`."""

    def __init__(self, scratch: str, user: Context) -> None:
        self._scratch, self._user = scratch, user
        self._added: Once[list[JsonObject]] = Once()
        self._failures: dict[object, str] = {}
        self._locks: dict[object, threading.Lock] = defaultdict(threading.Lock)
        self._indexes: dict[object, tuple[dict[str, str], str]] = {}

    def offered(self, remote: Remote, context: Context, logs_in: bool) -> Offered:
        """Ask for a digest that covers a chart. In a Helm repository, that is the whole index's."""
        url = remote.url.rstrip("/")
        if "://" not in (registry := url.removeprefix("oci://")):
            chart, stamp = f"oci://{registry}/{remote.name}", ""
            with suppress(FixupError):  # Helm may get further, and otherwise says what is wrong.
                stamp = offered_artifact(remote._replace(url=chart), context).stamp
            return Offered(stamp, lambda: _pull(chart, remote.revision, context))
        with self._locks[key := (url, logs_in)]:
            if key in self._failures:
                raise RenderError(self._failures[key])
            try:
                if key not in self._indexes:
                    self._indexes[key] = self._read_index(url, context, logs_in)
            except RenderError as error:
                if not may_pass(error.message):
                    self._failures[key] = error.message
                raise
        env, stamp = self._indexes[key]
        context = context.with_env(env)
        return Offered(stamp, lambda: _pull(f"own/{remote.name}", remote.revision, context))

    def added(self) -> list[JsonObject]:
        """Return the repositories that the user has added to Helm, with their credentials."""
        return self._added.get((), lambda: _added_repositories(self._user))

    def _read_index(self, url: str, context: Context, logs_in: bool) -> tuple[dict[str, str], str]:
        """Return the variables with which Helm knows a repository as "own", and its digest."""
        added = self.added() if logs_in else []
        login = next((entry for entry in added if entry["url"].rstrip("/") == url), {})
        flags = [f"{flag}={text_at(login, k)}" for k, flag in _LOGIN_FLAGS.items() if login.get(k)]
        flags += ["--password-stdin"] if login.get("password") else []
        folder = tempfile.mkdtemp(dir=self._scratch)
        env = {"HELM_REPOSITORY_CONFIG": f"{folder}/list.yaml", "HELM_REPOSITORY_CACHE": folder}
        argv = [context.find_helm(), "repo", "add", "--allow-deprecated-repos", *flags]
        password = text_at(login, "password").encode()
        run("helm repo add", [*argv, "--", "own", url], context.with_env(env), stdin=password)
        return env, hashlib.sha256(Path(folder, "own-index.yaml").read_bytes()).hexdigest()


def _added_repositories(context: Context) -> list[JsonObject]:
    file = run("helm env", [context.find_helm(), "env", "HELM_REPOSITORY_CONFIG"], context).stdout
    with suppress(FixupError):
        added = mappings_at(first_value_of(os.fsdecode(file.strip())), ("repositories", "*"))
        return [entry for entry in added if isinstance(entry.get("url"), str)]
    return []


def _pull(chart: str, version: str, context: Context) -> tuple[str, bytes]:
    with scratch_folder() as folder:
        argv = [context.find_helm(), "pull", f"--version={version}", "--", chart]
        # Helm 4 would take a chart from its own cache by a digest that an index only claims.
        context = context.replace(folder=folder).with_env({"HELM_CONTENT_CACHE": f"{folder}/.own"})
        run("helm pull", argv, context)
        if not (files := [path for path in Path(folder).iterdir() if path.is_file()]):
            raise RenderError("helm pull has written no file")
        return version, without_top_folder(files[0].read_bytes())
