"""The job's credentials go only to the remotes that the base names."""

import pytest
from gitops import app, app_set, chart, commit, git
from repositories import PASSWORD, USERNAME, serving
from support import cli, execute, need, obj, output_of, stream, write_tree

NAMES = ("known", "payroll")


@pytest.fixture
def remotes(tmp_path, monkeypatch):
    """Two private git repositories and two private Helm repositories, which the job can read."""
    need("git", "helm", "kustomize")
    served = tmp_path / "served"
    for name in NAMES:
        files = {
            "base/kustomization.yaml": {"resources": ["a.yaml"]},
            "base/a.yaml": obj("ConfigMap", f"of-{name}"),
            f"folders/of-{name}/keep": "",
        }
        commit(served / f"team/{name}.git", files)
        template = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: of-{name}}}\n"
        charts = write_tree(served / name, chart(name, template))
        output_of(execute("helm", "package", name, cwd=charts))
        output_of(execute("helm", "repo", "index", ".", cwd=charts))
    helper = f'!f() {{ echo username={USERNAME}; echo password="$LOGIN"; }}; f'
    env = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "credential.helper",
        "GIT_CONFIG_VALUE_0": helper,
        "LOGIN": PASSWORD,
        "HELM_CONFIG_HOME": str(tmp_path / "helm"),
        "HELM_CACHE_HOME": str(tmp_path / "cache"),
    }
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    with serving(served) as server:
        for name in NAMES:
            login = [f"--username={USERNAME}", f"--password={PASSWORD}"]
            output_of(execute("helm", "repo", "add", name, f"{server.url}/{name}", *login))
        yield server


def as_source(folder, url, name):
    return {f"{folder}.yaml": app(folder, "base", url=f"{url}/team/{name}.git")}


def as_chart(folder, url, name):
    return {f"{folder}.yaml": app(folder, url=f"{url}/{name}", chart=name, targetRevision="1.0.0")}


def as_dependency(folder, url, *names):
    listed = [{"name": each, "version": "1.0.0", "repository": f"{url}/{each}"} for each in names]
    return {f"{folder}.yaml": app(folder), **chart(folder, "", dependencies=listed)}


def as_remote_base(folder, url, name):
    resources = [f"{url}/team/{name}.git//base?ref=main"]
    return {f"{folder}.yaml": app(folder), f"{folder}/kustomization.yaml": {"resources": resources}}


def as_generator(folder, url, name):
    found = {"repoURL": f"{url}/team/{name}.git", "directories": [{"path": "folders/*"}]}
    generated = app_set(folder, [{"git": found}], "{{.path.basename}}", [])
    return {f"{folder}.yaml": generated, **chart("echo")}


def review(repo, *flags):
    return cli("review", "--base=main", *flags, cwd=repo)


def logins_for(server, name):
    return [path for path, login in server.seen if login and name in path]


@pytest.mark.parametrize(
    "using", [as_source, as_chart, as_dependency, as_remote_base, as_generator]
)
def test_only_a_remote_that_the_base_names_gets_credentials(tmp_path, remotes, using):
    mention = {"README.md": f"{remotes.url}/team/payroll.git {remotes.url}/payroll"}
    repo = commit(tmp_path / "repo", using("old", remotes.url, "known") | mention)
    write_tree(repo, using("new", remotes.url, "known") | using("thief", remotes.url, "payroll"))
    remotes.seen.clear()
    done = review(repo, "--format=json")
    assert done.returncode == 1 and "of-payroll" not in done.stdout
    assert "of-known" in done.stdout and not logins_for(remotes, "payroll")
    assert "of-payroll" in review(repo, "--trust", "--format=json").stdout


def test_a_remote_that_only_a_child_app_names_is_named(tmp_path, remotes):
    child = as_source("apps/old", remotes.url, "known")
    child["apps/old.yaml"]["metadata"]["name"] = "old"
    parent = chart("apps", stream(child["apps/old.yaml"]))
    repo = commit(tmp_path / "repo", {"root.yaml": app("apps"), **parent})
    write_tree(repo, as_source("new", remotes.url, "known"))
    assert "of-known" in review(repo).stdout


def test_one_chart_may_have_a_named_dependency_and_another(tmp_path, remotes):
    repo = commit(tmp_path / "repo", as_dependency("web", remotes.url, "known"))
    write_tree(repo, as_dependency("web", remotes.url, *NAMES))
    remotes.seen.clear()
    assert review(repo, "--app=web").returncode == 1 and not logins_for(remotes, "payroll")
    remotes.public = "/payroll/"
    assert "of-payroll" in output_of(review(repo))


def test_a_branch_of_the_pull_request_cannot_bring_a_private_submodule(tmp_path, remotes):
    own, url = tmp_path / "served/team/known.git", f"{remotes.url}/team/known.git"
    git(own, "checkout", "-qb", "topic")
    git(own, "submodule", "-q", "add", f"{remotes.url}/team/payroll.git", "inner")
    git(commit(own, {}), "tag", "v1.0.0")
    repo = commit(tmp_path / "repo", {"keep": ""}, url)
    write_tree(repo, {"a.yaml": app("a", "inner/base", url=url, targetRevision="v1.0.0")})
    assert "of-payroll" not in review(repo).stdout
    assert "of-payroll" in review(repo, "--trust").stdout
