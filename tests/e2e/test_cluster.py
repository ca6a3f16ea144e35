"""Against a real API server. The tests share it, so each keeps to names of its own."""

import json
import shutil

import pytest
from support import (
    EXAMPLES,
    INSTANCE,
    cli,
    crd,
    execute,
    need,
    obj,
    output_of,
    refusal_of,
    stream,
    through_us,
    write_tree,
)

import manifest_fixups as mf

APP = EXAMPLES / "helmfile/charts/app"

pytestmark = [
    pytest.mark.e2e,
    pytest.mark.xdist_group("cluster"),
    pytest.mark.usefixtures("cluster"),
]


def kubectl(*arguments, stdin=""):
    return output_of(execute("kubectl", *arguments, stdin=stdin))


def exists(*arguments):
    found = kubectl("get", *arguments, "--ignore-not-found", "-ojson")
    return bool(found) and "deletionTimestamp" not in json.loads(found)["metadata"]


def test_the_example_helmfile_applies_once_fixed_and_can_be_pruned(tmp_path):
    need("helmfile", "helm")
    folder = shutil.copytree(EXAMPLES / "helmfile", tmp_path / "example")
    plain = output_of(execute("helmfile", "template", cwd=folder))
    failed = execute("kubectl", "apply", "--dry-run=server", "-f-", stdin=plain)
    assert failed.returncode == 1
    assert "PriceBook" in failed.stderr and "subjects[0].namespace" in failed.stderr

    def ours(*flags):
        return output_of(
            cli("helmfile", "--create-namespaces", "--instance=shop", *flags, cwd=folder)
        )

    kubectl("apply", "-f-", stdin=ours("--stage=definitions"))
    kubectl("wait", "--for=condition=Established", "crd/pricebooks.shop.example")
    kubectl("apply", "-f-", stdin=ours("--stage=rest"))
    assert exists("pricebook/winter") and exists("clusterrolebinding/pricing-view")
    assert exists("serviceaccount/pricing", "-npricing")
    for name, namespace in (("web", "storefront"), ("worker", "backoffice")):
        for resource in (f"deployment/{name}", f"cm/{name}-settings", f"secret/{name}-first-login"):
            assert exists(resource, "-n", namespace)

    with open(folder / "helmfile.yaml", "a") as state:
        state.write("    values: [{settings: false}]\n")
    kinds = [
        "core/v1/ConfigMap",
        "core/v1/Namespace",
        "apiextensions.k8s.io/v1/CustomResourceDefinition",
    ]
    prune = ["--prune", f"-l{INSTANCE}=shop", *(f"--prune-allowlist={kind}" for kind in kinds)]
    kubectl("apply", "-f-", *prune, stdin=ours())
    assert not exists("cm/worker-settings", "-nbackoffice")
    assert exists("cm/web-settings", "-nstorefront") and exists("crd/pricebooks.shop.example")
    assert all(exists("namespace", name) for name in ("pricing", "storefront", "backoffice"))


def test_install_upgrade_and_uninstall_leave_the_created_namespace(helm_with_plugin, request):
    name = "by-" + request.node.callspec.id
    flags = through_us(f"--namespace={name}", "--create-namespaces", "--instance=demo")
    output_of(execute(helm_with_plugin, "install", name, APP, "--no-hooks", *flags))
    assert exists(f"cm/{name}-settings", "-n", name)
    output_of(execute(helm_with_plugin, "upgrade", name, APP, "--set=settings=false", *flags))
    assert exists(f"deployment/{name}", "-n", name) and not exists(
        f"cm/{name}-settings", "-n", name
    )
    output_of(execute(helm_with_plugin, "uninstall", name))
    assert exists("namespace", name) and not exists(f"deployment/{name}", "-n", name)


def test_helmfile_sync(helm_with_plugin, request, tmp_path):
    need("helmfile")
    name = "sync-" + request.node.callspec.id
    arguments = ["--namespace={{ .Release.Namespace }}", "--instance=synced"]
    state = {
        "helmDefaults": {"postRenderer": "manifest-fixups", "postRendererArgs": arguments},
        # Without the post-renderer, the server refuses this chart's ClusterRoleBinding.
        "releases": [{"name": name, "namespace": name, "chart": "./pricing"}],
    }
    shutil.copytree(
        APP.parent / "pricing", tmp_path / "pricing", ignore=shutil.ignore_patterns("crds")
    )
    output_of(
        execute(
            "helmfile",
            "-b",
            helm_with_plugin,
            "sync",
            cwd=write_tree(tmp_path, {"helmfile.yaml": state}),
        )
    )
    binding = json.loads(kubectl("get", f"clusterrolebinding/{name}-view", "-ojson"))
    assert (binding["subjects"][0]["namespace"], binding["metadata"]["labels"][INSTANCE]) == (
        name,
        "synced",
    )


def test_the_cluster_is_asked_only_on_request(tmp_path):
    kubectl("apply", "-f-", stdin=stream(crd("Climate", "Cluster", "farm.example")))
    kubectl("wait", "--for=condition=Established", "crd/climates.farm.example")
    (table := tmp_path / "table").write_text(kubectl("api-resources"))
    text = stream(obj("farm.example/v1/Climate", "mild"), obj("Secret", "s"))

    def namespaces(*flags):
        return [r.namespace for r in mf.loads(output_of(cli("-n", "a", *flags, stdin=text)))]

    assert namespaces() == ["a", "a"]
    assert namespaces("--scopes-from-cluster") == namespaces("--scopes", table) == [None, "a"]
    done = cli(
        "-n", "a", "--scopes-from-cluster", stdin=text, env={"KUBECONFIG": tmp_path / "none"}
    )
    assert "check KUBECONFIG" in refusal_of(done)


def test_the_built_in_table_agrees_with_discovery(cluster):
    served = {
        kind: scope for kind, scope in cluster.scopes().items() if not kind[0].endswith(".example")
    }
    assert len(served) > 50
    scopes = mf.Scopes().resolve(
        mf.Manifest(obj(f"{group}/v1/{kind}", "a") for group, kind in served)
    )
    assert {kind: scope.cluster for kind, scope in scopes.items()} == served


@pytest.mark.parametrize("command", [["install"], ["upgrade", "--install"]])
def test_helm_is_left_to_create_the_releases_own_namespace(helm_with_plugin, request, command):
    name = "own-" + request.node.callspec.id.lower()
    flags = ["-n", name, "--create-namespace", "--no-hooks"]
    flags += through_us(f"--namespace={name}", "--create-namespaces")
    output_of(execute(helm_with_plugin, *command, name, APP, *flags))
    assert exists(f"deployment/{name}", "-n", name)
    assert "kind: Namespace" not in output_of(
        execute(helm_with_plugin, "get", "manifest", name, "-n", name)
    )


def test_discovery_survives_an_aggregated_api_that_is_down():
    service = {"name": "gone", "namespace": "default"}
    spec = {
        "group": "down.example",
        "version": "v1",
        "service": service,
        "insecureSkipTLSVerify": True,
    }
    spec |= {"groupPriorityMinimum": 100, "versionPriority": 1}
    api = stream(obj("apiregistration.k8s.io/v1/APIService", "v1.down.example", spec=spec))
    kubectl("apply", "-f-", stdin=api)
    try:
        kubectl("wait", "--for=condition=Available=False", "apiservice/v1.down.example")
        text = stream(obj("down.example/v1/Gauge", "a"), obj("Secret", "s"))
        assert (
            output_of(cli("-n", "a", "--scopes-from-cluster", stdin=text)).count("namespace: a")
            == 2
        )
    finally:
        kubectl("delete", "-f-", stdin=api)
