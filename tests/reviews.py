"""Runs `review` on a change to a repository."""

import json

from gitops import commit, git
from support import cli, write_tree

FINALIZER = {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}


def review(repo, before, after, *flags, base="main", **options):
    """Commit `before` unless it is None. In `after`, None is a file that the change removes."""
    if before is not None:
        commit(repo, before)
    write_tree(repo, {name: each for name, each in after.items() if each is not None})
    for name in (name for name, each in after.items() if each is None):
        (repo / name).unlink()
    status = git(repo, "status", "--porcelain", "--ignored")
    done = cli("review", "--base", base, *flags, cwd=repo, **options)
    assert git(repo, "status", "--porcelain", "--ignored") == status
    assert "Traceback" not in done.stderr
    return done


def findings(done):
    apps = json.loads(done.stdout)["apps"]
    return [(each["name"], finding["rule"]) for each in apps for finding in each["findings"]]


def with_metadata(body, **metadata):
    return body | {"metadata": body["metadata"] | metadata}
