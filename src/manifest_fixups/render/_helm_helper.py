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
from manifest_fixups.render._dependencies import dependency_repositories
from manifest_fixups.render._scratch import memory_file
from manifest_fixups.render._secrets import Secret, mounted_secrets, parse_address, secret_for

REAL_HELM = "MANIFEST_FIXUPS_INTERNAL_REAL_HELM"


def main(arguments: list[str]) -> int:
    helm, environment = os.environ[REAL_HELM], dict(os.environ)
    urls = [word.removeprefix("--repo=") for word in arguments if "://" in word]
    if "dependency" in arguments:
        urls = _add_dependency_repositories(arguments)
    logins = {url: secret for url in urls if (secret := _usable_secret(url))}
    registries = {url: secret for url, secret in logins.items() if url.startswith("oci://")}
    password = None
    # What the user gave Helm wins over what is mounted.
    if not any(word.startswith("--username") for word in arguments):
        for secret in [secret for url, secret in logins.items() if url not in registries][:1]:
            if "repo" in arguments and "add" in arguments:
                arguments = [
                    *arguments,
                    f"--username={secret.read('username')}",
                    "--password-stdin",
                ]
                password = secret.read("password").encode()
            elif {"pull", "fetch", "show"} & {*arguments}:  # These have no --password-stdin.
                arguments = [
                    *arguments,
                    *(f"--{k}={secret.read(k)}" for k in ("username", "password")),
                ]
    with ExitStack() as stack:
        if registries:
            config = memory_file(_registry_config(registries))
            environment["HELM_REGISTRY_CONFIG"] = stack.enter_context(config)
        return subprocess.run([helm, *arguments], input=password, env=environment).returncode


def _usable_secret(url: str) -> Secret | None:
    secret = secret_for(parse_address(url), helm=True)
    if secret and (problem := secret.lacks("password")):
        # The repository may be public. If it is not, Helm fails, and this line says why.
        print(problem, file=sys.stderr)
        return None
    return secret


def _add_dependency_repositories(arguments: list[str]) -> list[str]:
    """Helm has credentials only for repositories that were added. Returns the registries' URLs."""
    charts = [word for word in arguments if os.path.isfile(os.path.join(word, "Chart.yaml"))]
    urls: list[str] = []
    with suppress(FixupError):  # Helm has its own words for a broken Chart.yaml.
        urls = dependency_repositories(charts[-1] if charts else ".")
    named = {secret.read("name"): secret.read("url") for secret in mounted_secrets()}
    for url in urls:
        alias = url.removeprefix("@").removeprefix("alias:")
        name = alias if alias in named else "mounted-" + sha256(url.encode()).hexdigest()[:12]
        url = named.get(alias, url).strip()
        if url.startswith("http") and secret_for(parse_address(url), helm=True):
            main(["repo", "add", "--force-update", name, url])
    return [url for url in urls if url.startswith("oci://")]


def _registry_config(registries: dict[str, Secret]) -> bytes:
    """The registry logins that Helm has already, and ours for the hosts that have none."""
    config = {}
    with suppress(OSError, ValueError):
        config = json.loads(Path(os.environ.get("HELM_REGISTRY_CONFIG", "")).read_bytes())
    for url, secret in registries.items():
        token = b64encode(f"{secret.read('username')}:{secret.read('password')}".encode()).decode()
        config.setdefault("auths", {}).setdefault(url.split("/")[2], {"auth": token})
    return json.dumps(config).encode()
