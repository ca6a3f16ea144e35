import sys

import pytest
from support import (
    EXAMPLES,
    FIXTURES,
    HEAD,
    cli,
    execute,
    names,
    obj,
    output_of,
    refusal_of,
    stream,
    write_tree,
)

import manifest_fixups as mf

SECRET = "s3cret-marker"


@pytest.mark.parametrize("to_file", [True, False])
def test_a_transform_that_prints_and_raises(tmp_path, to_file):
    files = {
        "mine.py": "def step(manifest):\n    print('chatter')\n    int(manifest.one().get('a'))\n",
        "mine-1.dist-info/METADATA": "Name: mine\n",
        "mine-1.dist-info/entry_points.txt": "[manifest_fixups.transforms]\nmine = mine:step\n",
        "fixups.yaml": "transforms: [mine: {}]\n",
        "out.yaml": "before",
    }
    flags = ["--config=fixups.yaml", *["-o", "out.yaml"] * to_file]
    said = refusal_of(
        cli(
            *flags,
            stdin=f"{HEAD}a: {SECRET}\n",
            cwd=write_tree(tmp_path, files),
            env={"PYTHONPATH": tmp_path},
        )
    )
    assert "mine at fixups.yaml:1: raised ValueError at" in said and SECRET not in said
    assert (tmp_path / "out.yaml").read_text() == "before"


RENDERED = EXAMPLES / "rendered.yaml"
EVERY_KEY = FIXTURES / "config-v1" / "fixups.yaml"


def run(tmp_path, config, *flags, stdin=HEAD, **options):
    write_tree(tmp_path, {"fixups.yaml": config})
    return cli("--config", "fixups.yaml", *flags, stdin=stdin, cwd=tmp_path, **options)


def test_an_installed_packages_transform(tmp_path):
    install = [
        "install",
        "--quiet",
        "--no-build-isolation",
        "--no-index",
        "--target",
        tmp_path / "site",
    ]
    output_of(execute(sys.executable, "-m", "pip", *install, EXAMPLES / "replica-cap"))
    options = {"stdin": RENDERED.read_text(), "env": {"PYTHONPATH": tmp_path / "site"}}
    output = output_of(run(tmp_path, "transforms: [replicaCap: {atMost: 1}]", **options))
    assert "replicas: 1  # one for each zone" in output
    for wrong, message in (
        ("atMost: 0", "atMost should be greater than 0"),
        ("atMots: 1", "did you mean 'atMost'"),
    ):
        assert message in refusal_of(
            run(tmp_path, f"transforms: [replicaCap: {{{wrong}}}]", **options), 2
        )


def run_step(tmp_path, code, options, stdin):
    files = {
        "mine.py": "import manifest_fixups as mf, pydantic\n" + code,
        "mine-1.dist-info/METADATA": "Name: mine\n",
        "mine-1.dist-info/entry_points.txt": "[manifest_fixups.transforms]\nmine = mine:step\n",
    }
    env = {"PYTHONPATH": write_tree(tmp_path, files)}
    return run(tmp_path, {"transforms": [{"mine": options}]}, stdin=stdin, env=env)


MARKS = "  for each in target.find(manifest): each.set_label('hit', 'yes')\n"
TAKES_A_TARGET = {
    "function": "def step(manifest, target: mf.Target):\n" + MARKS,
    "default": "def step(manifest, target: mf.Target = 'all'):\n" + MARKS,
    "class": "class step:\n def __init__(self, target: mf.Target): self.target = target\n"
    " def __call__(self, manifest):\n  target = self.target\n" + MARKS,
    "model": "class step(pydantic.BaseModel):\n target: mf.Target\n"
    " def __call__(self, manifest):\n  target = self.target\n" + MARKS,
}


@pytest.mark.parametrize("form", TAKES_A_TARGET)
def test_a_target_is_read_as_for_a_built_in_step(tmp_path, form):
    text = stream(obj("Secret", "a"), obj("Secret", "b"), obj("Pod", "a"))

    def step(**options):
        return run_step(tmp_path, TAKES_A_TARGET[form], options, text)

    def hits(**options):
        return names(mf.loads(output_of(step(**options))).select(labels="hit"))

    assert hits(target={"kind": "Secret"}) == ["Secret/a", "Secret/b"]
    assert "closest: Secret/a" in refusal_of(step(target={"kind": "Secrte"}))
    assert "did you mean 'kind'" in refusal_of(step(target={"knd": "Secret"}), 2)
    if form != "model":
        assert hits(target="all", exclude={"name": "a"}) == ["Secret/b"]
        assert hits(target={"kind": "Job"}, optional=True) == []


def test_a_step_gets_paths_from_the_file_and_raises_located_errors(tmp_path):
    code = "def step(manifest, file: mf.options.FilePath, namespace: mf.options.RunNamespace):\n"
    code += "  raise manifest.one().error(f'{open(file).read()} in {namespace}')\n"
    write_tree(tmp_path, {"note": "too tall"})
    said = refusal_of(run_step(tmp_path, code, {"file": "note"}, HEAD))
    assert "<stdin>:1: Probe/probe: mine at fixups.yaml:2: too tall in None" in said
