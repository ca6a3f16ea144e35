"""Real kustomize and git, against password-protected servers on loopback."""

import base64
import http.server
import threading
from contextlib import ExitStack

import pytest
from support import EXAMPLES, execute, names, need, obj, output_of, refusal_of, stream, write_tree

from manifest_fixups.testing import run_cmp

PLUGIN = EXAMPLES / "argocd/plugin.yaml"
PASSWORD = 'p@ss $(word) / "x"'
BASIC = "Basic " + base64.b64encode(f"robot:{PASSWORD}".encode()).decode()


class GitServer(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        self.server.seen.append((path, self.headers["Authorization"]))
        request = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, head, body = 401, b'WWW-Authenticate: Basic realm="git"', b""
        if self.headers["Authorization"] == BASIC:
            variables = {
                "GIT_PROJECT_ROOT": self.server.root,
                "GIT_HTTP_EXPORT_ALL": "1",
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers["Content-Type"] or "",
            }
            answer = execute("git", "http-backend", stdin=request, env=variables, decode=False)
            status, (head, _, body) = 200, answer.stdout.partition(b"\r\n\r\n")
        self.wfile.write(b"HTTP/1.0 %d -\r\n%s\r\n\r\n%s" % (status, head, body))

    do_POST = do_GET


@pytest.fixture
def repositories(tmp_path):
    need("git", "kustomize")
    for name in ("team", "team-b"):
        files = {
            "kustomization.yaml": "resources: [a.yaml]\n",
            "a.yaml": stream(obj("Secret", name)),
        }
        folder = write_tree(tmp_path / "served" / name / "base.git", files)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "base"]):
            output_of(execute("git", *identity, *command, cwd=folder))
    return tmp_path / "served"


@pytest.fixture
def servers(repositories):
    with ExitStack() as stack:
        both = [
            stack.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), GitServer))
            for _ in "12"
        ]
        for server in both:
            server.root, server.seen, server.url = (
                repositories,
                [],
                f"http://127.0.0.1:{server.server_port}",
            )
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
        yield both


def generate(tmp_path, base, sidecar_env, **options):
    app = write_tree(tmp_path / "app", {"kustomization.yaml": {"resources": [base]}})
    return run_cmp(PLUGIN, app, sidecar_env={"no_proxy": "127.0.0.1", **sidecar_env}, **options)


def mounted(tmp_path, **keys):
    folder = write_tree(
        tmp_path / "creds", {f"one/{key}": f"{value}\n" for key, value in keys.items()}
    )
    return {"MANIFEST_FIXUPS_GIT_CREDENTIALS": folder}


def test_a_mounted_credential_goes_to_its_url_and_nowhere_else(tmp_path, servers):
    ours, other = servers
    env = mounted(tmp_path, url=f"{ours.url}/team", username="robot", password=PASSWORD, type="git")
    write_tree(tmp_path, {"gitconfig": f"[credential]\nhelper = store --file {tmp_path}/stored\n"})
    env["GIT_CONFIG_GLOBAL"] = tmp_path / "gitconfig"
    assert names(generate(tmp_path, f"{ours.url}/team/base.git", env).manifest) == ["Secret/team"]
    for base in (
        f"{other.url}/team/base.git",
        f"{ours.url}/team-b/base.git",
        f"{ours.url}/team/%2e%2e/team-b/base.git",
    ):
        message = refusal_of(generate(tmp_path, base, env))
        assert "kustomize build failed" in message and "credentials are the likely cause" in message
        assert "p@ss" not in message
    assert {header for _, header in other.seen} == {None}
    assert {header for path, header in ours.seen if "team-b" in path} == {None}
    assert not (tmp_path / "stored").exists()


def test_helmfiles_git_gets_it_too(tmp_path, servers):
    need("helmfile", "helm")
    url = servers[0].url
    files = {
        "helmfile.yaml": {"releases": [{"name": "r", "namespace": "n1", "chart": "./k"}]},
        "k/kustomization.yaml": {"resources": [f"{url}/team/base.git"]},
    }
    env = mounted(tmp_path, url=url, username="robot", password=PASSWORD)
    result = run_cmp(PLUGIN, write_tree(tmp_path / "app", files), sidecar_env=env)
    assert result.manifest.one(kind="Secret").namespace == "n1"


def test_argo_cds_askpass_is_found_off_path_and_kept_to_the_apps_host(tmp_path, servers):
    ours, other = servers
    program = f"#!/bin/sh\ntest $ARGOCD_GIT_ASKPASS_NONCE = n || exit 1\ncase $1 in User*) echo robot;; *) echo '{PASSWORD}';; esac\n"
    env = {
        "MANIFEST_FIXUPS_ARGOCD_FOLDER": write_tree(
            tmp_path / "run", {"argocd-cmp-server": program}
        ),
        "GIT_ASKPASS": "argocd",
        "ARGOCD_GIT_ASKPASS_NONCE": "n",
    }
    own = f"{ours.url}/deploy.git"
    assert names(generate(tmp_path, f"{ours.url}/team/base.git", env, repo_url=own).manifest) == [
        "Secret/team"
    ]
    refusal_of(generate(tmp_path, f"{other.url}/team/base.git", env, repo_url=own))
    assert {header for _, header in other.seen} == {None}


def test_an_ssh_key_goes_to_its_url_with_its_known_hosts(tmp_path, repositories):
    # Stands in for ssh: records what it was given, and serves the repository only to the key.
    ssh = f"""#!/bin/sh
echo "$*" >> {tmp_path}/calls
test "$1" = -i && test "$(cat "$2") $(ls -l "$2" | cut -c1-10)" = "KEY -rw-------" || exit 255
for last do :; done; cd {repositories} && eval "git ${{last#git-}}"
"""
    env = mounted(tmp_path, url="git@git.invalid:team", sshPrivateKey="KEY", sshKnownHosts="hosts")
    env["PATH"] = (
        f"{write_tree(tmp_path / 'bin', {'ssh': ssh})}:{output_of(execute('printenv', 'PATH')).strip()}"
    )
    assert names(generate(tmp_path, "git@git.invalid:team/base.git", env).manifest) == [
        "Secret/team"
    ]
    assert "likely cause" in refusal_of(generate(tmp_path, "git@git.invalid:team-b/base.git", env))
    served, refused = (tmp_path / "calls").read_text().splitlines()
    assert "StrictHostKeyChecking=yes" in served and "one/sshKnownHosts" in served
    assert "-i " not in refused


def test_an_unsupported_credential_is_an_error(tmp_path):
    env = mounted(tmp_path, url="https://git.invalid", githubAppID="1")
    assert "has no password" in refusal_of(generate(tmp_path, "a.yaml", env), 2)
