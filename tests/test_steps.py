import pytest
from support import crd, deployment, fixed, names, obj, stream, write_tree

import manifest_fixups as mf
from manifest_fixups._yaml.reader import Reader

POD = ("spec", "template", "spec")
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
DIGEST = "sha256:" + "ab" * 32
MIRRORS = {
    "docker.io": "mirror.example/hub",
    "quay.io/team": "quay.io/team/mirror",
    "reg.example:5000": "m.example",
}


def image_after(image, *entries, **options):
    return (
        fixed([deployment(image=image)], mf.Images(entries, **options))
        .one()
        .get(*POD, "containers", 0, "image")
    )


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("nginx", "mirror.example/hub/library/nginx"),
        ("team/app:1", "mirror.example/hub/team/app:1"),
        (f"index.docker.io/nginx:1@{DIGEST}", f"mirror.example/hub/library/nginx:1@{DIGEST}"),
        ("reg.example:5000/app:1", "m.example/app:1"),
        ("quay.io/team/app", "quay.io/team/mirror/app"),
        ("nginx:<path:a/b#tag>", "mirror.example/hub/library/nginx:<path:a/b#tag>"),
        *(
            (same, same)
            for same in ("quay.io/team-b/app", "reg.example/app", "localhost/a", "<path:a#image>")
        ),
    ],
)
def test_registries(image, expected):
    assert image_after(image, registries=MIRRORS) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"new_name": "r.example/web"}, f"r.example/web:1@{DIGEST}"),
        ({"new_tag": "2"}, "nginx:2"),
        ({"digest": "sha256:cd"}, "nginx@sha256:cd"),
        ({"new_tag": "2", "digest": "sha256:cd"}, "nginx:2@sha256:cd"),
    ],
)
def test_images_by_name(change, expected):
    assert (
        image_after(f"nginx:1@{DIGEST}", mf.Image("docker.io/library/nginx", **change)) == expected
    )


def test_an_image_that_matches_nothing_is_an_error():
    with pytest.raises(mf.SelectionError, match="a similar one is in Deployment/web"):
        image_after("nginx", mf.Image("ngnix", new_tag="2"))
    assert (
        image_after("nginx", mf.Image("nginx", new_tag="2"), registries=MIRRORS)
        == "mirror.example/hub/library/nginx:2"
    )


def test_images_are_found_wherever_pods_are():
    pod = {
        field: [{"image": "old"}]
        for field in ("containers", "initContainers", "ephemeralContainers")
    }
    pod["volumes"] = [{"image": {"reference": "old"}}]
    objects = [
        obj("Pod", "a", spec=pod),
        obj("batch/v1/CronJob", "b", spec={"jobTemplate": {"spec": {"template": {"spec": pod}}}}),
        obj(
            "x.example/v1/Fleet",
            "c",
            spec={"groups": [{"pod": pod}], "image": "old", "more": ["old"]},
        ),
        obj("ConfigMap", "d", data={"image": "old"}),
    ]
    step = mf.Images(
        [mf.Image("old", new_name="new")], paths={"Fleet": ["/spec/image", "/spec/more/*"]}
    )
    assert [resource.text.count("old") for resource in fixed(objects, step)] == [0, 0, 0, 1]


def test_a_patch_and_a_mirror_parse_no_crd_body(monkeypatch):
    definition = crd("Tree")
    definition["spec"]["versions"][0]["containers"] = [{"image": "behind the schema"}]
    text = stream(definition, obj("shop.example/v1/Tree", "t"), deployment())
    read, original = [], Reader.value
    monkeypatch.setattr(
        Reader, "value", lambda *arguments: read.append(original(*arguments)) or read[-1]
    )
    patch = mf.Patch({"kind": "Deployment"}, merge={"spec": {"replicas": 2}})
    mf.loads(text).apply(mf.InjectNamespace("a"), patch, mf.Images(registries=MIRRORS))
    assert "nginx" in str(read) and "behind" not in str(read)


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


def test_drop_may_miss_and_keep_may_not():
    objects = [obj("Pod", "t", annotations={"helm.sh/hook": "test"}), obj("Secret", "s")]
    assert names(fixed(objects, mf.Drop({"hook": "test"}))) == ["Secret/s"]
    assert names(fixed(objects, mf.Keep({"hook": "*"}))) == ["Pod/t"]
    with pytest.raises(mf.SelectionError):
        fixed(objects, mf.Keep({"kind": "Job"}))


def test_add_skips_an_equal_object_and_refuses_a_different_one(tmp_path):
    write_tree(tmp_path, {"a.yaml": stream(obj("Secret", "a", type="x"), obj("Secret", "b"))})
    chain = (
        mf.InjectNamespace("n1"),
        mf.Add(tmp_path, namespace="n1"),
        mf.InjectNamespace("n1"),
        mf.StampInstance("i"),
    )
    result = fixed([obj("Secret", "a", type="x"), obj("Secret", "b", "elsewhere")], *chain)
    assert [(r.name, r.namespace) for r in result] == [("a", "n1"), ("b", "elsewhere"), ("b", "n1")]
    with pytest.raises(mf.TransformError, match=r"a\.yaml:2: Secret/a: Add: .* differs"):
        fixed([obj("Secret", "a", type="y")], *chain)


def test_sync_options_are_merged_and_waves_are_strings():
    secret = obj("Secret", "s", annotations={SYNC_OPTIONS: "Prune=confirm, Replace=true"})
    [resource] = fixed(
        [secret], mf.SyncOptions("all", ["Delete=false", "Prune=false"]), mf.SyncWave("all", -1)
    )
    assert resource.get("metadata", "annotations") == {
        SYNC_OPTIONS: "Prune=false,Replace=true,Delete=false",
        "argocd.argoproj.io/sync-wave": "-1",
    }


def test_server_side_large_goes_by_the_size_as_json():
    def options(size, text="x", annotations=None):
        body = obj("ConfigMap", "c", annotations=annotations, data={"a": text * size})
        return fixed([body], mf.ServerSideLarge()).one().annotations.get(SYNC_OPTIONS)

    assert options(250_000) is None
    assert options(262_000) == options(50_000, "<") == "ServerSideApply=true"
    assert (
        options(300_000, annotations={SYNC_OPTIONS: "ServerSideApply=false"})
        == "ServerSideApply=false"
    )
    aliased = f"apiVersion: v1\nkind: A\na: &a {'x' * 100_000}\nb: [*a, *a]\n"
    assert SYNC_OPTIONS in fixed(aliased, mf.ServerSideLarge()).one().annotations


def test_checksums_follow_content_and_not_formatting():
    def checksum(*configs):
        env = [{"name": "main", "envFrom": [{"secretRef": {"name": "s"}}]}]
        workload = deployment(containers=env, volumes=[{"configMap": {"name": "c"}}])
        annotations = (
            fixed([workload, *configs], mf.Checksums())
            .one(name="web")
            .get("spec", "template", "metadata", "annotations")
        )
        return annotations and annotations["checksum/manifest-fixups"]

    config, secret = (
        obj("ConfigMap", "c", data={"a": "1", "b": "2"}),
        obj("Secret", "s", stringData={"k": "v"}),
    )
    respelled = (
        obj("ConfigMap", "c", labels={"x": "y"}, data={"b": "2", "a": "1"}),
        obj("Secret", "s", data={"k": "dg=="}),
    )
    assert checksum(config, secret) == checksum(*respelled, obj("Secret", "unused"))
    assert checksum(config, secret) != checksum(config, obj("Secret", "s", stringData={"k": "w"}))
    assert checksum(config, secret) != checksum(obj("ConfigMap", "c"), secret)
    assert checksum(obj("ConfigMap", "c", "elsewhere")) is None


def test_registries_that_match_no_image_give_a_warning():
    [warning] = fixed([deployment()], mf.Images(registries={"dockerhub.io": "m.example"})).warnings
    assert warning.message == "no image is from any of the registries"


def test_a_mirror_cannot_be_mirrored():
    with pytest.raises(mf.ConfigError, match=r"quay\.io is both"):
        mf.Images(registries={"docker.io": "quay.io", "quay.io": "m.example"})
