"""Tells whether two spellings name one repository."""

import os
import re

_REMOTE = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[:/]+(.*)")
_FETCHED = re.compile(r"(?i)(?:https?|ssh|git)://\w|\w[\w.@-]*:(?!:|//)")


def is_local(url: str) -> bool:
    return url.startswith(("file://", "/"))


def is_remote(url: str) -> bool:
    """Any other sort of URL would have git run a helper of the URL's choice."""
    return bool(_FETCHED.match(url))


def repository_key(url: str) -> str:
    """The same for any protocol, user, port and case, and with or without ".git"."""
    url = url.strip()
    if is_local(url):
        return re.sub(r"/?\.git$", "", os.path.realpath(url.removeprefix("file://").strip("\0")))
    url = url.lower().rstrip("/").removesuffix(".git")
    found = _REMOTE.fullmatch(url)
    return f"{found[1].removeprefix('ssh.')}/{found[2]}" if found else url


def shown_url(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", url)
