"""A repository on a server, with a pull request whose base moves on."""

import shutil

from gitops import app, commit, git
from support import deployment, obj, stream
from sync_stories import claim

BASE = "release/$(touch${IFS}made)`touch`"


def theirs(value):
    return {"theirs/a.yaml": obj("ConfigMap", "theirs", data={"a": value})}


class PullRequest:
    def __init__(self, folder):
        self.server, self.workspace = folder / "server", folder / "workspace"
        url = self.server.as_uri()
        apps = stream(app("web", url=url), app("theirs", url=url))
        files = {"a.yaml": apps, "web/a.yaml": deployment(), "web/db.yaml": claim()}
        commit(self.server, files | theirs("first"), url)
        git(self.server, "branch", "-m", BASE)
        self.fork_point = git(self.server, "rev-parse", "HEAD")
        self._move_base("second")

    def _move_base(self, value):
        git(self.server, "checkout", "-q", BASE)
        commit(self.server, theirs(value))

    def push(self, files):
        """Make `files` the whole change, in which None removes one. The base moves on afterwards."""
        git(self.server, "checkout", "-q", "--detach", self.fork_point)
        for name in (name for name, content in files.items() if content is None):
            (self.server / name).unlink()
        commit(self.server, {name: text for name, text in files.items() if text is not None})
        self.head, self.base = (git(self.server, "rev-parse", name) for name in ("HEAD", BASE))
        git(self.server, "update-ref", "refs/pull/7/head", self.head)
        git(self.server, "checkout", "-q", "--detach", BASE)
        git(self.server, "merge", "-q", "--no-edit", self.head)
        git(self.server, "update-ref", "refs/pull/7/merge", "HEAD")
        self._move_base(f"after {self.head}")

    def check_out(self, ref="refs/pull/7/merge", *flags):
        """Fetch one ref into an empty workspace, as CI does."""
        shutil.rmtree(self.workspace, ignore_errors=True)
        git(self.server, "init", "-q", self.workspace)
        git(self.workspace, "remote", "add", "origin", self.server.as_uri())
        git(self.workspace, "fetch", "-q", "--no-tags", *flags, "origin", f"+{ref}:refs/ci/head")
        git(self.workspace, "checkout", "-q", "--detach", "refs/ci/head")
        return self.workspace
