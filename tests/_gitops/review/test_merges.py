"""What Argo CD does once a change is merged."""

import json

import pytest
from gitops import app, app_set
from reviews import FINALIZER, findings, review, with_metadata
from support import deployment, needs_cel, obj, output_of, stream
from sync_stories import claim, with_container, with_spec

SETTINGS = obj("ConfigMap", "a")
FOLDERS = {"db/a.yaml": claim(), "web/a.yaml": SETTINGS}


def making(name, *apps, path="{{app}}", **spec):
    body = app_set(name, [{"list": {"elements": [{"app": a} for a in apps]}}], "", [], go=False)
    body["spec"]["template"] = {"metadata": {"name": "{{app}}"}, "spec": app("a", path)["spec"]}
    body["spec"] |= spec
    return body


def policy(name):
    return {"syncPolicy": {"applicationsSync": name}}


_KEEPS = {"syncPolicy": {"preserveResourcesOnDeletion": True}}
_PATCH = {"templatePatch": "metadata: {finalizers: [a.example/audit]}"}
_PATH = {"ignoreApplicationDifferences": [{"jsonPointers": ["/spec/source/path"]}]}
_BY_JQ = {"ignoreApplicationDifferences": [{"jqPathExpressions": [".spec.source.path"]}]}
_OF_WEB = {"ignoreApplicationDifferences": [{"name": "web", "jsonPointers": ["/spec/source"]}]}
_OWN = with_metadata(app("db"), **FINALIZER)
CHANGES = {
    "reordered": ([making("a", "db", "web")], [making("a", "web", "db")], False),
    "dropped": ([making("a", "db", "web")], [making("a", "web")], True),
    "dropped by its namesake": ([making("db", "db", "web")], [making("db", "web")], True),
    "patched": ([making("a", "db", "web", **_PATCH)], [making("a", "web", **_PATCH)], True),
    "preserved": ([making("a", "db", **_KEEPS)], [making("b", "db", **_KEEPS)], False),
    "renamed": ([making("a", "db")], [making("b", "db")], True),
    "handed over": ([making("a", "db", "web")], [making("a", "web"), making("b", "db")], True),
    "out of its set": ([making("a", "db", "web")], [making("a", "web"), _OWN], True),
    "into a set": ([_OWN], [making("a", "db")], True),
    "never deleted": ([making("a", "db")], [making("a", "web", **policy("create-update"))], False),
    "another path": ([making("a", "db")], [making("a", "db", path="web")], True),
    "an ignored path": ([making("a", "db")], [making("a", "db", path="web", **_PATH)], False),
    "ignored by jq": ([making("a", "db")], [making("a", "db", path="web", **_BY_JQ)], False),
    "another's is ignored": ([making("a", "db")], [making("a", "db", path="web", **_OF_WEB)], True),
    **{
        name: ([making("a", "db")], [making("a", "db", path="web", **policy(name))], False)
        for name in ("create-only", "create-delete")
    },
}


@pytest.mark.parametrize(("before", "after", "is_lost"), CHANGES.values(), ids=CHANGES)
def test_what_owners_do_to_their_apps(repo, before, after, is_lost):
    files = FOLDERS | {"root.yaml": app("argo"), "argo/a.yaml": stream(*before)}
    done = review(repo, files, {"argo/a.yaml": stream(*after)}, "--format=json")
    changes = [change for each in json.loads(output_of(done))["apps"] for change in each["changes"]]
    assert any(change["loses"] for change in changes) == is_lost


@pytest.mark.parametrize(("option", "code"), [("Delete=confirm", 1), ("Delete=false", 0)])
def test_a_confirmed_deletion_deletes(repo, option, code):
    marked = with_metadata(claim(), annotations={"argocd.argoproj.io/sync-options": option})
    files = {"a.yaml": _OWN, "db/a.yaml": marked}
    assert review(repo, files, {"a.yaml": None}, "--fail-on=data-loss").returncode == code


def test_a_new_finalizer_is_named(repo):
    assert "gains the fin" in output_of(
        review(repo, FOLDERS | {"a.yaml": app("db")}, {"a.yaml": _OWN})
    )


@pytest.mark.parametrize(
    ("automated", "lacking"),
    [({}, "prune"), ({"prune": True}, "allowEmpty"), ({"prune": True, "allowEmpty": True}, None)],
)
def test_a_prune_that_an_automated_sync_leaves_still_counts(repo, automated, lacking):
    files = FOLDERS | {"a.yaml": app("db", spec={"syncPolicy": {"automated": automated}})}
    done = review(repo, files, {"db/a.yaml": ""}, "--fail-on=data-loss")
    assert done.returncode == 1
    assert f"automated.{lacking}," in done.stdout if lacking else "automated" not in done.stdout


def test_an_heir_that_fails_on_a_shared_object_cannot_go_first(repo):
    heir = app("web", spec={"syncPolicy": {"syncOptions": ["FailOnSharedResource=true"]}})
    files = FOLDERS | {"a.yaml": stream(app("db"), heir)}
    shown = output_of(review(repo, files, {"db/a.yaml": "", "web/b.yaml": claim()}))
    assert "FailOnSharedResource" in shown and "synced first" not in shown


@pytest.mark.parametrize("more", [{}, {"web/b.yaml": SETTINGS}])
def test_an_ignored_field_is_applied_by_any_other_sync(repo, more):
    ignored = [{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}]
    files = {"a.yaml": app("web", spec={"ignoreDifferences": ignored}), "web/a.yaml": deployment()}
    after = {"web/a.yaml": with_spec(deployment(), replicas=4)} | more
    assert ("replicas: 4" in output_of(review(repo, files, after))) == bool(more)


@pytest.mark.parametrize("is_annotated", [False, True])
def test_only_an_annotation_asks_for_the_servers_diff(repo, is_annotated):
    body = app("web", spec={"syncPolicy": {"syncOptions": ["ServerSideDiff=true"]}})
    annotations = {"argocd.argoproj.io/compare-options": "ServerSideDiff=true"}
    body = with_metadata(body, annotations=annotations) if is_annotated else body
    service = obj("Service", "a", spec={"clusterIP": "", "ports": [{"port": 80}]})
    done = review(repo, FOLDERS | {"a.yaml": body}, {"web/b.yaml": service}, "--format=json")
    assert (("web", "drift") in findings(done)) != is_annotated


def test_new_labels_on_a_managed_namespace_bind_the_other_apps(repo):
    def labelling(labels):
        metadata = {"managedNamespaceMetadata": {"labels": labels}}
        return app("db", spec={"syncPolicy": {"syncOptions": ["CreateNamespace=true"], **metadata}})

    files = FOLDERS | {"a.yaml": labelling({}), "b.yaml": app("web"), "web/b.yaml": deployment()}
    after = {"a.yaml": labelling({"pod-security.kubernetes.io/enforce": "restricted"})}
    assert findings(review(repo, files, after, "--format=json")) == [("web", "pod-security")]


def test_a_secret_is_removed_with_what_makes_it(repo):
    maker = obj("external-secrets.io/v1/ExternalSecret", "a", spec={"target": {"name": "login"}})
    reader = with_container(deployment(), envFrom=[{"secretRef": {"name": "login"}}])
    files = {"a.yaml": stream(app("db"), app("web")), "db/a.yaml": maker, "web/a.yaml": reader}
    done = review(repo, files, {"db/a.yaml": ""}, "--format=json")
    assert findings(done) == [("web", "removed-in-use")]


@pytest.mark.parametrize("operation", ["CREATE", "UPDATE"])
@pytest.mark.parametrize("file", ["web/a.yaml", "web/b.yaml"])
@needs_cel
def test_a_policy_sees_only_the_operations_that_it_lists(repo, operation, file):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}
    expression = {"CREATE": "!has(object.data)", "UPDATE": "has(oldObject.data)"}[operation]
    spec = {
        "matchConstraints": {"resourceRules": [rule | {"operations": [operation]}]},
        "validations": [{"expression": expression}],
    }
    kind = "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy"
    binding = obj(f"{kind}Binding", "a", spec={"policyName": "a", "validationActions": ["Deny"]})
    files = {
        "a.yaml": stream(app("db"), app("web")),
        "db/a.yaml": stream(obj(kind, "a", spec=spec), binding),
    }
    body = obj("ConfigMap", file[4], data={"a": "b"})
    done = review(repo, FOLDERS | files, {file: body}, "--format=json")
    is_seen = (operation == "UPDATE") == (file == "web/a.yaml")
    assert findings(done) == [("web", "admission-policy")] * is_seen


@pytest.mark.parametrize(("finalizer", "is_refused"), [("", False), ("/background", True)])
def test_an_app_that_leaves_its_set_takes_no_other_finalizer(repo, finalizer, is_refused):
    own = with_metadata(app("db"), finalizers=[FINALIZER["finalizers"][0] + finalizer])
    files = FOLDERS | {"root.yaml": app("argo"), "argo/a.yaml": making("a", "db", "web")}
    done = review(repo, files, {"argo/a.yaml": stream(making("a", "web"), own)})
    assert (done.returncode, "new-finalizer" in done.stdout) == (is_refused, is_refused)
