"""Real kustomize and git, against password-protected servers on loopback."""

import sys

import pytest
from repositories import PASSWORD, make_certificate, serving
from support import EXAMPLES, execute, names, need, obj, output_of, refusal_of, stream, write_tree

from manifest_fixups.testing import run_cmp

PLUGIN = EXAMPLES / "argocd/plugin.yaml"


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
    with serving(repositories) as ours, serving(repositories) as other:
        yield ours, other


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
test "$1" = -i && test "$(cat "$2") $(ls -lL "$2" | cut -c1-10)" = "KEY -rw-------" || exit 255
for last do :; done; cd {repositories} && eval "git ${{last#git-}}"
"""
    env = mounted(tmp_path, url="git@git.invalid:team", sshPrivateKey="KEY", sshKnownHosts="hosts")
    env["PATH"] = (
        f"{write_tree(tmp_path / 'bin', {'ssh': ssh})}:{output_of(execute('printenv', 'PATH')).strip()}"
    )
    env["MANIFEST_FIXUPS_READABLE"] = repositories  # The stand-in plays the server too.
    assert names(generate(tmp_path, "git@git.invalid:team/base.git", env).manifest) == [
        "Secret/team"
    ]
    assert "likely cause" in refusal_of(generate(tmp_path, "git@git.invalid:team-b/base.git", env))
    served, refused = (tmp_path / "calls").read_text().splitlines()
    assert "StrictHostKeyChecking=yes" in served and "one/sshKnownHosts" in served
    assert "-i " not in refused
    assert served.startswith("-i /proc/")  # The key is in memory, and on no disk.


def test_an_unsupported_credential_fails_only_the_apps_that_need_it(tmp_path, servers):
    ours, other = servers
    env = mounted(tmp_path, url=ours.url, username="robot", password=PASSWORD)
    write_tree(tmp_path / "creds", {"app/url": other.url, "app/githubAppID": "1", "odd/url": "?"})
    assert names(generate(tmp_path, f"{ours.url}/team/base.git", env).manifest) == ["Secret/team"]
    assert "app has no password" in refusal_of(
        generate(tmp_path, f"{other.url}/team/base.git", env)
    )


def test_a_private_ca_and_a_plugin_on_the_kit(tmp_path, repositories):
    certificate = make_certificate(tmp_path / "tls")
    with serving(repositories, certificate=certificate) as server:
        env = mounted(tmp_path, url=server.url, username="robot", password=PASSWORD)
        assert "certificate" in refusal_of(generate(tmp_path, f"{server.url}/team/base.git", env))
        write_tree(tmp_path / "creds", {"one/ca.crt": certificate.read_text()})
        plugin = [sys.executable, EXAMPLES / "team_plugin.py", "generate"]
        done = run_cmp(plugin, tmp_path / "app", parameters={"team": "a"}, sidecar_env=env)
    assert names(done.manifest) == ["Secret/team"]


def test_a_remote_helmfile_follows_its_branch(tmp_path, repositories, servers):
    need("helmfile", "helm")
    url, base = servers[0].url, repositories / "team/base.git"
    env = mounted(tmp_path, url=url, username="robot", password=PASSWORD)
    env |= {"TMPDIR": tmp_path, "HELMFILE_CACHE_HOME": "", "MANIFEST_FIXUPS_READABLE": EXAMPLES}
    branch = output_of(execute("git", "branch", "--show-current", cwd=base)).strip()
    state = {"helmfiles": [f"git::{url}/team/base.git@state.yaml?ref={branch}"]}
    app = write_tree(tmp_path / "app", {"helmfile.yaml": state})
    for name in ("before", "after"):
        release = {"name": name, "namespace": "a", "chart": str(EXAMPLES / "helmfile/charts/app")}
        write_tree(base, {"state.yaml": {"releases": [release]}})
        for command in (["add", "."], ["commit", "-qm", name]):
            output_of(
                execute(
                    "git", "-c", "user.name=t", "-c", "user.email=t@example.com", *command, cwd=base
                )
            )
        assert run_cmp(PLUGIN, app, sidecar_env=env).manifest.one(kind="Deployment").name == name
