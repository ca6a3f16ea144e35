"""Real Helm, helmfile and kustomize, against a password-protected server with its own CA."""

import json

import pytest
from repositories import PASSWORD, USERNAME, make_certificate, serving
from support import EXAMPLES, execute, names, need, obj, output_of, refusal_of, write_tree

from manifest_fixups.testing import run_cmp

PLUGIN = EXAMPLES / "argocd/plugin.yaml"
CHART = {"apiVersion": "v2", "name": "private", "version": "1.0.0"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    need("helm", "helmfile", "kustomize", "openssl")
    folder = tmp_path_factory.mktemp("served")
    files = {"Chart.yaml": CHART, "values.yaml": "{}", "templates/a.yaml": obj("Secret", "private")}
    write_tree(folder / "source", files)
    for team in ("team", "team-b"):
        output_of(execute("helm", "package", folder / "source", "-d", folder / team))
        output_of(execute("helm", "repo", "index", folder / team))
    with serving(folder, certificate=make_certificate(folder / "tls")) as running:
        running.ca = (folder / "tls/tls.crt").read_text()
        yield running


def app_files(form, url):
    wanted = {"name": "private", "version": "1.0.0"}
    chart = {**CHART, "name": "top", "dependencies": [{**wanted, "repository": url}]}
    is_oci = url.startswith("oci://")
    release = {**wanted, "namespace": "a", "chart": f"{url if is_oci else 'r'}/private"}
    return {
        "chart": {"Chart.yaml": chart},
        "helmfile": {
            "helmfile.yaml": {
                "repositories": [] if is_oci else [{"name": "r", "url": url}],
                "releases": [release],
            }
        },
        "helmfile's local chart": {
            "c/Chart.yaml": chart,
            "helmfile.yaml": {"releases": [{"name": "a", "chart": "./c"}]},
        },
        "kustomization": {"kustomization.yaml": {"helmCharts": [{**wanted, "repo": url}]}},
    }[form]


def generate(tmp_path, server, helm, form, url, **keys):
    prefix = url.removeprefix("oci://").removesuffix("-b")
    secret = {
        "type": "helm",
        "url": prefix,
        "username": USERNAME,
        "password": PASSWORD,
        "ca.crt": server.ca,
    }
    files = {f"one/{key}": value for key, value in (secret | keys).items() if value}
    (tmp_path / "tmp").mkdir(exist_ok=True)
    env = {
        "MANIFEST_FIXUPS_GIT_CREDENTIALS": write_tree(tmp_path / "creds", files),
        "MANIFEST_FIXUPS_KUSTOMIZE_OPTIONS": "--enable-helm",
        "HELM_BINARY": helm,
        "TMPDIR": tmp_path / "tmp",
        "no_proxy": "127.0.0.1",
        **dict.fromkeys(("HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELMFILE_CACHE_HOME"), ""),
    }
    return run_cmp(
        PLUGIN, write_tree(tmp_path / "app", app_files(form, url)), namespace="a", sidecar_env=env
    )


@pytest.mark.parametrize("scheme", ["https", "oci"])
@pytest.mark.parametrize("form", ["chart", "helmfile", "helmfile's local chart", "kustomization"])
def test_a_private_chart_is_fetched_and_no_password_stays(tmp_path, server, helm, form, scheme):
    url = server.url.replace("https", scheme) + "/team"
    assert names(generate(tmp_path, server, helm, form, url).manifest) == ["Secret/private"]
    left = b"".join(path.read_bytes() for path in (tmp_path / "tmp").rglob("*") if path.is_file())
    assert b"p@ss" not in left and b"cm9ib3Q6" not in left  # The second is "robot:" in base64.


@pytest.mark.parametrize("scheme", ["https", "oci"])
def test_a_password_goes_to_its_own_path_only(tmp_path, server, helm, scheme):
    url = server.url.replace("https", scheme) + "/team-b"
    # This credential lets Helm trust the server, and has no password.
    trust = {"type": "helm", "url": url.removeprefix("oci://"), "ca.crt": server.ca}
    write_tree(tmp_path / "creds/two", trust)
    refusal_of(generate(tmp_path, server, helm, "chart", url))
    assert {header for path, header in server.seen if "team-b" in path} == {None}


def test_without_the_ca_the_server_is_not_trusted(tmp_path, server):
    done = generate(tmp_path, server, "helm", "chart", server.url + "/team", **{"ca.crt": ""})
    assert "certificate" in refusal_of(done)


@pytest.mark.parametrize("scheme", ["https", "oci"])
@pytest.mark.parametrize("form", ["chart", "helmfile", "kustomization"])
def test_a_ca_is_trusted_for_its_own_repository_only(tmp_path, server, form, scheme):
    url = server.url.replace("https", scheme) + "/team-b"
    requests = len(server.seen)
    refusal_of(generate(tmp_path, server, "helm", form, url))
    assert len(server.seen) == requests


@pytest.mark.parametrize("mounted", ["docker.io", "registry-1.docker.io"])
@pytest.mark.parametrize("named", ["docker.io", "registry-1.docker.io", "index.docker.io"])
def test_docker_hubs_login_is_where_helm_looks_for_it(tmp_path, mounted, named):
    # This Helm fetches nothing. It fails with the keys of its logins.
    helm = f"""#!/bin/sh
[ "$1" = dependency ] && cp "$HELM_REGISTRY_CONFIG" {tmp_path}/logins.json
echo 'missing in charts/ directory' >&2; exit 1
"""
    secret = {"type": "oci", "url": f"{mounted}/team", "username": "robot", "password": "x"}
    write_tree(tmp_path, {"helm": helm, **{f"creds/{key}": text for key, text in secret.items()}})
    env = {"HELM_BINARY": tmp_path / "helm", "MANIFEST_FIXUPS_GIT_CREDENTIALS": tmp_path / "creds"}
    app = write_tree(tmp_path / "app", app_files("chart", f"oci://{named}/team"))
    refusal_of(run_cmp(PLUGIN, app, sidecar_env=env))
    logins = json.loads((tmp_path / "logins.json").read_text())["auths"]
    assert logins["https://index.docker.io/v1/"] == {"auth": "cm9ib3Q6eA=="}
