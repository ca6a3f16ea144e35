import json
import signal

import pytest
from admission import policy_objects
from gitops import URL, app, app_set, chart, commit, git
from reviews import FINALIZER, findings, review, with_metadata
from support import (
    cli,
    deployment,
    eventually,
    has_ended,
    interrupted,
    needs_cel,
    obj,
    output_of,
    refusal_of,
    stream,
    write_tree,
)
from sync_stories import claim, custom, with_container, with_spec

SETTINGS = obj("ConfigMap", "settings", data={"a": "1"})


def two_apps(web, other, **more):
    files = {"apps.yaml": stream(app("web"), app("other"))}
    return files | {"web/a.yaml": stream(*web), "other/a.yaml": stream(*other), **more}


def reads(key):
    source = {"configMapKeyRef": {"name": "settings", "key": key}}
    return with_container(deployment(), env=[{"name": "A", "valueFrom": source}])


@pytest.mark.parametrize(
    ("changed", "content", "rendered"),
    [
        ("README.md", "a", set()),
        ("a/values.yaml", {"x": 1}, {"a"}),
        ("shared.yaml", {"x": 1}, {"b"}),
        ("linked.yaml", {"x": 1}, {"a"}),
        ("lib/values.yaml", {"x": 1}, {"c"}),
        ("b/.argocd-source-b.yaml", {"helm": {"values": "x: 1"}}, {"b"}),
    ],
)
def test_with_a_warm_cache_only_the_apps_whose_inputs_changed_are_rendered(
    repo, tmp_path, changed, content, rendered
):
    log = tmp_path / "log"
    write_tree(tmp_path, {"helm": f'#!/bin/sh\necho "$@" >> "{log}"\nexec helm "$@"\n', "log": ""})
    dependency = {"name": "lib", "version": "1.0.0", "repository": "file://../lib"}
    apps = [
        app("a", helm={"valueFiles": ["link.yaml"]}),
        app("b", helm={"valueFiles": ["/shared.yaml"]}),
        app("c"),
    ]
    files = {
        **chart("a"),
        **chart("b"),
        **chart("lib"),
        **chart("c", "", dependencies=[dependency]),
    }
    write_tree(repo, files | {"apps.yaml": stream(*apps), "shared.yaml": {}, "linked.yaml": {}})
    (repo / "a/link.yaml").symlink_to("../linked.yaml")
    env = {"HELM_BINARY": tmp_path / "helm"}
    assert "no app" in output_of(review(repo, {}, {}, env=env))
    log.write_text("")
    done = review(repo, None, {changed: content}, "--format=json", env=env)
    assert {each["name"] for each in json.loads(output_of(done))["apps"]} == rendered
    calls = [line.split() for line in log.read_text().splitlines()]
    assert {each[-2] for each in calls if each[0] == "template"} == rendered


def test_a_change_is_traced_through_an_unchanged_parent_and_a_base(repo):
    files = {
        "root.yaml": app("parent"),
        **chart("parent", json.dumps(app("web"))),
        "web/kustomization.yaml": {"resources": ["../base"]},
        "base/kustomization.yaml": {"resources": ["a.yaml"]},
        "base/a.yaml": deployment(),
    }
    shown = output_of(review(repo, files, {"base/a.yaml": deployment(image="nginx:2")}))
    assert "concerns 1 app\n" in shown and "+ image: nginx:2" in shown


def test_it_compares_with_the_merge_base(repo):
    commit(repo, two_apps([deployment()], [SETTINGS]))
    git(repo, "branch", "topic")
    commit(repo, {"other/a.yaml": obj("ConfigMap", "newer")})
    git(repo, "checkout", "-q", "topic")
    shown = output_of(review(repo, {"web/a.yaml": deployment(image="nginx:2")}, {}))
    assert "nginx:2" in shown and "ConfigMap" not in shown


def test_only_new_findings_are_shown_and_fail(repo):
    old, new = (with_spec(deployment(name), replicas=-1) for name in ("old", "new"))
    assert (
        findings(
            done := review(repo, two_apps([old], []), {"web/b.yaml": SETTINGS}, "--format=json")
        )
        == []
    )
    assert done.returncode == 0
    done = review(repo, {}, {"web/c.yaml": new}, "--format=github")
    assert done.returncode == 1 and done.stdout.startswith("::error file=web/c.yaml,line=")
    assert "Deployment/old" not in done.stdout


_CRD, _OVEN = custom("Oven", {"heat": {"type": "integer"}}, {"heat": 1})
_STRICT = obj("Namespace", "shop", labels={"pod-security.kubernetes.io/enforce": "restricted"})
_POLICY = policy_objects(
    "shop", ["deployments"], "variables.pod.containers[0].image == 'nginx:1.27'", {}
)


@pytest.mark.parametrize(
    ("web", "other", "change", "found"),
    [
        ([_OVEN], [_CRD], {"web": [_OVEN | {"spec": {"heat": "a"}}]}, [("web", "invalid-type")]),
        pytest.param(
            [deployment()],
            _POLICY,
            {"web": [deployment(image="a")]},
            [("web", "admission-policy")],
            marks=needs_cel,
        ),
        ([], [_STRICT], {"web": [deployment()]}, [("web", "pod-security")]),
        ([deployment()], [], {"other": [_STRICT]}, [("web", "pod-security")]),
        ([reads("a")], [SETTINGS], {"web": [reads("b")]}, [("web", "missing-key")]),
        (
            [reads("a")],
            [SETTINGS],
            {"other": [SETTINGS | {"data": {"b": ""}}]},
            [("web", "missing-key")],
        ),
        ([reads("a")], [SETTINGS], {"other": []}, [("web", "removed-in-use")]),
        (
            [],
            [SETTINGS],
            {"web": [obj("ConfigMap", "settings", "shop")]},
            [("web", "shared-object")],
        ),
        ([], [SETTINGS], {"web": [obj("ConfigMap", "settings", "own")]}, []),
        ([], [_CRD], {"web": [_CRD]}, []),
    ],
)
def test_the_other_apps_of_the_cluster_count(repo, web, other, change, found):
    after = {f"{name}/a.yaml": stream(*objects) for name, objects in change.items()}
    assert findings(review(repo, two_apps(web, other), after, "--format=json")) == found


def test_apps_of_two_clusters_share_nothing(repo):
    far = app("other", spec={"destination": {"name": "far", "namespace": "shop"}})
    files = two_apps([], [SETTINGS]) | {"apps.yaml": stream(app("web"), far)}
    assert findings(review(repo, files, {"web/a.yaml": SETTINGS}, "--format=json")) == []


@pytest.mark.parametrize(("options", "code"), [([], 1), (["ServerSideApply=true", "New=1"], 0)])
def test_an_apps_own_sync_options_decide(repo, options, code):
    files = {"a.yaml": app("web", spec={"syncPolicy": {"syncOptions": options}}), "web/keep": ""}
    done = review(repo, files, {"web/a.yaml": obj("ConfigMap", "a", data={"a": "x" * 263_000})})
    assert done.returncode == code and ("too-large" in done.stdout) == bool(code)


@pytest.mark.parametrize(
    "ignored",
    [
        {"jsonPointers": ["/spec/template/spec/containers"]},
        {
            "jqPathExpressions": [
                '.spec.template.spec.containers[]? | select(.name == "main") | .image'
            ]
        },
        {"jqPathExpressions": ["]", '.. | objects | select(.name | strings | test("^ma")).image']},
    ],
)
def test_ignored_differences_that_a_sync_respects_are_no_change(repo, ignored):
    spec = {"ignoreDifferences": [{"group": "apps", "kind": "*", **ignored}]}
    spec["syncPolicy"] = {"syncOptions": ["RespectIgnoreDifferences=true"]}
    files = {"a.yaml": app("web", spec=spec), "web/a.yaml": deployment()}
    shown = output_of(
        review(repo, files, {"web/a.yaml": with_spec(deployment(image="b:2"), replicas=4)})
    )
    assert "replicas: 4" in shown and "b:2" not in shown


@pytest.mark.parametrize(("metadata", "code"), [({}, 0), (FINALIZER, 1)])
def test_a_removed_app_takes_its_data_along_only_with_a_finalizer(repo, metadata, code):
    gone = app("web")
    gone["metadata"] |= metadata
    done = review(
        repo, {"a.yaml": gone, "web/a.yaml": claim()}, {"a.yaml": None}, "--fail-on=data-loss"
    )
    assert done.returncode == code and "web (removed)" in done.stdout


def test_another_destination_prunes_and_adds_but_a_spelt_out_namespace_does_not(repo):
    files = {"a.yaml": app("web"), "web/a.yaml": deployment()}
    assert "no app" in output_of(review(repo, files, {"web/a.yaml": deployment(namespace="shop")}))
    shown = output_of(review(repo, files, {"a.yaml": app("web", namespace="new")}))
    assert (
        "in shop (app web): removed, and so pruned" in shown and "in new (app web): added" in shown
    )


def test_the_apps_of_a_parent_that_fails_are_not_called_removed(repo):
    files = {
        "a.yaml": app("parent"),
        **chart("parent", json.dumps(app("web"))),
        "web/a.yaml": claim(),
    }
    done = review(
        repo, files, {"parent/templates/b.yaml": '{{ fail "broken" }}'}, "--format=markdown"
    )
    assert done.returncode == 1 and "broken" in done.stdout and "removed," not in done.stdout


@pytest.mark.parametrize("form", ["text", "markdown", "json", "github", "sarif", "html"])
@pytest.mark.parametrize("flags", [[], ["--skip-app=web"]])
def test_no_format_shows_a_secret_that_a_parent_passes_on(repo, form, flags):
    def parent(value):
        return {"parent/a.yaml": app("web", helm={"values": f"db:\n  password: {value}\n"})}

    secret = json.dumps(obj("Secret", "db", stringData={"a": "{{ .Values.db.password }}"}))
    files = {"a.yaml": app("parent"), **chart("web", secret), **parent("hunter-one")}
    done = review(repo, files, parent("hunter-two"), "--format", form, *flags)
    assert "hunter" not in output_of(done) + done.stderr
    assert "Application" in done.stdout or form in ("github", "sarif")


def test_many_apps_with_one_change_make_a_short_comment(repo):
    apps = [app(f"a{number}", "web", f"n{number}") for number in range(30)]
    files = {"a.yaml": stream(*apps), "web/a.yaml": deployment()}
    after = {"web/a.yaml": deployment(image="b:2"), "web/b.yaml": SETTINGS}
    shown = output_of(review(repo, files, after, "--format=markdown"))
    assert (
        shown.count("+ image: b:2") == shown.count("kind: ConfigMap") == 1
        and "30 objects of 30 apps" in shown
    )
    assert len(shown.splitlines()) < 40


def helmfile(**release):
    return {
        "helmfile.yaml": {
            "releases": [{"name": "web", "namespace": "shop", "chart": "./web", **release}]
        }
    }


def test_a_helmfile_is_an_app_with_its_fixups_file_and_arguments(repo):
    files = {**chart("web"), "other.yaml": helmfile()["helmfile.yaml"]}
    after = {
        "fixups.yaml": {"transforms": [{"labels": {"target": "all", "set": {"team": "blue"}}}]}
    }
    assert "team: blue" in output_of(review(repo, files, after, "--", "-f", "other.yaml"))


@pytest.mark.parametrize(
    "written",
    [
        "  hooks: [{events: [prepare], command: touch, args: [MARK]}]",
        '  hooks: [{events: [{{ print "pre" "pare" }}], command: touch, args: [MARK]}]',
        '  hooks: [{events: [{{ print "pre" "pare" }}], command: sh, args: [-c, "echo > MARK"]}]',
        '  values: [{a: "{{ exec "touch" (list "MARK") }}"}]',
        '  values: [{a: "ref+exec://touch?args=MARK"}]',
        '  values: [{a: {{ readFile "OUTSIDE" }} }]',
        '  values: [{a: {{ requiredEnv "JOB_TOKEN" }} }]',
    ],
)
def test_a_helmfile_runs_no_program_and_reads_nothing_else_unless_trusted(repo, tmp_path, written):
    mark, outside = tmp_path / "mark", write_tree(tmp_path, {"outside": "hunter22"}) / "outside"
    start = "releases:\n- name: web\n  chart: ./web\n"
    text = start + written.replace("MARK", str(mark)).replace("OUTSIDE", str(outside))
    files, env = {**chart("web"), "helmfile.yaml.gotmpl": start}, {"JOB_TOKEN": "hunter22"}
    done = review(repo, files, {"helmfile.yaml.gotmpl": text}, "-n", "shop", env=env)
    assert (
        done.returncode == 1 and not mark.exists() and "hunter22" not in done.stdout + done.stderr
    )
    trusted = output_of(cli("review", "--base=main", "-nshop", "--trust", cwd=repo, env=env))
    assert mark.exists() or "hunter22" in trusted


def test_a_repository_of_this_machine_is_not_fetched(repo, tmp_path):
    other = commit(tmp_path / "other", {"web/a.yaml": SETTINGS})
    done = review(repo, {"keep": ""}, {"a.yaml": app("web", url=f"file://{other}")})
    assert done.returncode == 1 and "--repo" in done.stdout and "settings" not in done.stdout


def test_bad_input(repo, tmp_path):
    def said(folder, base="main"):
        return refusal_of(cli("review", "--base", base, cwd=folder), 2)

    assert "no git checkout" in said(tmp_path)
    assert "no Application" in said(commit(repo, {"a.yaml": SETTINGS}))
    assert "no branch, tag or commit 'mian'" in said(repo, "mian")
    git(repo, "checkout", "-qb", "topic")
    commit(repo, {"b": ""})
    git(tmp_path, "clone", "-q", "--depth=1", "--no-single-branch", f"file://{repo}", "clone")
    assert "did you mean origin/main" in said(tmp_path / "clone")
    assert "shallow" in said(tmp_path / "clone", "origin/main")


@pytest.mark.parametrize("to_a_worker", [False, True])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_renders_and_leaves_nothing(
    repo, tmp_path, monkeypatch, number, to_a_worker
):
    commit(repo, {"a.yaml": app("web"), **chart("web")})
    write_tree(repo, {"web/values.yaml": {"a": 1}})
    pid = tmp_path / "pid"
    write_tree(
        tmp_path, {"helm": f'#!/bin/sh\necho $$ > "{pid}"\nexec sleep 600\n', "tmp/keep": ""}
    )
    monkeypatch.setenv("HELM_BINARY", str(tmp_path / "helm"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    assert interrupted(
        ["review", "--base=main"],
        number,
        lambda: pid.exists() and pid.read_text(),
        to_a_worker=to_a_worker,
        cwd=repo,
    ) == (b"", 128 + number)
    eventually(lambda: has_ended(pid))
    assert [each.name for each in (tmp_path / "tmp").iterdir()] == ["keep"]
    assert git(repo, "status", "--porcelain") == "M web/values.yaml"


def app_of_apps(child, listed=("web.yaml",)):
    kustomization = {"resources": ["keep.yaml", *listed]}
    files = {"argo/web.yaml": child, "argo/keep.yaml": SETTINGS, "web/a.yaml": claim()}
    return files | {"root.yaml": app("argo"), "argo/kustomization.yaml": kustomization}


@pytest.mark.parametrize(("options", "code"), [("Validate=true", 1), ("Prune=false", 0)])
def test_an_app_that_its_parent_drops_loses_its_data_if_it_is_pruned(repo, options, code):
    annotations = {"argocd.argoproj.io/sync-options": options}
    child = with_metadata(app("web"), annotations=annotations, **FINALIZER)
    done = review(repo, app_of_apps(child), app_of_apps(child, ()), "--fail-on=data-loss")
    assert done.returncode == code and ("data lost: 1" in done.stdout) == bool(code)


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (app("web"), stream(app("web")) + "spec: [\n"),
        (app("web"), stream(app("web")).replace("destination", "destinaton")),
        (
            app_set("web", [{"list": {"elements": [{"a": "b"}]}}], "{{a}}", [], go=False),
            "kind: ApplicationSet\napiVersion: argoproj.io/v1alpha1\nspec: {{a}} b",
        ),
    ],
)
def test_an_invalid_file_is_an_error_in_the_comment_and_its_repair_hides_nothing(repo, good, bad):
    files = {
        **chart("echo"),
        "web/a.yaml": SETTINGS,
        "other.yaml": app("other"),
        "other/a.yaml": claim(),
    }
    done = review(repo, files | {"a.yaml": good}, {"a.yaml": bad}, "--format=markdown")
    assert done.returncode == 1 and "**error**" in done.stdout and "removed," not in done.stdout
    done = review(repo, {}, {"a.yaml": good, "other/a.yaml": ""}, "--fail-on=data-loss")
    assert done.returncode == 1 and "data lost: 1" in done.stdout


def test_a_file_that_is_named_may_be_gone(repo):
    files = {"apps/a.yaml": app("web"), "web/a.yaml": SETTINGS}
    for path in ("apps", "apps/a.yaml"):
        assert "web (removed)" in output_of(review(repo, files, {"apps/a.yaml": None}, "-f", path))


def test_a_change_to_either_of_two_apps_of_one_name_fails(repo):
    files = {
        "dev.yaml": app("web"),
        "prod.yaml": app("web", namespace="prod"),
        "web/a.yaml": SETTINGS,
    }
    done = review(repo, files, {"prod.yaml": app("web", "none", "prod")})
    assert done.returncode == 1 and "defined differently" in done.stdout


def test_a_change_to_an_application_itself_is_named(repo):
    changed = app("web", targetRevision="main", spec={"project": "other"})
    shown = output_of(
        review(repo, {"a.yaml": app("web"), "web/a.yaml": SETTINGS}, {"a.yaml": changed})
    )
    assert "project" in shown and "source.targetRevision" in shown


def test_the_values_of_an_app_that_fails_are_masked(repo):
    def parent(path, value):
        return {"parent/a.yaml": app("web", path, helm={"valuesObject": {"word": value}})}

    files = {"a.yaml": app("parent"), **chart("web"), **parent("web", "one")}
    done = review(repo, files, parent("none", "hunter22"), "--format=json")
    assert (
        done.returncode == 1 and "valuesObject/word" in done.stdout and "hunter" not in done.stdout
    )


def test_an_apps_name_in_a_new_value_is_not_shown_for_another_app(repo):
    after = {
        f"{name}/a.yaml": SETTINGS | {"data": {"a": "1", "db": name}} for name in ("web", "other")
    }
    apps = {"apps.yaml": stream(app("web"), app("other", namespace="other"))}
    assert "+ db: <its app>" in output_of(
        review(repo, two_apps([SETTINGS], [SETTINGS]) | apps, after)
    )


def test_submodules(repo, tmp_path):
    inner = commit(tmp_path / "inner", {"a.yaml": claim()})
    commit(repo, {"a.yaml": app("web", directory={"recurse": True}), "web/a.yaml": SETTINGS})
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", inner, "web/inner")
    assert "no app" in output_of(review(repo, {}, {}))
    git(tmp_path, "clone", "-q", repo, "clone")
    git(tmp_path / "clone", "remote", "set-url", "origin", URL)
    assert "submodule update --init" in cli("apps", cwd=tmp_path / "clone").stderr
    git(repo, "rm", "-q", "web/inner")
    assert "data lost: 1" in output_of(cli("review", "--base=main", cwd=repo))


def test_a_checkout_that_would_mislead_is_refused(repo):
    commit(repo, {"a.yaml": app("web", url="file:///nowhere"), "web/a.yaml": SETTINGS})
    assert "--repo URL=." in refusal_of(cli("review", "--base=main", cwd=repo), 2)
    git(repo, "sparse-checkout", "set", "other")
    assert "sparse" in refusal_of(cli("review", "--base=main", cwd=repo), 2)


def with_values(helm):
    return app("web", helm=helm)


def set_with_values(helm):
    generated = app_set("web", [{"pullRequest": {}}], "a", [])
    generated["spec"]["template"]["spec"]["source"]["helm"] = helm
    return generated


@pytest.mark.parametrize(
    "child_with",
    [
        lambda value: with_values({"valuesObject": {"dbPwd": value, "credential": value}}),
        lambda value: with_values({"values": f"dbPass: {value}"}),
        lambda value: with_values({"parameters": [{"name": "db.auth", "value": value}]}),
        lambda value: set_with_values({"valuesObject": {"harmless": value}}),
        lambda value: app_set("web", [{"list": {"elements": [{"a": value}]}}], "a", ["{{.a}}"]),
    ],
)
def test_the_credentials_that_a_parent_passes_on_are_masked(repo, child_with):
    files = {"root.yaml": app("apps"), **chart("web")}
    before, after = ({"apps/web.yaml": child_with(each)} for each in ("olden-1", "newer-2"))
    shown = review(repo, files | before, after, "--format=markdown").stdout
    assert "masked" in shown and "olden" not in shown and "newer" not in shown


@pytest.mark.parametrize(
    "given",
    [
        "values: [{size: large-2, login: 'secretref+file://store.yaml#/a'}]",
        "values: [{size: large-2}], set: [{name: login, value: 'secretref+file://store.yaml#/a'}]",
        "values: [own.yaml.gotmpl]",
    ],
)
def test_a_value_that_a_helmfile_fetches_from_a_store_is_masked(repo, given):
    template = "apiVersion: a.example/v1\nkind: A\nmetadata: {name: a}\nspec: {{ toJson .Values }}"
    fetched = (
        'size: large-{{ add 1 1 }}\nother: {{ fetchSecretValue "secretref+file://store.yaml#/a" }}'
    )
    before, after = (
        {"helmfile.yaml": f"releases: [{{name: a, namespace: a, chart: ./web, {values}}}]"}
        for values in ("values: [{size: small, sizes: [2]}]", given)
    )
    files = {
        "store.yaml": "a: made-up-Walnut",
        "own.yaml.gotmpl": fetched,
        **chart("web", template),
    }
    shown = output_of(review(repo, files | before, after))
    assert "large-2" in shown and "masked" in shown and "Walnut" not in shown
