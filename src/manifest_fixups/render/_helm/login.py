"""Runs one Helm command with the mounted credentials for the repositories that it names."""

import json
import os
import subprocess
import sys
from base64 import b64encode
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path

from manifest_fixups._errors import FixupError
from manifest_fixups.render._helm.chart_files import dependency_repositories
from manifest_fixups.render._run.credentials import (
    DOCKER_HUB,
    Secret,
    authority_for,
    mounted_secrets,
    parse_address,
    secret_for,
)
from manifest_fixups.render._run.scratch import REAL_HELM, memory_file

# Helm looks for Docker Hub's login under this key, and under none of its host names.
_DOCKER_HUB_KEY = "https://index.docker.io/v1/"


def main(arguments: list[str]) -> int:
    mounted, environment = mounted_secrets(os.environ), dict(os.environ)
    urls = _urls_for(arguments, mounted)
    secrets = {url: secret_for(mounted, parse_address(url), helm=True) for url in urls}
    logins = {url: secret for url, secret in secrets.items() if secret and _can_log_in(secret)}
    registries = {url: secret for url, secret in logins.items() if url.startswith("oci://")}
    repositories = [secret for url, secret in logins.items() if url not in registries]
    flags: list[str] = []
    password = None
    # What the user gave Helm wins over what is mounted.
    if repositories and not any(word.startswith("--username") for word in arguments):
        flags, password = _login_flags(arguments, repositories[0])
    # The flag holds for every URL of the command, so all of them have to have this authority.
    authorities = {authority_for(parse_address(url), secret) for url, secret in secrets.items()}
    if len(authorities) == 1 and not any(word.startswith("--ca-file") for word in arguments):
        flags += [f"--ca-file={file}" for file in authorities if file]
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    argv = [os.environ[REAL_HELM], *arguments[:cut], *flags, *arguments[cut:]]
    with ExitStack() as stack:
        if registries:
            config = memory_file(_registry_config(registries))
            environment["HELM_REGISTRY_CONFIG"] = stack.enter_context(config)
        # Helm's list of repositories may be a file that is open here.
        return subprocess.run(argv, input=password, env=environment, close_fds=False).returncode


def _urls_for(arguments: list[str], mounted: list[Secret]) -> list[str]:
    """Return the URLs that a Helm command fetches a chart from."""
    if "dependency" in arguments:
        return _add_dependency_repositories(arguments, mounted)
    if "registry" in arguments and "login" in arguments:
        return [f"oci://{arguments[arguments.index('login') + 1]}"]
    words = (word.removeprefix("--repo=") for word in arguments)
    return [word for word in words if word.startswith(("http://", "https://", "oci://"))]


def _can_log_in(secret: Secret) -> bool:
    problem = secret.lacks("password")
    if problem and not (secret.authority and not secret.read("username")):
        # The repository may be public. If it is not, Helm fails, and this line says why.
        print(problem, file=sys.stderr)
    return not problem


def _login_flags(arguments: list[str], secret: Secret) -> tuple[list[str], bytes | None]:
    """Return the flags that log Helm in to a repository, and what it should read from stdin."""
    username = f"--username={secret.read('username')}"
    if "repo" in arguments and "add" in arguments:
        return [username, "--password-stdin"], secret.read("password").encode()
    if {"pull", "fetch", "show"} & {*arguments}:  # These have no --password-stdin.
        return [username, f"--password={secret.read('password')}"], None
    return [], None


def _add_dependency_repositories(arguments: list[str], mounted: list[Secret]) -> list[str]:
    """Add a chart's repositories to Helm with their credentials. Return its registries' URLs."""
    charts = [word for word in arguments if os.path.isfile(os.path.join(word, "Chart.yaml"))]
    urls: list[str] = []
    with suppress(FixupError):  # Helm has its own words for a broken Chart.yaml.
        urls = dependency_repositories(charts[-1] if charts else ".")
    named = {secret.read("name"): secret.read("url") for secret in mounted}
    for url in urls:
        alias = url.removeprefix("@").removeprefix("alias:")
        name = alias if alias in named else "mounted-" + sha256(url.encode()).hexdigest()[:12]
        url = named.get(alias, url).strip()
        address = parse_address(url)
        is_ours = secret_for(mounted, address, helm=True) or authority_for(address, None)
        if url.startswith("http") and is_ours:
            main(["repo", "add", "--force-update", name, url])
    return [url for url in urls if url.startswith("oci://")]


def _registry_config(registries: dict[str, Secret]) -> bytes:
    """Return Helm's registry logins, with the mounted ones for the hosts that have none."""
    config = {}
    with suppress(OSError, ValueError):
        config = json.loads(Path(os.environ.get("HELM_REGISTRY_CONFIG", "")).read_bytes())
    for url, secret in registries.items():
        token = b64encode(f"{secret.read('username')}:{secret.read('password')}".encode()).decode()
        host = url.split("/")[2]
        for key in (host, _DOCKER_HUB_KEY) if host.lower() in DOCKER_HUB else (host,):
            config.setdefault("auths", {}).setdefault(key, {"auth": token})
    return json.dumps(config).encode()
