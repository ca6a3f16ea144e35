import shutil
import sys
from pathlib import Path

import pytest
from gitops import app, commit, git
from support import FIXTURES, cli, execute, need, obj, output_of, refusal_of, stream, write_tree

import manifest_fixups as mf

ROLE = "rbac.authorization.k8s.io/v1/ClusterRole"


def state(folder):
    return {each.name: (each.stat().st_mtime_ns, each.read_text()) for each in folder.iterdir()}


def test_names_are_safe_and_distinct_and_a_second_run_touches_nothing(tmp_path):
    names = ["a", "A", "a:b", "a0b", "../up", "x" * 300, "x" * 301, "a"]
    text = stream(*(obj(ROLE, name) for name in names), obj("ConfigMap", "web", "shop"))
    output_of(cli("--output-dir", tmp_path, stdin=text))
    first = state(tmp_path)
    assert len({name.lower() for name in first}) == len(names) + 2
    assert "shop_configmap_web.yaml" in first and len(mf.load(tmp_path)) == len(names) + 1
    output_of(cli("--output-dir", tmp_path, stdin=text))
    assert state(tmp_path) == first


def test_only_its_own_files_are_replaced_or_removed(tmp_path):
    (tmp_path / "_configmap_mine.yaml").write_text("mine")
    mf.dump_folder(mf.Manifest([obj("ConfigMap", "a")]), tmp_path)
    mf.dump_folder(mf.Manifest([obj("ConfigMap", "b")]), tmp_path)
    assert sorted(p.name for p in tmp_path.glob("*.yaml")) == [
        "_configmap_b.yaml",
        "_configmap_mine.yaml",
    ]
    assert "in the way" in refusal_of(
        cli("--output-dir", tmp_path, stdin=stream(obj("ConfigMap", "mine")))
    )


def test_a_failure_halfway_leaves_the_folder_as_it_was(tmp_path, monkeypatch):
    mf.dump_folder(mf.Manifest([obj("ConfigMap", "a")]), tmp_path)
    before, rename = state(tmp_path), Path.replace

    def failing(source, target):
        if target.name == "_configmap_c.yaml":
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(mf.OutputError, match="No space"):
        mf.dump_folder(mf.Manifest([obj("ConfigMap", "b"), obj("ConfigMap", "c")]), tmp_path)
    assert state(tmp_path) == before


KILLED_AT_A_STEP = """
import itertools, os, sys
from manifest_fixups.cli import main
steps = itertools.count()
sys.addaudithook(
    lambda event, _: event in ("os.rename", "os.remove") and next(steps) == {} and os.kill(os.getpid(), 9)
)
main(["--output-dir", "out"])
"""


@pytest.mark.parametrize("step", range(7))
def test_after_a_kill_no_file_is_missing_and_the_next_run_leaves_its_own_alone(tmp_path, step):
    def config_maps(names, value):
        return stream(*(obj("ConfigMap", name, data={"v": value}) for name in names))

    output_of(cli("--output-dir=out", stdin=config_maps("abc", "1"), cwd=tmp_path))
    program = KILLED_AT_A_STEP.format(step)
    done = execute(sys.executable, "-c", program, stdin=config_maps("abd", "2"), cwd=tmp_path)
    assert done.returncode == -9
    assert {"a", "b"} <= {each.name for each in mf.load(tmp_path / "out")}
    output_of(cli("--output-dir=out", stdin=config_maps("b", "3"), cwd=tmp_path))
    assert sorted(state(tmp_path / "out")) == [".manifest-fixups-files", "_configmap_b.yaml"]


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444])
def test_a_file_keeps_its_mode(tmp_path, mode):
    mf.dump_folder(mf.Manifest([obj("ConfigMap", "a")]), tmp_path)
    (file := tmp_path / "_configmap_a.yaml").chmod(mode)
    mf.dump_folder(mf.Manifest([obj("ConfigMap", "a", data={"k": "v"})]), tmp_path)
    assert (file.stat().st_mode & 0o777, "data" in file.read_text()) == (mode, True)


def test_it_refuses_half_a_stream_and_its_own_input(tmp_path):
    (tmp_path / "in.yaml").write_text(stream(obj("ConfigMap", "a")))
    assert "--stage" in refusal_of(
        cli("--output-dir", tmp_path / "out", "--stage=rest", "-f", tmp_path), 2
    )
    assert "was read" in refusal_of(cli("--output-dir", tmp_path, "-f", tmp_path), 2)


def test_it_warns_that_hooks_lose_their_order(tmp_path):
    text = stream(obj("Secret", "a", annotations={"helm.sh/hook": "pre-install"}))
    assert "keeps no order" in refusal_of(
        cli("--hooks=install", "--output-dir", tmp_path, stdin=text)
    )


def test_a_folder_that_the_first_format_lists_is_still_pruned(tmp_path):
    folder = shutil.copytree(FIXTURES / "output-dir-v1", tmp_path / "out")
    kept = mf.load(folder).select(kind="Deployment")
    assert len(list(folder.iterdir())) == 7
    mf.dump_folder(kept, folder)
    assert sorted(state(folder)) == [".manifest-fixups-files", "shop_deployment_web.yaml"]


LOGIN = obj("Secret", "db", stringData={"password": "hunter22"})


@pytest.mark.parametrize(
    "holder", [LOGIN, obj("kubernetes.crossplane.io/v1/Object", "db", spec={"manifest": LOGIN})]
)
def test_a_secret_is_not_written_where_git_would_track_it(tmp_path, holder):
    need("git")
    repo, text = commit(tmp_path, {"keep": ""}), stream(obj("ConfigMap", "a"), holder)
    assert "--with-secrets" in refusal_of(cli("--output-dir=out", stdin=text, cwd=repo))
    assert not (repo / "out").exists()
    output_of(cli("--output-dir=out", "--with-secrets", stdin=text, cwd=repo))
    write_tree(repo, {".gitignore": "*_db.yaml"})
    output_of(cli("--output-dir=out", stdin=text, cwd=repo))
    git(repo, "add", "--force", "out")
    assert "git tracks" in refusal_of(cli("--output-dir=out", stdin=text, cwd=repo))


def test_apps_writes_no_folder_if_one_would_put_a_secret_into_git(tmp_path):
    need("git")
    files = {"apps.yaml": stream(app("a"), app("b")), "a/a.yaml": obj("ConfigMap", "a")}
    repo = commit(tmp_path, files | {"b/a.yaml": LOGIN})
    assert "--with-secrets" in refusal_of(cli("apps", "--output-dir=out", cwd=repo))
    assert not (repo / "out").exists()
    output_of(cli("apps", "--output-dir=out", "--with-secrets", cwd=repo))


@pytest.mark.parametrize("value", ["", "<path:kv/db#password>", "ENC[AES256_GCM,data:a]"])
def test_a_secret_without_a_real_value_may_be_committed(tmp_path, value):
    (tmp_path / ".git").mkdir()
    mf.dump_folder(mf.Manifest([obj("Secret", "db", stringData={"a": value})]), tmp_path)
    assert mf.load(tmp_path).one()["stringData.a"] == value


def test_only_its_owner_can_read_a_secrets_file(tmp_path):
    file = tmp_path / "_secret_db.yaml"
    for _ in range(2):
        mf.dump_folder(mf.Manifest([LOGIN]), tmp_path)
        assert file.stat().st_mode & 0o777 == 0o600
        file.chmod(0o644)
