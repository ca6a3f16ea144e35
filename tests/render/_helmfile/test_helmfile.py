import os
import signal

import pytest
from support import (
    EXAMPLES,
    cli,
    crd,
    eventually,
    execute,
    has_ended,
    interrupted,
    names,
    need,
    obj,
    output_of,
    refusal_of,
    stream,
    with_a_terminal,
    write_tree,
)

import manifest_fixups as mf
from manifest_fixups import render

EXAMPLE = EXAMPLES / "helmfile"
APP, PRICING = str(EXAMPLE / "charts/app"), str(EXAMPLE / "charts/pricing")


@pytest.fixture(autouse=True)
def _programs():
    need("helmfile", "helm", "kustomize")


def release(name, namespace=None, chart=APP, **more):
    return {"name": name, "chart": chart, **({"namespace": namespace} if namespace else {}), **more}


def hooked(script):
    hook = {"events": ["prepare"], "command": "sh", "args": ["-c", script]}
    return {"helmfile.yaml": {"releases": [release("a", "a", hooks=[hook])]}}


def places(manifest, kind="Deployment"):
    return [(resource.name, resource.namespace) for resource in manifest.select(kind=kind)]


def test_every_object_gets_its_own_releases_namespace(helm):
    manifest = render.helmfile(EXAMPLE, helm_binary=helm)
    assert places(manifest) == [("web", "storefront"), ("worker", "backoffice")]
    assert manifest.one(release="worker", hook="pre-install").namespace == "backoffice"
    assert manifest.one(kind="ClusterRoleBinding").get("subjects", 0, "namespace") == "pricing"
    assert manifest.one(kind="CustomResourceDefinition").origin.release == "pricing"
    assert manifest.one(kind="PriceBook").namespace is None  # by another release's CRD
    assert not manifest.warnings


def test_a_tangled_helmfile_renders_the_same_every_time(tmp_path, helm):
    first = [
        release("web", "one"),
        release("web", "two"),
        release("loose"),
        release("off", installed=False),
    ]
    nested = [
        release("raw", "three", "./raw"),
        release("built", "four", "./built"),
        release("forced", "five", forceNamespace="five"),
        *(release(name, name, PRICING) for name in ("p1", "p2")),
    ]
    folder = write_tree(
        tmp_path / "with space",
        {
            "helmfile.d/1.yaml": {"releases": first},
            "helmfile.d/2.yaml": {"helmfiles": ["../sub/helmfile.yaml"]},
            "sub/helmfile.yaml": {"releases": nested},
            "sub/raw/a.yaml": stream(obj("Service", "raw")),
            "sub/built/kustomization.yaml": "resources: [a.yaml]\n",
            "sub/built/a.yaml": stream(obj("Service", "built")),
        },
    )
    one, two = (
        output_of(cli("helmfile", "-n", "rest", "--helm-binary", helm, cwd=folder)) for _ in "12"
    )
    manifest = mf.loads(one)
    assert one == two
    assert "# release-" not in one
    assert places(manifest) == [
        ("web", "one"),
        ("web", "two"),
        ("loose", "rest"),
        ("forced", "five"),
    ]
    assert places(manifest, "Service") == [("raw", "three"), ("built", "four")]
    assert manifest.one(name="loose-settings").get("data", "home") == "rest"
    assert len(manifest.select(kind="CustomResourceDefinition")) == 1


def test_environments_and_selectors_go_after_the_dashes(tmp_path):
    state = "environments:\n  prod: {}\n---\nreleases:\n" + "".join(
        f"- {{name: {n}, namespace: '{{{{ .Environment.Name }}}}',"
        f" chart: {APP}, labels: {{tier: {n}}}}}\n"
        for n in ("web", "db")
    )
    write_tree(tmp_path, {"helmfile.yaml.gotmpl": state})
    output = output_of(cli("helmfile", "--", "-e", "prod", "-l", "tier=web", cwd=tmp_path))
    assert places(mf.loads(output)) == [("web", "prod")]
    assert "go after --" in refusal_of(cli("helmfile", "-e", "prod"), 2)
    assert "--output-dir" in refusal_of(cli("helmfile", "--", "--output-dir", "x", cwd=tmp_path), 2)


def test_differing_copies_of_a_crd_are_an_error(tmp_path):
    files = {f"{name}/crd.yaml": stream(crd("Tree", name)) for name in ("Cluster", "Namespaced")}
    releases = [
        release("a", "a", "./Cluster"),
        release("b", "b", "./Namespaced"),
        release("c", "c", "./Cluster"),
    ]
    write_tree(tmp_path, {**files, "helmfile.yaml": {"releases": releases}})
    with pytest.raises(mf.TransformError, match=r"<release b/b>.*<release a/a>.*and differs"):
        render.helmfile(tmp_path)
    assert len(render.helmfile(tmp_path, inject_namespaces=False)) == 2


@pytest.mark.parametrize("declared", [True, False])
def test_the_chosen_helm_binary_renders(tmp_path, declared):
    state = (
        f"releases:\n- {{name: a, namespace: a, chart: {APP}}}\n"
        + "helmBinary: ./mine\n" * declared
    )
    write_tree(
        tmp_path,
        {"helmfile.yaml": state, "mine": '#!/bin/sh\necho "$1" >> "$0.log"\nexec helm "$@"\n'},
    )
    output_of(cli("helmfile", "--", *([] if declared else ["-b", "./mine"]), cwd=tmp_path))
    assert "template" in (tmp_path / "mine.log").read_text()


def test_a_failing_release_leaves_stdout_empty(tmp_path, helm):
    files = {
        "helmfile.yaml": {"releases": [release("good", "a"), release("bad", "b", "./bad")]},
        "bad/Chart.yaml": {"apiVersion": "v2", "name": "bad", "version": "1.0.0"},
        "bad/templates/a.yaml": '{{ fail "size is required" }}',
    }
    message = refusal_of(cli("helmfile", "--helm-binary", helm, cwd=write_tree(tmp_path, files)))
    assert "size is required" in message
    assert "release-" not in message and "helm-shim" not in message


@pytest.mark.parametrize("flag", ["--helm-binary", "--helmfile-binary"])
def test_a_missing_program_is_named_with_its_flag(flag):
    message = refusal_of(cli("helmfile", flag, "no-such-program", cwd=EXAMPLE))
    assert "cannot find no-such-program" in message and flag in message


def test_a_timeout_leaves_no_process_and_no_file(tmp_path):
    write_tree(
        tmp_path,
        hooked("mktemp; (sleep 600 & echo $! > orphan); echo $$ > hook; exec env -i sleep 600"),
    )
    (scratch := tmp_path / "scratch").mkdir()
    assert "timeout of 6 s" in refusal_of(
        cli("helmfile", "--timeout=6", cwd=tmp_path, env={"TMPDIR": scratch})
    )
    eventually(lambda: has_ended(tmp_path / "orphan") and has_ended(tmp_path / "hook"))
    assert os.listdir(scratch) == []


def test_termination_leaves_no_process_and_no_file(tmp_path):
    write_tree(tmp_path, hooked("echo $$ > hook; echo > started; sleep 600"))
    (scratch := tmp_path / "scratch").mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    assert interrupted(
        ["helmfile"], signal.SIGTERM, (tmp_path / "started").exists, cwd=tmp_path, env=environment
    ) == (b"", 143)
    eventually(lambda: has_ended(tmp_path / "hook"))
    assert os.listdir(scratch) == []


def test_termination_ends_a_render_that_outlasts_helmfile(tmp_path):
    pid = tmp_path / "pid"
    files = {
        "helmfile.yaml": {"releases": [release("a", "a", chart="./slow")]},
        "slow/Chart.yaml": {"apiVersion": "v2", "name": "slow", "version": "1.0.0"},
        "slow/templates/a.yaml": "{{ range until 100000 }}" * 2 + "{{ end }}" * 2,
        "wrapper": f'#!/bin/sh\necho $$ > "{pid}"\nexec helmfile "$@"\n',
        "scratch/keep": "",
    }

    def is_rendering():
        commands = execute("ps", "-Aww", "-o", "args=").stdout.splitlines()
        return any("helm template" in each and str(tmp_path) in each for each in commands)

    assert interrupted(
        ["helmfile", "--jobs=2", "--helmfile-binary=./wrapper"],
        signal.SIGTERM,
        lambda: pid.exists() and pid.read_text() and has_ended(pid) and is_rendering(),
        to_a_worker=True,
        cwd=write_tree(tmp_path, files),
        env={**os.environ, "TMPDIR": str(tmp_path / "scratch")},
    ) == (b"", 143)
    eventually(lambda: not is_rendering())


def test_a_terminal_sees_progress():
    stdout, shown = with_a_terminal("helmfile", cwd=EXAMPLE)
    assert b"Rendered worker" in shown
    assert "Deployment/worker" in names(mf.loads(stdout))


def test_an_old_helmfile_is_named_as_the_cause(tmp_path):
    old = "#!/bin/sh\necho 'unknown flag: --sequential-helmfiles' >&2; exit 1\n"
    done = cli("helmfile", "--helmfile-binary=./old", cwd=write_tree(tmp_path, {"old": old}))
    assert "helmfile 1.3.0 or newer is needed" in refusal_of(done)


def test_override_namespace_moves_every_release_and_tells_its_chart(tmp_path):
    releases = [
        release("web", "prod"),
        release("forced", "b", forceNamespace="b"),
        release("dns", "kube-system"),
    ]
    write_tree(tmp_path, {"helmfile.yaml": {"releases": releases}})
    moved = mf.loads(
        output_of(cli("helmfile", "-n", "pr-12", "--override-namespace", cwd=tmp_path))
    )
    assert places(moved) == [("web", "pr-12"), ("forced", "pr-12"), ("dns", "kube-system")]
    assert [r.get("data", "home") for r in moved.select(kind="ConfigMap")] == [
        "pr-12",
        "pr-12",
        "kube-system",
    ]
