"""Charts, repositories and files from servers on loopback: the cache, mirrors and failures."""

import base64
import io
import json
import shutil
import socket
import tarfile

import pytest
from gitops import app, chart, commit, git, rendered, settings
from repositories import PASSWORD, USERNAME, make_certificate, serving
from reviews import review
from support import cli, execute, obj, output_of, stream, with_a_terminal, write_tree

import manifest_fixups as mf
from manifest_fixups._gitops.remotes import fetcher
from manifest_fixups._gitops.remotes.named import NamedRemotes
from manifest_fixups._gitops.remotes.remote import unpack


def coloured(colour):
    return obj("ConfigMap", "a", data={"colour": colour})


def colour_of(found):
    assert isinstance(found["web"], list), found["web"]
    return found["web"][0]["data"]["colour"]


def publish(served, colour, version="1.0.0"):
    """Publish a chart, an artifact, a file and a tagged commit, over any of that version."""
    base = {"base/kustomization.yaml": {"resources": ["a.yaml"]}, "base/a.yaml": coloured(colour)}
    git(commit(served / "team/lib.git", base), "tag", "-f", f"v{version}")
    charts = write_tree(served / "charts", chart("lib", stream(coloured(colour)), version=version))
    output_of(execute("helm", "package", "lib", cwd=charts))
    shutil.rmtree(charts / "lib")
    output_of(execute("helm", "repo", "index", ".", cwd=charts))
    output_of(
        execute("tar", "czf", charts / "plain-1.0.0.tar.gz", "base", cwd=served / "team/lib.git")
    )
    write_tree(served, {"files/a.yaml": coloured(colour), "files/latest": stream(coloured(colour))})


@pytest.fixture
def server(repo, tmp_path, monkeypatch):
    certificate = make_certificate(tmp_path / "tls")
    for name in ("SSL_CERT_FILE", "GIT_SSL_CAINFO"):
        monkeypatch.setenv(name, str(certificate))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(fetcher, "_PAUSES", (0.01, 0.02))
    publish(tmp_path / "served", "blue")
    with serving(tmp_path / "served", certificate=certificate) as running:
        running.public = "/"
        yield running


def stop(server):
    server.shutdown()
    server.socket.close()


def of_kustomize(**content):
    return {"a.yaml": app("web"), "web/kustomization.yaml": content}


def depending(repository, version="1.0.0", **more):
    entry = {"name": "lib", "version": version, "repository": repository, **more}
    return {"a.yaml": app("web"), **chart("web", "", dependencies=[entry])}


def using(sort, url, version="1.0.0"):
    oci, git_url = url.replace("https://", "oci://"), f"{url}/team/lib.git"
    template = (
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {{ toJson .Values.data }} }"
    )
    inflated = {"name": "lib", "version": version, "repo": f"{url}/charts"}
    sources = {
        "git": {"repoURL": git_url, "path": "base", "targetRevision": f"v{version}"},
        "chart": {"repoURL": f"{url}/charts", "chart": "lib", "targetRevision": version},
        "OCI chart": {"repoURL": f"{oci[6:]}/charts", "chart": "lib", "targetRevision": version},
        "artifact": {"repoURL": f"{oci}/charts/plain", "path": "base", "targetRevision": version},
    }
    return {
        **{key: {"a.yaml": app("web", spec={"source": own})} for key, own in sources.items()},
        "dependency": depending(f"{url}/charts", version),
        "OCI dependency": depending(f"{oci}/charts", version),
        "remote base": of_kustomize(resources=[f"{git_url}//base?ref=v{version}"]),
        "inflated chart": of_kustomize(helmCharts=[inflated]),
        "resource": of_kustomize(resources=[f"{url}/files/a.yaml"]),
        "resource without a suffix": of_kustomize(resources=[f"{url}/files/latest"]),
        "patch": of_kustomize(resources=["a.yaml"], patches=[{"path": f"{url}/files/a.yaml"}])
        | {"web/a.yaml": coloured("none")},
        "values": {
            "a.yaml": app("web", helm={"valueFiles": [f"{url}/files/a.yaml"]}),
            **chart("web", template),
        },
    }[sort]


WITH_A_DIGEST = [
    "git",
    "chart",
    "OCI chart",
    "artifact",
    "dependency",
    "OCI dependency",
    "remote base",
    "inflated chart",
]
SORTS = [*WITH_A_DIGEST, "resource", "resource without a suffix", "patch", "values"]
HELM = {"kustomize_options": "--enable-helm"}


def downloads(server):
    ends = (".tgz", "/git-upload-pack")
    return [path for path, _ in server.seen if path.endswith(ends) or "/blobs/" in path]


@pytest.mark.parametrize("sort", SORTS)
def test_it_is_cached_noticed_when_published_anew_and_rendered_offline(repo, server, sort):
    commit(repo, using(sort, server.url))
    missing = rendered(repo, offline=True, **HELM)["web"]
    assert "is not in the cache; run once without --offline, or add this to" in missing
    assert not server.seen and colour_of(rendered(repo, **HELM)) == "blue"
    first = downloads(server)
    server.seen.clear()
    assert colour_of(rendered(repo, **HELM)) == "blue" and server.seen
    # git also asks for its references at that path.
    assert len(downloads(server)) == first.count("/team/lib.git/git-upload-pack") // 3
    publish(server.root, "green")
    assert colour_of(rendered(repo, offline=True, **HELM)) == "blue"
    assert colour_of(rendered(repo, **HELM)) == "green"
    stop(server)
    assert colour_of(rendered(repo, offline=True, **HELM)) == "green"


def test_a_summary_is_used_only_while_what_was_fetched_is_the_same(repo, server):
    commit(repo, using("remote base", server.url) | {"child/a.yaml": coloured("red")})
    change = {"child/a.yaml": coloured("pink")}
    assert "concerns no app" in output_of(review(repo, None, change))
    assert b"rendered" not in with_a_terminal("review", "--base=main", cwd=repo)[1]
    git(commit(server.root / "team/lib.git", {"base/a.yaml": app("child")}), "tag", "-f", "v1.0.0")
    assert "+ colour: pink" in output_of(review(repo, None, change))


def test_an_outage_stops_no_app_whose_version_is_exact_and_cached(repo, server):
    moving = {"b.yaml": app("moving", "base", url=f"{server.url}/team/lib.git")}
    output_of(cli("apps", cwd=commit(repo, using("chart", server.url) | moving)))
    stop(server)
    done, host = cli("apps", cwd=repo), server.url.removeprefix("https://")
    assert done.stdout == "moving: not rendered\nweb: 1 object\n"
    assert f"warning: {host} is down, so its cached versions are used\n" in done.stderr
    assert (
        f"{server.url}/team/lib.git at HEAD cannot be fetched; --offline would use the cache's: git ls-remote failed"
        in done.stderr
    )
    assert "web: not rendered" in cli("apps", "--no-cache", cwd=repo).stdout


@pytest.mark.parametrize("sort", ["git", "chart", "artifact", "resource"])
def test_a_passing_failure_is_retried_and_a_lasting_one_names_its_url(repo, server, sort):
    server.failures = [503, 429]
    assert colour_of(rendered(repo, using(sort, server.url))) == "blue"
    server.failures = [404] * 3
    said = rendered(repo)["web"]
    assert server.url[8:] in said and " cannot be fetched: " in said and len(server.failures) == 2


def test_a_fetch_has_a_deadline(repo):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://robot:hunter2@127.0.0.1:{silent.getsockname()[1]}"
        done = cli("apps", "--fetch-timeout=0.5", cwd=commit(repo, using("chart", url)))
    assert done.stderr == (
        f"manifest-fixups: error: web: the chart lib of http://{url.partition('@')[2]}/charts at 1.0.0"
        " cannot be fetched: helm repo add did not finish within 0.5 s (--fetch-timeout allows more)\n"
    )


@pytest.mark.parametrize("sort", SORTS)
def test_a_mirror_is_used_in_place_of_its_server(repo, server, sort):
    shutil.copytree(server.root / "team/lib.git", server.root / "charts/plain")
    stop(server)
    files = using(sort, server.url) | settings(mirrors={f"{server.url}/": "../served"})
    assert colour_of(rendered(repo, files, **HELM)) == "blue"


@pytest.mark.parametrize("sort", ["chart", "dependency", "inflated chart", "remote base", "git"])
def test_repo_reaches_charts_and_remote_bases(repo, server, sort):
    stop(server)
    publish(server.root, "green", "1.1.0")
    repos = {f"{server.url}/{path}": server.root / path for path in ("charts", "team/lib.git")}
    for version, colour in {"1.0.0": "blue", "1.x": "green"}.items():
        found = rendered(repo, using(sort, server.url, version), repos=repos, offline=True, **HELM)
        assert colour_of(found) == colour


def test_a_mirror_that_lacks_something_is_an_error(repo, server):
    files = settings(mirrors={server.url: "vendor"}) | {"vendor/keep": ""}
    said = {
        sort: rendered(repo, using(sort, server.url) | files)["web"]
        for sort in ("git", "chart", "resource")
    }
    assert not server.seen and said == {
        "git": f"its mirror lacks {server.url}/team/lib.git at v1.0.0; add a clone of it",
        "chart": f"its mirror lacks the chart lib of {server.url}/charts at 1.0.0; add lib-1.0.0.tgz, as `helm pull` writes it",
        "resource": f"its mirror lacks {server.url}/files/a.yaml; add it",
    }


def test_a_bare_clone_is_a_mirror(repo, server, tmp_path):
    git(tmp_path, "clone", "-q", "--mirror", server.root / "team/lib.git", "bare")
    mirrors = settings(mirrors={f"{server.url}/team/lib": str(tmp_path / "bare")})
    assert colour_of(rendered(repo, using("git", server.url, "1.x") | mirrors)) == "blue"
    assert not server.seen


@pytest.mark.parametrize("sort", ["chart", "dependency"])
def test_a_change_to_a_mirror_in_the_checkout_is_reviewed(repo, sort):
    def vendored(colour):
        return chart("vendor/lib", stream(coloured(colour)))

    url = "https://charts.example"
    files = using(sort, url) | settings(mirrors={f"{url}/charts": "vendor"}) | vendored("blue")
    shown = output_of(review(repo, files, vendored("green")))
    assert "- colour: blue" in shown and "+ colour: green" in shown and "note" not in shown


def test_a_range_sees_the_tags_with_its_prefix(repo, server):
    lib = server.root / "team/lib.git"
    for colour, tag in {"red": "shop/1.0.1", "pink": "shop/2.0.0", "grey": "1.0.7"}.items():
        git(commit(lib, {"base/a.yaml": coloured(colour)}), "tag", tag)
    for revision, colour in {"1.0.*": "red", "2.0.0": "pink", "main": "grey"}.items():
        body = app(
            "web",
            "base",
            url=f"{server.url}/team/lib.git",
            targetRevision=revision,
            tagPrefix="shop/",
        )
        assert colour_of(rendered(repo, {"a.yaml": body})) == colour


@pytest.mark.parametrize(
    ("edit", "is_outdated"),
    [({}, False), ({"version": "<2"}, True), ({"alias": "other"}, True), ({"tags": ["b"]}, True)],
)
def test_a_lock_file_pins_and_is_outdated_when_helm_says_so(repo, server, edit, is_outdated):
    more = {
        "condition": "a.b",
        "tags": ["a"],
        "import-values": ["a", {"parent": "a", "child": "b"}],
    }
    files = depending(f"{server.url}/charts", ">=1.0.0 <2", **more) | chart("own")
    files["web/Chart.yaml"]["dependencies"].append(
        {"name": "own", "version": "1.0.0", "repository": "file://../own"}
    )
    output_of(execute("helm", "dependency", "update", cwd=write_tree(repo, files) / "web"))
    shutil.rmtree(repo / "web/charts")
    publish(server.root, "green", "1.1.0")
    files["web/Chart.yaml"]["dependencies"][0] |= edit
    found = rendered(repo, files)
    by_helm = execute("helm", "dependency", "build", cwd=repo / "web")
    assert ("out of sync" in by_helm.stderr) == is_outdated
    if is_outdated:
        assert (
            found["web"]
            == "web/Chart.lock: is out of sync with the chart's dependencies, which Helm refuses; run `helm dependency update`"
        )
    else:
        assert colour_of(found) == "blue" and len(found["web"]) == 2


def test_a_chart_does_not_see_the_dependencies_that_another_app_was_given(repo):
    def on(name):
        return [{"name": name, "version": "1.0.0", "repository": f"file://../{name}"}]

    template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Chart.Name }} }}"
    files = chart("db", template) | chart("api", template, dependencies=on("db"))
    files |= chart("shop", template, dependencies=on("api")) | {
        "a.yaml": stream(app("api"), app("shop"))
    }
    assert rendered(repo, files, jobs=1)["shop"] == rendered(repo, apps="shop")["shop"]


def test_a_repository_may_be_named_as_helm_has_added_it(repo, server, tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_CONFIG_HOME", str(tmp_path / "helm"))
    server.public = ""
    said = rendered(repo, depending("@own"))["web"]
    assert said == "a dependency is in the repository @own; add that with `helm repo add`"
    login = [f"--username={USERNAME}", f"--password={PASSWORD}"]
    output_of(execute("helm", "repo", "add", "own", f"{server.url}/charts", *login))
    assert "+ kind: ConfigMap" in output_of(review(repo, None, {"b.yaml": app("b", "web", "b")}))
    assert colour_of(rendered(repo, depending("alias:own"))) == "blue"


@pytest.mark.parametrize("gives_tokens", [False, True])
@pytest.mark.parametrize("has_a_helper", [False, True])
def test_an_artifact_is_fetched_with_dockers_login(
    repo, server, tmp_path, monkeypatch, gives_tokens, has_a_helper
):
    server.public, server.gives_tokens, host = "", gives_tokens, server.url.removeprefix("https://")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert "401" in rendered(repo, using("artifact", server.url))["web"]
    stored = {
        "auths": {host: {"auth": base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()}}
    }
    helper = (
        f"#!/bin/sh\ncat <<'END'\n{json.dumps({'Username': USERNAME, 'Secret': PASSWORD})}\nEND\n"
    )
    config = {"credHelpers": {host: "own"}} if has_a_helper else stored
    write_tree(tmp_path, {"config.json": config, "docker-credential-own": helper})
    assert colour_of(rendered(repo)) == "blue"


def test_what_needed_credentials_is_not_served_from_the_cache_without_them(
    repo, server, monkeypatch
):
    server.public, url = "", f"{server.url}/team/lib.git"
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "credential.helper")
    monkeypatch.setenv(
        "GIT_CONFIG_VALUE_0", f'!f() {{ echo username={USERNAME}; echo password="$LOGIN"; }}; f'
    )
    monkeypatch.setenv("LOGIN", PASSWORD)
    write_tree(commit(repo, {"keep": ""}), using("git", server.url))
    assert colour_of(rendered(repo)) == "blue"
    assert "is not in the cache" in mf.review("main", checkout=repo, offline=True).apps[0].error
    assert (
        mf.review("main", checkout=repo)
        .apps[0]
        .error.endswith(
            "\nit gets no credentials, since the base does not name it; if you trust the author pass --trust,"
            f" or in the base add this to fixups.yaml:\nrepository:\n  trustedRemotes:\n  - {url}"
        )
    )
    (repo / "a.yaml").unlink()
    files = settings(trustedRemotes=[f"{server.url}/team/*"])
    assert "colour: blue" in output_of(review(repo, files, using("git", server.url)))


@pytest.mark.parametrize(
    ("url", "is_trusted"),
    [
        ("https://git.example/team/a/b.git", True),
        ("git@git.example:Team/a", True),
        ("https://a.corp.example/any", True),
        ("http://git.example/team/a", False),
        ("https://git.example:8443/team/a", False),
        ("https://git.example/teams/a", False),
        ("https://git.example/team/../payroll", False),
        ("https://git.example/team/%2e%2e/payroll", False),
        ("https://other.example/.corp.example/a", False),
        ("https://other.example#.corp.example/a", False),
        ("https://git.example@other.example/team/a", False),
    ],
)
def test_a_trusted_remote_is_matched_by_its_host_and_its_path(url, is_trusted):
    remotes = NamedRemotes()
    remotes.trusted += ["https://git.example/team/*", "https://*.corp.example/*"]
    assert (url in remotes) == is_trusted


@pytest.mark.parametrize("names", [["../a"], ["link", "link/a"], ["link/link", "link"]])
def test_no_archive_writes_outside_its_folder(tmp_path, names):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for member in map(tarfile.TarInfo, names):
            if member.name.endswith("link"):
                member.type, member.linkname = tarfile.SYMTYPE, str(tmp_path)
            archive.addfile(member)
    (tmp_path / "own").mkdir()
    with pytest.raises(mf.RenderError, match=r"^its archive cannot be unpacked: "):
        unpack(buffer.getvalue(), str(tmp_path / "own"))
    assert [path.name for path in tmp_path.iterdir()] == ["own"]


def test_offline_a_helmfile_cannot_fetch_either(repo, server):
    helmfile = {
        "repositories": [{"name": "own", "url": "https://charts.example"}],
        "releases": [{"name": "a", "chart": "own/lib"}],
    }
    said = rendered(repo, {"a.yaml": app("web"), "web/helmfile.yaml": helmfile}, offline=True)[
        "web"
    ]
    assert "proxyconnect" in said
