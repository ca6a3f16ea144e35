import json
import sys

import pytest
from admission import policy_objects
from lifecycle import job
from support import (
    EXAMPLES,
    INSTANCE,
    JOB,
    cli,
    crd,
    deployment,
    execute,
    needs_cel,
    obj,
    output_of,
    refusal_of,
    stream,
    write_tree,
)
from sync_stories import STORIES, TEXT, claim, custom, marked

import manifest_fixups as mf
from manifest_fixups import testing
from manifest_fixups.checks.rules.registry import RULES

RBAC = "rbac.authorization.k8s.io/v1"
PROTECTED = {"argocd.argoproj.io/sync-options": "Prune=false,Delete=false"}


def changed(body, *path, value):
    holder = body
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    return body


def workload(*path, value):
    return changed(deployment(namespace="default"), "spec", *path, value=value)


BINDING = obj(
    f"{RBAC}/ClusterRoleBinding",
    "b",
    subjects=[{"kind": "ServiceAccount", "name": "default"}],
    roleRef={"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "view"},
)
APPARMOR = "container.apparmor.security.beta.kubernetes.io"


def cron_job(zone):
    spec = {"schedule": "@daily", "timeZone": zone, "jobTemplate": {"spec": job("a")["spec"]}}
    return obj("batch/v1/CronJob", "nightly", "default", spec=spec)


def on_node_port(name):
    spec = {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30987}]}
    return obj("Service", name, "default", spec=spec)


def with_pod_security(key, value):
    return obj(
        "Namespace", "guarded", None, {f"pod-security.kubernetes.io/{key}": value}, PROTECTED
    )


def finalized(kind, **body):
    return changed(
        obj(kind, "held", "default", **body), "metadata", "finalizers", value=["cleanup"]
    )


def with_field(**keywords):
    return custom("Odd", {"field": keywords}, {})[0]


# The rule, a stream that breaks only it, and what kubectl or the server then says.
REFUSED = [
    ("reference-without-namespace", [BINDING], "subjects[0].namespace"),
    (
        "ahead-of-definition",
        [obj("Secret", "s", "late"), obj("Namespace", "late", annotations=PROTECTED)],
        "not found",
    ),
    (
        "ahead-of-definition",
        [obj("shop.example/v1/Late", "a", "default"), crd("Late")],
        "no matches for kind",
    ),
    (
        "unserved-version",
        [crd("Old"), obj("shop.example/v2/Old", "a", "default")],
        "no matches for kind",
    ),
    ("invalid-name", [obj("Secret", "Upper", "default")], "metadata.name"),
    (
        "invalid-name",
        [obj("Service", "a.b", "default", spec={"ports": [{"port": 1}]})],
        "metadata.name",
    ),
    (
        "invalid-name",
        [changed(deployment(namespace="default"), "metadata", "name", value=7)],
        "name",
    ),
    ("invalid-name", [obj(f"{RBAC}/ClusterRole", "a%b")], "may not contain '%'"),
    ("invalid-label", [obj("Secret", "s", "default", {"k": True})], "labels"),
    ("invalid-label", [obj("Secret", "s", "default", {"k": "a/b"})], "metadata.labels"),
    ("invalid-label", [workload("template", "metadata", "labels", "a b", value="c")], "labels"),
    ("invalid-annotation", [obj("Secret", "s", "default", annotations={"k": 1})], "annotations"),
    (
        "invalid-annotation",
        [obj("Secret", "s", "default", annotations={"a/b/c": ""})],
        "annotations",
    ),
    (
        "selector-mismatch",
        [workload("selector", "matchLabels", "app", value="other")],
        "does not match",
    ),
    ("selector-mismatch", [workload("selector", value=None)], "spec.selector"),
    (
        "removed-api",
        [obj("policy/v1beta1/PodDisruptionBudget", "p", "default")],
        "no matches for kind",
    ),
    ("invalid-type", [workload("replicas", value="two")], "cannot unmarshal"),
    ("invalid-value", [workload("replicas", value=-1)], "spec.replicas"),
    ("invalid-value", [with_pod_security("enforce", "Restricted")], "must be one of"),
    ("invalid-value", [with_pod_security("warn-version", "1.30")], "warn-version"),
    ("invalid-value", [cron_job("CEST")], "unknown time zone"),
    ("invalid-value", [finalized("ConfigMap")], "standard finalizer"),
    ("invalid-value", [finalized(f"{RBAC}/Role")], "standard finalizer"),
    (
        "invalid-value",
        [finalized("apps/v1/Deployment", spec=deployment()["spec"])],
        "standard finalizer",
    ),
    ("invalid-value", [finalized("batch/v1/Job", spec=job("a")["spec"])], "standard finalizer"),
    (
        "invalid-value",
        [finalized("networking.k8s.io/v1/NetworkPolicy", spec={})],
        "standard finalizer",
    ),
    ("invalid-value", [with_field(type="string", default=1)], "default"),
    ("invalid-value", [with_field(type="string", enum=["a"], default="b")], "default"),
    (
        "invalid-value",
        [with_field(type="object", properties=TEXT, additionalProperties=False)],
        "mutual exclusive",
    ),
    ("duplicate-node-port", [on_node_port("first"), on_node_port("second")], "already allocated"),
    ("unknown-field", [workload("replcas", value=2)], "unknown field"),
    ("too-large", [obj("ConfigMap", "big", "default", data={"a": "x" * 263_000})], "Too long"),
]
WEBHOOK = {
    "name": "a.shop.example",
    "sideEffects": "None",
    "admissionReviewVersions": ["v1"],
    "clientConfig": {"url": "https://shop.example", "caBundle": "Cg=="},
}
OTHERS = [
    ("missing-namespace", [obj("Secret", "s")]),
    (
        "duplicate-object",
        [obj(f"{RBAC}/ClusterRole", "a"), obj(f"{RBAC}/ClusterRole", "a", "stray")],
    ),
    ("undeclared-namespace", [obj("Secret", "a", "barn"), obj("Secret", "b", "barn")]),
    ("unknown-scope", [obj("x.example/v1/Tree", "a"), obj("x.example/v1/Tree", "b")]),
    ("tracked-crd", [changed(crd("Tree"), "metadata", "labels", value={INSTANCE: "a"})]),
    ("unprotected-namespace", [obj("Namespace", "barn")]),
    (
        "unreadable",
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n  namespace: default\ndata:\n  a: .inf\n",
    ),
    ("dangling-reference", [workload("template", "spec", "serviceAccountName", value="app")]),
    (
        "repeated-item",
        [workload("template", "spec", "imagePullSecrets", value=[{"name": "a"}] * 2)],
    ),
    ("dropped-field", [workload("template", "spec", "hostnameOverride", value="a")]),
    *(
        ("ignored-annotation", [obj("Secret", "s", "default", annotations={key: value})])
        for key, value in (
            (mf.kube.SYNC_OPTIONS, "Validate=false,prune=false"),
            (mf.kube.SYNC_OPTIONS, "Prune = false"),
            ("argocd.argoproj.io/sync-option", "Prune=false"),
            ("helm.sh/resources-policy", "keep"),
            (mf.kube.SYNC_WAVE, "1.5"),
        )
    ),
    ("delete-hook", [obj("Secret", "s", "default", annotations={"helm.sh/hook": "pre-delete"})]),
    (
        "needed-earlier",
        [
            obj("ServiceAccount", "app", "default", annotations={mf.kube.SYNC_WAVE: "1"}),
            workload("template", "spec", "serviceAccountName", value="app"),
        ],
    ),
    (
        "placeholder-ca-bundle",
        [
            obj(
                "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration",
                "w",
                webhooks=[WEBHOOK],
            )
        ],
    ),
]
BASELINE = {"pod-security.kubernetes.io/enforce": "baseline"}
LABELLED_JOB = changed(
    job("once"), "spec", "template", "metadata", value={"labels": {"app": "once"}}
)
LABELLED_JOB["metadata"]["namespace"] = "default"


def selecting(app, target):
    spec = {"selector": {"app": app}, "ports": [{"port": 80, "targetPort": target}]}
    return obj("Service", "web", "default", spec=spec)


def policy_for_all(expression):
    *_, policy, binding = policy_objects("a", ["secrets"], expression, {})
    del binding["spec"]["matchResources"]
    return [policy, binding]


OTHERS += [
    ("unknown-hook", [obj("Secret", "s", "default", annotations={mf.kube.ARGOCD_HOOK: "presync"})]),
    ("unknown-api", [obj("apps/v1/Deploymnet", "a", "default")]),
    (
        "deprecated",
        [workload("template", "spec", "nodeSelector", value={"beta.kubernetes.io/os": "a"})],
    ),
    ("invalid-image", [deployment(namespace="default", image="web:4.5980468e+07")]),
    (
        "pod-security",
        [obj("Namespace", "a", None, BASELINE, PROTECTED), deployment(namespace="a", hostPID=True)],
    ),
    (
        "admission-policy",
        [obj("Secret", "s", "default"), *policy_for_all("object.type != 'Opaque'")],
    ),
    (
        "missing-key",
        [
            obj("ConfigMap", "a", "default", data={"b": "c"}),
            workload(
                "template",
                "spec",
                "volumes",
                value=[
                    {"name": "a", "configMap": {"name": "a", "items": [{"key": "B", "path": "b"}]}}
                ],
            ),
        ],
    ),
    ("missing-port", [selecting("web", "http"), deployment(namespace="default")]),
    ("selects-a-job", [selecting("once", 80), LABELLED_JOB]),
    ("excluded-kind", [obj("coordination.k8s.io/v1/Lease", "a", "default")]),
    (
        "half-protected",
        [
            changed(
                marked(claim(), mf.kube.SYNC_OPTIONS, "Prune=false"),
                "metadata",
                "namespace",
                value="default",
            )
        ],
    ),
]
CASES = [(rule, objects, "kubectl") for rule, objects, _ in REFUSED]
CASES += [(rule, objects, "argocd") for rule, objects in OTHERS]
LEFT = {"helm.sh/hook": "pre-upgrade", "helm.sh/hook-delete-policy": "hook-failed"}
CASES += [("hook-left-behind", [obj("Secret", "s", "default", annotations=LEFT)], "helm")]
ACCEPTED = [
    cron_job("Japan"),
    with_field(type="object", properties=TEXT, additionalProperties=True, default={}),
    obj(f"{RBAC}/ClusterRole", "system:Mixed_case"),
    obj("ConfigMap", "a.b", "default", {"empty": None}, {"Example.com/Key": "any text"}),
    obj("ConfigMap", "nearly-too-big", "default", data={"a": "x" * 259_000}),
    workload("template", "spec", "containers", 0, "resources", value={"limits": {"cpu": 1}}),
]


def rules_broken(objects, **options):
    manifest = mf.loads(objects) if isinstance(objects, str) else mf.Manifest(objects)
    findings = mf.check(manifest, kube_version="1.34", **options)
    return [finding.rule for finding in findings]


@pytest.mark.parametrize(
    ("rule", "objects", "tool"),
    [
        pytest.param(*case, marks=needs_cel if case[0] == "admission-policy" else ())
        for case in CASES
    ],
)
def test_each_rule_finds_its_fault_and_can_be_switched_off(rule, objects, tool):
    assert rules_broken(objects, applied_by=tool) == [rule]
    assert rules_broken(objects, applied_by=tool, disable=[rule]) == []


def test_every_rule_has_a_case():
    told = {story.rule for story in STORIES.values() if story.rule}
    assert {rule for rule, *_ in CASES} | told | {"cel-not-installed"} == RULES.keys()


@needs_cel
def test_cel_that_cannot_be_evaluated_is_an_error(monkeypatch):
    crd, oven = custom("Oven", {"heat": {"type": "integer"}}, {"heat": 1})
    schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    schema["x-kubernetes-validations"] = [{"rule": "self.spec.heat > 0"}]
    policy = policy_objects("shop", ["deployments"], "true", {})
    manifest = mf.Manifest([crd, oven, *policy, deployment(), obj("Secret", "a")])

    def unchecked():
        found = mf.check(manifest, namespace="shop")
        return [f.resource.partition("/")[0] for f in found if f.rule == "cel-not-installed"]

    assert unchecked() == []
    monkeypatch.setitem(sys.modules, "cel_expr_python", None)
    assert unchecked() == ["Oven", "Deployment"]


def test_what_is_fine_is_no_finding():
    assert rules_broken(ACCEPTED) == []
    assert rules_broken([obj("Secret", "s")], namespace="default") == []
    budget = obj("policy/v1beta1/PodDisruptionBudget", "p", "default")
    assert not mf.check(mf.Manifest([budget]), kube_version="v1.20.9")


def test_a_removed_version_with_todays_fields_is_checked():
    budget = obj("policy/v1beta1/PodDisruptionBudget", "p", "default", spec={"selector": 1})
    assert rules_broken([budget]) == ["removed-api", "invalid-type"]


def test_placeholders_are_no_findings():
    body = workload("replicas", value="<path:a#n>")
    body["metadata"] = {
        "name": "<name>-web",
        "namespace": "<ns>",
        "labels": {"k": "<path:a/b#c>"},
        "annotations": "<all>",
    }
    body["spec"]["selector"]["matchLabels"]["app"] = "<app>"
    assert rules_broken([body, obj("Secret", "s", "default", data={"k": "<path:a#b>"})]) == []


@pytest.mark.e2e
@pytest.mark.xdist_group("cluster")
@pytest.mark.usefixtures("cluster")
class TestAgainstTheServer:
    @pytest.mark.parametrize(("rule", "objects", "complaint"), REFUSED)
    def test_it_refuses_what_a_rule_predicts(self, rule, objects, complaint):
        validate = f"--validate={rule == 'unknown-field'}".lower()
        done = execute("kubectl", "apply", validate, "-f-", stdin=stream(*objects))
        assert done.returncode == 1 and complaint in done.stderr, (rule, done.stderr)

    def test_it_refuses_an_apparmor_profile_for_no_container(self):
        body = workload(
            "template", "metadata", "annotations", value={f"{APPARMOR}/a": "unconfined"}
        )
        assert "invalid-value" in rules_broken([body])
        assert (
            "container not found" in execute("kubectl", "apply", "-f-", stdin=stream(body)).stderr
        )

    def test_it_refuses_a_second_copy_and_an_object_outside_any_namespace(self, tmp_path):
        twice = execute("kubectl", "create", "-f-", stdin=stream(*OTHERS[1][1]))
        assert "AlreadyExists" in twice.stderr
        write_tree(tmp_path, {"s.json": obj("Secret", "s")})
        assert (
            execute(
                "kubectl", "create", "--raw=/api/v1/secrets", "-f", tmp_path / "s.json"
            ).returncode
            == 1
        )

    def test_it_accepts_what_no_rule_objects_to(self):
        applied = output_of(
            execute("kubectl", "apply", "--dry-run=server", "-f-", stdin=stream(*ACCEPTED))
        )
        assert applied.count("created") == len(ACCEPTED)


def test_the_fixed_public_charts_have_no_error(corpus):
    job = (
        mf.InjectNamespace("apps"),
        mf.CreateNamespaces(),
        mf.StampInstance("demo"),
        mf.ServerSideLarge(),
        mf.DefinitionsFirst(),
    )
    for path in corpus:
        # One chart asks the cluster which APIs it has, and was rendered without an answer.
        old = ["removed-api:APIService/*"] if path.stem == "prometheus-adapter" else []
        testing.assert_passes_check(mf.load(path).apply(*job), strict=True, ignore=old)


def test_the_command_and_its_formats(tmp_path):
    write_tree(tmp_path, {"a,b.yaml": stream(obj("Secret", "s"))})
    text, data, github = (
        cli("check", "-f", "a,b.yaml", "--format", f, cwd=tmp_path)
        for f in ("text", "json", "github")
    )
    message = "Secret/s: is namespaced, and has no namespace; fix it with -n NS"
    assert (text.returncode, text.stdout) == (
        1,
        f"a,b.yaml:2: error: {message} [missing-namespace]\n",
    )
    assert github.stdout == f"::error file=a%2Cb.yaml,line=2,title=missing-namespace::{message}\n"
    assert [(f["rule"], f["resource"], f["line"]) for f in json.loads(data.stdout)] == [
        ("missing-namespace", "Secret/s", 2)
    ]
    assert "hint" in output_of(cli("check", "-n", "barn", "--hints", "-f", tmp_path))
    doubtful = stream(*STORIES["job-with-ttl"].objects)
    assert "warning" in output_of(cli("check", "-n", "barn", stdin=doubtful))
    assert cli("check", "-n", "barn", "--strict", stdin=doubtful).returncode == 1
    assert "did you mean 'too-large'" in refusal_of(cli("check", "--disable", "to-large"), 2)
    assert (
        output_of(
            cli("check", "--strict", stdin=output_of(cli(*JOB, "-f", EXAMPLES / "rendered.yaml")))
        )
        == ""
    )
