"""How the URLs of repositories and remote bases are read, and versions told from branches."""

import pytest

from manifest_fixups._gitops import urls
from manifest_fixups._gitops.remotes import versions
from manifest_fixups._gitops.remotes.remote import may_pass


@pytest.mark.parametrize(
    ("entry", "parts"),
    [
        ("https://a.example/b/c//d/e?ref=v1", ("https://a.example/b/c", "d/e", "v1")),
        (
            "git::https://a.example/b/c/d.git/e?version=v1",
            ("https://a.example/b/c/d.git", "e", "v1"),
        ),
        ("github.com/b/c/d?timeout=1", ("https://github.com/b/c", "d", "HEAD")),
        ("git@a.example:b/c", ("git@a.example:b/c", ".", "HEAD")),
        ("ssh://git@a.example/b/c/_git/d/e", ("ssh://git@a.example/b/c/_git/d", "e", "HEAD")),
        *((f"https://a.example/b/c/d.{suffix}", None) for suffix in ("yaml", "yml", "json")),
        ("https://a.example/b", None),
        ("../base", None),
    ],
)
def test_a_remote_base_is_cut_as_kustomize_cuts_it(entry, parts):
    assert urls.remote_base(entry) == parts


def test_the_spellings_of_one_repository():
    spellings = [
        " https://me@A.example/b/c.git/",
        "git@a.example:b/c",
        "ssh://git@ssh.a.example:443/b/c",
    ]
    assert set(map(urls.repository_key, spellings)) == {"a.example/b/c"}
    assert set(map(urls.repository_key, ["file:///a/b.git", "/a/b/.git", "/a/c/../b"])) == {"/a/b"}


@pytest.mark.parametrize(
    ("url", "steps", "name"),
    [
        ("https://a:b@c.example:8/d/e.yaml?f=g/h", ["c.example:8", "d", "e.yaml"], "e.yaml"),
        ("git@c.example:d/", ["c.example", "d"], "d"),
        ("oci://c.example/..", ["c.example", ".."], "file"),
    ],
)
def test_the_steps_of_a_url(url, steps, name):
    assert (urls.url_steps(url), urls.host_of(url), urls.file_name(url)) == (steps, steps[0], name)


@pytest.mark.parametrize(
    ("revisions", "is_a_range", "is_exact"),
    [
        (
            ["1.*", "1.x", "v1.2.X", ">1", "~1.2", "^1", "1 - 2", "=2.1.0", "!=1.0.0", "1||2"],
            True,
            False,
        ),
        (
            ["1.2.3", "v1.2", "2024.01.5", "1.0.0-rc.1", "0123abc", f"sha256:{'a' * 64}"],
            False,
            True,
        ),
        (["main", "v3", "1.xenial", "release/1.2", "abc"], False, False),
    ],
)
def test_ranges_versions_and_branches(revisions, is_a_range, is_exact):
    assert {(versions.is_a_range(r), versions.is_exact(r)) for r in revisions} == {
        (is_a_range, is_exact)
    }


@pytest.mark.parametrize(
    ("failure", "is_passing"),
    [
        *((f"returned error: {status}", True) for status in (429, 500, 502, 503, 504)),
        *((words, True) for words in ("Connection reset by peer", "unexpected EOF", "i/o timeout")),
        *(
            (words, True)
            for words in ("the remote end hung up", "connection refused", "server misbehaving")
        ),
        *(
            (words, False)
            for words in ("returned error: 404", "no such host", "x509: unknown authority")
        ),
        ("Failed to connect: Network is unreachable", False),
    ],
)
def test_which_failures_are_worth_another_attempt(failure, is_passing):
    assert may_pass(failure) == is_passing
