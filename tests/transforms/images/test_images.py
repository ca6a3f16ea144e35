import pytest
from support import cli, crd, deployment, fixed, obj, stream

import manifest_fixups as mf
from manifest_fixups._yaml.reading.reader import Reader

POD = ("spec", "template", "spec")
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


def test_registries_that_match_no_image_give_a_warning():
    [warning] = fixed([deployment()], mf.Images(registries={"dockerhub.io": "m.example"})).warnings
    assert warning.message == "no image is from any of the registries"


def test_a_mirror_cannot_be_mirrored():
    with pytest.raises(mf.ConfigError, match=r"quay\.io is both"):
        mf.Images(registries={"docker.io": "quay.io", "quay.io": "m.example"})


def test_a_host_that_an_escape_spells_is_mirrored_too():
    pod = (
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: {}}}\nspec: {{containers: [{{image: {}}}]}}\n"
    )
    images = {"a": "other.example/a:1", "b": '"\\x71uay.io/b:1"', "c": "other.example/c:1"}
    text = "---\n".join(pod.format(*each) for each in images.items())
    result = mf.loads(text).apply(mf.Images(registries={"quay.io": "mirror.example"}))
    assert mf.kube.images(result.one(name="b").read()) == ["mirror.example/b:1"]
    assert not result.warnings


def test_a_key_may_be_one_images_whole_name():
    images = ["quay.io/team/app:1", "quay.io/team/application:1", "redis:7"]
    web = deployment(containers=[{"name": f"c{n}", "image": i} for n, i in enumerate(images)])
    mirrors = {"quay.io/team/app": "m.example/app", "docker.io/library/redis": "m.example"}
    result = fixed([web], mf.Images(registries=mirrors)).one()
    assert mf.kube.images(result.read()) == ["m.example/app:1", images[1], "m.example/redis:7"]


def test_a_path_that_leads_nowhere_gets_a_warning():
    step = mf.Images(registries={"docker.io": "m.example"}, paths={"Deployment": "/spec/imge"})
    (warning,) = mf.Manifest([deployment()]).apply(step).warnings
    assert "no Deployment has /spec/imge" in str(warning)


def with_container(**fields):
    return deployment(containers=[{"name": "a", "image": "a:1", **fields}])


@pytest.mark.parametrize(
    "body",
    [
        with_container(env=[{"name": "IMAGE_FOR_JOBS", "value": "bitnami/kubectl:1.30"}]),
        obj("x.example/v1/Agent", "a", spec={"image": {"repository": "vm/agent", "tag": "1"}}),
        obj("Secret", "a", data={"image": "cmVkaXM6Nw=="}),
        obj("ConfigMap", "a", data={"config": "natsImage: nats:2.10"}),
    ],
)
def test_the_step_and_the_list_both_warn_of_a_lookalike(body):
    (warning,) = (
        mf.Manifest([body]).apply(mf.Images(registries={"docker.io": "m.example"})).warnings
    )
    assert "seems to name an image" in str(warning)
    assert "seems to name an image" in cli("images", stdin=stream(body)).stderr


@pytest.mark.parametrize(
    "body",
    [
        with_container(env=[{"name": "SIDECAR_IMAGE", "value": "redis:7"}]),
        with_container(args=["--helper-image", "redis:7"]),
        obj("x.example/v1/Cache", "a", spec={"image": "redis:7"}),
    ],
)
def test_a_short_name_under_a_key_that_ends_in_image_is_mirrored(body):
    result = fixed([body], mf.Images(registries={"docker.io": "m.example"}))
    assert "m.example/library/redis:7" in mf.dumps(result) and not result.warnings
