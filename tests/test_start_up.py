"""The command puts off imports and argparse. Nothing but the time may show it."""

import random
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from support import EXAMPLES, HEAD, JOB, cli, execute, output_of, refusal_of, write_tree

import manifest_fixups as mf
from manifest_fixups.cli import _argparse, _flags
from manifest_fixups.cli._parser import Parser

DEFERRED = "from manifest_fixups._deferred_yaml import load_extension_alone as load; load()\n"
USES_OF_PYYAML = {
    "attributes": "import yaml; print(yaml.__version__, yaml.__with_libyaml__, yaml.__file__)",
    "a missing one": "import yaml; print(hasattr(yaml, 'nothing'), hasattr(yaml, '__getattr__'))",
    "dir": "import yaml; print(dir(yaml))",
    "a star": "from yaml import *; print(safe_dump(load('a: [1]', CSafeLoader), width=9))",
    "a submodule first": "import yaml.constructor, yaml; print(yaml.safe_load('2001-01-01'))",
    "a loader first": "from yaml.cyaml import CSafeLoader as L; print(L('a: 1').get_single_data())",
    "the old name": "import _yaml; print(_yaml.ScannerError, _yaml.ReaderError, _yaml.EmitterError)",
    "an assignment first": "import yaml; yaml.safe_load = len; yaml.dump(1); print(yaml.safe_load('ab'))",
    "another path": "import sys, yaml; sys.path[:] = [p for p in sys.path if 'site-' not in p]; print(yaml.dump(1))",
    "its origin": "import yaml; print(yaml.__package__, type(yaml.__loader__), yaml.__cached__)",
    "errors first": """
from yaml._yaml import CParser
caught = []
for text in ("a: b: c", "[a", "\\x07"):
    try:
        CParser(text).raw_parse()
    except Exception as error:
        caught.append(error)
import yaml
assert list(map(type, caught)) == [yaml.scanner.ScannerError, yaml.parser.ParserError, yaml.reader.ReaderError]
print(*caught)
""",
    "threads": """
import yaml
from concurrent.futures import ThreadPoolExecutor
print(list(ThreadPoolExecutor(8).map(lambda n: yaml.safe_load(str(n)), range(32))))
""",
}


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
    assert not loaded & {"pydantic", "kubernetes", "ruamel.yaml", "jsonpatch", "dataclasses"}
    assert not loaded & {"subprocess", "argparse", "typing", "yaml.reader", "yaml.constructor"}


def test_discovery_does_not_even_load_the_extension():
    done, loaded = modules_after("cmp", "discover")
    assert done.returncode == 0
    assert "manifest_fixups.argocd._discovery" in loaded and "yaml" not in loaded


def test_the_library_imports_pyyaml_the_ordinary_way():
    code = (
        f"import sys, manifest_fixups.cli as c; c.main(['-f', {str(EXAMPLES / 'rendered.yaml')!r}])"
    )
    output_of(execute(sys.executable, "-c", code + "; assert 'load' in vars(sys.modules['yaml'])"))


@pytest.mark.parametrize("use", USES_OF_PYYAML)
def test_pyyaml_works_as_usual_after_its_extension_was_loaded_alone(use):
    def run(code):
        return output_of(execute(sys.executable, "-c", code))

    unfinished = "import sys; assert 'yaml.loader' not in sys.modules\n"
    assert run(DEFERRED + unfinished + USES_OF_PYYAML[use]) == run(USES_OF_PYYAML[use]) != ""


def test_a_third_party_step_can_use_pyyaml(tmp_path):
    step = "import yaml\ndef step(manifest):\n"
    step += "  manifest.one().set_label('read', yaml.load('a: b', yaml.CSafeLoader)['a'])\n"
    step += "def make():\n  return step\n"
    files = {
        "steps.py": step,
        "steps-1.dist-info/METADATA": "Name: steps\nVersion: 1\n",
        "steps-1.dist-info/entry_points.txt": "[manifest_fixups.transforms]\nmine = steps:make\n",
        "fixups.yaml": "transforms:\n- mine: {}\n",
    }
    write_tree(tmp_path, files)
    done = cli("--config", tmp_path / "fixups.yaml", stdin=HEAD, env={"PYTHONPATH": tmp_path})
    assert mf.loads(output_of(done)).one().labels == {"read": "b"}


@pytest.mark.parametrize("extension", [None, "import yaml\nyaml.loader\nraise ImportError\n"])
def test_the_command_runs_where_the_extension_is_missing_or_needs_more(extension, tmp_path):
    without = shutil.ignore_patterns("_yaml*", "__pycache__")
    shutil.copytree(Path(yaml.__file__).parent, tmp_path / "yaml", ignore=without)
    if extension:
        (tmp_path / "yaml/_yaml.py").write_text(extension)
    env = {"PYTHONPATH": tmp_path}
    done, loaded = modules_after("-n", "pure", stdin=HEAD, env=env)
    assert output_of(done) == HEAD + "  namespace: pure\n"
    assert {"ruamel.yaml", "yaml.loader"} <= loaded
    assert "invalid YAML" in refusal_of(cli(stdin=HEAD + "a: b: c\n", env=env))


def test_command_lines_are_read_as_argparse_reads_them():
    parser = Parser("", "", "")
    _flags.add_input_flags(parser)
    _flags.add_fixup_flags(parser)
    names = [name for group in parser.groups.values() for flag in group for name in flag[0]]
    values = ["shop", "-", "", "--", "-x", "-1", "a=b", "a b", "keep", "label", "rest", "--strict"]
    strays = ["--", "stray", "-nshop", "-n=shop", "--no-create-namespaces", "--create-name"]

    def outcome(parse, argv):
        try:
            return parse(argv)
        except mf.ConfigError as error:
            return str(error)

    rng, without_argparse = random.Random(0), 0
    for _ in range(1500):
        argv = []
        for _ in range(rng.randrange(4)):
            name, value = rng.choice(names), rng.choice(values)
            forms = [[name], [name, value], [f"{name}={value}"], [name, value, name, "shop"]]
            argv += rng.choice(forms) if rng.random() < 0.9 else [rng.choice(strays)]
        expected = outcome(lambda argv: _argparse.parse(parser, argv), argv)
        assert outcome(parser.flags, argv) == expected, argv
        without_argparse += bool(parser._plain_flags(argv))
    assert without_argparse > 100
