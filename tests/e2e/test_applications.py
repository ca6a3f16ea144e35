"""`apps` beside a real Argo CD, on a repository that uses every option and generator."""

import json
import tempfile
from functools import partial
from pathlib import Path

import gitops
import live_argocd
import pytest
from records import hold_to_record
from repositories import PASSWORD, USERNAME
from support import COMMAND, EXAMPLES, execute, obj, output_of, stream, write_tree

import manifest_fixups as mf

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("applications")]


@pytest.fixture(scope="module")
def argocd(may_run_argocd):
    """No other test's apps are in this one."""
    plugins = {"named": (EXAMPLES / "argocd/plugin.yaml", {})}
    with (
        tempfile.TemporaryDirectory() as folder,
        live_argocd.running(Path(folder), plugins) as live,
    ):
        live.start_generating()
        yield live


def elsewhere(argocd, url):
    """Apps of a Helm repository, of another git repository, and of the plugin."""
    charts = argocd.repositories / "charts"
    write_tree(charts, gitops.chart("echo"))
    output_of(execute("helm", "package", "echo", cwd=charts))
    output_of(execute("helm", "repo", "index", ".", cwd=charts))
    login = {"url": f"{live_argocd.GIT_URL}/charts", "username": USERNAME, "password": PASSWORD}
    labels = {"argocd.argoproj.io/secret-type": "repository"}
    argocd.apply(obj("Secret", "charts", "argocd", labels, stringData={"type": "helm", **login}))
    add = [
        "helm",
        "repo",
        "add",
        "own",
        login["url"],
        f"--username={USERNAME}",
        f"--password={PASSWORD}",
    ]
    output_of(execute(*argocd.inside, *add))
    write_tree(argocd.repositories / "other.git", gitops.chart("echo", values={"other": 1}))
    pulled = {"repoURL": login["url"], "chart": "echo", "targetRevision": "1.*"}
    sources = [
        pulled | {"helm": {"valueFiles": ["$v/values/b.yaml"]}},
        {"repoURL": url, "ref": "v"},
    ]
    parameters = [
        {"name": "values", "string": "a: 1"},
        {"name": "values-files", "array": ["/values/a.yaml"]},
    ]
    return [
        gitops.app("pulled", spec={"sources": sources}),
        gitops.app("fetched", "echo", url=argocd.commit("other")),
        gitops.app(
            "plugin", "echo", url=url, plugin={"name": "manifest-fixups", "parameters": parameters}
        ),
    ]


def test_the_recorded_renders_of_every_option_and_generator(argocd, tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_CONFIG_HOME", str(tmp_path / "helm"))
    url, folder = f"{live_argocd.GIT_URL}/platform.git", argocd.repositories / "platform.git"
    gitops.commit_every_option(folder, url)
    gitops.commit(folder, {"apps/more.yaml": stream(*elsewhere(argocd, url))})
    argocd.apply(*(each.read() for each in mf.load(folder / "roots", folder / "apps")))

    def conditions():
        sets = argocd.get("-nargocd", "applicationsets")["items"]
        return {e["metadata"]["name"]: e.get("status", {}).get("conditions") for e in sets}

    live_argocd.wait_for(lambda: all(conditions().values()))
    theirs = {
        name: None
        for name, said in conditions().items()
        if any((each["type"], each["status"]) == ("ErrorOccurred", "True") for each in said)
    }
    for each in argocd.get("-nargocd", "applications")["items"]:
        objects = argocd.manifests(name := each["metadata"]["name"])
        theirs[name] = objects and gitops.comparable(objects, folder)

    def is_refused(name):
        status = argocd.get("-nargocd", "applications", name).get("status", {})
        return any(each["type"].endswith("Error") for each in status.get("conditions", ()))

    # The API renders some specs that the controller refuses.
    for name in [name for name in theirs if name.startswith("refused-")]:
        live_argocd.wait_for(partial(is_refused, name))
        theirs[name] = None
    needs_more = ("root", "pulled", "fetched", "plugin")
    hold_to_record("applications", {k: v for k, v in theirs.items() if k not in needs_more})

    helper = f'!f() {{ echo username={USERNAME}; echo password="$LOGIN"; }}; f'
    login = {
        "GIT_CONFIG_COUNT": 1,
        "GIT_CONFIG_KEY_0": "credential.helper",
        "GIT_CONFIG_VALUE_0": helper,
        "LOGIN": PASSWORD,
    }
    flags = ["-f", "roots", "--format=json", "--output-dir", tmp_path / "out"]
    done = execute(*argocd.inside, *COMMAND, "apps", *flags, cwd=folder, env=login, timeout=300)
    ours = {
        each["name"]: None
        if each["error"]
        else gitops.comparable([r.read() for r in mf.load(tmp_path / "out" / each["name"])], folder)
        for each in json.loads(done.stdout)
    }
    wrong = {
        name: (theirs.get(name, "absent"), ours.get(name, "absent")) for name in {*theirs, *ours}
    }
    wrong = [f"{name}:\n  {a}\n  {b}" for name, (a, b) in sorted(wrong.items()) if a != b]
    assert not wrong, "\n".join([*wrong, done.stderr])
    print(f"{len(theirs)} apps, of which {sum(not each for each in theirs.values())} fail")
    assert sum(map(bool, theirs.values())) > 70 and sum(not each for each in theirs.values()) < 18


def test_the_recorded_verdicts_of_projects(argocd):
    argocd.apply(*(body for body, _ in gitops.PROJECT_CASES.values()))
    argocd.apply(*(member for _, member in gitops.PROJECT_CASES.values()))

    def conditions():
        apps = argocd.get("-nargocd", "applications")["items"]
        own = (each for each in apps if each["metadata"]["name"] in gitops.PROJECT_CASES)
        return {e["metadata"]["name"]: e.get("status", {}).get("conditions") for e in own}

    # An app that is permitted has a condition too, since its repository does not exist.
    live_argocd.wait_for(lambda: all(conditions().values()))
    said = conditions()
    argocd.kubectl("delete", "-nargocd", "applications", "--wait=false", *said)
    hold_to_record(
        "projects",
        {name: all(c["type"] != "InvalidSpecError" for c in found) for name, found in said.items()},
    )
