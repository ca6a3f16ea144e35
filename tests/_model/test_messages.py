import traceback

import pytest
from support import HEAD, needs_models

import manifest_fixups as mf
from manifest_fixups._yaml import parser

SECRET = "s3cret-marker"


def assert_keeps_quiet(action):
    with pytest.raises(mf.FixupError) as caught:
        action()
    assert SECRET not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("with_libyaml", [True, False])
@pytest.mark.parametrize(
    "line",
    [
        'a: "%s',
        "a: %s: b",
        "a: *%s",
        "a: !!int %s",
        "a: !!binary %s",
        "%s",
        "a: [%s",
        "a: %s\x01",
        "a: !x!%s b",
        "--- %s",
        "<<: %s",
    ],
)
def test_no_parser_quotes_a_value(line, with_libyaml, monkeypatch):
    if not with_libyaml:
        monkeypatch.setattr(parser, "libyaml", None)
    assert_keeps_quiet(lambda: mf.loads(HEAD + line % SECRET + "\n").one().read())


@needs_models
def test_no_model_patch_or_warning_quotes_a_value():
    manifest = mf.loads(
        f"{HEAD.replace('Probe', 'Secret')}  labels: {{a: {SECRET}, a: {SECRET}/}}\nimmutable: {SECRET}\n"
    )
    assert_keeps_quiet(manifest.one().typed)
    for operation in (
        {"op": "test", "path": "/immutable", "value": 1},
        {"op": "remove", "path": "/none"},
        {"op": "add", "path": "/immutable/x", "value": SECRET},
        {"op": "move", "from": "/metadata", "path": "/metadata/labels/x"},
    ):
        assert_keeps_quiet(
            lambda operation=operation: manifest.apply(mf.Patch("all", json=[operation]))
        )
    said = [*manifest.warnings, *mf.check(manifest)]
    assert len(said) == 4 and SECRET not in repr(said)
