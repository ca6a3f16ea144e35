"""Other plugins, as fixups.yaml declares them, and the copies that plugins run in."""

import pytest
from gitops import app, chart, commit, echoed, rendered, settings
from reviews import review
from support import need, obj, output_of, stream

from manifest_fixups._gitops.tree import Tree
from manifest_fixups._gitops.whole_copies import WholeCopies

VAULTED = obj("Secret", "a", data={"password": "<path:shop/db#password>"})
FILES = {
    **chart("echo"),
    "echo/a.yaml": {"a": "file", "b": "<password>"},
    "echo/b.yaml": {"a": "later"},
    "plain/a.yaml": VAULTED,
    "plain/deep/b.yaml": obj("ConfigMap", "b"),
    "overlay/kustomization.yaml": {"resources": ["../plain/a.yaml"], "namePrefix": "k-"},
}


def using(path, name="other", parameters=None, **env):
    plugin = {"name": name, "env": [{"name": key, "value": text} for key, text in env.items()]}
    return {"a.yaml": app("web", path, plugin=plugin | {"parameters": parameters})}


def declared(repo, plugin, path, key="other", **given):
    return rendered(repo, FILES | using(path, **given) | settings(plugins={key: plugin}))["web"]


@pytest.mark.parametrize(
    ("plugin", "given", "values"),
    [
        ({}, {"AVP_TYPE": "vault"}, {}),
        (
            {},
            {"HELM_ARGS": "-f a.yaml --set c=1,d=2"},
            {"a": "file", "b": "<password>", "c": 1, "d": 2},
        ),
        (
            {},
            {"HELM_ARGS": "--values=b.yaml", "HELM_VALUES": "c: $ARGOCD_APP_NAME"},
            {"a": "later", "c": "web"},
        ),
        ({"options": ["-f", "a.yaml,b.yaml", "--set-string=b=1"]}, {}, {"a": "later", "b": "1"}),
        ({"options": ["-f", "${ARGOCD_ENV_WHICH}.yaml"]}, {"WHICH": "b"}, {"a": "later"}),
        (
            {"options": ["--set", "a=$PARAM_A_B"]},
            {"parameters": [{"name": "a-b", "string": "x y"}]},
            {"a": "x y"},
        ),
        ({"values": "$ARGOCD_ENV_own", "ignore": ["D*"]}, {"own": "a: 1", "DEBUG": "1"}, {"a": 1}),
    ],
)
def test_a_plugin_that_is_like_helm(repo, plugin, given, values):
    assert echoed(declared(repo, {"like": "helm", **plugin}, "echo", **given)) == values


def test_a_plugin_may_name_the_release_and_its_namespace(repo):
    [found] = declared(
        repo, {"like": "helm"}, "echo", HELM_ARGS="-n own --name-template a --no-hooks"
    )
    assert (found["metadata"]["name"], found["data"]["namespace"]) == ("a", "own")


@pytest.mark.parametrize(
    ("plugin", "path", "names"),
    [
        ({"like": "directory"}, "plain", ["a"]),
        ({"like": "directory", "options": ["--recurse"]}, "plain", ["a", "b"]),
        (
            {"like": "kustomize", "options": ["--load-restrictor", "LoadRestrictionsNone"]},
            "overlay",
            ["k-a"],
        ),
    ],
)
def test_the_placeholders_of_a_vault_stay(repo, plugin, path, names):
    found = declared(repo, plugin, path, key="oth*")
    assert [body["metadata"]["name"] for body in found] == names
    assert found[0]["data"] == VAULTED["data"]
    changed = {"plain/a.yaml": VAULTED | {"data": {"password": "<path:shop/db#other>"}}}
    assert "  web: changed: 1\n" in output_of(review(repo, None, changed))


_KNOWN = "--values, --namespace, --name-template, --set, --set-string, --set-json, --set-literal, --include-crds, --no-hooks, --skip-tests, --skip-schema-validation"


@pytest.mark.parametrize(
    ("like", "given", "words"),
    [
        (
            "helm",
            {"HELM_ARGS": "--post-renderer=sh"},
            f"its plugin is given --post-renderer, and only these are understood: {_KNOWN}",
        ),
        (
            "helm",
            {"HELM_ARGS": "hunter2"},
            f"its plugin is given a word that is no flag, and only these are understood: {_KNOWN}",
        ),
        (
            "helm",
            {"HELM_ARGS": "-f ../../a.yaml"},
            "leads out of the repository, which a path or link may not",
        ),
        (
            "directory",
            {"COLOUR": "red"},
            "it gives its plugin COLOUR, which could change the render; use $ARGOCD_ENV_COLOUR in the plugin's options, or add this to fixups.yaml:\nrepository:\n  plugins:\n    other:\n      like: directory\n      ignore:\n      - COLOUR",
        ),
        ("helm", {"parameters": [{"name": "a.b", "string": "c"}]}, "      - a.b"),
        ("helm", {"parameters": [{"string": "c"}]}, "a parameter of its plugin has no name"),
    ],
)
def test_what_an_app_gives_its_plugin_is_understood_or_an_error(repo, like, given, words):
    assert declared(repo, {"like": like}, "echo", **given).endswith(words)


@pytest.mark.parametrize(
    ("path", "guess"),
    [
        ("echo", "like: helm"),
        ("overlay", "like: kustomize"),
        ("plain", "like: directory"),
        ("cue", "command:\n      - PROGRAM"),
    ],
)
def test_an_undeclared_plugin_is_guessed_at_only_in_its_error(repo, path, guess):
    assert rendered(repo, FILES | using(path) | {"cue/a.cue": ""})["web"] == (
        "its plugin 'other' is not rendered; to say what it does, add this to fixups.yaml:\n"
        f"repository:\n  plugins:\n    other:\n      {guess}"
    )


@pytest.mark.parametrize("options", [{"plugin_names": "other"}, {}])
def test_this_plugin_under_another_name(repo, options):
    files = (
        FILES
        | using("plain")
        | settings(plugins={} if options else {"other": {"like": "helmfile"}})
    )
    assert rendered(repo, files, **options)["web"][0]["metadata"]["namespace"] == "shop"


_PRINTS = "echo \"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: 'is %s'}}\""


def test_a_command_gets_argo_cds_variables_and_the_apps_folder(repo):
    script = _PRINTS % "$ARGOCD_APP_NAME $ARGOCD_ENV_A $PARAM_B $KUBE_VERSION ${PWD##*/}"
    parameters = [{"name": "b", "string": "two"}]
    found = declared(
        repo, {"command": ["sh", "-c", script]}, "plain", A="one", parameters=parameters
    )
    assert echoed(found, "a") == "is web one two 1.34.0 plain"


@pytest.mark.parametrize(
    ("script", "programs", "words"),
    [
        ("$(cat ../colour)", ["cat"], "+ a: is green"),
        (
            "$(cat ../colour || echo refused; read c < ../colour; echo $c)",
            [],
            "+ a: is refused green",
        ),
        ("$(cat OUTSIDE ../colour) <$TOKEN>", ["cat"], "+ a: is green <>"),
    ],
)
def test_in_a_review_a_command_runs_in_the_sandbox(repo, tmp_path, script, programs, words):
    (outside := tmp_path / "outside").write_text("leaked")
    text = f"#!/bin/sh\n{_PRINTS % script.replace('OUTSIDE', str(outside))}\n"
    plugin = {"command": ["./render"], "programs": programs}
    files = (
        using("web")
        | {"web/render": text, "colour": "blue\n"}
        | settings(plugins={"other": plugin})
    )
    assert words in output_of(review(repo, files, {"colour": "green\n"}, env={"TOKEN": "leaked"}))


def test_a_command_that_fails_or_is_missing_fails_its_app(repo):
    assert (
        declared(repo, {"command": ["sh", "-c", "echo no >&2; exit 3"]}, "plain")
        == "sh failed with exit status 3:\nno"
    )
    assert (
        declared(repo, {"command": ["absent"]}, "plain")
        == "cannot find absent; install it on PATH, or name it with a path in fixups.yaml"
    )


def test_no_render_sees_what_another_has_written(repo):
    script = (
        _PRINTS % "$(cat ../colour; ls .. | tr -d '\\n')"
        + "; echo red > ../colour; mkdir -p ../new/a; rm -r ../gone"
    )
    apps = stream(*(app(name, "web", plugin={"name": "other"}) for name in "abc"))
    files = {"web/a.yaml": apps, "colour": "blue ", "gone/a": ""}
    found = rendered(
        repo, files | settings(plugins={"other": {"command": ["sh", "-c", script]}}), jobs=1
    )
    assert [echoed(objects, "a") for objects in found.values()] == [
        "is blue colourfixups.yamlgoneweb"
    ] * 3


def test_a_copy_is_used_again_but_never_by_two_at_once(tmp_path):
    tree, folders = Tree(str(commit(tmp_path / "repo", {"a/b": "c"}))), iter("xyz")
    copies = WholeCopies(lambda: str(tmp_path / next(folders)))
    with copies.borrowed(tree) as first, copies.borrowed(tree) as second:
        assert first != second
        (tmp_path / "y/a/b").unlink()
        (tmp_path / "y/a/b").mkdir()
    with copies.borrowed(tree) as again:
        assert again == second and (tmp_path / "y/a/b").read_text() == "c"
        (tmp_path / "y/a/b").write_text("d")
        (tmp_path / "y/new").touch()
    with copies.borrowed(tree), copies.borrowed(tree):
        assert (tmp_path / "y/a/b").read_text() == "c" and not (tmp_path / "y/new").exists()


def test_the_plugin_evaluates_jsonnet_as_a_directory_source_does(repo):
    need("jsonnet")
    text = "function(a, b) {apiVersion: 'v1', kind: 'A', metadata: {name: 'a'}, all: [a, b, std.extVar('c'), std.extVar('d'), import 'e.libsonnet']}"
    maps = {
        "tlas": {"a": "1"},
        "tla-code": {"b": "1"},
        "ext-vars": {"c": "$ARGOCD_APP_NAME"},
        "ext-code": {"d": "true"},
    }
    parameters = [{"name": f"jsonnet-{name}", "map": given} for name, given in maps.items()]
    parameters.append({"name": "jsonnet-libs", "array": ["first", "/last"]})
    files = {"web/a.jsonnet": text, "first/e.libsonnet": "'first'", "last/e.libsonnet": "'last'"}
    [found] = rendered(repo, files | using("web", "manifest-fixups", parameters))["web"]
    assert (
        found["all"] == ["1", 1, "web", True, "last"] and found["metadata"]["namespace"] == "shop"
    )


@pytest.mark.parametrize(
    ("text", "jsonnet", "words"),
    [
        ("importstr '/etc/passwd'", {}, "/etc/passwd: leads out of the repository"),
        (
            "importstr '\\u002fetc/passwd'",
            {},
            "web/a.jsonnet: the path of an import has an escape; write it plainly",
        ),
        ("{}", {"libs": ["../.."]}, "../..: leads out of the repository"),
        (
            "{}",
            {"tlas": [{"name": "a", "value": "importstr '/etc/passwd'", "code": True}]},
            "the code of a has an import; move that into a file",
        ),
        (
            "error 'no'",
            {},
            "jsonnet failed with exit status 1:\nRUNTIME ERROR: no\n        web/a.jsonnet",
        ),
    ],
)
def test_jsonnet_that_fails_or_would_read_elsewhere(repo, text, jsonnet, words):
    need("jsonnet")
    files = {"a.yaml": app("web", directory={"jsonnet": jsonnet}), "web/a.jsonnet": text}
    assert rendered(repo, files)["web"].startswith(words)
