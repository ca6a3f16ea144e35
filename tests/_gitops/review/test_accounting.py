"""No change passes because its app was not seen."""

import copy
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from gitops import URL, app, app_set, chart, commit
from reviews import FINALIZER, review, with_metadata
from support import cli, deployment, obj, output_of, stream, write_tree
from sync_stories import claim, with_spec

import manifest_fixups as mf

SETTINGS = obj("ConfigMap", "a")
OTHER = obj("ConfigMap", "b")
FINE = {"fine.yaml": app("fine"), "fine/a.yaml": SETTINGS, "web/a.yaml": SETTINGS}
HIDING = {
    "plugin": app("hider", "elsewhere", plugin={"name": "cue"}),
    "service": app_set("hider", [{"pullRequest": {}}], "a", []),
    "clusters": app_set(
        "hider", [{"clusters": {"selector": {"matchLabels": {"a": "b"}}}}], "a", []
    ),
}


@pytest.mark.parametrize("hider", HIDING.values(), ids=HIDING)
def test_a_file_that_an_unknown_app_may_read_fails_and_no_other_does(repo, hider):
    commit(repo, FINE | {"hider.yaml": hider, "elsewhere/keep": ""})
    assert "hider" in output_of(review(repo, None, {"README.md": "a", "fine/a.yaml": OTHER}))
    done = review(repo, None, {"web/a.yaml": OTHER}, "--format=json")
    assert done.returncode == 1 and json.loads(done.stdout)["files"] == {
        "reviewed": ["fine/a.yaml"],
        "left_out": [],
        "unknown": ["web/a.yaml"],
        "unread": ["README.md"],
    }
    assert "no app reads: 2" in output_of(review(repo, None, {}, "--skip-app=hider"))


@pytest.mark.parametrize("sort", ["service", "clusters"])
@pytest.mark.parametrize("is_removed", [False, True])
def test_a_change_to_a_set_whose_apps_are_not_known(repo, sort, is_removed):
    after = None if is_removed else with_spec(copy.deepcopy(HIDING[sort]), goTemplate=False)
    done = review(repo, FINE | {"hider.yaml": HIDING[sort]}, {"hider.yaml": after})
    assert done.returncode == 1 and "its apps are not known" in done.stdout
    output_of(review(repo, None, {}, "--skip-app=hider"))


def test_a_file_that_a_generator_reads_for_apps_that_are_not_known(repo):
    generators = [{"git": {"repoURL": URL, "files": [{"path": "list.json"}]}}, {"pullRequest": {}}]
    files = {"hider.yaml": app_set("hider", [{"matrix": {"generators": generators}}], "a", [])}
    assert review(repo, FINE | files | {"list.json": "{}"}, {"list.json": "[]"}).returncode == 1


def test_a_change_in_the_folder_of_an_app_that_fails(repo):
    files = FINE | {"web.yaml": app("web", plugin={"name": "cue"})}
    done = review(repo, files, {"web/a.cue": "a"})
    assert done.returncode == 1 and "plugin 'cue'" in done.stdout
    assert "left out: web/a.cue" in output_of(review(repo, None, {}, "--skip-app=web"))


@pytest.mark.parametrize(("after", "code"), [(app("web"), 1), (None, 0)])
def test_an_app_whose_base_cannot_be_rendered(repo, after, code):
    done = review(repo, FINE | {"web.yaml": app("web", "none")}, {"web.yaml": after})
    assert done.returncode == code and "cannot be rendered in the base" in done.stdout


def test_deleting_the_objects_of_an_app_that_cannot_be_rendered_fails(repo):
    gone = with_metadata(app("web", "none"), **FINALIZER)
    assert review(repo, FINE | {"web.yaml": gone}, {"web.yaml": None}).returncode == 1


def test_an_application_in_invalid_json_is_not_taken_for_removed(repo):
    text = json.dumps(app("web"), indent=2)
    done = review(repo, FINE | {"web.json": text}, {"web.json": text.replace(",", "", 1)})
    assert done.returncode == 1 and "web.json" in done.stdout and "removed" not in done.stdout


def test_a_parent_that_does_not_spell_out_what_it_makes(repo):
    hidden = json.dumps(app("web")).replace("repoURL", '{{ print "repo" "URL" }}')
    hidden = hidden.replace(URL, f'{{{{ print "{URL[:9]}" "{URL[9:23]}" "{URL[23:]}" }}}}')
    files = {"a.yaml": app("parent"), **chart("parent", hidden), "web/a.yaml": SETTINGS}
    assert "(app web): added" in output_of(review(repo, files, {"web/b.yaml": OTHER}))


@pytest.mark.parametrize(("target", "code"), [("/opt/a", 1), ("../../repo/a", 1), ("../a", 0)])
def test_a_new_link_out_of_the_repository_stops_every_app(repo, target, code):
    commit(repo, FINE | {"tools/keep": ""})
    (repo / "tools/link").symlink_to(target)
    assert review(repo, None, {}).returncode == code


DATABASE = with_metadata(app("db"), **FINALIZER)


def test_a_file_that_its_parent_stops_listing_is_no_root(repo):
    def listing(*names):
        return {"overlay/kustomization.yaml": {"resources": [f"../{name}" for name in names]}}

    files = {"root.yaml": app("overlay"), "db/a.yaml": claim(), "fine/a.yaml": SETTINGS}
    for name, body in {"one": DATABASE, "two": app("fine")}.items():
        files |= {f"{name}/a.yaml": body, f"{name}/kustomization.yaml": {"resources": ["a.yaml"]}}
    assert "data lost: 1" in output_of(review(repo, files | listing("one", "two"), listing("two")))
    assert "db (added)" in output_of(review(repo, {}, listing("one", "two")))


def test_no_change_concerns_no_app_where_a_failing_app_may_be_a_parent(repo):
    files = {
        "argo/kustomization.yaml": {"resources": ["missing.yaml"]},
        "argo/apps/kustomization.yaml": {"resources": ["argo.yaml", "fine.yaml"]},
        "argo/apps/argo.yaml": app("argo"),
        "argo/apps/fine.yaml": app("fine"),
        "fine/a.yaml": SETTINGS,
    }
    assert "concerns no app" in output_of(review(repo, files, {"README.md": "a"}))


def test_a_committed_render_of_an_application_is_no_root(repo):
    files = {"root.yaml": app("parent"), **chart("parent", stream(DATABASE)), "db/a.yaml": claim()}
    output_of(cli("apps", "--output-dir=rendered", cwd=commit(repo, files)))
    assert "data lost: 1" in output_of(review(repo, {}, {"parent/templates/all.yaml": ""}))


def test_applications_that_are_kept_in_the_folder_of_their_chart(repo):
    files = {f"web/{name}.yaml": app(name, "web", name) for name in ("one", "two")}
    shown = output_of(review(repo, files | chart("web"), {"web/values.yaml": {"a": 1}}))
    assert "concerns 2 apps" in shown


def test_the_cache_changes_no_result(repo, tmp_path):
    restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
    contents = [
        *([], [SETTINGS], [deployment()], [deployment(image="a:2")], [app("child")]),
        [obj("Namespace", "shop", labels=restricted)],
    ]
    names, rng, results = ("one", "two", "three"), random.Random(3), set()
    files = {"apps.yaml": stream(*map(app, names)), "child/a.yaml": OTHER}
    write_tree(repo, files | {f"{name}/a.yaml": "" for name in names})
    env = {"XDG_CACHE_HOME": tmp_path / "cache"}
    for _ in range(8):
        change = {f"{name}/a.yaml": stream(*rng.choice(contents)) for name in rng.sample(names, 2)}
        cached = review(repo, {}, change, "--format=json", env=env)
        assert cached.stdout == review(repo, None, {}, "--format=json", "--no-cache").stdout
        results.add(cached.stdout)
        damaged = rng.choice(sorted((tmp_path / "cache").rglob("*.render")))
        damaged.write_bytes(damaged.read_bytes().replace(b"true", b"false")[:-1] + b" ]")
    assert len(results) > 5


def overlay(name):
    patch = json.dumps([{"op": "replace", "path": "/spec/source/path", "value": name}])
    body = {"resources": ["../base"], "patches": [{"target": {"name": "web"}, "patch": patch}]}
    return {f"start/{name}/kustomization.yaml": body, f"{name}/a.yaml": SETTINGS}


BASE = {"start/base/kustomization.yaml": {"resources": ["a.yaml"]}, "start/base/a.yaml": app("web")}


@pytest.mark.parametrize("flags", [[], ["-f", "start"], ["-f", "start/live"]])
def test_the_roots_are_what_a_kustomization_builds(repo, flags):
    shown = output_of(review(repo, BASE | overlay("live"), {"live/b.yaml": OTHER}, *flags))
    assert "ConfigMap/b in shop (app web): added" in shown


def test_of_two_overlays_one_has_to_be_named(repo):
    done = review(repo, BASE | overlay("live") | overlay("test"), {"test/b.yaml": OTHER})
    assert done.returncode == 1 and "with -f" in done.stdout
    assert "ConfigMap/b" in output_of(review(repo, None, {}, "-f", "start/test"))


def test_in_python_it_is_what_json_prints(repo):
    printed = json.loads(
        review(repo, FINE, {"fine/b.yaml": obj("Secret", "A")}, "--format=json").stdout
    )
    found = mf.review("main", checkout=repo)
    assert vars(found.files) == printed["files"] and found.notes == printed["notes"]
    assert [(a.name, [f.rule for f in a.findings]) for a in found.apps] == [
        ("fine", ["invalid-name"])
    ]
    assert not mf.review("main", checkout=repo, disable="invalid-name").apps[0].findings


def test_runs_at_the_same_time_share_a_cache(repo, tmp_path):
    names = [f"app-{number}" for number in range(20)]
    files = {f"{name}/a.yaml": obj("ConfigMap", name) for name in names}
    commit(repo, files | {"apps.yaml": stream(*map(app, names))})
    write_tree(repo, {"app-0/a.yaml": obj("ConfigMap", "app-1")})
    env = {"XDG_CACHE_HOME": tmp_path / "cache"}
    with ThreadPoolExecutor(3) as pool:
        runs = pool.map(lambda _: cli("review", "--base=main", cwd=repo, env=env), range(6))
    [said] = {(done.returncode, done.stdout, done.stderr) for done in runs}
    assert said == (1, review(repo, None, {}, "--no-cache").stdout, "Fails: 2 errors\n")
    assert "also belongs to the app app-1" in said[1]


def test_each_app_is_covered_or_not(repo):
    apps = [app("web"), app("same", "web"), app("skipped", "web"), app("broken", "none")]
    before = {"a.yaml": stream(*apps), "gone.yaml": app("gone", "web", "other")}
    before["web/a.yaml"] = obj("ConfigMap", "a")
    done = review(repo, before, {"gone.yaml": None}, "--skip-app=skipped", "--format=json")
    found = json.loads(done.stdout)
    assert found["covered"] == ["gone", "same", "web"]
    assert found["not_covered"] == ["broken", "skipped"]
    assert [(app["name"], app["file"]) for app in found["apps"]] == [("gone", "gone.yaml")]
