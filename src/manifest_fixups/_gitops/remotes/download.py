"""The program that gets a URL. As a process, it has a deadline and an environment of its own.

It answers the challenges of an OCI registry with the logins of Helm or Docker. The Python client of
ORAS would have to be told which challenge to expect, and retries for two minutes by itself.
"""

import base64
import json
import os
import shutil
import subprocess
import sys
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import unquote, urlencode, urlsplit
from urllib.request import Request, parse_http_list, parse_keqv_list, urlopen

_MANIFESTS = (
    "application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.v2+json, */*"
)


def main(arguments: list[str]) -> int:
    """Print the body at a URL. Any further arguments are files with the logins of registries."""
    url, *login_files = arguments
    try:
        shutil.copyfileobj(_answer(url, login_files), sys.stdout.buffer)
    except (OSError, HTTPException, ValueError, KeyError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _answer(url: str, login_files: list[str]) -> HTTPResponse:
    parts = urlsplit(url)
    user, _, host = parts.netloc.rpartition("@")
    url = parts._replace(netloc=host).geturl()
    try:
        return _get(url, _basic(unquote(user)) if user else "")
    except HTTPError as refusal:
        if refusal.code != 401 or not login_files:
            raise
        scheme, _, details = refusal.headers.get("WWW-Authenticate", "").partition(" ")
    login = _login_for(host, login_files)
    if scheme.lower() != "bearer":
        return _get(url, login)
    asked = parse_keqv_list(parse_http_list(details))
    granted = json.load(_get(f"{asked.pop('realm')}?{urlencode(asked)}", login))
    return _get(url, f"Bearer {granted.get('token') or granted['access_token']}")


def _get(url: str, authorization: str) -> HTTPResponse:
    if urlsplit(url).scheme not in ("http", "https"):
        raise ValueError("only http and https are fetched")
    request = Request(url, headers={"Accept": _MANIFESTS, "User-Agent": "manifest-fixups"})
    if authorization:
        request.add_unredirected_header("Authorization", authorization)
    response: HTTPResponse = urlopen(request)
    return response


def _login_for(host: str, files: list[str]) -> str:
    name = "https://index.docker.io/v1/" if host == "registry-1.docker.io" else host
    for config in (json.loads(Path(file).read_text()) for file in files if os.path.isfile(file)):
        if stored := config.get("auths", {}).get(name, {}).get("auth"):
            return f"Basic {stored}"
        helper = config.get("credHelpers", {}).get(name) or config.get("credsStore")
        if helper and (program := shutil.which(f"docker-credential-{helper}")):
            done = subprocess.run([program, "get"], input=name.encode(), capture_output=True)
            if not done.returncode:
                login = json.loads(done.stdout)
                return _basic(f"{login['Username']}:{login['Secret']}")
    return ""


def _basic(login: str) -> str:
    return f"Basic {base64.b64encode(login.encode()).decode()}"
