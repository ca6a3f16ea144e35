"""What git runs, as its credential helper and as its ssh, to get the credential for one URL."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from manifest_fixups.render._run.credentials import (
    APP_REPOSITORY,
    ARGOCD_ASKPASS,
    ARGOCD_KNOWN_HOSTS,
    INHERITED_SSH,
    Address,
    mounted_secrets,
    parse_address,
    secret_for,
)
from manifest_fixups.render._run.scratch import memory_file


def main(arguments: list[str]) -> int:
    if arguments[0] == "ssh":
        return _ssh(arguments[1:])
    if arguments[1] == "get":
        request = dict(line.rstrip("\n").partition("=")[::2] for line in sys.stdin)
        url = f"{request.get('protocol')}://{request.get('host')}/{request.get('path', '')}"
        if (wanted := parse_address(url)) and len(answers := _credential(wanted)) == 2:
            sys.stdout.buffer.write(f"username={answers[0]}\npassword={answers[1]}\n".encode())
    return 0


def _credential(wanted: Address) -> list[str]:
    """Return the username and the password for an address, or less if there is none."""
    if secret := secret_for(mounted_secrets(os.environ), wanted, helm=False):
        if not (problem := secret.lacks("password")):
            return [secret.read("username") or "x-access-token", secret.read("password")]
        print(problem, file=sys.stderr)
    own, askpass = _own_repository(), os.environ.get(ARGOCD_ASKPASS)
    # Argo CD's askpass would answer for any host, so it is asked only about the app's own.
    if not (askpass and own and own.origin == wanted.origin):
        return []
    prompts = (f"{what} for '{wanted.origin}': " for what in ("Username", "Password"))
    runs = [subprocess.run([askpass, p], stdout=subprocess.PIPE, text=True) for p in prompts]
    return [done.stdout.partition("\n")[0] for done in runs if done.returncode == 0]


def _ssh(arguments: list[str]) -> int:
    """Run ssh for git with the key that is mounted for the repository.

    git passes `[options] [-p PORT] HOST "git-upload-pack 'PATH'"`.
    """
    port = arguments[arguments.index("-p") + 1] if "-p" in arguments else "22"
    path = shlex.split(arguments[-1])[-1].lstrip("/")
    wanted = parse_address(f"ssh://{arguments[-2]}:{port}/{path}")
    if secret := secret_for(mounted_secrets(os.environ), wanted, helm=False):
        if not (problem := secret.lacks("sshPrivateKey")):
            options = ["IdentitiesOnly=yes", "BatchMode=yes", "StrictHostKeyChecking=yes"]
            known = [
                p for p in (Path(secret.folder, "sshKnownHosts"), ARGOCD_KNOWN_HOSTS) if p.is_file()
            ]
            options += [f'UserKnownHostsFile="{file}"' for file in known[:1]]
            # ssh refuses the mounted file, because others may read it.
            key = secret.read("sshPrivateKey").replace("\r\n", "\n") + "\n"
            with memory_file(key.encode()) as copy:
                return subprocess.call(
                    ["ssh", "-i", copy, *(f"-o{o}" for o in options), *arguments]
                )
        print(problem, file=sys.stderr)
    # Where the app's own repository is an SSH one, the inherited command holds its key.
    own = _own_repository()
    elsewhere = own and own.scheme == "ssh" and (not wanted or own.origin != wanted.origin)
    if (inherited := os.environ.get(INHERITED_SSH)) and not elsewhere:
        # git itself runs that command through a shell in the same way.
        return subprocess.call(["sh", "-c", f'{inherited} "$@"', "ssh", *arguments])
    return subprocess.call(["ssh", "-oBatchMode=yes", *arguments])


def _own_repository() -> Address | None:
    return parse_address(os.environ.get(APP_REPOSITORY, ""))
