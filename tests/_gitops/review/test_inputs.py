"""A change to any file that an app reads, by whatever way, shows in its review."""

import pytest
from gitops import URL, app, chart, commit, git
from reviews import review
from support import need, obj, output_of, write_tree


def settings(colour):
    return obj("ConfigMap", "a", data={"colour": colour})


@pytest.mark.parametrize("link", ["web/live.yaml", "web/step"])
def test_a_link_that_is_pointed_at_another_file(repo, link):
    colours = {f"web/{name}.yaml": settings(name) for name in ("blue", "green")}
    write_tree(repo, {"a.yaml": app("web", directory={"include": "live.yaml"}), **colours})
    (repo / link).symlink_to("blue.yaml")
    if link == "web/step":
        (repo / "web/live.yaml").symlink_to("step")
    commit(repo, {})
    (repo / link).unlink()
    (repo / link).symlink_to("green.yaml")
    assert "+ colour: green" in output_of(review(repo, None, {}))


def test_the_base_does_not_get_the_attributes_of_the_change(repo):
    generator = {"configMapGenerator": [{"name": "a", "files": ["run.sh"]}]}
    files = {"a.yaml": app("web"), "web/kustomization.yaml": generator, "web/run.sh": "a\nb\n"}
    commit(repo, files)
    git(repo, "checkout", "-qb", "topic")
    commit(repo, {".gitattributes": "*.sh text eol=crlf\n"})
    (repo / "web/run.sh").unlink()
    git(repo, "checkout", "web/run.sh")
    assert "concerns 1 app" in output_of(review(repo, None, {}))


@pytest.mark.parametrize(
    ("changed", "is_read"), [("lib/store/values.yaml", True), ("lib/other/values.yaml", False)]
)
def test_a_kustomization_reads_its_charts_and_no_others(repo, changed, is_read):
    inflating = {
        "helmGlobals": {"chartHome": "../lib"},
        "helmCharts": [{"name": "store", "valuesFile": "v.yaml"}],
    }
    template = "{kind: A, apiVersion: a.example/v1, metadata: {name: a}, a: {{ randAlpha 9 }} }"
    files = {"web/kustomization.yaml": inflating, **chart("lib/store", template)}
    files |= {"a.yaml": app("web"), "web/v.yaml": {}, **chart("lib/other")}
    done = review(repo, files, {changed: {"a": 1}}, "--kustomize-option=--enable-helm")
    assert ("concerns 1 app" in output_of(done)) == is_read


@pytest.mark.parametrize("flags", [[], ["--trust"]])
def test_a_remote_base_that_is_this_repository(repo, flags):
    files = {
        "a.yaml": app("web"),
        "web/kustomization.yaml": {"resources": ["git@git.example:shop/platform//base?ref=main"]},
        "base/kustomization.yaml": {"resources": ["a.yaml"]},
        "base/a.yaml": settings("blue"),
    }
    assert "green" in output_of(review(repo, files, {"base/a.yaml": settings("green")}, *flags))


@pytest.mark.parametrize(
    ("changed", "is_read"),
    [("lib/a.libsonnet", True), ("texts/colour", True), ("lib/b.libsonnet", False)],
)
def test_an_app_in_jsonnet_reads_what_it_imports(repo, changed, is_read):
    need("jsonnet")
    head = "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'a'}"
    files = {
        "a.yaml": app("web", directory={"jsonnet": {"libs": ["lib"]}}),
        "web/a.jsonnet": f"{head}, data: import /* 'b.libsonnet' */ @'a.libsonnet'}}",
        "lib/a.libsonnet": "{a: importstr '../texts/colour', b: |||\n  import 'b.libsonnet'\n|||}",
        "texts/colour": "{}",
        "lib/b.libsonnet": "{}",
    }
    shown = output_of(review(repo, files, {changed: "{a: 'green'}"}))
    assert ("green" in shown, "no app reads: 1" in shown) == (is_read, not is_read)


@pytest.mark.parametrize(
    ("kustomization", "changed"),
    [
        ({"patches": [{"path": "../shared/a.yaml"}]}, "shared/a.yaml"),
        ({"configMapGenerator": [{"name": "b", "files": ["k=../shared/a.yaml"]}]}, "shared/a.yaml"),
        ({"transformers": ["patching.yaml"]}, "shared/a.yaml"),
        ({"patches": [{"path": "../shared/a.yaml"}]}, "shared/b.yaml"),
    ],
)
def test_a_kustomization_reads_the_files_above_it_that_it_names(repo, kustomization, changed):
    files = {
        "a.yaml": app("web"),
        "web/kustomization.yaml": {"resources": ["a.yaml"], **kustomization},
        "web/patching.yaml": obj("builtin/PatchTransformer", "a", path="../shared/a.yaml"),
        **dict.fromkeys(("web/a.yaml", "shared/a.yaml", "shared/b.yaml"), settings("blue")),
    }
    option = "--kustomize-option=--load-restrictor=LoadRestrictionsNone"
    shown = output_of(review(repo, files, {changed: settings("green")}, option))
    assert "green" in shown if changed == "shared/a.yaml" else "no app reads: 1" in shown


def test_a_base_behind_a_link_that_is_pointed_elsewhere(repo):
    files = {"a.yaml": app("web"), "web/kustomization.yaml": {"resources": ["../current/base"]}}
    for colour in ("blue", "green"):
        files[f"{colour}/base/kustomization.yaml"] = {"resources": ["a.yaml"]}
        files[f"{colour}/base/a.yaml"] = settings(colour)
    (write_tree(repo, files) / "current").symlink_to("blue")
    (commit(repo, {}) / "current").unlink()
    (repo / "current").symlink_to("green")
    assert "+ colour: green" in output_of(review(repo, None, {}))


@pytest.mark.parametrize("base", ["main", "HEAD"])
def test_another_branch_is_rendered_as_it_is_committed(repo, base):
    commit(repo, {"a.yaml": app("web", targetRevision="blue"), "web/a.yaml": settings("blue")})
    git(repo, "branch", "blue")
    commit(repo, {"web/a.yaml": settings("green")})
    git(repo, "branch", "green")
    assert "no app\n" in output_of(review(repo, {}, {"web/a.yaml": settings("red")}, base=base))
    after = {"a.yaml": app("web", targetRevision="green")}
    assert "+ colour: green" in output_of(review(repo, None, after, base=base))


@pytest.mark.parametrize("base", ["live", "origin/live", "live~0"])
def test_the_base_branch_means_the_checkout_under_any_name(repo, base):
    commit(repo, {"a.yaml": app("web", targetRevision="live"), "web/a.yaml": settings("blue")})
    git(repo, "branch", "live")
    git(repo, "update-ref", "refs/remotes/origin/live", "HEAD")
    git(repo, "checkout", "-q", "--detach")
    assert "red" in output_of(review(repo, None, {"web/a.yaml": settings("red")}, base=base))


def test_a_file_that_overrides_the_options_of_a_directory(repo):
    files = {"a.yaml": app("web"), "web/a.yaml": settings("blue")}
    after = {"web/.argocd-source.yaml": {"directory": {"exclude": "a.yaml"}}}
    assert "removed, and so pruned" in output_of(review(repo, files, after))


def test_a_partial_clone_fetches_only_what_apps_read(repo, tmp_path):
    helm = {"fileParameters": [{"name": "motto", "path": "/texts/motto.txt"}]}
    files = {"a.yaml": app("web", helm=helm), **chart("web")}
    origin = commit(tmp_path / "origin", files | {"texts/motto.txt": "old", "film.mp4": "old film"})
    git(origin, "checkout", "-qb", "topic")
    commit(origin, {"texts/motto.txt": "new", "film.mp4": "new film"})
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", f"file://{origin}", repo)
    done = review(repo, None, {}, f"--repo={URL}=.", base="origin/main")
    assert '"old"' in output_of(done) and "no app reads: 1" in done.stdout
    listed = git(repo, "rev-list", "--objects", "--all", "--missing=print").split()
    assert [line[1:] for line in listed if line[0] == "?"] == [
        git(origin, "rev-parse", "main:film.mp4")
    ]


def test_a_file_that_becomes_a_folder_and_a_folder_that_becomes_a_link(repo):
    files = {"a.yaml": app("web"), "web/a.yaml": settings("blue"), "notes": ""}
    commit(repo, files | {"next/a.yaml": settings("green")})
    git(repo, "rm", "-qr", "web", "notes")
    (repo / "web").symlink_to("next")
    assert "+ colour: green" in output_of(review(repo, None, {"notes/a.txt": ""}))
