from base64 import b64encode

import pytest
from support import cli, crd, deployment, fixed, obj, output_of, stream

import manifest_fixups as mf
from manifest_fixups._yaml.reader import Reader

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


def test_a_misspelt_path_is_an_error_and_an_unset_field_is_none():
    fleet = mf.Manifest([obj("a.example/v1/Fleet", "a", spec={"runner": "busybox"})])
    mirror = {"docker.io": "m.example"}
    with pytest.raises(mf.SelectionError, match=r"no Fleet has /spec/runer.*'runner'"):
        fleet.apply(mf.Images(registries=mirror, paths={"Fleet": "/spec/runer"}))
    assert fleet.apply(mf.Images(registries=mirror, paths={"Fleet": "/spec/helper"})) == fleet


def with_container(**fields):
    return deployment(containers=[{"name": "a", "image": "a:1", **fields}])


def configured(text):
    return obj("ConfigMap", "a", data={"config": text})


@pytest.mark.parametrize(
    ("holder_of", "written"),
    [
        (lambda n: with_container(env=[{"name": "IMAGE_FOR_JOBS", "value": f"{n}:1"}]), "a/b"),
        (
            lambda n: obj("x.example/v1/A", "a", spec={"image": {"repository": n, "tag": "1"}}),
            "a/b",
        ),
        (lambda n: configured(f"natsImage: {n}:1\nurl: https://docker.io/a/b:1"), "a/b"),
        (lambda n: configured(f'helper = "{n}:1"'), "docker.io/a/b"),
        (lambda n: configured(f"run ${{TOOL:-{n}:1}} now"), "docker.io/a/b"),
        (
            lambda n: obj(
                "x.example/v1/A",
                "a",
                spec={"image": {"registry": n[:-4], "repository": "a/b", "tag": "1"}},
            ),
            "docker.io/a/b",
        ),
    ],
)
def test_an_image_in_other_text_is_listed_and_mirrored(holder_of, written):
    step = mf.Images(registries={"docker.io": "m.example"}, optional=True)
    assert "docker.io/a/b:1" in output_of(cli("images", stdin=stream(holder_of(written)))).split()
    mirrored = mf.dumps(fixed([holder_of(written)], step)).replace("m.example/library/a:1", "a:1")
    assert mf.loads(mirrored).one().read() == holder_of("m.example/a/b")


@pytest.mark.parametrize(
    "holder_of",
    [
        lambda name: configured(f"docker push {name}:1"),
        lambda name: configured(f"allowed: {name}"),
        lambda name: obj("kyverno.io/v1/Policy", "a", spec={"value": f"{name}:1 | other"}),
    ],
)
def test_text_that_may_be_an_image_has_to_be_decided(holder_of):
    def mirrored(decision):
        step = mf.Images(registries={"docker.io": "m.example"}, mentions=mf.Mentions(decision))
        return fixed([holder_of("docker.io/a/b")], step).one().read()

    with pytest.raises(mf.TransformError, match="may name an image"):
        mirrored("fail")
    assert mirrored("keep") == holder_of("docker.io/a/b")
    assert mirrored("update") == holder_of("m.example/a/b")


@pytest.mark.parametrize("disk", ["099720109477/ubuntu/images/jammy-22.04", "ami-0abc", "ubuntu"])
def test_a_bare_name_is_an_image_only_in_a_container(disk):
    machine = obj("kops.example/v1/InstanceGroup", "a", spec={"image": disk})
    step = obj("ci.example/v1/Step", "b", spec={"image": "alpine", "command": ["true"]})
    result = fixed([machine, step], mf.Images(registries={"docker.io": "m.example"}))
    assert [each["spec.image"] for each in result] == [disk, "m.example/library/alpine"]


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


def test_what_a_build_pushes_is_not_mirrored():
    build = obj("kafka.example/v1/Connect", "a", spec={"output": {"image": "quay.io/a/b:1"}})
    kaniko = with_container(args=["--destination=quay.io/a/b:1"])
    result = fixed([build, kaniko], mf.Images(registries={"quay.io": "m.example"}))
    assert "m.example" not in mf.dumps(result)


def test_an_image_in_a_secret_is_mirrored_but_never_printed():
    def secret(image):
        return obj("Secret", "a", data={"image": b64encode(image.encode()).decode()})

    listed = cli("images", stdin=stream(secret("a/b:1")))
    assert not output_of(listed) and "/data/image" in listed.stderr and "a/b" not in listed.stderr
    step = mf.Images(registries={"docker.io": "m.example"}, optional=True)
    assert fixed([secret("a/b:1")], step).one().read() == secret("m.example/a/b:1")
