import pytest
from support import HEAD, cli, need, refusal_of, write_tree

from manifest_fixups import RenderError, render

SECRET = "s3cret-marker"
PRINTS_A_RELEASE = f'#!/bin/sh\necho "{HEAD}a: {SECRET}"\n'


@pytest.mark.parametrize(
    ("ending", "message"), [("kill -9 $$", "killed by signal 9"), ("sleep 600", "timeout")]
)
@pytest.mark.parametrize("to_file", [True, False])
def test_a_renderer_that_does_not_finish(tmp_path, ending, message, to_file):
    write_tree(tmp_path, {"helmfile": PRINTS_A_RELEASE + ending, "out.yaml": "before"})
    flags = [
        "--helmfile-binary=./helmfile",
        "--helm-binary=true",
        "--timeout=2",
        *["-o", "out.yaml"] * to_file,
    ]
    said = refusal_of(cli("helmfile", *flags, cwd=tmp_path))
    assert message in said and SECRET not in said
    assert (tmp_path / "out.yaml").read_text() == "before"


@pytest.mark.parametrize(
    "kustomization",
    [
        {"secretGenerator": [{"name": "a", "literals": [f"a={SECRET}", "b"]}]},
        {"patches": [{"patch": f"kind: Secret\nstringData: {{a: {SECRET}}}\n"}]},
        f"secretGenerator: [{{name: a, literals: [*{SECRET}]}}]",
    ],
)
def test_a_value_that_kustomize_quotes_in_its_error_is_masked(tmp_path, kustomization):
    need("kustomize")
    with pytest.raises(RenderError, match=r"\*\*\*") as raised:
        render.kustomize(write_tree(tmp_path, {"kustomization.yaml": kustomization}))
    assert SECRET not in str(raised.value)
