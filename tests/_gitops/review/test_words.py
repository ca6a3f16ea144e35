"""What a review says of each app, word for word, through `mf.review`."""

import pytest
from gitops import URL, app, app_set, chart, cluster_secret, commit, git, project
from reviews import FINALIZER, with_metadata
from support import crd, deployment, obj, stream, write_tree
from sync_stories import claim, with_container, with_spec

import manifest_fixups as mf

MAP, OPTIONS = obj("ConfigMap", "a", data={"a": "1"}), "argocd.argoproj.io/sync-options"
DB = {"a.yaml": app("db"), "db/a.yaml": claim()}
FINAL = with_metadata(app("db"), **FINALIZER)


def reviewed(repo, before, after, **options):
    commit(repo, before)
    write_tree(repo, {name: content for name, content in after.items() if content is not None})
    for name in (name for name, content in after.items() if content is None):
        (repo / name).unlink()
    return mf.review("main", checkout=repo, trust=True, **options)


def verdicts(found):
    return {app.name: (app.action, app.error, *app.remarks) for app in found.apps}


def changes(found):
    return [
        (app.name, c.identity.kind, c.action, c.pruned, c.made_anew, c.loses, *c.remarks)
        for app in found.apps
        for c in app.changes
    ]


def to(**destination):
    return app("db", spec={"destination": {"namespace": "shop", **destination}})


def sources(*listed):
    return app("db", spec={"sources": [{"repoURL": URL, **source} for source in listed]})


NO_FOLDER = "none: is its source's path, but the repository has no such folder"
UNKNOWN = "it cannot be rendered in the base, so what it has now is not known"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (
            app("db"),
            FINAL,
            ("changed", None, "it gains the finalizer that deletes its objects with it"),
        ),
        (
            FINAL,
            app("db"),
            ("changed", None, "it loses the finalizer that deletes its objects with it"),
        ),
        (
            to(name="in-cluster"),
            to(name="east"),
            (
                "changed",
                None,
                "it moves to another cluster, and its objects stay in the former",
                "its Application changes in destination.name",
            ),
        ),
        (
            to(name="east"),
            to(server="https://east"),
            ("changed", None, "its Application changes in destination.name, destination.server"),
        ),
        (
            app("db", "none"),
            app("db"),
            (
                "changed",
                f"{UNKNOWN}; to merge without knowing, pass --skip-app. {NO_FOLDER}",
                "its Application changes in source.path",
            ),
        ),
        (app("db", "none"), MAP, ("removed", None, UNKNOWN)),
        (MAP, app("db", "none"), ("added", NO_FOLDER)),
    ],
)
def test_what_is_said_of_an_application(repo, before, after, verdict):
    files = DB | {"a.yaml": before, "east.yaml": cluster_secret("east", "https://east")}
    assert verdicts(reviewed(repo, files, {"a.yaml": after})) == {"db": verdict}


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (obj("argoproj.io/v1alpha1/Application", "db", spec={}), "its spec has no source"),
        (
            obj("argoproj.io/v1alpha1/Application", "db", spec={"source": {"path": "a"}}),
            "its spec has no destination",
        ),
        (to(), "its destination must have a name or a server, and not both"),
        (sources({}), "a source needs a path or a chart; for a repository's top, use ."),
        (sources({"chart": "a"}), "a source with a chart needs a targetRevision"),
        (
            sources({"chart": "a", "targetRevision": "1", "ref": "a"}),
            "a source with a ref cannot be a chart",
        ),
        (sources({"ref": "é"}), "the ref 'é' may have only letters, digits, _ and -"),
        (sources({"ref": "a"}, {"ref": "a"}), "two sources have the ref 'a'; rename one"),
        (sources({"path": "db", "repoURL": ""}), "a source has no repoURL"),
        (
            sources({"path": "db", "newer": 1}),
            "/spec/sources/0/newer is no known field, so the server refuses or drops it; if a newer Argo CD has it, leave the app out with --skip-app",
        ),
        (
            sources({"chart": "a", "targetRevision": "1", "repoURL": "s3://a:b@c"}),
            "s3://c is neither a Helm repository nor an OCI registry",
        ),
        (
            app("db", helm={"values": "a: 1"}, plugin={}),
            "a source has both helm and plugin; keep one",
        ),
        (
            app("db", helm={"valueFiles": ["s3://a"]}),
            "a values file of s3:// needs a Helm plugin, and is not rendered",
        ),
        (
            app("db", helm={"valueFiles": ["b.yaml"]}),
            "db/b.yaml: is among the values files, but is not in the repository; add it, or set ignoreMissingValueFiles",
        ),
        (
            app("db", helm={"fileParameters": [{"name": "a,b", "path": "a.yaml"}]}),
            "a name in fileParameters must be one key, such as a.b",
        ),
        (
            app("db", url="ftp://a"),
            "ftp://a is no repository that may be fetched; if it is on this machine, pass --repo ftp://a=FOLDER",
        ),
        (
            app("db", url="https://a.invalid/a", targetRevision="-a"),
            "https://a.invalid/a at -a cannot be fetched: '-a' is no branch, tag or commit\nif it is on this machine, pass --repo https://a.invalid/a=FOLDER",
        ),
        (
            sources(
                {"path": "db", "helm": {"valueFiles": ["$v/a.yaml"]}},
                {"ref": "v", "targetRevision": "old"},
            ),
            "its chart and $v are two commits of one repository, which Argo CD refuses; give both one targetRevision",
        ),
        (
            app("db", spec={"project": "team"}),
            "its project team lacks https://git.example/shop/platform.git; add it to sourceRepos",
        ),
        (
            app("db", namespace="other", spec={"project": "open"}),
            "its project open lacks the destination other in https://kubernetes.default.svc; add it there",
        ),
        (
            app("db", spec={"project": "none"}),
            "the repository has no project none; add it, or name another",
        ),
    ],
)
def test_why_a_new_application_is_refused(repo, body, error):
    git(commit(repo, {"keep": ""}), "branch", "old")
    files = {
        "b.yaml": app("web", "db", "web"),
        "db/a.yaml": MAP,
        "c.yaml": stream(project("team", sourceRepos=[]), project("open")),
    }
    assert verdicts(reviewed(repo, files, {"a.yaml": body})) == {"db": ("added", error)}


def test_values_may_come_from_another_repository_at_any_commit(repo, tmp_path):
    other = commit(tmp_path / "other", {"a.yaml": {"a": 1}})
    own = {"path": "web", "helm": {"valueFiles": ["$v/a.yaml"]}}
    body = sources(own, {"ref": "v", "repoURL": f"file://{other}"})
    assert verdicts(reviewed(repo, chart("web"), {"a.yaml": body})) == {"db": ("added", None)}


LOST = "the data on its volume"


def test_an_app_that_changes_its_owner_is_deleted_with_its_data(repo):
    files = {"a.yaml": stream(app("one"), app("two")), "one/a.yaml": FINAL, "two/keep": ""}
    files["db/a.yaml"] = stream(claim(), MAP, obj("Secret", "gone"))
    found = reviewed(
        repo, files, {"one/a.yaml": "", "two/a.yaml": FINAL, "db/a.yaml": stream(claim(), MAP)}
    )
    remark = "it passes from one to two, so it is deleted and recreated; merge the removal of its finalizer first"
    assert verdicts(found)["db"] == ("changed", None, remark)
    assert [change[1:] for change in changes(found) if change[0] == "db"] == [
        ("Secret", "removed", True, False, None),
        ("PersistentVolumeClaim", "changed", False, True, LOST, "it is deleted with its app"),
    ]


@pytest.mark.parametrize(
    ("body", "marks", "outcome"),
    [
        (FINAL, {}, (True, False, LOST)),
        (app("db"), {}, (False, False, None)),
        (FINAL, {OPTIONS: "Delete=false"}, (False, False, None)),
    ],
)
def test_what_becomes_of_the_objects_of_a_removed_app(repo, body, marks, outcome):
    files = {"a.yaml": body, "db/a.yaml": with_metadata(claim(), annotations=marks)}
    assert changes(reviewed(repo, files, {"a.yaml": None})) == [
        ("db", "PersistentVolumeClaim", "removed", *outcome)
    ]


@pytest.mark.parametrize("has_finalizer", [False, True])
def test_a_removed_parent_deletes_its_apps_only_with_a_finalizer(repo, has_finalizer):
    parent = with_metadata(app("one"), **FINALIZER) if has_finalizer else app("one")
    found = reviewed(repo, DB | {"a.yaml": parent, "one/a.yaml": FINAL}, {"a.yaml": None})
    assert changes(found)[0][-1] == (LOST if has_finalizer else None)


def syncing(**policy):
    return app("web", spec={"syncPolicy": policy})


@pytest.mark.parametrize(
    ("heir", "remark"),
    [
        (app("web"), "it moves to the app web, and is safe only if that is synced first"),
        (
            syncing(syncOptions=["FailOnSharedResource=true", "Odd=1"]),
            "it moves to the app web, whose FailOnSharedResource refuses it until then",
        ),
    ],
)
def test_an_object_that_moves_to_another_app(repo, heir, remark):
    found = reviewed(
        repo, DB | {"b.yaml": heir, "web/keep": ""}, {"db/a.yaml": "", "web/a.yaml": claim()}
    )
    assert changes(found)[0] == (
        "db",
        "PersistentVolumeClaim",
        "removed",
        True,
        False,
        LOST,
        remark,
    )


@pytest.mark.parametrize(
    ("automated", "rest", "lacking"),
    [
        ({}, [MAP], "prune"),
        ({"prune": True}, [MAP], None),
        ({"prune": True}, [], "allowEmpty"),
        ({"enabled": False}, [], None),
    ],
)
def test_what_an_automated_sync_leaves_to_prune(repo, automated, rest, lacking):
    files = {
        "a.yaml": syncing(automated=automated),
        "web/a.yaml": stream(obj("Secret", "a"), *rest),
    }
    remarks = [f"without automated.{lacking}, that is left for someone to do"] * bool(lacking)
    found = reviewed(repo, files, {"web/a.yaml": stream(*rest)})
    assert changes(found) == [("web", "Secret", "removed", True, False, None, *remarks)]


def stateful(replicas=2, **spec):
    policy = {
        "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"},
        "volumeClaimTemplates": [claim()],
    }
    return with_spec(
        deployment() | {"kind": "StatefulSet"},
        replicas=replicas,
        **{"serviceName": "a"} | policy | spec,
    )


@pytest.mark.parametrize(
    ("entry", "options", "fields", "is_refused"),
    [
        ({"jsonPointers": ["/spec/serviceName"]}, [], ["replicas", "serviceName"], True),
        (
            {"jsonPointers": ["/spec/serviceName"]},
            ["RespectIgnoreDifferences=true"],
            ["replicas"],
            False,
        ),
        (
            {"jsonPointers": ["/spec/replicas", ""], "name": "web", "namespace": "shop"},
            ["RespectIgnoreDifferences=true"],
            ["serviceName"],
            True,
        ),
        (
            {"jsonPointers": ["/spec"], "name": "other"},
            ["RespectIgnoreDifferences=true"],
            ["replicas", "serviceName"],
            True,
        ),
        (
            {"jsonPointers": ["/spec"], "namespace": "other"},
            ["RespectIgnoreDifferences=true"],
            ["replicas", "serviceName"],
            True,
        ),
        (
            {"jsonPointers": ["/spec/rep"], "jqPathExpressions": ["error", "("]},
            ["RespectIgnoreDifferences=true"],
            ["replicas", "serviceName"],
            True,
        ),
    ],
)
def test_what_is_left_of_a_change_beside_its_ignored_fields(
    repo, entry, options, fields, is_refused
):
    spec = {
        "ignoreDifferences": [{"group": "a*", "kind": "StatefulSet", **entry}],
        "syncPolicy": {"syncOptions": options},
    }
    files = {"a.yaml": app("web", spec=spec), "web/a.yaml": stateful()}
    [change] = reviewed(repo, files, {"web/a.yaml": stateful(1, serviceName="b")}).apps[0].changes
    assert (sorted(field.path[6:] for field in change.fields), bool(change.refusal)) == (
        fields,
        is_refused,
    )


def reading(**source):
    return with_container(deployment(), env=[{"name": "A", "valueFrom": source}])


def routing(port):
    backend = {"service": {"name": "a", "port": port}}
    return obj("networking.k8s.io/v1/Ingress", "a", spec={"defaultBackend": backend})


def service(**port):
    return obj("Service", "a", spec={"ports": [{"name": "web", "port": 80} | port]})


_KEY = reading(configMapKeyRef={"name": "a", "key": "a"})
_SECRET_KEY = reading(secretKeyRef={"name": "a", "key": "a"})
_STRICT = crd("Thing")
_STRICT["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {
    "type": "object",
    "properties": {"a": {"type": "integer"}},
}
_THING = obj("shop.example/v1/Thing", "a", a=1)
_RESTRICTED = obj("Namespace", "shop", labels={"pod-security.kubernetes.io/enforce": "baseline"})


@pytest.mark.parametrize(
    ("web", "other", "changed", "now", "words"),
    [
        (_KEY, MAP, "other", MAP | {"data": {"b": ""}}, "ConfigMap/a"),
        (
            _KEY,
            MAP | {"binaryData": {"a": ""}, "data": {}},
            "other",
            MAP | {"data": {"b": ""}},
            "ConfigMap/a",
        ),
        (
            _SECRET_KEY,
            obj("Secret", "a", stringData={"a": ""}),
            "other",
            obj("Secret", "a", stringData={"b": ""}),
            "Secret/a",
        ),
        (_KEY, MAP, "web", reading(configMapKeyRef={"name": "a", "key": "b"}), "ConfigMap/a"),
        (routing({"number": 80}), service(), "other", service(port=81), "Service/a"),
        (routing({"name": "web"}), service(), "other", service(name="http"), "Service/a"),
        (routing({"number": 80}), service(), "web", routing({"number": 81}), "Service/a"),
        (_THING, _STRICT, "web", _THING | {"a": "text"}, "/a"),
        (_THING | {"a": "text"}, crd("Thing"), "other", _STRICT, "/a"),
        (deployment(), _RESTRICTED, "web", deployment(hostPID=True), "hostPID"),
        (deployment(hostPID=True), obj("Namespace", "shop"), "other", _RESTRICTED, "hostPID"),
        (
            _KEY,
            MAP,
            "other",
            obj("Secret", "b"),
            "/spec/template/spec/containers/0/env/0/valueFrom/configMapKeyRef/name names ConfigMap/a, which this change removes",
        ),
        (
            MAP,
            obj("Namespace", "shop"),
            "other",
            obj("Secret", "b", "b"),
            "is in the Namespace shop, which this change removes",
        ),
        (obj("Secret", "a"), MAP, "web", MAP, "also belongs to the app other"),
    ],
)
def test_a_verdict_on_one_app_that_needs_another(repo, web, other, changed, now, words):
    files = {"a.yaml": stream(app("web"), app("other")), "web/a.yaml": web, "other/a.yaml": other}
    found = reviewed(repo, files, {f"{changed}/a.yaml": now})
    [finding] = next(app for app in found.apps if app.name == "web").findings
    assert words in finding.message and (finding.file, finding.namespace) == ("web/a.yaml", "shop")


def test_a_finding_names_the_template_that_it_came_from(repo):
    found = reviewed(
        repo, {"a.yaml": app("web"), **chart("web", "")}, chart("web", stream(obj("Secret", "A")))
    )
    [finding] = found.apps[0].findings
    assert (finding.file, finding.line, finding.template) == ("web/templates/all.yaml", None, None)


@pytest.mark.parametrize(
    ("limits", "added", "words"),
    [
        (
            {
                "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
                "clusterResourceBlacklist": [{"group": "", "kind": "Namespace"}],
            },
            obj("Namespace", "a"),
            "is of a kind that the project team does not permit",
        ),
        (
            {},
            obj("Secret", "a", "other"),
            "is in a namespace that the project team does not permit",
        ),
    ],
)
def test_what_a_project_does_not_permit(repo, limits, added, words):
    files = DB | {"a.yaml": stream(app("db", spec={"project": "team"}), project("team", **limits))}
    [finding] = reviewed(repo, files, {"db/b.yaml": added}).apps[0].findings
    assert (finding.rule, finding.severity) == (
        "not-permitted",
        "error",
    ) and finding.message.startswith(words)


def test_the_values_of_an_app_that_is_left_out_are_masked_at_any_depth(repo):
    def child(word):
        return app("web", helm={"valuesObject": {"list": [{"a": word}]}, "releaseName": word})

    files = {"a.yaml": app("argo"), "argo/keep": "", **chart("web")}
    [change] = reviewed(repo, files, {"argo/a.yaml": child("new")}, skip_apps="web").apps[0].changes
    assert change.body["spec"]["source"]["helm"] == {
        "valuesObject": {"list": [{"a": "(masked)"}]},
        "releaseName": "new",
    }
    [change] = reviewed(repo, {}, {"argo/a.yaml": child("newer")}, skip_apps="web").apps[0].changes
    assert {(field.old, field.new) for field in change.fields} == {
        ("new", "newer"),
        ("(masked)", "(masked)"),
    }
    [change] = mf.review("main", checkout=repo).apps[0].changes
    assert {(field.old, field.new) for field in change.fields} == {("new", "newer")}


SKIP = "to leave that one out, pass --skip-app, or add this to fixups.yaml:\nrepository:\n  skip:\n  - app: web\n    reason: WHY"


def test_what_is_said_of_files_and_of_apps_that_are_not_reviewed(repo):
    sets = app_set("all", [{"clusters": {"selector": {"matchLabels": {"a": "b"}}}}], "a", [])
    files = DB | {"b.yaml": stream(app("web", "none"), sets)}
    found = reviewed(repo, files, {"db/b.yaml": MAP, "c.yaml": MAP, "d.txt": ""}, skip_apps=["db"])
    assert found.notes == [
        "all: no cluster Secret is known, so it has only Argo CD's own; `manifest-fixups apps` says more",
        "changed files that no app reads: 1",
        "not concerned, and cannot be rendered: web; `manifest-fixups apps` says more",
        "not reviewed for the apps that are left out: db/b.yaml",
    ]
    found = mf.review("main", checkout=repo, skip_apps=["db", "all"])
    error = f"no known app reads it, but the apps of web are not known. web: {NO_FOLDER}\n{SKIP}"
    assert verdicts(found) == {"c.yaml": ("changed", error)}


def test_a_link_out_of_the_repository(repo):
    (commit(repo, DB) / "link").symlink_to("/")
    error = "it is a link out of the repository, so Argo CD renders none of its apps; remove it"
    assert verdicts(mf.review("main", checkout=repo)) == {"link": ("changed", error)}


def test_what_is_said_of_wrong_definitions(repo):
    after = {"b.yaml": stream(app("db", "other"), app("Web", "db"))}
    assert verdicts(reviewed(repo, DB, after)) == {
        "Web": (
            "added",
            "its name or its namespace is not one that Kubernetes accepts (in b.yaml)",
        ),
        "db": (
            "changed",
            "it is defined differently in a.yaml and in b.yaml; rename one, or name one cluster's files with -f, or for two Argo CDs add this to fixups.yaml:\n"
            "repository:\n  environments:\n  - name: cluster-1\n    roots:\n    - a.yaml\n  - name: cluster-2\n    roots:\n    - b.yaml",
        ),
    }


def test_doubts_that_these_are_the_apps_that_are_meant(repo, tmp_path):
    other = commit(tmp_path / "other", DB)
    files = {"a.yaml": app("db", url=f"file://{other}"), "helmfile.yaml": {}}
    assert reviewed(repo, files, {}).notes == [
        "no app names a remote of this checkout; if it is one of their repositories, pass --repo URL=.",
        "this folder's helmfile is not reviewed, since none of the Applications names it",
    ]


def refusal(base, **options):
    with pytest.raises(mf.ConfigError) as caught:
        mf.review(base, **options)
    return str(caught.value)


def test_why_a_checkout_cannot_be_reviewed(repo, tmp_path):
    assert (
        refusal("main", checkout=tmp_path)
        == "this folder is in no git checkout; to compare two renders, use `diff`"
    )
    assert refusal("main", checkout=repo) == f"{repo}: is no folder"
    git(commit(repo, DB), "update-ref", "refs/remotes/origin/live", "HEAD")
    assert (
        refusal("main", checkout=repo, repos={"https://a:b@c": repo / "none"})
        == f"{repo}/none: is given for https://c, but is no folder"
    )
    assert (
        refusal("main", checkout=repo, clusters=repo / "a.yaml")
        == f"{repo}/a.yaml: holds no Secret with the label argocd.argoproj.io/secret-type=cluster"
    )
    assert refusal("main", checkout=repo, apps="bd").startswith("no app matches 'bd'; ")
    lacks = "the checkout has no branch, tag or commit"
    assert refusal("live", checkout=repo) == f"{lacks} 'live'; did you mean origin/live?"
    assert refusal("none", checkout=repo) == f"{lacks} 'none'; check its spelling, or fetch it"
    git(repo, "checkout", "-q", "--orphan", "apart")
    commit(repo, {"b": ""})
    assert (
        refusal("main", checkout=repo)
        == "HEAD and 'main' have no merge base, since they share no history"
    )
    git(
        tmp_path,
        "clone",
        "-q",
        "--depth=1",
        "--no-single-branch",
        f"file://{commit(repo, {})}",
        "shallow",
    )
    assert refusal("origin/main", checkout=tmp_path / "shallow") == (
        "the clone is shallow, and lacks its merge base with 'origin/main'; run `git fetch --unshallow`,"
        " or set GitHub's fetch-depth or GitLab's GIT_DEPTH to 0"
    )
