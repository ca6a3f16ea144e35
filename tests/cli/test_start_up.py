import shutil
import sys
from pathlib import Path

import yaml
from support import EXAMPLES, HEAD, JOB, cli, execute, output_of, refusal_of


def modules_after(*arguments, **options):
    code = (
        "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    )
    code += "; runpy.run_module('manifest_fixups', run_name='__main__')"
    done = execute(sys.executable, "-c", code, *arguments, **options)
    return done, set(done.stderr.split())


def test_the_default_run_imports_nothing_heavy():
    done, loaded = modules_after(*JOB, "-f", EXAMPLES / "rendered.yaml")
    assert "kind: Namespace" in output_of(done)
    assert "yaml._yaml" in loaded
    assert not loaded & {"pydantic", "kubernetes", "ruamel.yaml", "jsonpatch", "subprocess"}


def test_the_command_runs_where_pyyaml_has_no_extension(tmp_path):
    without = shutil.ignore_patterns("_yaml*", "__pycache__")
    shutil.copytree(Path(yaml.__file__).parent, tmp_path / "yaml", ignore=without)
    env = {"PYTHONPATH": tmp_path}
    done, loaded = modules_after("-n", "pure", stdin=HEAD, env=env)
    assert output_of(done) == HEAD + "  namespace: pure\n"
    assert {"ruamel.yaml", "yaml.loader"} <= loaded
    assert "invalid YAML" in refusal_of(cli(stdin=HEAD + "a: b: c\n", env=env))
