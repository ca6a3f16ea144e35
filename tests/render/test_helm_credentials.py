"""Real Helm, helmfile and kustomize, against a password-protected server with its own CA."""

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
    refusal_of(
        generate(tmp_path, server, helm, "chart", server.url.replace("https", scheme) + "/team-b")
    )
    assert {header for path, header in server.seen if "team-b" in path} == {None}


def test_without_the_ca_the_server_is_not_trusted(tmp_path, server):
    done = generate(tmp_path, server, "helm", "chart", server.url + "/team", **{"ca.crt": ""})
    assert "certificate" in refusal_of(done)
