import ast
import copy
import importlib
import inspect
import pickle
import sys
import typing

import generate_docs
import public_api
import pytest
from support import EXAMPLES, FIXTURES, ROOT, execute, write_tree

import manifest_fixups as mf


def test_every_pinned_line_still_holds_and_every_name_is_pinned():
    pinned, current = public_api.PINNED.read_text().splitlines(), list(public_api.lines())
    assert [p for p in pinned if not any(public_api.still_holds(p, c) for c in current)] == []
    assert [line for line in current if line not in pinned] == [], "run `make generated`"


@pytest.mark.parametrize(
    ("current", "holds"),
    [
        ("f(a, b=1, *, c=2, d=None)", True),
        ("f(a, b=1, d=3, *, c=2)", True),
        ("f(a, d=3, b=1, *, c=2)", False),
        ("f(a, b=2, *, c=2)", False),
        ("f(a, b=1)", False),
        ("f(a, b=1, *, c=2, d)", False),
        ("f(a, *, b=1, c=2)", False),
    ],
)
def test_only_a_compatible_signature_holds(current, holds):
    assert public_api.still_holds("f(a, b=1, *, c=2)", current) == holds


@pytest.mark.parametrize("suffix", ["", ".analysis", ".argocd", ".kube", ".render", ".testing"])
def test_type_checkers_and_the_interpreter_see_the_same_names(suffix):
    package = importlib.import_module(f"manifest_fixups{suffix}")
    [block] = [
        node for node in ast.parse(inspect.getsource(package)).body if is_type_checking(node)
    ]
    declared = {name.asname: line.module for line in block.body for name in line.names}
    assert sorted(declared) == dir(package)
    for name, module in declared.items():
        assert getattr(package, name) is getattr(importlib.import_module(module), name)


def is_type_checking(node):
    return isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"


def public_callables():
    for name, value in public_api.public_names():
        if inspect.isfunction(value):
            yield name, value
        elif inspect.isclass(value) and value.__module__.startswith("manifest_fixups"):
            yield name, value
            for member, each in inspect.getmembers(value):
                each = getattr(each, "fget", getattr(each, "__func__", each))
                if inspect.isfunction(each) and (member[0] != "_" or member == "__init__"):
                    yield f"{name}.{member}", each


def test_help_and_type_hints_work_on_every_public_name():
    for name, each in public_callables():
        hints = typing.get_type_hints(each)
        assert inspect.isclass(each) or "return" in hints, name
        assert not {"args", "kwargs"} <= inspect.signature(each).parameters.keys(), name


def test_type_checkers_see_the_names_that_exist_and_catch_slips(tmp_path):
    lines = [
        "import manifest_fixups as mf",
        "mf.Manifest().select(knd='Pod')",
        "mf.StampInstance('a', tracking='lable')",
        "mf.Scopes(unknown='skipp')",
        "mf.Manifest().select(kind=['Pod'], labels={'a': 'b'})",
        *(f"mf.{name}" for name in dir(mf)),
    ]
    write_tree(tmp_path, {"use.py": "\n".join(lines)})
    options = ["--strict", f"--cache-dir={ROOT / '.mypy_cache'}", tmp_path / "use.py"]
    said = execute(sys.executable, "-m", "mypy", *options, cwd=ROOT, timeout=600).stdout
    errors = [
        line.split(":")[1] for line in said.splitlines() if "use.py:" in line and "error:" in line
    ]
    assert errors == ["2", "3", "4"], said


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_steps_and_selectors_can_be_cloned(clone):
    chain = mf.load_config(FIXTURES / "config-v1/fixups.yaml")
    manifest = mf.load(EXAMPLES / "rendered.yaml")
    assert mf.dumps(manifest.apply(*clone(chain))) == mf.dumps(manifest.apply(*chain))
    selector = mf.Selector(kind="Dep*", labels="!canary")
    assert clone(selector) == selector and len(manifest.select(clone(selector))) == 1


def test_a_docstring_names_no_parameter_that_is_gone():
    documented = [
        (each, generate_docs.described(each)[1]) for _, each in public_callables() if each.__doc__
    ]
    assert sum(len(meanings) for _, meanings in documented) > 100
    for each, meanings in documented:
        parameters = inspect.signature(each).parameters.keys() - {"self"}
        assert not meanings or meanings.keys() == parameters, each
