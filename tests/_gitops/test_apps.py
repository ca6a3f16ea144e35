"""`apps`, apart from what tests/e2e/test_applications.py compares with Argo CD."""

import json
import os

import pytest
from gitops import URL, app, app_set, chart, commit, git, layered_values
from support import cli, need, obj, output_of, refusal_of, stream, with_a_terminal, write_tree

import manifest_fixups as mf
from manifest_fixups import render

SETTINGS = obj("ConfigMap", "settings")


@pytest.fixture(autouse=True)
def _programs():
    need("git", "helm", "kustomize")


def outcomes(folder, *flags):
    done = cli("apps", "--format=json", *flags, cwd=folder)
    found = {each["name"]: each["error"] or each["objects"] for each in json.loads(done.stdout)}
    assert done.returncode == any(isinstance(each, str) for each in found.values())
    return found


@pytest.mark.parametrize(
    "url",
    [
        "git@git.example:shop/platform",
        "ssh://git@git.example:2222/Shop/Platform.git",
        "https://robot@git.example/shop/platform/",
    ],
)
def test_the_checkout_stands_for_its_remote_however_that_is_spelt(tmp_path, url):
    commit(tmp_path, {"a.yaml": app("web", url=url, targetRevision="main"), "web/a.yaml": SETTINGS})
    write_tree(
        tmp_path, {"web/new.yaml": obj("Secret", "a"), "web/x.yaml": "{", ".gitignore": "x.*"}
    )
    assert outcomes(tmp_path) == {"web": 2}


def test_inline_values_win_over_files_and_parameters_over_both(tmp_path):
    cases = {f"app-{number}": case for number, case in enumerate(layered_values())}
    apps = [app(name, "echo", helm=helm) for name, (helm, _) in cases.items()]
    files = {f"values/{name}.yaml": {"from": name} for name in "ab"}
    commit(tmp_path, {"apps.yaml": stream(*apps), **files, **chart("echo")})
    winners = {
        name: json.loads(rendered.manifest.one().get("data", "values"))["from"]
        for name, rendered in render.applications(checkout=tmp_path).items()
    }
    assert winners == {name: winner for name, (_, winner) in cases.items()}


def test_a_loop_ends_and_so_does_an_endless_line(tmp_path):
    endless = json.dumps(app("NAME", "line")).replace("NAME", "{{ .Release.Name }}x")
    files = {
        "a/b.yaml": app("b"),
        "b/a.yaml": app("a"),
        "c.yaml": app("line"),
        **chart("line", endless),
    }
    found = outcomes(commit(tmp_path, files))
    assert (found["a"], found["b"]) == (1, 1) and "no end" in found[max(found)]


def test_a_parents_version_of_an_app_wins_over_its_file(tmp_path):
    patch = json.dumps([{"op": "replace", "path": "/spec/source/path", "value": "real"}])
    kustomization = {
        "resources": ["web.yaml"],
        "patches": [{"target": {"name": "web"}, "patch": patch}],
    }
    files = {"root.yaml": app("apps"), "apps/web.yaml": app("web"), "real/a.yaml": SETTINGS}
    commit(tmp_path, files | {"apps/kustomization.yaml": kustomization})
    assert outcomes(tmp_path) == {"apps": 1, "web": 1}


def test_parents_are_followed_although_they_are_not_chosen(tmp_path):
    commit(
        tmp_path, {"root.yaml": app("apps"), "apps/web.yaml": app("web"), "web/a.yaml": SETTINGS}
    )
    assert outcomes(tmp_path, "-f", "root.yaml", "--app", "w*") == {"web": 1}
    assert outcomes(tmp_path, "-f", "root.yaml", "--skip-app", "apps") == {"web": 1}
    assert "did you mean 'web'" in refusal_of(cli("apps", "--app", "wbe", cwd=tmp_path), 2)


@pytest.mark.parametrize(
    ("apps", "files", "words"),
    [
        ([app("web", plugin={"name": "cue"})], {}, "plugin 'cue' is not rendered"),
        ([app("web")], {"web/a.jsonnet": "{}"}, "each with a kind"),
        ([app_set("web", [{"pullRequest": {}}], "a", [])], {}, "needs a service"),
        ([app_set("web", [{"lists": {}}], "a", [])], {}, "did you mean list?"),
        ([app_set("web", [{"list": {"elements": [{}, {}]}}], "a", [])], {}, "several apps"),
        ([app("web"), app("web", "other")], {}, "defined differently"),
        ([app("web", "../..")], {}, "leads out"),
        ([app("web", "/etc")], {}, "leads out"),
        ([app("web", url="ext::sh -c true")], {}, "no repository that may be fetched"),
        (
            [app("web", helm={"valueFiles": ["/.git/config"]})],
            chart("web"),
            "not in the repository",
        ),
        (
            [app("web", helm={"valueFiles": ["$none/a.yaml"]})],
            chart("web"),
            "no source has the ref",
        ),
        (
            [
                app(
                    "web",
                    helm={"fileParameters": [{"name": "a=/etc/passwd,b", "path": "values.yaml"}]},
                )
            ],
            chart("web"),
            "one key",
        ),
        ([app("web")], {"web/kustomization.yaml": {"resources": ["../../.."]}}, "leads out"),
        ([app("web")], {"web/a.yaml": "apiVersion: v1\nkind: A\nmetadata: ["}, "web/a.yaml:"),
    ],
)
def test_what_cannot_be_rendered_is_named_and_the_others_go_on(tmp_path, apps, files, words):
    fine = {"fine/a.yaml": SETTINGS, "web/keep": "", "apps.yaml": stream(app("fine"), *apps)}
    found = outcomes(commit(tmp_path, fine | files))
    assert found["fine"] == 1 and words in found["web"] and "manifest-fixups-" not in found["web"]


@pytest.mark.parametrize("link", ["web/a.yaml", "chart/templates/b.yaml", "base/b.yaml"])
def test_a_link_cannot_leave_the_repository(tmp_path, link):
    write_tree(tmp_path, {"outside.yaml": SETTINGS})
    files = {"web/keep": "", "base/kustomization.yaml": {"resources": ["b.yaml"]}, **chart("chart")}
    folder = commit(tmp_path / "repo", files | {"a.yaml": app("a", link.partition("/")[0])})
    (folder / link).symlink_to(tmp_path / "outside.yaml")
    assert "leads out of the repository" in outcomes(folder)["a"]


def test_a_name_cannot_lead_out_of_the_output_folder(tmp_path):
    folder = commit(tmp_path / "repo", {"a.yaml": app("../x", "web"), "web/a.yaml": SETTINGS})
    assert "name" in outcomes(folder, "--output-dir", tmp_path / "out")["../x"]
    assert os.listdir(tmp_path) == ["repo"]


def test_the_output_folder_loses_an_app_that_has_gone_but_not_one_that_fails(tmp_path):
    files = {"a.yaml": app("a", "web"), "b.yaml": app("b", "web"), "web/a.yaml": SETTINGS}
    folder, out = commit(tmp_path / "repo", files), tmp_path / "out"
    outcomes(folder, "--output-dir", out)
    write_tree(folder, {"b.yaml": app("b", "none")})
    outcomes(folder, "--output-dir", out)
    assert len(mf.load(out)) == 2
    (folder / "b.yaml").unlink()
    outcomes(folder, "--output-dir", out)
    assert os.listdir(out) == ["a"]


def test_the_checkout_is_not_written_to(tmp_path):
    dependency = {"name": "echo", "version": "1.0.0", "repository": "file://../echo"}
    apps = [app(name, "top") for name in "abc"] + [app("k", kustomize={"namePrefix": "a"})]
    files = {
        "k/kustomization.yaml": {"resources": ["a.yaml"]},
        "k/a.yaml": SETTINGS,
        **chart("echo"),
    }
    commit(
        tmp_path, {"a.yaml": stream(*apps), **files, **chart("top", "", dependencies=[dependency])}
    )
    assert outcomes(tmp_path) == dict.fromkeys("abck", 1)
    assert git(tmp_path, "status", "--porcelain", "--ignored") == ""


def test_another_repository_is_mapped_or_fetched(tmp_path):
    other = commit(tmp_path / "other", {"web/a.yaml": SETTINGS})
    first = git(other, "rev-parse", "--short", "HEAD")
    commit(other, {"web/b.yaml": obj("Secret", "b")})
    apps = [
        app("mapped", "web", url="https://git.example/other"),
        app("fetched", "web", url=f"file://{other}"),
        app("pinned", "web", url=f"file://{other}", targetRevision=first),
    ]
    folder = commit(tmp_path / "repo", {"a.yaml": stream(*apps)})
    copy = write_tree(tmp_path / "plain", {"web/a.yaml": SETTINGS})
    found = outcomes(folder, "--repo", f"git@git.example:other.git={copy}")
    assert found == {"mapped": 1, "fetched": 2, "pinned": 1}


def test_without_an_application_it_says_so(tmp_path):
    commit(tmp_path, {"a.yaml": SETTINGS, **chart("c", json.dumps(app("templated")))})
    assert "no Application" in refusal_of(cli("apps", cwd=tmp_path), 2)
    write_tree(tmp_path, {"b.yaml": stream(app("web")) + "spec: [\n"})
    assert outcomes(tmp_path)["b.yaml"].startswith("b.yaml:")


def test_in_python_a_failure_raises_unless_it_is_allowed(tmp_path):
    write_tree(tmp_path, {"a.yaml": stream(app("web"), app("none")), "web/a.yaml": SETTINGS})
    options = {"checkout": tmp_path, "repos": {URL: tmp_path}}
    with pytest.raises(mf.RenderError, match="none: "):
        render.applications(**options)
    found = render.applications(**options, allow_errors=True)
    assert found["none"].error and found["web"].manifest == mf.Manifest([SETTINGS])
    assert found["web"].application == app("web")


def test_the_fixture(render_applications):
    example = "../../examples/repository"
    apps = render_applications(
        checkout=example, repos={"https://git.example/platform.git": example}
    )
    assert apps["production/shop"].manifest.one(kind="Deployment").get("spec", "replicas") == 3


def test_text_has_a_line_for_each_app(tmp_path):
    commit(tmp_path, {"a.yaml": app("web"), "web/a.yaml": SETTINGS})
    assert output_of(cli("apps", cwd=tmp_path / "web")) == "web: 1 object\n"


def test_a_terminal_sees_progress(tmp_path):
    commit(tmp_path, {"a.yaml": app("web"), "web/a.yaml": SETTINGS})
    stdout, shown = with_a_terminal("apps", cwd=tmp_path)
    assert b"rendered 1: web" in shown and b"rendered 1" not in stdout


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (app("echo", tagSuffix="-shop"), "/spec/source/tagSuffix"),
        (app("echo", helm={"valuesFiles": ["a.yaml"]}), "/spec/source/helm/valuesFiles"),
        (app_set("a", [{"list": {"elements": [], "newer": 1}}], "a", []), "/list/newer"),
    ],
)
def test_a_field_that_is_not_understood_is_an_error_of_its_app(tmp_path, body, field):
    commit(tmp_path, {"a.yaml": stream(body, app("good", "echo")), **chart("echo")})
    done = cli("apps", cwd=tmp_path)
    assert done.returncode == 1 and field in done.stderr and "good: 1 object" in done.stdout


def test_a_mapped_checkout_means_any_branch_but_no_tag_or_commit(tmp_path):
    other = commit(tmp_path / "other", {"web/a.yaml": SETTINGS})
    git(other, "tag", "stable")
    git(other, "branch", "1.0")
    counts = {"stable": 1, "refs/tags/stable": 1, git(other, "rev-parse", "HEAD"): 1}
    counts |= dict.fromkeys(("HEAD", "1.0", "refs/heads/a", "master"), 2)
    write_tree(other, {"web/b.yaml": obj("Secret", "b")})
    url = f"file://{tmp_path}/gone"
    apps = [
        app(f"a{n}", "web", url=url, targetRevision=r) for n, r in enumerate([*counts, "v9.0.0"])
    ]
    folder = commit(tmp_path / "repo", {"a.yaml": stream(*apps)})
    *found, missing = outcomes(folder, "--repo", f"{url}={other}").values()
    assert found == list(counts.values()) and "fetch that revision into the checkout" in missing


def test_the_env_of_a_plugin_reaches_its_helmfile(tmp_path):
    need("helmfile")
    text = 'releases: [{name: "a-{{ env "ARGOCD_ENV_WHO" }}", chart: ../echo}]'
    plugin = {"env": [{"name": "WHO", "value": "$ARGOCD_APP_NAME"}]}
    files = {"a.yaml": app("web", plugin=plugin), "web/helmfile.yaml.gotmpl": text}
    found = render.applications(checkout=commit(tmp_path, files | chart("echo")))
    assert found["web"].manifest.one(kind="ConfigMap").name == "a-web"


def test_without_cluster_secrets_a_clusters_generator_warns(tmp_path):
    commit(tmp_path, {"a.yaml": app_set("all", [{"clusters": {}}], "a", []), **chart("echo")})
    assert "all: no cluster Secret is known" in cli("apps", cwd=tmp_path).stderr
