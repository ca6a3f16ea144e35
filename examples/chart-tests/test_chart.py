import os
import shutil

import pytest

from manifest_fixups import testing

pytestmark = pytest.mark.skipif(
    not shutil.which("helm") and not os.environ.get("CI"), reason="helm is not installed"
)


def test_replicas_follow_the_value(render_chart):
    manifest = render_chart("chart", release="shop", values={"replicas": 3})
    assert manifest.one(kind="Deployment", name="shop").get("spec", "replicas") == 3


def test_no_container_runs_as_root(render_chart):
    testing.assert_values(
        render_chart("chart").select(kind="Deployment"),
        {"/spec/template/spec/containers/*/securityContext/runAsNonRoot": True},
    )


def test_image_and_password(render_chart):
    manifest = render_chart("chart", values={"password": "open sesame"})
    assert testing.images(manifest) == ["nginx:1.27"]
    assert testing.secret_data(manifest.one(kind="Secret")) == {"password": "open sesame"}


def test_it_would_sync(render_chart):
    testing.assert_passes_check(render_chart("chart"), namespace="shop", kube_version="1.34")


def test_defaults(render_chart, manifest_snapshot):
    manifest_snapshot(render_chart("chart"), mask={"Secret/*": "/data/password"})
