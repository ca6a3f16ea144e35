"""The example plugins under a real Argo CD. The tests share it, so each keeps to its own names."""

import json
import shutil

import pytest
from live_argocd import GIT_URL, wait_for
from support import EXAMPLES, crd, deployment, obj, stream, write_tree

import manifest_fixups as mf
from manifest_fixups.testing import secret_data

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("argocd")]

PLUGIN = {"name": "manifest-fixups"}


def repository(argocd, name, files):
    write_tree(argocd.repositories / f"{name}.git", files)
    return {"repoURL": argocd.commit(name)}


def synced(argocd, name):
    phase, message = argocd.sync(name)
    assert phase == "Succeeded", message
    return argocd.refresh(name)


def managed(status):
    assert "resources" in status, status.get("conditions")
    return {
        (r["kind"], r.get("namespace"), r["name"]) for r in status["resources"] if not r.get("hook")
    }


def test_every_example_application_syncs_at_the_first_attempt(argocd):
    shutil.copytree(EXAMPLES / "helmfile", argocd.repositories / "shop.git/examples/helmfile")
    url, found = argocd.commit("shop"), {}
    for example in mf.load(EXAMPLES / "argocd/applications.yaml"):
        source = {**example.get("spec", "source"), "repoURL": url}
        argocd.application(example.name, source, example.get("spec", "destination", "namespace"))
        status = synced(argocd, example.name)
        assert status["sync"]["status"] == "Synced"
        found[example.name] = managed(status)
    assert found["shop"] >= {
        *(("Namespace", None, name) for name in ("pricing", "storefront", "backoffice")),
        ("CustomResourceDefinition", None, "pricebooks.shop.example"),
        ("PriceBook", None, "winter"),
        ("Deployment", "storefront", "web"),
        ("Deployment", "backoffice", "worker"),
    }
    assert ("Deployment", "outlet", "web") in found["web"]
    assert ("Deployment", "backoffice", "worker") in found["backoffice"]


@pytest.mark.parametrize("method", ["label", "annotation"])
def test_prune_and_cascading_delete(argocd, method):
    argocd.configure({"application.resourceTrackingMethod": method})
    name, definition = f"by-{method}", crd(method.title())

    def commit(*names):
        objects = [definition, *(obj("ConfigMap", each, name) for each in names)]
        return repository(argocd, name, {"all.yaml": stream(*objects)})

    def present():
        return {
            o["metadata"]["name"]: o["metadata"]
            for o in argocd.get("configmaps", "-n", name)["items"]
            if o["metadata"]["name"] != "kube-root-ca.crt"  # A controller puts it everywhere.
        }

    argocd.application(name, {**commit("stays", "goes"), "plugin": PLUGIN})
    synced(argocd, name)
    assert ("argocd.argoproj.io/tracking-id" in present()["goes"]["annotations"]) == (
        method != "label"
    )
    commit("stays")
    synced(argocd, name)
    wait_for(lambda: present().keys() == {"stays"})
    argocd.delete(name)
    assert present() == {}
    assert argocd.get("namespace", name)["status"]["phase"] == "Active"
    assert argocd.get("crd", definition["metadata"]["name"])


def test_discovery_takes_helmfiles_and_logs_nothing_about_other_apps(argocd):
    plain = stream(obj("ConfigMap", "plain"))
    state = {"releases": [{"name": "r", "namespace": "found", "chart": "../other"}]}
    files = {"other/a.yaml": plain, "other/helmfile.diff": "x", "other/helmfile.yaml.bak": "x"}
    files |= {"one/helmfile.yaml": state, "two/helmfile.yaml.gotmpl": state}
    files["three/helmfile.d/a.yaml"] = {
        "releases": [{**state["releases"][0], "chart": "../../other"}]
    }
    source, types = repository(argocd, "discovery", files), {}
    earlier = {name: len(argocd.log(name)) for name in ("discovering", "named", "repo-server")}
    for path in ("other", "one", "two", "three"):
        argocd.application("discovery", {**source, "path": path}, "found")
        status = argocd.refresh("discovery")
        assert ("ConfigMap", "found", "plain") in managed(status)
        types[path] = status["sourceType"]
        if path == "other":
            logs = "".join(argocd.log(name)[start:] for name, start in earlier.items())
            assert [
                line for line in logs.splitlines() if '"error"' in line or '"warning"' in line
            ] == []
    assert types == {"other": "Directory", "one": "Plugin", "two": "Plugin", "three": "Plugin"}


def test_a_private_base_and_a_filter(argocd):
    secret = obj("Secret", "login", stringData={"password": "<path:shop#password>"})
    repository(argocd, "base", {"kustomization.yaml": {"resources": ["a.yaml"]}, "a.yaml": secret})
    source = repository(
        argocd, "overlay", {"kustomization.yaml": {"resources": [f"{GIT_URL}/base.git"]}}
    )
    argocd.application("overlay", {**source, "plugin": PLUGIN}, "overlay")
    synced(argocd, "overlay")
    live = mf.Resource.from_dict(argocd.get("secret", "login", "-noverlay"))
    assert secret_data(live) == {"password": "filled-in"}


SEES = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-{{ .Chart.Name }}}
data:
  seen: {{ list .Release.Namespace .Capabilities.KubeVersion.Minor .Chart.Version .Values.size | toJson | quote }}
  argocd: {{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/Application" | quote }}
"""
DIRECTORY = {
    "app/a.yaml": stream(deployment(), obj("ConfigMap", "a", data={"mode": "0755"})),
    "app/.hidden.yml": stream(obj("ConfigMap", "hidden")),
    "app/.below/b.json": obj("ConfigMap", "below"),
    "app/skipped.yaml": "# +argocd:skip-file-rendering\n" + stream(obj("ConfigMap", "skipped")),
    "app/values.yaml": "size: 3\n",
    "app/broken.yaml": "{{ not a manifest }}: [\n",
    "app/empty.yaml": "# nothing\n",
    "app/list.yaml": obj("List", "l", items=[obj("ConfigMap", "listed")]),
}
CHART = {
    "app/Chart.yaml": {"apiVersion": "v1", "name": "top", "version": "1.0.0"},
    "app/requirements.yaml": {
        "dependencies": [{"name": "sub", "version": "^1.0.0", "repository": "file://../sub"}]
    },
    "app/templates/a.yaml": SEES,
    "sub/Chart.yaml": {"apiVersion": "v2", "name": "sub", "version": "1.1.0"},
    "sub/templates/a.yaml": SEES,
    "sub/crds/a.yaml": crd("Native"),
    "envs/like-chart.yaml": "size: 7\n",
}
KUSTOMIZATION = {
    "app/kustomization.yaml": {
        "resources": ["../base"],
        "helmCharts": [{"name": "sub", "releaseName": "k"}],
        "configMapGenerator": [{"name": "made", "literals": ["a=b"]}],
    },
    "app/charts/sub/Chart.yaml": CHART["sub/Chart.yaml"],
    "app/charts/sub/values.yaml": "size: 1\n",
    "app/charts/sub/templates/a.yaml": SEES,
    "base/kustomization.yaml": {"resources": ["a.yaml"]},
    "base/a.yaml": deployment(),
}
VALUES = ["/envs/$ARGOCD_APP_NAME.yaml"]


@pytest.mark.parametrize(
    ("kind", "files", "native", "parameters", "count"),
    [
        (
            "directory",
            DIRECTORY,
            {"directory": {"recurse": True}},
            [{"name": "recurse", "string": "true"}],
            5,
        ),
        (
            "chart",
            CHART,
            {"helm": {"valueFiles": VALUES}},
            [{"name": "values-files", "array": VALUES}],
            3,
        ),
        ("kustomization", KUSTOMIZATION, {"kustomize": {}}, [], 3),
    ],
)
def test_the_plugin_gives_what_argo_cds_own_renderer_gives(
    argocd, kind, files, native, parameters, count
):
    name = f"like-{kind}"
    argocd.configure({"kustomize.buildOptions": "--enable-helm"})
    source = {**repository(argocd, name, files), "path": "app"}

    def applied(renderer):
        argocd.application(name, {**source, **renderer}, name)
        live = [argocd.get(k, n, "-n", name) for k, _, n in sorted(managed(synced(argocd, name)))]
        key = "kubectl.kubernetes.io/last-applied-configuration"
        return [json.loads(each["metadata"]["annotations"][key]) for each in live]

    theirs = applied(native)
    unstamped = [*parameters, {"name": "stamp-instance", "string": "false"}]
    assert len(theirs) == count
    assert applied({"plugin": {**PLUGIN, "parameters": unstamped}}) == theirs


def test_an_app_of_which_only_a_part_is_sent(argocd):
    files = {f"apps/prod/{name}": content for name, content in CHART.items()}
    files["apps/shared.yaml"] = "size: 9\n"
    source = {**repository(argocd, "part", files), "path": "apps/prod/app"}
    parameters = [
        {"name": "values-files", "array": ["../envs/like-chart.yaml", "/apps/shared.yaml"]}
    ]
    paths = {"argocd.argoproj.io/manifest-generate-paths": ".;/apps"}
    argocd.application(
        "part",
        {**source, "plugin": {**PLUGIN, "parameters": parameters}},
        "part",
        annotations=paths,
    )
    synced(argocd, "part")
    assert json.loads(argocd.get("configmap", "part-top", "-npart")["data"]["seen"])[-1] == 9
