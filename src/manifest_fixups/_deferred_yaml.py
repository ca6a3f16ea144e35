"""Loads PyYAML's C extension without the rest of PyYAML, which is a third of a small run.

Only the command does this, in its own process. `import yaml` keeps working there: the package
finishes its import the first time that anything else is asked of it.
"""

from __future__ import annotations

import sys
from _thread import RLock
from functools import partial
from types import ModuleType, SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# As it loads, the extension takes an exception class from each of these, only ever to call it.
_ERRORS = {
    module: f"{module.title()}Error"
    for module in (
        *("reader", "scanner", "parser", "composer"),
        *("constructor", "emitter", "serializer", "representer"),
    )
}


def load_extension_alone() -> None:
    """Does nothing where PyYAML is imported already, and imports it whole where this fails."""
    specs = (finder.find_spec("yaml", None) for finder in sys.meta_path)
    if "yaml" in sys.modules or not (spec := next(filter(None, specs), None)):
        return
    package = sys.modules["yaml"] = ModuleType("yaml")
    namespace = vars(package)
    namespace.update(__spec__=spec, __loader__=spec.loader, __package__="yaml")
    namespace.update(__path__=spec.submodule_search_locations, __file__=spec.origin)
    namespace.update(__cached__=spec.cached)
    for module, error in _ERRORS.items():
        namespace[module] = SimpleNamespace(**{error: partial(_make_error, module)})
    try:
        for module in ("error", "tokens", "events", "nodes", "_yaml"):
            __import__(f"yaml.{module}")
        loaded = True
    except (ImportError, AttributeError):  # no extension, or one that needs more than this
        loaded = False
    for module in _ERRORS:
        del namespace[module]
    if loaded:
        _finish_on_first_use(package)
    else:
        _finish(package)


def _error_class(module: str) -> Any:
    return getattr(__import__(f"yaml.{module}", fromlist=[_ERRORS[module]]), _ERRORS[module])


def _make_error(module: str, *arguments: object) -> Any:
    return _error_class(module)(*arguments)


def _finish_on_first_use(package: ModuleType) -> None:
    lock, started = RLock(), False

    def finished() -> dict[str, Any]:
        nonlocal started
        with lock:
            if not started:  # the import itself asks for attributes too
                started = True
                _finish(package)
                del package.__getattr__, package.__dir__
        return vars(package)

    def attribute(name: str) -> Any:
        if name not in finished():
            raise AttributeError(f"module 'yaml' has no attribute {name!r}")
        return vars(package)[name]

    vars(package).update(__getattr__=attribute, __dir__=lambda: list(finished()))


def _finish(package: ModuleType) -> None:
    namespace = vars(package)
    assigned = {name: value for name, value in namespace.items() if not name.startswith("__")}
    namespace["__loader__"].exec_module(package)
    namespace.update(assigned)  # what a step has replaced meanwhile stays replaced
    if extension := sys.modules.get("yaml._yaml"):
        for module, error in _ERRORS.items():
            setattr(extension, error, _error_class(module))
