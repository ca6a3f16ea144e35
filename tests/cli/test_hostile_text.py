import pytest
from support import (
    EXAMPLES,
    HEAD,
    cli,
    need,
    obj,
    output_of,
    refusal_of,
    stream,
)

import manifest_fixups as mf
from manifest_fixups import render
from manifest_fixups.testing import run_cmp

HOSTILE = [
    "a\"b'c",
    "a\nkind: Evil",
    "$(touch made)",
    "`touch made`",
    "--help",
    "-x",
    "a: b # c",
    "{{ x }}",
]


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_stays_text(text, tmp_path):
    for flag in ("--namespace", "--instance"):
        refusal_of(cli(f"{flag}={text}", stdin=HEAD), 2)
    flags = ["-n", "a", "--create-namespaces", f"--namespace-annotation=note={text}"]
    assert (
        mf.loads(output_of(cli(*flags, stdin=HEAD))).one(kind="Namespace").annotations["note"]
        == text
    )
    need("helm")
    chart = EXAMPLES / "chart-tests/chart"
    with pytest.raises(mf.RenderError, match="release name"):
        render.chart(chart, release=text)
    plugin = EXAMPLES / "argocd/plugin.yaml"
    refusal_of(run_cmp(plugin, chart, app_name=text), 2)
    values = stream(obj("A", "a", password=text))
    [secret] = run_cmp(plugin, chart, parameters={"values": values}).manifest.select(kind="Secret")
    assert mf.testing.secret_data(secret) == {"password": text}
