"""The key `repository` of fixups.yaml: environments, roots, and the lines that errors offer."""

import json
import os

import pytest
from gitops import (
    app,
    app_set,
    chart,
    cluster_secret,
    commit,
    echoed,
    pasted,
    project,
    rendered,
    settings,
)
from reviews import review
from support import cli, deployment, obj, output_of, refusal_of, stream

import manifest_fixups as mf

A, B = obj("ConfigMap", "a"), obj("ConfigMap", "b")
ENVIRONMENTS = [
    {"name": "live", "roots": ["live"], "kubeVersion": "1.30", "apiVersions": ["x.example/v1"]},
    {"name": "test", "roots": ["test/web.yaml"]},
]
TWO = {
    **{
        f"{n}/web.yaml": app("web", "echo", n, helm={"values": f"in: {n}"})
        for n in ("live", "test")
    },
    **chart("echo"),
}
BOTH = TWO | settings(environments=ENVIRONMENTS)


def facts(apps):
    return {
        name: [echoed(app, key) for key in ("values", "minor", "apis")]
        for name, app in apps.items()
    }


def test_each_environment_has_its_own_roots_version_and_apis(repo):
    live, test = [{"in": "live"}, "30", "true true"], [{"in": "test"}, "34", "true false"]
    assert facts(rendered(repo, BOTH)) == {"live/web": live, "test/web": test}
    assert facts(rendered(repo, environments="test")) == {"test/web": test}
    assert facts(rendered(repo, apps="live/*")) == {"live/web": live}
    assert facts(rendered(repo, skip_apps="live/web")) == {"test/web": test}
    assert rendered(repo, skip_apps="w*") == {}


def test_flags_win_over_the_settings(repo):
    found = rendered(repo, BOTH, kube_version="1.31", api_versions="y.example/v1")
    assert [(echoed(app, "minor"), echoed(app, "apis")) for app in found.values()] == [
        ("31", "true true"),
        ("31", "true false"),
    ]
    assert facts(rendered(repo, None, repo / "live")) == {
        "web": [{"in": "live"}, "34", "true false"]
    }
    found = rendered(repo, None, repo / "test", environments="live")
    assert facts(found) == {"live/web": [{"in": "test"}, "30", "true true"]}


def test_one_environment_is_not_named_and_needs_no_roots(repo):
    files = {"a.yaml": app("echo"), **chart("echo")}
    found = rendered(repo, files | settings(environments=[{"name": "a", "kubeVersion": "1.29"}]))
    assert echoed(found["echo"], "minor") == "29"


def test_the_command_names_the_environment_of_each_app(repo, tmp_path):
    out = tmp_path / "out"
    done = cli("apps", "--output-dir", out, cwd=commit(repo, BOTH) / "echo")
    assert output_of(done) == "live/web: 1 object\ntest/web: 1 object\n"
    commit(repo, {"live/web.yaml": app("shop", "echo")})
    done = cli("apps", "--output-dir", out, "--format=json", "--environment=live", cwd=repo)
    assert json.loads(done.stdout) == [
        {"name": "shop", "objects": 1, "error": None, "environment": "live"}
    ]
    assert sorted(os.listdir(out / "live")) == ["shop", "web"]
    output_of(cli("apps", "--output-dir", out, cwd=repo))
    assert (os.listdir(out / "live"), os.listdir(out / "test")) == (["shop"], ["web"])
    commit(repo, settings(environments=ENVIRONMENTS, skip=[{"app": "test/web", "reason": "a"}]))
    assert output_of(cli("apps", "--output-dir", out, cwd=repo)) == "live/shop: 1 object\n"
    assert os.listdir(out / "test") == ["web"]


def test_one_review_covers_all_environments(repo):
    commit(repo, BOTH)
    (repo / "echo/values.yaml").write_text("a: 1")
    found = mf.review("main", checkout=repo)
    assert [(app.environment, app.name) for app in found.apps] == [("live", "web"), ("test", "web")]
    assert (found.notes, found.files.reviewed) == ([], ["echo/values.yaml"])
    assert "(app test/web): changed" in output_of(review(repo, None, {}))
    assert [
        app.full_name for app in mf.review("main", checkout=repo, environments="test").apps
    ] == ["test/web"]


def test_each_environment_is_checked_for_its_own_version(repo):
    newer = obj("resource.k8s.io/v1/DeviceClass", "a", spec={})
    commit(repo, BOTH)
    (repo / "echo/templates/newer.yaml").write_text(stream(newer))
    found = mf.review("main", checkout=repo)
    assert [len(app.findings) for app in found.apps] == [1, 0]


def test_each_environment_has_its_own_clusters_and_projects(repo):
    each = app_set("on", [{"clusters": {"selector": {"matchLabels": {"a": "b"}}}}], "{{.name}}", [])
    environments = [ENVIRONMENTS[0], {"name": "test", "roots": ["test"], "clusters": "west.yaml"}]
    files = {
        "live/web.yaml": stream(each, cluster_secret("east", "https://east", a="b")),
        "test/web.yaml": stream(each, project("default", sourceRepos=[])),
        "west.yaml": cluster_secret("west", "https://west", a="b"),
    }
    found = rendered(repo, files | chart("echo") | settings(environments=environments))
    assert list(found) == ["live/on-east", "test/on-west"]
    done = review(
        repo, None, {"live/more.yaml": app("a", "echo"), "test/more.yaml": app("a", "echo")}
    )
    assert "error: test/a: its project" in done.stdout and "error: live" not in done.stdout


OVERLAY = {
    "base/kustomization.yaml": {"resources": ["a.yaml"]},
    "base/a.yaml": app("web", "echo"),
    "start/kustomization.yaml": {"resources": ["../base"], "nameSuffix": "-built"},
}
MAKER = json.dumps(app("NAME", "echo")).replace(
    "NAME", "{{ .Values.app }}-{{ .Release.Name }}-{{ .Release.Namespace }}"
)
MAKING = chart("start", MAKER, {"app": "default"}) | {"start/live.yaml": {"app": "live"}}


@pytest.mark.parametrize(
    ("files", "root", "name"),
    [
        (OVERLAY, "start", "web-built"),
        (OVERLAY, "start/kustomization.yaml", "web-built"),
        ({"start/a.jsonnet": json.dumps([app("made", "echo")])}, "start/a.jsonnet", "made"),
        (MAKING, "start", "default-start-argocd"),
        (MAKING, "start/Chart.yaml", "default-start-argocd"),
        (MAKING, {"chart": "start", "valueFiles": ["live.yaml"]}, "live-start-argocd"),
        (
            MAKING,
            {"chart": "start", "valuesObject": {"app": "a"}, "releaseName": "b", "namespace": "c"},
            "a-b-c",
        ),
    ],
)
def test_a_root_is_what_a_kustomization_or_a_chart_builds(repo, files, root, name):
    environments = [{"name": "a", "roots": [root]}]
    assert list(rendered(repo, files | chart("echo") | settings(environments=environments))) == [
        name
    ]
    if isinstance(root, str):
        assert list(rendered(repo, settings(), repo / root)) == [name]


def test_a_change_to_a_chart_that_is_a_root_is_reviewed(repo):
    root = {"chart": "start", "valueFiles": ["live.yaml"]}
    files = MAKING | chart("echo") | settings(environments=[{"name": "a", "roots": [root]}])
    shown = output_of(review(repo, files, {"start/live.yaml": {"app": "new"}}))
    assert "live-start-argocd (removed)" in shown and "new-start-argocd (added)" in shown
    done = review(repo, None, {"start/live.yaml": "["})
    assert done.returncode == 1 and "it is not known, since start/Chart.yaml fails" in done.stdout


def test_an_app_outside_argo_cds_namespace_is_told_its_longer_name(repo):
    body = app("web", "echo", helm={"parameters": [{"name": "a", "value": "$ARGOCD_APP_NAME"}]})
    body["metadata"]["namespace"] = "team"
    files = {"a.yaml": body, "echo/.argocd-source-team_web.yaml": {"helm": {"values": "b: 1"}}}
    assert echoed(rendered(repo, files | chart("echo"))["web"]) == {"a": "web"}
    for more in (
        {"b.yaml": app("echo")},
        {"b.yaml": ""} | settings(environments=[{"name": "a", "argocdNamespace": "cd"}]),
    ):
        [found] = rendered(repo, more)["web"]
        assert (found["metadata"]["name"], echoed([found])) == ("web", {"a": "team_web", "b": 1})


def test_a_pull_request_cannot_loosen_its_own_gate(repo):
    skipping = settings(skip=[{"app": "web", "reason": "It is late."}])
    after = {"web/a.yaml": deployment(name="Web")} | skipping
    done = review(repo, {"a.yaml": app("web"), "web/a.yaml": A}, after)
    note = "note: fixups.yaml: its key `repository` changes, and this review has used that of the base\n"
    assert done.returncode == 1 and note in done.stdout
    assert "left out: web/a.yaml" in output_of(review(repo, None, {}, "--trust"))
    shown = output_of(review(repo, {}, {"web/b.yaml": B}))
    assert "left out: web/b.yaml" in shown and "fixups.yaml" not in shown


def test_a_pull_request_that_breaks_the_settings_fails(repo):
    done = review(repo, {"a.yaml": app("web"), "web/a.yaml": A}, settings(skips=[]))
    assert (
        done.returncode == 1 and "fixups.yaml:2: unknown key 'skips'; did you mean" in done.stdout
    )


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ({"environments": [{"roots": ["a"]}]}, "environments needs 'name'"),
        (
            {"environments": [{"name": "a/b"}]},
            "an environment's name may have only letters, digits, -, _ and .",
        ),
        (
            {"environments": [{"name": "a", "root": ["a"]}]},
            "unknown key 'root'; did you mean 'roots'?",
        ),
        (
            {"environments": [{"name": "a", "kubeVersion": 1.3}]},
            "kubeVersion must be a string; quote it",
        ),
        (
            {"environments": [{"name": "a", "kubeVersion": "new"}]},
            "'new' is no Kubernetes version such as 1.34",
        ),
        (
            {"environments": [{"name": "a", "roots": ["../a"]}]},
            "'../a' leads out of the repository; write it from the top of that",
        ),
        (
            {"environments": [{"name": "a", "roots": [{"chart": "a", "valuesFiles": []}]}]},
            "unknown key 'valuesFiles'; did you mean 'valueFiles'?",
        ),
        (
            {"environments": [{"name": "a", "roots": ["a"]}] * 2},
            "two environments are called a; rename one",
        ),
        ({"environments": [{"name": "a"}, {"name": "b"}]}, "a needs roots, since there are others"),
        ({"plugins": {"a": {}}}, "a plugin needs either `like` or `command`"),
        (
            {"plugins": {"a": {"like": "helm", "option": []}}},
            "unknown key 'option'; did you mean 'options'?",
        ),
        (
            {"plugins": {"a": {"like": "kustomize", "values": "a"}}},
            "values does nothing for a plugin that is like kustomize; remove it",
        ),
        ({"plugins": {"a": {"command": "cue export"}}}, "command must be a list"),
        ({"skip": [{"app": "a"}]}, "skip needs 'reason'"),
    ],
)
def test_a_wrong_setting_is_named_with_its_line(repo, section, words):
    with pytest.raises(mf.ConfigError) as caught:
        rendered(repo, settings(**section))
    assert (caught.value.file, caught.value.message) == (
        "fixups.yaml",
        words,
    ) and caught.value.line > 1


@pytest.mark.parametrize(
    ("files", "flags", "words"),
    [
        (BOTH, ["--environment=lvie"], "'lvie' is no environment; did you mean 'live'?"),
        (
            BOTH,
            ["--environment=live", "--environment=test", "-f", "live"],
            "-f replaces the roots of one environment; name only one",
        ),
        (
            BOTH | {"test/web.yaml": A},
            [],
            "no Application and no ApplicationSet was found in the roots of test; name their files with -f, or add this to fixups.yaml:\nrepository:\n  environments:\n  - name: test\n    roots:\n    - PATH",
        ),
        (
            TWO,
            ["--environment=a"],
            "the repository has no environments; add this to fixups.yaml:\nrepository:\n  environments:\n  - name: a\n    roots:\n    - PATH",
        ),
        (
            {"fixups.yml": {"repository": {}}},
            [],
            "fixups.yml: would not be read; rename it to fixups.yaml",
        ),
        (BOTH, ["--fetch-timeout=0"], "the timeout of a fetch must be a number of seconds above 0"),
        (BOTH, ["--jobs=0"], "the number of jobs must be at least 1"),
    ],
)
def test_what_is_refused_before_any_render(repo, files, flags, words):
    said = refusal_of(cli("apps", *flags, cwd=commit(repo, files)), 2)
    assert said == f"manifest-fixups: error: {words}\n"


_INFLATING = {"web/kustomization.yaml": {"helmCharts": [{"name": "a"}]}, **chart("web/charts/a")}
LACKING = {
    "environments": TWO,
    "a plugin": {"a.yaml": app("web", "echo", plugin={"name": "other"})},
    "a plugin without a name": {"a.yaml": app("web", plugin={}), "web/a.yaml": A},
    "a generator": {"a.yaml": app_set("web", [{"pullRequest": {}}], "{{.number}}", [])},
    "Helm in kustomize": {"a.yaml": app("web"), **_INFLATING},
    "files above": {
        "a.yaml": app("web"),
        "web/kustomization.yaml": {"resources": ["../b.yaml"]},
        "b.yaml": B,
    },
}


@pytest.mark.parametrize("files", LACKING.values(), ids=LACKING)
def test_the_lines_that_an_error_offers_settle_it(repo, files):
    found = rendered(repo, pasted(rendered(repo, files | chart("echo"))["web"]))
    assert found and all(isinstance(objects, list) and objects for objects in found.values()), found


def test_the_lines_that_a_review_offers_settle_it(repo):
    files = {"a.yaml": app("web", "nowhere")}
    [failed] = json.loads(review(repo, files, {"b.yaml": B}, "--format=json").stdout)["apps"]
    output_of(review(repo, pasted(failed["error"]), {"b.yaml": A}))


def test_the_steps_of_a_plugin_may_share_the_file(repo):
    both = {"repository": {}, "transforms": [{"labels": {"set": {"a": "b"}, "target": "all"}}]}
    plugin = {"name": "manifest-fixups"}
    found = rendered(
        repo, {"fixups.yaml": both, "a.yaml": A, "x/a.yaml": app("web", ".", plugin=plugin)}
    )
    assert found["web"][0]["metadata"]["labels"]["a"] == "b"
