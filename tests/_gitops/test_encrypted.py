"""Files of sops render without a key, and a change to one shows without its value."""

import re
from base64 import b64decode, b64encode

import pytest
from gitops import app, chart, echoed, rendered
from reviews import review
from support import deployment, obj, output_of, stream
from sync_stories import with_container

PLACEHOLDER = re.compile("<encrypted-[0-9a-f]{12}>")
SOPS = {"sops": {"mac": "ENC[AES256_GCM,data:bWFj,iv:aXY=,tag:dGFn,type:str]", "version": "3.9.0"}}


def encrypted(text, type_="str"):
    return f"ENC[AES256_GCM,data:{b64encode(text.encode()).decode()},iv:aXY=,tag:dGFn,type:{type_}]"


def plain(value):
    return PLACEHOLDER.sub("P", repr(value))


@pytest.mark.parametrize(
    "written",
    [
        "secrets://secrets.yaml",
        "secrets:///web/sec*.yaml",
        "secrets+age-import:///keys/key.txt?secrets.yaml",
        "secrets+gpg-import-kubernetes://argocd/keys#key.asc?secrets.yaml",
    ],
)
def test_the_values_of_helm_secrets_keep_their_types(repo, written):
    values = {type_: encrypted("a", type_) for type_ in ("bool", "float", "int", "str")}
    values |= {"list": [encrypted("a", "comment"), encrypted("b")], "open": "text"}
    helm = {"valueFiles": ["first.yaml", written, "last.yaml"]}
    files = {"web/first.yaml": {"str": "first"}, "web/last.yaml": {"open": "last"}}
    files |= {"a.yaml": app("web", helm=helm), "web/secrets.yaml": values | SOPS}
    found = echoed(rendered(repo, files | chart("web"))["web"])
    assert 0 < found.pop("int") < 10000 and 0 < found.pop("float") < 5000
    assert plain(found) == repr({"bool": True, "list": ["P"], "open": "last", "str": "P"})


def ksops(*objects, config=None, inline=False, **more):
    config = obj("viaduct.ai/v1/ksops", "a", **(config or {"files": ["../keys/a.yaml"]}))
    generators = [stream(config) if inline else "ksops.yaml"]
    return {
        "a.yaml": app("web"),
        "web/kustomization.yaml": {"generators": generators, "namePrefix": "k-", **more},
        "web/ksops.yaml": config,
        "keys/a.yaml": stream(*(body | SOPS for body in objects)),
    }


def secret(password="old", **metadata):
    values = {"data": {"user": encrypted("shop")}, "stringData": {"password": encrypted(password)}}
    return obj("Secret", "db", **metadata, **values)


@pytest.mark.parametrize("inline", [False, True])
def test_ksops_gives_its_objects_to_the_rest_of_the_kustomization(repo, inline):
    found, other = rendered(repo, ksops(secret(), obj("x.example/v1/A", "b"), inline=inline))["web"]
    found["data"]["user"] = b64decode(found["data"]["user"]).decode()
    values = {"data": {"user": "P"}, "kind": "Secret", "metadata": {"name": "k-db"}}
    assert plain(found) == repr({"apiVersion": "v1", **values, "stringData": {"password": "P"}})
    assert other == obj("x.example/v1/A", "k-b")


def test_a_secret_that_asks_for_a_hash_rolls_its_pods_when_it_changes(repo):
    marks = {"annotations": {"kustomize.config.k8s.io/needs-hash": "true", "a": "b"}}
    reader = {"web/web.yaml": with_container(deployment(), envFrom=[{"secretRef": {"name": "db"}}])}
    files = ksops(secret(labels={"c": "d"}, **marks), resources=["web.yaml"]) | reader
    found = rendered(repo, files)["web"][0]
    assert re.fullmatch(r"k-db-\w{10}", found["metadata"].pop("name"))
    assert found["metadata"] == {"annotations": {"a": "b"}, "labels": {"c": "d"}}
    assert plain([b64decode(text).decode() for text in found["data"].values()]) == "['P', 'P']"
    after = {"keys/a.yaml": stream(secret("new", **marks) | SOPS)}
    assert "Deployment/k-web in shop (app web): changed" in output_of(review(repo, None, after))


def test_a_secret_can_be_merged_into_a_generated_one(repo):
    merging = secret(annotations={"kustomize.config.k8s.io/behavior": "merge"})
    base = {
        "base/kustomization.yaml": {"secretGenerator": [{"name": "db", "literals": ["host=a"]}]}
    }
    [found] = rendered(repo, ksops(merging, resources=["../base"]) | base)["web"]
    assert sorted(found["data"]) == ["host", "password", "user"]


def test_ksops_makes_a_secret_of_whole_files_and_of_variables(repo):
    entry = {
        "metadata": {"name": "a"},
        "type": "b",
        "files": ["c.bin", "d=c.bin"],
        "envs": ["e.env"],
    }
    env = f"#{encrypted('a', 'comment')}\nE={encrypted('e')}\nsops_version=3.9.0\n"
    files = ksops(config={"secretFrom": [entry]}) | {"web/c.bin": encrypted("c"), "web/e.env": env}
    [found] = rendered(repo, files)["web"]
    assert (found["type"], found["metadata"]) == ("b", {"name": "k-a"})
    assert plain(found["stringData"]) == repr({"E": "P", "c.bin": "P", "d": "P"})


def test_a_file_whose_kind_is_encrypted_is_an_error(repo):
    assert rendered(repo, ksops(obj(encrypted("kind"), "a")))["web"] == (
        "keys/a.yaml: even its kind or its name is encrypted, so what it makes is not known;"
        " encrypt it with `--encrypted-regex '^(data|stringData)$'`"
    )


def test_a_changed_value_shows_as_a_masked_change(repo):
    login = obj(
        "Secret",
        "pull",
        type="kubernetes.io/dockerconfigjson",
        data={".dockerconfigjson": encrypted("a")},
    )
    after = {"keys/a.yaml": stream(secret("new") | SOPS, login | SOPS)}
    shown = output_of(review(repo, ksops(secret()), after))
    assert "Secret/k-db in shop (app web): changed" in shown and "password" in shown
    assert "user" not in shown and "ENC[" not in shown and "<encrypted" not in shown


def test_a_changed_switch_is_named_although_no_object_changes(repo):
    def secrets(text):
        return {"web/secrets.yaml": {"enabled": encrypted(text, "bool")} | SOPS}

    files = {"a.yaml": app("web", helm={"valueFiles": ["secrets://secrets.yaml"]}), **chart("web")}
    assert output_of(review(repo, files | secrets("true"), secrets("false"))) == (
        "The change concerns 1 app\n  web\n"
        "note: web: web/secrets.yaml is encrypted, so what its values become is not known\n"
    )
