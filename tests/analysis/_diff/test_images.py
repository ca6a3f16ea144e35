"""The images that a change replaces or brings in."""

import pytest
from support import deployment, obj

import manifest_fixups as mf


def with_containers(**images):
    return deployment(containers=[{"name": name, "image": image} for name, image in images.items()])


def images(old, new):
    return [
        pair for change in mf.diff(mf.Manifest(old), mf.Manifest(new)) for pair in change.images
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"a": "web:1"}, {"a": "web:2"}, [("web:1", "web:2")]),
        ({"a": "web:1"}, {"a": "other:1"}, [("web:1", "other:1")]),
        ({"a": "web:1"}, {"b": "web:1"}, []),
        ({"a": "web:1"}, {"b": "web:2"}, [("web:1", "web:2")]),
        ({"a": "web:1"}, {"b": "proxy:1", "a": "web:1"}, [(None, "proxy:1")]),
        ({"b": "proxy:1", "a": "web:1"}, {"a": "web:1"}, [("proxy:1", None)]),
        ({"b": "proxy:1", "a": "web:1"}, {"a": "web:2"}, [("web:1", "web:2"), ("proxy:1", None)]),
        ({"a": "web:1", "b": "web:1"}, {"a": "web:1"}, []),
        ({"a": "web:1"}, {"a": "web:1", "b": "web:1"}, []),
        ({"a": "web:1", "b": "web:1"}, {"a": "web:2"}, [("web:1", "web:2")]),
        ({"a": "x:1", "b": "y:1"}, {"a": "x:1", "c": "z:1"}, [(None, "z:1"), ("y:1", None)]),
        ({"a": "x:1", "b": "y:1"}, {"c": "y:2", "d": "x:2"}, [("y:1", "y:2"), ("x:1", "x:2")]),
    ],
)
def test_an_image_is_paired_with_the_one_that_it_replaces(old, new, expected):
    assert images([with_containers(**old)], [with_containers(**new)]) == expected


def test_a_new_object_brings_its_images_and_a_custom_kind_has_them_too():
    def database(tag):
        return obj("postgresql.cnpg.io/v1/Cluster", "db", spec={"imageName": f"postgres:{tag}"})

    assert images([database(16)], [database(17), deployment()]) == [
        ("postgres:16", "postgres:17"),
        (None, "nginx:1.27"),
    ]


def test_a_secret_in_an_image_is_masked():
    secret = obj("Secret", "a", stringData={"a": "hunter22"})
    [(_, new)] = images([secret, deployment()], [secret, deployment(image="web:hunter22")])
    assert new == "web:(masked)"
