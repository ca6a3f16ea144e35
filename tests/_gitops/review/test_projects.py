"""Argo CD's own settings in the repository: projects and argocd-cm."""

import json

import pytest
from gitops import PROJECT_CASES, app, app_set, chart, cluster_secret, project
from records import recorded
from reviews import findings, review
from support import cli, obj, output_of, stream

from manifest_fixups._gitops.projects import Project

SETTINGS = obj("ConfigMap", "a", data={"stamp": "1"})
ROLE = obj("rbac.authorization.k8s.io/v1/ClusterRole", "a")
WEB = {"web.yaml": app("web", spec={"project": "team"}), "web/a.yaml": SETTINGS}


def test_repositories_and_destinations_are_judged_as_argo_cd_does():
    said = {}
    for name, (body, member) in PROJECT_CASES.items():
        judge, spec = Project(name, body["spec"]), member["spec"]
        said[name] = judge.permits_repository(spec["source"]["repoURL"])
        said[name] &= judge.permits_destination("in-cluster", **spec["destination"])
    assert said == recorded("projects") and 5 < sum(said.values()) < len(said) - 5


@pytest.mark.parametrize(
    ("limits", "added", "is_refused"),
    [
        ({}, ROLE, True),
        ({"clusterResourceWhitelist": [{"group": "rbac.*", "kind": "*"}]}, ROLE, False),
        ({"clusterResourceWhitelist": [{"group": "*", "kind": "*", "name": "b*"}]}, ROLE, True),
        ({}, obj("Secret", "a"), False),
        ({}, obj("Secret", "a", "other"), True),
        (
            {"namespaceResourceBlacklist": [{"group": "", "kind": "Secret"}]},
            obj("Secret", "a"),
            True,
        ),
        ({"namespaceResourceWhitelist": [{"group": "", "kind": "Con*"}]}, obj("Secret", "a"), True),
    ],
)
def test_an_object_that_its_project_does_not_permit(repo, limits, added, is_refused):
    files = WEB | {"team.yaml": project("team", **limits)}
    done = review(repo, files, {"web/b.yaml": added}, "--format=json")
    assert findings(done) == [("web", "not-permitted")] * is_refused


@pytest.mark.parametrize("folder", ["argo", "by-hand"])
@pytest.mark.parametrize(
    ("now", "words"),
    [
        (project("team", sourceRepos=[]), "add it to sourceRepos"),
        (project("team", destinations=[]), "lacks the destination shop"),
        (project("team", namespaceResourceWhitelist=[]), "not-permitted"),
        (project("other"), "no project team"),
    ],
)
def test_a_change_to_a_project_fails_its_apps(repo, folder, now, words):
    files = WEB | {"root.yaml": app("argo"), "argo/keep": "", f"{folder}/a.yaml": project("team")}
    done = review(repo, files, {f"{folder}/a.yaml": now})
    assert done.returncode == 1 and words in done.stdout


@pytest.mark.parametrize(("name", "code"), [("team", 0), ("default", 0), ("taem", 1)])
def test_a_project_exists_if_the_base_uses_it(repo, name, code):
    new = app("new", "web", "new", spec={"project": name})
    assert review(repo, WEB | {"a.yaml": project("other")}, {"new.yaml": new}).returncode == code


@pytest.mark.parametrize(
    ("kind", "is_ignored"), [("ConfigMap", True), ("all", True), ("Pod", False)]
)
def test_the_differences_that_argocd_cm_ignores(repo, kind, is_ignored):
    data = {f"resource.customizations.ignoreDifferences.{kind}": "jsonPointers: [/data/stamp]"}
    files = WEB | {"argo.yaml": stream(obj("ConfigMap", "argocd-cm", "argocd", data=data))}
    shown = output_of(review(repo, files, {"web/a.yaml": SETTINGS | {"data": {"stamp": "2"}}}))
    assert ("no app" in shown) == is_ignored


def argocd_cm(**data):
    data = {key.replace("_", "."): value for key, value in data.items()}
    return obj("ConfigMap", "argocd-cm", "argocd", data=data)


def only_app(done):
    [found] = json.loads(done.stdout)["apps"]
    return found


@pytest.mark.parametrize(
    ("key", "entry", "is_synced"),
    [
        ("exclusions", {"apiGroups": [""], "kinds": ["ConfigMap"]}, False),
        ("exclusions", {"kinds": ["*"], "clusters": ["https://kubernetes.*"]}, False),
        ("exclusions", {"apiGroups": ["*"]}, False),
        ("exclusions", {"kinds": ["Config*"]}, True),
        ("exclusions", {"apiGroups": ["apps"]}, True),
        ("exclusions", {"clusters": ["https://other"]}, True),
        ("inclusions", {"kinds": ["Secret"]}, False),
        ("inclusions", {"kinds": ["Secret", "ConfigMap"]}, True),
        ("inclusions", {"kinds": ["Secret"], "clusters": ["https://other"]}, True),
    ],
)
def test_an_object_whose_kind_is_excluded_is_not_synced(repo, key, entry, is_synced):
    files = WEB | {"argo.yaml": argocd_cm(**{f"resource_{key}": json.dumps([entry])})}
    found = only_app(review(repo, files, {"web/a.yaml": SETTINGS | {"data": {}}}, "--format=json"))
    remark = "Argo CD does not sync ConfigMap/a, since its settings exclude the kind"
    assert (len(found["changes"]), found["remarks"]) == ((1, []) if is_synced else (0, [remark]))


@pytest.mark.parametrize(
    "type_", ["Event", "coordination.k8s.io/v1/Lease", "events.k8s.io/v1/Event"]
)
def test_some_kinds_are_always_excluded(repo, type_):
    found = only_app(review(repo, WEB, {"web/b.yaml": obj(type_, "a")}, "--format=json"))
    assert not found["changes"] and "does not sync" in found["remarks"][0]


def test_a_new_exclusion_prunes_nothing_and_its_end_adds_the_objects(repo):
    excluding = {"argo.yaml": argocd_cm(resource_exclusions="- kinds: [ConfigMap]")}
    assert "concerns no app" in output_of(review(repo, WEB, excluding))
    assert "ConfigMap/a in shop (app web): added" in output_of(
        review(repo, {}, {"argo.yaml": None})
    )


@pytest.mark.parametrize(
    ("settings", "label"),
    [
        ({"resourceTrackingMethod": "label"}, "app.kubernetes.io/instance"),
        ({"resourceTrackingMethod": "annotation+label", "instanceLabelKey": "a.b/c"}, "a.b/c"),
        ({"resourceTrackingMethod": "annotation", "instanceLabelKey": "a.b/c"}, None),
    ],
)
def test_a_tracking_method_with_a_label_changes_every_object(repo, settings, label):
    data = {f"application_{key}": value for key, value in settings.items()}
    shown = output_of(review(repo, WEB, {"argo.yaml": argocd_cm(**data)}))
    assert f"{label}: web" in shown if label else "concerns no app" in shown


def test_argo_cd_overwrites_the_label_that_it_tracks_by(repo):
    files = WEB | {"argo.yaml": argocd_cm(application_resourceTrackingMethod="label")}
    labelled = obj(
        "ConfigMap", "a", labels={"app.kubernetes.io/instance": "b"}, data={"stamp": "1"}
    )
    assert "concerns no app" in output_of(review(repo, files, {"web/a.yaml": labelled}))


OUTSIDE = {"web.yaml": app("web"), "web/kustomization.yaml": {"resources": ["../a.yaml"]}}
OPEN = argocd_cm(
    kustomize_buildOptions="--enable-exec --load-restrictor LoadRestrictionsNone --helm-command /no"
)
HOLDERS = {
    "a plain file": {"argo.yaml": OPEN},
    "a chart": {"argo.yaml": app("argo"), **chart("argo", stream(OPEN))},
    "the values of a chart that cannot be had": {"values.yaml": {"configs": {"cm": OPEN["data"]}}},
    "an app that needs them": {
        "argo.yaml": app("argo"),
        "argo/kustomization.yaml": {"resources": ["cm.yaml", "../b.yaml"]},
        "argo/cm.yaml": OPEN,
        "b.yaml": obj("ConfigMap", "b"),
    },
}


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_kustomize_gets_the_build_options_of_argocd_cm(repo, holder):
    files = OUTSIDE | holder | {"a.yaml": SETTINGS}
    assert "stamp" in output_of(review(repo, files, {"a.yaml": SETTINGS | {"data": {}}}))
    assert "web: 1 object" in output_of(cli("apps", cwd=repo))


@pytest.mark.parametrize(
    ("options", "words"), [("", "is not in or below"), ("-o /a", "has '-o', which is not known")]
)
def test_a_change_to_the_build_options_concerns_kustomizations(repo, options, words):
    files = OUTSIDE | {"a.yaml": SETTINGS, "argo.yaml": OPEN}
    done = review(repo, files, {"argo.yaml": argocd_cm(kustomize_buildOptions=options)})
    assert done.returncode == 1 and words in done.stdout


def to(cluster, name="new", key="name"):
    return app(name, "web", name, spec={"destination": {key: cluster, "namespace": name}})


EAST = {"east.yaml": cluster_secret("east", "https://east")}
LACKS = "the repository has no Secret for its cluster west; add it, or name another"
DOUBT = "no other app deploys to west; make sure that Argo CD knows it"


@pytest.mark.parametrize(
    ("before", "new", "error", "remarks"),
    [
        (EAST, to("east"), None, []),
        (EAST, to("https://east/", key="server"), None, []),
        (EAST, to("west"), LACKS, []),
        ({}, to("west"), None, [DOUBT]),
        (EAST | {"old.yaml": to("north", "old")}, to("west"), None, [DOUBT]),
        (EAST | {"old.yaml": to("west", "old")}, to("west"), None, []),
    ],
)
def test_a_destination_has_to_be_a_cluster_that_argo_cd_knows(repo, before, new, error, remarks):
    found = only_app(review(repo, WEB | before, {"new.yaml": new}, "--format=json"))
    assert (found["error"], found["remarks"]) == (error, remarks)


def test_removing_the_secret_of_a_cluster_fails_its_apps(repo):
    files = WEB | EAST | {"old.yaml": stream(to("east", "old"), to("north", "other"))}
    found = only_app(review(repo, files, {"east.yaml": None}, "--format=json"))
    assert found["name"] == "old" and "no Secret for its cluster east" in found["error"]


def test_a_cluster_secret_that_an_app_renders_reaches_the_generators(repo):
    making = app_set("all", [{"clusters": {"selector": {"matchLabels": {"a": "b"}}}}], "a", [])
    files = {"a.yaml": stream(app("argo"), making), **chart("echo")}
    secret = stream(cluster_secret("east", "https://east", a="b"))
    done = review(repo, files | chart("argo", secret), {"echo/values.yaml": {"a": 1}})
    assert "  all-a: changed: 1" in output_of(done)
