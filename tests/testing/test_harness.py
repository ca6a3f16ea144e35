import re
import shutil
import sys

import pytest
from support import (
    EXAMPLES,
    FIXTURES,
    crd,
    deployment,
    execute,
    need,
    obj,
    output_of,
    stream,
    write_tree,
)

import manifest_fixups as mf
from manifest_fixups import testing

WEB = mf.Manifest([deployment(initContainers=[{"name": "first", "image": "busybox"}]), crd("Tree")])


def fails(message):
    return pytest.raises(AssertionError, match=re.escape(message))


def run_pytest(folder, *arguments):
    return execute(
        sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments, cwd=folder
    )


def test_the_plugin_loads_nothing_for_a_run_that_does_not_use_it(tmp_path):
    test = "import sys\ndef test(request):\n  assert request.config.pluginmanager.has_plugin('manifest_fixups')\n"
    test += "  assert not {'yaml', 'pydantic', 'manifest_fixups.kube'} & set(sys.modules)\n"
    assert "1 passed" in output_of(run_pytest(write_tree(tmp_path, {"test_a.py": test})))


def test_the_helmfile_and_plugin_fixtures(render_helmfile, run_cmp):
    need("helmfile", "helm")
    rendered = render_helmfile(EXAMPLES / "helmfile", args=["-l", "tier=web"])
    testing.assert_values(rendered.select(kind="Deployment"), {"/metadata/namespace": "storefront"})
    testing.assert_passes_check(
        run_cmp(EXAMPLES / "argocd/plugin.yaml", EXAMPLES / "helmfile").manifest, strict=True
    )


def test_helpers():
    assert [container["name"] for container in testing.containers(WEB)] == ["first", "main"]
    assert testing.images(WEB) == ["busybox", "nginx:1.27"]
    secret = mf.Resource.from_dict(
        obj("Secret", "s", data={"a": "eA==", "b": "/w=="}, stringData={"c": "y"})
    )
    assert testing.secret_data(secret) == {"a": "x", "b": b"\xff", "c": "y"}


def test_failures_show_the_object_the_path_and_both_values():
    with fails(
        "Deployment/web /spec/template/spec/containers/0/image: got 'nginx:1.27', expected 'x'"
    ):
        testing.assert_values(
            WEB.select(name="web"), {"/spec/template/spec/containers/*/image": "x"}
        )
    with fails("/spec/none/*: got <absent>"):
        testing.assert_values(WEB, {"/spec/none/*": 1})
    with fails("no object"):
        testing.assert_values(WEB.select(kind="Job"), {"/a": 1})
    with fails("Secret/s /v: got 1, expected True\n<Resource Secret/t> is missing"):
        testing.assert_same(
            stream(obj("Secret", "s", v=1)), stream(obj("Secret", "t"), obj("Secret", "s", v=True))
        )
    with fails("Secret/s /v: got 1, expected 2"):
        assert mf.Manifest([obj("Secret", "s", v=1)]) == mf.Manifest([obj("Secret", "s", v=2)])
    with fails("[missing-namespace]"):
        testing.assert_passes_check(WEB)


def test_assert_transform():
    def counts(manifest):
        with manifest.one(name="web").edit() as body:
            body["n"] = body.get("n", 0) + 1

    label = mf.Labels({"name": "web"}, set={"a": "1", "b": "2"})
    both = {"/metadata/labels/a": "1", "/metadata/labels/b": "2"}
    testing.assert_transform(label, WEB, changes={"Deployment/web": both})
    testing.assert_transform(mf.Drop({"name": "web"}), WEB, removed=["Deployment/web"])
    with fails("Deployment/web /metadata/labels: got {'a': '1', 'b': '2'}"):
        testing.assert_transform(
            label, WEB, changes={"Deployment/web": {"/metadata/labels/a": "1"}}
        )
    with fails("/kind: did not change"):
        testing.assert_transform(
            label, WEB, changes={"Deployment/web": {**both, "/kind": "Deployment"}}
        )
    with fails("removed: got ['Deployment/web'], expected []"):
        testing.assert_transform(mf.Drop({"name": "web"}), WEB)
    with fails("not idempotent: Deployment/web /n: got 2, expected 1"):
        testing.assert_transform(counts, WEB, changes={"Deployment/web": {"/n": 1}})


def test_a_stored_snapshot_with_hashed_secrets_still_matches():
    def objects(password):
        url = f"postgres://admin:{password}@db/shop"
        values = {"data": {"user": "YWRtaW4="}, "stringData": {"password": password}}
        settings = obj("ConfigMap", "settings", data={"url": url, "API_TOKEN": "in-no-secret"})
        return mf.Manifest([obj("Secret", "db", "shop", **values), settings])

    testing.assert_snapshot(objects("correct-horse"), FIXTURES / "snapshot-v1-hashed.yaml")
    with fails("password: got '<hash "):
        testing.assert_snapshot(objects("another-horse"), FIXTURES / "snapshot-v1-hashed.yaml")


def test_a_stored_snapshot_is_compared_by_meaning():
    objects = mf.Manifest(
        [obj("Secret", "s", data={"password": "random"}), obj("ConfigMap", "c", immutable=True)]
    )
    testing.assert_snapshot(
        objects, FIXTURES / "snapshot-v1.yaml", mask={"Secret/*": "/data/pass*"}
    )
    with fails("/data/password: got '<hash "):
        testing.assert_snapshot(objects, FIXTURES / "snapshot-v1.yaml")
    with fails("matches nothing"):
        testing.assert_snapshot(
            objects, FIXTURES / "snapshot-v1.yaml", mask={"Secret/*": "/dtaa/*"}
        )


def login(password):
    url = f"postgres://shop:{password}@db"
    held = obj("Secret", "held", stringData={"password": password})
    return mf.loads(
        f"# was {password}\n"
        + mf.dumps(
            mf.Manifest(
                [
                    obj(
                        "Secret", "s", annotations={"copy": url}, stringData={"password": password}
                    ),
                    obj(
                        "ConfigMap",
                        "c",
                        data={"url": url, "manifest": mf.dumps(mf.Manifest([held]))},
                    ),
                    obj("shop.example/v1/Holder", "h", spec={"object": held}),
                ]
            )
        ).removeprefix("---\n")
    )


def test_a_snapshot_holds_no_secret_and_still_notices_that_one_changed(tmp_path):
    testing.assert_snapshot(login("hunter-two"), tmp_path / "s.yaml", update=True)
    assert "hunter" not in (tmp_path / "s.yaml").read_text()
    testing.assert_snapshot(login("hunter-two"), tmp_path / "s.yaml")
    with fails("Secret/s /stringData/password: got '<hash ") as failure:
        testing.assert_snapshot(login("hunter-three"), tmp_path / "s.yaml")
    assert "hunter" not in str(failure.value)


def test_a_snapshot_that_holds_the_values_matches_and_an_update_takes_them_out(tmp_path):
    mf.dump(login("hunter-two"), tmp_path / "s.yaml")
    testing.assert_snapshot(login("hunter-two"), tmp_path / "s.yaml")
    with fails("/stringData/password"):
        testing.assert_snapshot(login("hunter-three"), tmp_path / "s.yaml")
    testing.assert_snapshot(login("hunter-two"), tmp_path / "s.yaml", update=True)
    assert "hunter" not in (tmp_path / "s.yaml").read_text()


def test_a_missing_snapshot_fails_until_it_is_written(tmp_path):
    need("helm")
    suite = shutil.copytree(
        EXAMPLES / "chart-tests", tmp_path / "suite", ignore=shutil.ignore_patterns("__*")
    )
    assert "there is no snapshot" in run_pytest(suite, "-k", "defaults").stdout
    output_of(run_pytest(suite, "-k", "defaults", "--update-manifests"))
    assert "5 passed" in output_of(run_pytest(suite, "-n2"))


def test_a_slip_cannot_make_a_test_that_checks_nothing(tmp_path, render_chart):
    need("helm")
    with fails("no object"):
        testing.assert_snapshot(WEB.select(kind="Deploymnt"), tmp_path / "s.yaml", update=True)
    with fails("/spec/contaners/*/image"):
        testing.assert_values(WEB, {"/spec/contaners/*/image": testing.ABSENT})
    with pytest.raises(mf.ConfigError, match="must be a string"):
        render_chart(EXAMPLES / "chart-tests/chart", kube_version=1.30)
    with pytest.raises(TypeError, match="step by step"):
        WEB.one(name="web").get("/spec/replicas")
    with pytest.raises(TypeError, match="kind='Deployment'"):
        WEB.one("Deployment")
