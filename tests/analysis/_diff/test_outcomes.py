"""What `diff` says that a sync makes of a change. The API server judges the updates too."""

import copy

import pytest
from lifecycle import RBAC, job
from support import cli, crd, deployment, execute, needs_cel, obj, output_of, stream, write_tree
from sync_stories import (
    OPTIONS,
    SERVER_SIDE,
    claim,
    custom,
    hook,
    marked,
    stateful_set,
    with_container,
    with_spec,
)

import manifest_fixups as mf


def outcome(old, new, **options):
    [found] = mf.diff(mf.Manifest(old), mf.Manifest(new), **options)
    return found


def service(**spec):
    return obj("Service", "web", spec={"selector": {"a": "b"}, "ports": [{"port": 80}], **spec})


def volume(**spec):
    spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], **spec}
    return obj("PersistentVolume", "disk", spec=spec)


def image(tag):
    return with_container(job("migrate"), image=f"job:{tag}")


def binding(role):
    reference = {"apiGroup": RBAC, "kind": "Role", "name": role}
    return obj(f"{RBAC}/v1/RoleBinding", "b", roleRef=reference)


def at_version(name):
    definition = crd("Crate")
    definition["spec"]["versions"][0]["name"] = name
    return definition


def rolling(**fields):
    return with_spec(deployment(), strategy={"type": "RollingUpdate", "rollingUpdate": fields})


RECREATE = with_spec(deployment(), strategy={"type": "Recreate"})
WITH_A_NULL = {"type": "Recreate", "rollingUpdate": None}
LOCAL = {"type": "LoadBalancer", "externalTrafficPolicy": "Local"}
ZONE = {"matchExpressions": [{"key": "zone", "operator": "Exists"}]}
NFS = {"nfs": {"server": "a", "path": "/a"}}
BOTH, NEITHER = {"client", "server"}, set()
# Each has the old object, the new one, and the sides on which an apply is refused.
UPDATES = [
    (deployment(), RECREATE, {"server"}),
    (rolling(maxSurge=1), RECREATE, NEITHER),
    (stateful_set(), with_spec(stateful_set(), updateStrategy={"type": "OnDelete"}), BOTH),
    (stateful_set(), stateful_set(apiVersion="v1", kind="PersistentVolumeClaim"), NEITHER),
    (service(clusterIP="None"), service(type="LoadBalancer"), BOTH),
    (service(), service(type="NodePort"), NEITHER),
    (
        service(**LOCAL, healthCheckNodePort=31001),
        service(**LOCAL, healthCheckNodePort=31002),
        BOTH,
    ),
    (volume(**NFS), volume(nfs={"server": "b", "path": "/a"}), BOTH),
    (volume(gcePersistentDisk={"pdName": "a"}), volume(gcePersistentDisk={"pdName": "b"}), BOTH),
    (
        volume(**NFS),
        volume(**NFS, nodeAffinity={"required": {"nodeSelectorTerms": [ZONE]}}),
        NEITHER,
    ),
    (claim(), with_spec(claim(), volumeName="disk"), NEITHER),
    (with_spec(job("a"), parallelism=2), job("a"), BOTH),
    (job("a"), with_spec(job("a"), parallelism=2), NEITHER),
    (job("a"), job("a", nodeSelector={"a": "b"}), BOTH),
    (
        with_spec(job("a"), suspend=True),
        with_spec(job("a", nodeSelector={"a": "b"}), suspend=True),
        NEITHER,
    ),
    (deployment(), with_spec(deployment(), strategy=WITH_A_NULL), {"server"}),
    (rolling(maxSurge=1), with_spec(deployment(), strategy=WITH_A_NULL), {"server"}),
    (rolling(maxSurge=1, maxUnavailable=1), with_spec(deployment(), strategy=WITH_A_NULL), NEITHER),
    (with_spec(deployment(), strategy={"rollingUpdate": None}), RECREATE, NEITHER),
    (
        with_spec(stateful_set(), updateStrategy={"type": "RollingUpdate", "rollingUpdate": {}}),
        with_spec(stateful_set(), updateStrategy={"type": "OnDelete", "rollingUpdate": None}),
        {"server"},
    ),
    (binding("a"), binding("b"), BOTH),
    (at_version("v1"), at_version("v2"), BOTH),
]
each_update = pytest.mark.parametrize("number", range(len(UPDATES)))
each_side = pytest.mark.parametrize("side", sorted(BOTH))


@each_side
@each_update
def test_an_update_is_refused_on_its_sides(number, side):
    old, new, sides = UPDATES[number]
    options = SERVER_SIDE if side == "server" else ()
    found = outcome([old], [new], applied_by="kubectl", sync_options=options)
    assert bool(found.refusal) == found.immutable == (side in sides)


@pytest.mark.e2e
@pytest.mark.xdist_group("cluster")
@each_side
@each_update
def test_the_server_agrees(cluster, number, side):
    old, new, sides = copy.deepcopy(UPDATES[number])
    apply = ["kubectl", "apply", f"--server-side={side == 'server'}".lower(), "-f-"]
    if old["kind"] != "CustomResourceDefinition":
        old["metadata"]["name"] = new["metadata"]["name"] = f"update-{number}-{side}"
    output_of(execute(*apply, stdin=stream(old)))
    if old["kind"] == "CustomResourceDefinition":
        output_of(
            execute("kubectl", "wait", "--for=condition=Established", "-f-", stdin=stream(old))
        )
    done = execute(*apply, stdin=stream(new))
    execute(
        "kubectl", "delete", f"--wait={old['kind'][:10] != 'Persistent'}", "-f-", stdin=stream(old)
    )
    assert (done.returncode == 1) == (side in sides), done.stderr


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (image(1), marked(image(2), OPTIONS, "Force=true")),
        (marked(image(1), OPTIONS, "Replace=true,Force=true"), image(2)),
        (hook(image(1)), hook(image(2))),
        (binding("a"), binding("b")),
    ],
)
def test_argocd_makes_anew_what_kubectl_cannot_update(old, new):
    found = outcome([old], [new])
    assert (found.made_anew, found.refusal) == (True, None)
    assert outcome([old], [new], applied_by="kubectl").refusal


def test_what_is_not_made_anew_is_refused():
    kept = [marked(hook(image(n)), "helm.sh/hook-delete-policy", "hook-failed") for n in (1, 2)]
    assert outcome(kept[:1], kept[1:]).refusal
    forced = marked(image(2), OPTIONS, "Force=true")
    assert "Force" in outcome([image(1)], [forced], sync_options=SERVER_SIDE).refusal
    longer = with_spec(image(1), backoffLimit=9)
    assert "selector" in outcome([image(1)], [longer], sync_options="Replace=true").refusal


@needs_cel
def test_a_transition_rule_of_a_crd_is_run():
    grows = {"size": {"type": "integer", "x-kubernetes-validations": [{"rule": "self >= oldSelf"}]}}
    small, large = (custom("Disk", grows, {"size": size}) for size in (1, 2))
    assert not outcome(small, large).refusal
    assert "self >= oldSelf" in outcome(large[1:], small[1:], crds=mf.Manifest(small[:1])).refusal


@pytest.mark.parametrize(
    ("body", "pruned_by"),
    [
        (obj("ConfigMap", "a"), {"argocd", "helm"}),
        (marked(obj("ConfigMap", "a"), "helm.sh/resource-policy", "keep"), {"argocd"}),
        (marked(obj("ConfigMap", "a"), OPTIONS, "Prune=false"), {"helm"}),
        (hook(obj("ConfigMap", "a")), set()),
        (crd("Crate"), set()),
        (obj("Endpoints", "a"), {"helm"}),
    ],
)
def test_who_prunes_what(body, pruned_by):
    assert {t for t in ("argocd", "helm") if outcome([body], [], applied_by=t).pruned} == pruned_by


@pytest.mark.parametrize(
    ("key", "value", "pruned", "loses"),
    [
        (mf.kube.ARGOCD_HOOK, "Skip", False, False),
        (mf.kube.ARGOCD_HOOK, "PreSync", False, True),
        ("helm.sh/hook", "test", True, True),
    ],
)
def test_a_claim_that_becomes_a_hook(key, value, pruned, loses):
    found = mf.diff(mf.Manifest([claim()]), mf.Manifest([marked(claim(), key, value)]))
    [gone] = [each for each in found if each.action == "removed"]
    assert (gone.pruned, bool(gone.loses)) == (pruned, loses)


def test_lost_data_comes_first_and_can_fail_the_run(tmp_path):
    retained = with_spec(
        stateful_set(), persistentVolumeClaimRetentionPolicy={"whenDeleted": "Delete"}
    )
    write_tree(tmp_path, {"old": stream(obj("ConfigMap", "a"), claim(), retained), "new": ""})
    done = cli("diff", "old", "new", "--fail-on=data-loss", cwd=tmp_path)
    assert done.returncode == 1
    assert [line[0] for line in done.stdout.splitlines()] == ["!", "!", "-"]
    assert "the data on its volume" in done.stdout


def test_two_protocols_on_one_port_confuse_client_side_apply():
    tcp = {"name": "a", "port": 53}
    old, new = service(ports=[tcp]), service(ports=[tcp, tcp | {"name": "b", "protocol": "UDP"}])
    assert "client-side" in outcome([old], [new]).remarks[0]
    assert outcome([old], [new], sync_options=SERVER_SIDE).remarks == ()


def from_helm(path, body):
    return mf.loads(f"---\n# Source: shop/{path}\n{stream(body).removeprefix('---')}")


def test_helm_deletes_a_crd_that_moves_into_its_crds_folder_and_adopts_none_from_there():
    template, folder = (from_helm(f"{each}/a.yaml", crd("Pool")) for each in ("templates", "crds"))
    removed, added = mf.diff(template, folder, applied_by="helm")
    assert removed.pruned and removed.loses
    assert added.remarks == ("an upgrade does not apply it",)
    assert "adopts nothing" in mf.diff(folder, template, applied_by="helm")[1].refusal
    assert mf.diff(template, folder) == []
    assert mf.diff(template, mf.Manifest([crd("Pool")]), applied_by="helm") == []


def test_helm_adopts_a_former_hook_only_if_that_bears_its_marks():
    def refusals(old):
        found = mf.diff(mf.Manifest([old]), mf.Manifest([claim()]), applied_by="helm")
        return [each.action for each in found if each.refusal]

    assert refusals(hook(claim())) == ["added"]
    assert refusals(marked(hook(claim()), "meta.helm.sh/release-name", "shop")) == []
    assert refusals(marked(hook(claim()), "helm.sh/hook-delete-policy", "hook-succeeded")) == []


def keeping(when, **spec):
    return with_spec(stateful_set(), persistentVolumeClaimRetentionPolicy={when: "Delete"}, **spec)


@pytest.mark.parametrize(
    ("when", "replicas", "loses"),
    [
        ("whenScaled", 2, True),
        ("whenScaled", None, True),
        ("whenScaled", 4, False),
        ("whenDeleted", 0, False),
    ],
)
def test_scaling_down_can_delete_claims(when, replicas, loses):
    found = outcome([keeping(when, replicas=3)], [keeping(when, replicas=replicas)])
    assert bool(found.loses) == loses


def test_only_data_that_exists_and_is_not_retained_is_lost():
    assert outcome([keeping("whenDeleted")], []).loses
    assert not outcome([keeping("whenDeleted", volumeClaimTemplates=[])], []).loses
    for policy, loses in (("Retain", False), (None, False), ("Delete", True)):
        volume = obj("PersistentVolume", "disk", spec={"persistentVolumeReclaimPolicy": policy})
        found = outcome([volume, with_spec(claim(), volumeName="disk")], [volume])
        assert found.pruned and bool(found.loses) == loses


def test_a_protected_claim_goes_with_its_namespace():
    protected = marked(claim(), OPTIONS, "Prune=false")
    protected["metadata"]["namespace"] = "shop"
    namespace = obj("Namespace", "shop")
    assert not outcome([namespace, protected], [namespace]).pruned
    found = mf.diff(mf.Manifest([namespace, protected]), [])
    assert [bool(each.pruned and each.loses) for each in found] == [True, True]


def test_what_a_controller_may_delete_is_remarked_on():
    app = obj("argoproj.io/v1alpha1/Application", "shop", spec={})
    assert outcome([app], []).remarks == ()
    app["metadata"]["finalizers"] = ["resources-finalizer.argocd.argoproj.io/background"]
    assert outcome([app], []).remarks == ("its finalizer deletes all that it has deployed",)
    for spec in ({"storage": {"size": "1Gi"}}, {"nodes": [{"volumeClaimTemplates": [{}]}]}):
        store = obj("shop.example/v1/Store", "a", spec=spec)
        assert outcome([store], []).remarks == ("its operator may delete its volumes",)


def test_a_renamed_stateful_set_starts_without_its_data():
    assert "without their data" in outcome([stateful_set()], []).remarks[0]


def test_a_volume_that_stops_being_retained_loses_its_data():
    old, new = (
        obj("PersistentVolume", "disk", spec={"persistentVolumeReclaimPolicy": policy})
        for policy in ("Retain", "Delete")
    )
    found = mf.diff(mf.Manifest([old, with_spec(claim(), volumeName="disk")]), mf.Manifest([new]))
    assert [each.identity.kind for each in found if each.loses] == ["PersistentVolumeClaim"]
