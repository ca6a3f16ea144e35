"""examples/kubectl, against a real API server with its controllers."""

import json

import apiserver
import nodes
import pytest
from lifecycle import job, webhook_for
from support import EXAMPLES, crd, deployment, execute, need, obj, output_of, stream

pytestmark = [
    pytest.mark.e2e,
    pytest.mark.xdist_group("recipe"),
    pytest.mark.usefixtures("kubelet"),
]


@pytest.fixture(scope="module")
def kubelet(tmp_path_factory):
    need("etcd", "kube-apiserver", "kubectl", "openssl", *nodes.PROGRAMS)
    folder = tmp_path_factory.mktemp("recipe")
    with (
        apiserver.running(folder) as server,
        nodes.running(folder) as running,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("KUBECONFIG", str(server.kubeconfig))
        patch.setenv("KUBECACHEDIR", str(folder / "cache"))
        yield running


def kubectl(*arguments, stdin="", check=True):
    done = execute("kubectl", *arguments, stdin=stdin)
    return output_of(done) if check else done.stdout


def get(*arguments):
    return json.loads(kubectl("get", *arguments, "--ignore-not-found", "-ojson") or "null")


def apply(namespace, *objects):
    script = EXAMPLES / "kubectl/apply.sh"
    return execute("bash", script, "shop", namespace, stdin=stream(*objects), timeout=180)


def test_install_upgrade_and_prune():
    def release(version, *more):
        tub = obj("shop.example/v1/Tub", "main")
        migrate = job("migrate", "pre-install,pre-upgrade", args=[version])
        output_of(apply("recipe", crd("Tub"), tub, migrate, job("wipe", "pre-delete"), *more))

    marks = [
        {"helm.sh/resource-policy": "keep"},
        {"argocd.argoproj.io/sync-options": "Prune=false"},
    ]
    kept = [obj("ConfigMap", f"kept-{n}", annotations=each) for n, each in enumerate(marks)]
    release("1", obj("ConfigMap", "old"), obj("ConfigMap", "far", "recipe-two"), *kept)
    assert get("tub/main", "-nrecipe") and not get("job/wipe", "-nrecipe")
    release("2")
    assert '"2"' in kubectl("get", "job/migrate", "-nrecipe", "-ojsonpath={..args}")
    assert not get("cm/old", "-nrecipe") and not get("cm/far", "-nrecipe-two")
    assert get("cm/kept-0", "-nrecipe") and get("cm/kept-1", "-nrecipe")
    assert get("namespace/recipe-two") and get("crd/tubs.shop.example")


def test_each_step_waits_for_its_hooks_and_for_the_workloads_of_webhooks(kubelet):
    seen = {}

    def noting(name):
        return lambda: seen.update({name: [bool(get(each, "-nwaits")) for each in watched]})

    watched = ["deployment/web", "cm/guarded"]
    # No program answers for this webhook, so its condition keeps the server from calling it.
    never = [{"name": "never", "expression": "false"}]
    selector = {"matchLabels": {"guarded": "yes"}}
    guard = webhook_for("configmaps", "waits", "", matchConditions=never, objectSelector=selector)
    guarded = obj("ConfigMap", "guarded", labels={"guarded": "yes"})
    kubelet.programs |= {name: noting(name) for name in ("migrate", "guard")}
    output_of(apply("waits", guarded, deployment(), *guard, job("migrate", "pre-install")))
    assert seen["migrate"] == [False, False] and not seen["guard"][1]
    assert get("cm/guarded", "-nwaits")


@pytest.mark.parametrize("how", ["--server-side=true", "--server-side=false"])
def test_a_namespace_of_someone_elses_keeps_its_labels(how):
    name, labels = f"theirs-{how[14:]}", {"pod-security.kubernetes.io/enforce": "restricted"}
    kubectl("apply", how, "-f-", stdin=stream(obj("Namespace", name, labels=labels)))
    before = get("namespace", name)
    output_of(apply(name, obj("ConfigMap", "a")))
    assert get("namespace", name) == before
