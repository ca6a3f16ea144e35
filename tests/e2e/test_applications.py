"""`apps` beside a real Argo CD, on a repository that uses every option and generator."""

import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import gitops
import live_argocd
import pytest
from blind_apps import blind_files
from records import hold_to_record
from repositories import PASSWORD, USERNAME, make_certificate
from support import COMMAND, EXAMPLES, ROOT, execute, obj, output_of, stream, write_tree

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
    """Apps of a Helm repository, an OCI registry, another git repository and the plugin."""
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
    write_tree(charts / "plain", {"deep/a.yaml": obj("ConfigMap", "of-an-artifact")})
    output_of(execute("tar", "czf", "../plain-1.0.0.tar.gz", "deep", cwd=charts / "plain"))
    server = [sys.executable, ROOT / "scripts/repositories.py", argocd.repositories, 8443]
    argocd.start("registry", [*server, make_certificate(argocd.folder / "registry")])
    registry, labels = "127.0.0.1:8443/charts", {"argocd.argoproj.io/secret-type": "repository"}
    for name, own in {
        "of-charts": {"type": "helm", "url": registry, "enableOCI": "true"},
        **{name: {"type": "oci", "url": f"oci://{registry}/{name}"} for name in ("echo", "plain")},
    }.items():
        own |= {"name": name, "insecure": "true"}
        argocd.apply(obj("Secret", name, "argocd", labels, stringData=own))
    in_registry = {
        "chart": {"repoURL": registry, "chart": "echo", "targetRevision": "1.0.0"},
        "by-its-url": {"repoURL": f"oci://{registry}/echo", "path": ".", "targetRevision": "1.x"},
        "named": {"repoURL": f"oci://{registry}/echo", "chart": "other", "targetRevision": "1.0.0"},
        "artifact": {
            "repoURL": f"oci://{registry}/plain",
            "path": "deep",
            "targetRevision": "1.0.0",
        },
        "no-tag": {"repoURL": f"oci://{registry}/plain", "path": "deep", "targetRevision": "2.0.0"},
    }
    return [
        *(gitops.app(f"remote-{name}", spec={"source": own}) for name, own in in_registry.items()),
        gitops.app("remote-pulled", spec={"sources": sources}),
        gitops.app("remote-fetched", "echo", url=argocd.commit("other")),
        gitops.app(
            "plugin", "echo", url=url, plugin={"name": "manifest-fixups", "parameters": parameters}
        ),
    ]


def test_the_recorded_renders_of_every_option_and_generator(argocd, tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_CONFIG_HOME", str(tmp_path / "helm"))
    url, folder = f"{live_argocd.GIT_URL}/platform.git", argocd.repositories / "platform.git"
    seed = os.environ.get("SEED")  # `make combinations` sets it. The record is of another seed.
    gitops.commit_every_option(folder, url, blind_files(url, *([seed, 80] if seed else [])))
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
    if not seed:
        local = (name for name in theirs if not name.startswith(("root", "remote-", "plugin")))
        hold_to_record("applications", {name: theirs[name] for name in local})

    helper = f'!f() {{ echo username={USERNAME}; echo password="$LOGIN"; }}; f'
    login = {
        "GIT_CONFIG_COUNT": 1,
        "GIT_CONFIG_KEY_0": "credential.helper",
        "GIT_CONFIG_VALUE_0": helper,
        "LOGIN": PASSWORD,
        "SSL_CERT_FILE": argocd.folder / "registry/tls.crt",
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
    assert sum(map(bool, theirs.values())) > 4 * sum(not each for each in theirs.values())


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
