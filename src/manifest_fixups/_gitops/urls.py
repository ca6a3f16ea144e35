"""Reads the URLs of repositories, and tells whether two spellings name the same one."""

import os
import re
from typing import NamedTuple
from urllib.parse import parse_qs

_REMOTE = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[:/]+(.*)")
_FETCHED = re.compile(r"(?i)(?:https?|ssh|git)://\w|\w[\w.@-]*:(?!:|//)")
# kustomize ends the repository's part of a path at the first of these that matches.
_REPOSITORY_ENDS = (
    r"(.*_git/[^/]+)/*(.*)",
    r"(.+?)//(.*)",
    r"(.+?\.git)(?:/(.*))?",
    r"([^/]+/[^/]+)/*(.*)",
)


class RemoteBase(NamedTuple):
    url: str
    path: str
    revision: str


def remote_base(entry: str) -> RemoteBase | None:
    """Return the parts of a kustomization's `entry`, if that names a folder of a git repository."""
    address, _, query = entry.removeprefix("git::").partition("?")
    address = f"https://{address}" if address.startswith("github.com/") else address
    found = re.fullmatch(r"((?:https?|ssh)://[^/]+/|[\w.-]+@[\w.-]+[:/])(\S+)", address)
    if not found or address.endswith((".yaml", ".yml", ".json")):
        return None
    options = parse_qs(query)
    revision = (options.get("ref") or options.get("version") or ["HEAD"])[0]
    parts = next(filter(None, (re.fullmatch(end, found[2]) for end in _REPOSITORY_ENDS)), None)
    return RemoteBase(found[1] + parts[1], parts[2] or ".", revision) if parts else None


def is_local(url: str) -> bool:
    return url.startswith(("file://", "/"))


def is_remote(url: str) -> bool:
    """Say whether git may fetch a URL. Any other sort could make git run a helper program."""
    return bool(_FETCHED.match(url))


def repository_key(url: str) -> str:
    """Return a key that is the same for a URL in any protocol, user, port and case."""
    url = url.strip()
    if is_local(url):
        return re.sub(r"/?\.git$", "", os.path.realpath(url.removeprefix("file://").strip("\0")))
    url = url.lower().rstrip("/").removesuffix(".git")
    found = _REMOTE.fullmatch(url)
    return f"{found[1].removeprefix('ssh.')}/{found[2]}" if found else url


def chart_repository(url: str, chart: str) -> str:
    """Return the URL of the repository that holds a `chart`, whose name may have a path in it."""
    return f"{url.rstrip('/')}/{chart}".rpartition("/")[0]


def url_steps(url: str) -> list[str]:
    """Return the host of a URL with its port, and then each step of its path."""
    address = re.sub(r"^([\w+]+://)?([^/]*@)?", "", url.strip()).partition("?")[0]
    return re.sub(r"^([^/:]+):(?!\d+(/|$))", r"\1/", address).strip("/").split("/")


def host_of(url: str) -> str:
    return url_steps(url)[0]


def file_name(url: str) -> str:
    """Return the name to save the file at a URL under."""
    return url_steps(url)[-1][-200:].strip(".") or "file"


def shown_url(url: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", url)
