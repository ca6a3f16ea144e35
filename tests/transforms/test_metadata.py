import pytest
from support import deployment, fixed, obj

import manifest_fixups as mf


def test_labels_reach_pod_templates_only_when_asked_and_never_selectors():
    body = deployment()
    [top] = fixed([body], mf.Labels("all", set={"team": "on"}))
    [both] = fixed([body], mf.Labels("all", set={"team": "on"}, pod_templates=True))
    assert (top.labels, top.get("spec")) == ({"team": "on"}, body["spec"])
    assert both.get("spec", "template", "metadata", "labels") == {"app": "web", "team": "on"}
    assert both.get("spec", "selector") == body["spec"]["selector"]
    with pytest.raises(mf.TransformError, match="selector needs the pod label app"):
        fixed([body], mf.Labels("all", remove=["app"], pod_templates=True))


def test_annotations_are_set_and_removed():
    step = mf.Annotations({"kind": "Secret"}, set={"b": "two\nlines"}, remove="a")
    assert fixed([obj("Secret", "s", annotations={"a": "1"})], step).one().annotations == {
        "b": "two\nlines"
    }
