import json
import re

import pytest
from support import EXAMPLES, HEAD, cli, need, obj, output_of, refusal_of, stream, write_tree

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


@pytest.mark.parametrize(
    "command", ["##[error]x", "##vso[task.complete]", "##teamcity[x]", "::error::x"]
)
def test_no_output_holds_a_command_for_a_ci_runner(tmp_path, command):
    def holder(last):
        script = f"{command}\necho {command} {last}\n"
        return obj(
            "shop.example/v1/Tree", f"a{command}", spec={f"a{command}": script, "image": script}
        )

    write_tree(tmp_path, {"old.yaml": holder(1), "new.yaml": holder(2)})
    formats = ("text", "markdown", "json", "html", "ignore-differences")
    runs = [["diff", "old.yaml", "new.yaml", f"--format={each}"] for each in formats]
    runs += [["check", "-f", "new.yaml", f"--format={each}"] for each in ("text", "json")]
    for arguments in (*runs, ["-f", "new.yaml", "-n", "a", "--diff", "--explain"]):
        done = cli(*arguments, cwd=tmp_path)
        assert "Tree" in done.stdout
        assert not re.search(r"(?m)##\w*\[|^\s*::", done.stdout + done.stderr), arguments
    [entry] = json.loads(cli(*runs[2], cwd=tmp_path).stdout)
    assert entry["name"] == f"a{command}"
