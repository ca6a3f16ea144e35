import functools
import http.server
import shutil
import threading

import pytest
from support import EXAMPLES, execute, names, need, obj, output_of, stream, write_tree

import manifest_fixups as mf
from manifest_fixups import render

PROBE = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  namespace: {{ .Release.Namespace }}
  version: {{ .Capabilities.KubeVersion.Version }}
  trees: {{ .Capabilities.APIVersions.Has "shop.example/v1" }}
  values: {{ toJson .Values }}
"""
CHART = {"apiVersion": "v2", "name": "probe", "version": "1.0.0"}


def test_a_chart_gets_its_values_and_capabilities(tmp_path, helm):
    write_tree(
        tmp_path,
        {"Chart.yaml": CHART, "templates/a.yaml": PROBE, "a, b.yaml": "a: file\nb: file\n"},
    )
    [resource] = render.chart(
        tmp_path,
        release="shop",
        namespace="barn",
        values={"b": "on", "c": [1, "🍐"]},
        values_files=[tmp_path / "a, b.yaml"],
        kube_version="1.31.4",
        api_versions=["shop.example/v1"],
        binary=helm,
    )
    values = {"a": "file", "b": "on", "c": [1, "🍐"]}
    assert resource.get("data") == {
        "namespace": "barn",
        "version": "v1.31.4",
        "trees": True,
        "values": values,
    }
    assert (resource.name, resource.origin.source) == ("shop", "probe/templates/a.yaml")


def test_locked_dependencies_are_fetched_without_a_known_repository(tmp_path, helm):
    (served := tmp_path / "served").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        output_of(execute(helm, "package", EXAMPLES / "helmfile/charts/pricing", "-d", served))
        output_of(execute(helm, "repo", "index", served))
        wanted = {
            "name": "pricing",
            "version": "1.0.0",
            "repository": f"http://127.0.0.1:{server.server_port}",
        }
        chart = write_tree(tmp_path / "chart", {"Chart.yaml": {**CHART, "dependencies": [wanted]}})
        output_of(execute(helm, "dependency", "update", chart))
        shutil.rmtree(chart / "charts")
        manifest = render.chart(chart, build_dependencies=True, binary=helm)
        server.shutdown()
    assert "CustomResourceDefinition/pricebooks.shop.example" in names(manifest)


def test_kustomize(tmp_path):
    need("kustomize")
    files = {
        "kustomization.yaml": "namePrefix: x-\nresources: [a.yaml]\n",
        "a.yaml": stream(obj("Secret", "a")),
    }
    assert names(render.kustomize(write_tree(tmp_path, files))) == ["Secret/x-a"]
    (tmp_path / "a.yaml").unlink()
    with pytest.raises(
        mf.RenderError, match=r"(?s)kustomize build failed with exit status 1:.*a\.yaml"
    ):
        render.kustomize(tmp_path)


def test_a_folder(tmp_path):
    write_tree(
        tmp_path,
        {"a.json": obj("Secret", "a"), "b/c.yml": stream(obj("Secret", "c")), "fixups.yaml": "{}"},
    )
    assert names(render.folder(tmp_path)) == ["Secret/a", "Secret/c"]
    assert names(render.folder(tmp_path, recursive=False)) == ["Secret/a"]
