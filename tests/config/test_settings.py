"""One field of Settings is all that an option needs."""

import ast
import functools
import json
import re
import shutil

import pytest
from support import HEAD, ROOT, cli, obj, output_of, stream, write_tree

from manifest_fixups.config._settings import OPTIONS


@functools.cache
def fields_that_are_read():
    """By the syntax, so that a comment does not count."""
    trees = [ast.parse(path.read_text()) for path in (ROOT / "src").rglob("*.py")]
    nodes = (node for tree in trees for node in ast.walk(tree))
    spelt = {ast.unparse(node) for node in nodes if isinstance(node, (ast.Attribute, ast.Call))}
    pattern = r"(?:.*\.)?settings\.(?:get\(')?(\w+)(?:'\))?"
    return {found[1] for each in spelt if (found := re.fullmatch(pattern, each))}


# The log file is opened before the flags are parsed, so that it can hold a usage error too.
@pytest.mark.parametrize("name", sorted(OPTIONS.keys() - {"log_file"}))
def test_every_option_is_acted_on(name):
    """An option that is declared and never read would be accepted, and do nothing."""
    assert name in fields_that_are_read()


def test_a_new_field_becomes_a_flag_a_key_a_parameter_and_part_of_the_schema(tmp_path):
    package = shutil.copytree(ROOT / "src/manifest_fixups", tmp_path / "src/manifest_fixups")
    for file, anchor, addition in (
        (
            "_settings.py",
            "    drop_tests:",
            '    team_name: str = option("", _steps("The owner."))\n',
        ),
        (
            "_pipeline.py",
            "    if settings.drop_tests",
            '    chain.append(mf.Labels("all", set={"team": settings.team_name}))\n',
        ),
    ):
        path = package / "config" / file
        path.write_text(path.read_text().replace(anchor, addition + anchor, 1))
    app = write_tree(tmp_path / "app", {"a.yaml": stream(obj("Secret", "a"))})
    write_tree(tmp_path, {"f.yaml": "teamName: blue\n"})
    parameters = json.dumps([{"name": "team-name", "string": "blue"}])

    def run(*arguments):
        env = {"PYTHONPATH": tmp_path / "src", "ARGOCD_APP_PARAMETERS": parameters}
        return output_of(cli(*arguments, stdin=HEAD, env=env, cwd=app))

    for arguments in (["--team-name=blue"], ["--config=../f.yaml"], ["cmp", "generate"]):
        assert "team: blue" in run(*arguments)
    assert (
        json.loads(run("--config-schema"))["properties"]["teamName"]["description"] == "The owner."
    )
    assert '"team-name"' in run("cmp", "parameters")
