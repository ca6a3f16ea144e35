"""Argo CD's own settings in the repository: projects and argocd-cm."""

import pytest
from gitops import PROJECT_CASES, app, project
from records import recorded
from reviews import findings, review
from support import obj, output_of, stream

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
