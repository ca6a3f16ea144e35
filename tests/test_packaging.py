"""The package as users get it: installed into a new environment, and run outside the checkout."""

import os
import shutil
import sys
import sysconfig

import pytest
from support import EXAMPLES, FIXTURES, JOB, ROOT, cli, execute, need, output_of, write_tree
from transcripts import blocks, replay


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_installed_copy_works(form, tmp_path):
    need("helm", "helmfile", "kustomize", "git")
    source = tmp_path / "source"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    if form == "wheel":
        output_of(
            execute(sys.executable, "-m", "build", "--no-isolation", source)
        )  # by way of the sdist
        [requirement] = (source / "dist").glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "all"]):
            output_of(execute("git", *identity, *command, cwd=source))
        requirement = f"git+{source.as_uri()}"
    venv = tmp_path / "new env"
    output_of(execute(sys.executable, "-m", "venv", "--without-pip", venv))
    python = venv / "bin/python"
    site = output_of(execute(python, "-c", "import site; print(site.getsitepackages()[0])")).strip()
    # Dependencies are borrowed, so no index is needed. The checkout's own .pth file is not read.
    write_tree(venv / site, {"borrowed.pth": sysconfig.get_path("purelib")})
    install = [
        "install",
        "--quiet",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
    ]
    output_of(execute(python, "-m", "pip", *install, requirement))
    shutil.rmtree(source)

    env = {"PATH": f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}", "HELM_DATA_HOME": tmp_path}

    def run(*argv):
        return output_of(execute(*argv, cwd=tmp_path, env=env))

    assert (
        run("manifest-fixups", *JOB, "-f", EXAMPLES / "rendered.yaml")
        == (FIXTURES / "fixed.yaml").read_text()
    )
    assert "mirror.example" in run(
        "manifest-fixups",
        "--config",
        FIXTURES / "config-v1/fixups.yaml",
        "-f",
        EXAMPLES / "rendered.yaml",
    )
    assert "namespace: backoffice" in run(
        "manifest-fixups", "helmfile", "--", "-f", EXAMPLES / "helmfile/helmfile.yaml"
    )
    plugin = run("manifest-fixups", "helm-plugin").strip()
    assert plugin.startswith(str(venv)) and os.path.exists(f"{site}/manifest_fixups/py.typed")
    run("helm", "plugin", "install", plugin)
    chart = shutil.copytree(EXAMPLES / "chart-tests", tmp_path / "suite") / "chart"
    assert "namespace: x1" in run(
        "helm", "template", chart, "--post-renderer=manifest-fixups", "--post-renderer-args=-n=x1"
    )
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    replay(ROOT / "README.md", tmp_path, env)
    assert "<mark>28</mark>" in (tmp_path / "report.html").read_text()
    write_tree(tmp_path, {"test_web.py": "\n".join(blocks(ROOT / "README.md", "python"))})
    assert "1 passed" in run(python, "-m", "pytest", "-q", "test_web.py")
    assert run("manifest-fixups", "--version").split()[-1] == "0.4.0"
    assert "5 passed" in run(python, "-m", "pytest", "-q", "suite")


def test_it_works_from_a_zip(tmp_path):
    need("helmfile", "helm")
    archive = shutil.make_archive(tmp_path / "all", "zip", ROOT / "src", "manifest_fixups")
    env = {"PYTHONPATH": archive, "ARGOCD_APP_NAME": "shop"}
    where = execute(sys.executable, "-c", "import manifest_fixups as m; print(m.__file__)", env=env)
    assert output_of(where).startswith(archive)
    assert "objects: 5" in cli("check", "-n", "a", EXAMPLES / "rendered.yaml", env=env).stderr
    page = cli("diff", os.devnull, EXAMPLES / "rendered.yaml", "--format=html", env=env)
    assert "Deployment/web" in output_of(page)
    app = shutil.copytree(EXAMPLES / "helmfile", tmp_path / "app")
    assert output_of(cli("cmp", "generate", cwd=app, env=env)).count("kind: Deployment") > 1
