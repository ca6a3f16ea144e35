"""Public charts, through every kind of step, into a real API server."""

import pytest
from support import EXAMPLES, cli, execute, need, output_of, write_tree

import manifest_fixups as mf

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("cluster")]

RESOURCES = {"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"memory": "128Mi"}}
RULES = {
    "append": {"tolerations": [{"key": "spot", "operator": "Exists"}]},
    "containers": {
        "defaults": {"resources": RESOURCES, "securityContext": {"allowPrivilegeEscalation": False}}
    },
}
REGISTRIES = ("docker.io", "quay.io", "ghcr.io", "registry.k8s.io", "registry.example")
STEPS = [
    {"pods": RULES},
    {"images": {"registries": {each: f"mirror.example/{each}" for each in REGISTRIES}}},
    {"rename": {"target": "all", "prefix": "pr7-"}},
]


def dangling(manifest):
    held = {(each.kind, each.name) for each in manifest}
    references = (r for each in manifest for r in mf.kube.references(each.read()))
    return sum((r.kind, r.name) not in held for r in references if r.kind != "Namespace")


@pytest.fixture(params=["example", "ingress-nginx", "keda", "kube-prometheus-stack"])
def rendered(request):
    if request.param == "example":
        need("helm")
        return output_of(execute("helm", "template", "web", EXAMPLES / "helmfile/charts/app"))
    corpus = request.getfixturevalue("reference_data") / "corpus"
    return (corpus / f"{request.param}.yaml").read_text()


@pytest.mark.usefixtures("cluster")
def test_house_rules_a_mirror_a_move_and_a_prefix_are_accepted(rendered, tmp_path):
    write_tree(tmp_path, {"fixups.yaml": {"transforms": STEPS}})
    flags = ["-n", "preview", "--override-namespace", "--create-namespaces", "--config=fixups.yaml"]
    flags.append("--mentions=update")  # Alerts name the renamed Services in their `job` labels.

    def ours(*more):
        return output_of(cli(*flags, *more, stdin=rendered, cwd=tmp_path))

    apply = ["kubectl", "apply", "--server-side", "-f-"]
    output_of(execute(*apply, stdin=ours("--stage=definitions")))
    if " CustomResourceDefinition" in rendered:
        output_of(execute("kubectl", "wait", "--for=condition=Established", "crd", "--all"))
    output_of(execute(*apply, "--dry-run=server", stdin=ours("--stage=rest")))
    result = ours()
    assert all(
        each.startswith("mirror.example/")
        for each in output_of(cli("images", stdin=result)).split()
    )
    assert dangling(mf.loads(result)) == dangling(mf.loads(rendered))
