"""A plugin's commands. Like discovery, this module imports the rest only when it is needed."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import manifest_fixups as mf
from manifest_fixups import argocd

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")


def generate(
    build: Callable[[argocd.BuildEnvironment], mf.Manifest], *, allow_empty: bool = False
) -> int:
    """Print what `build` returns, or else one message and nothing at all. Returns the exit code.

    Whatever `build` or its child processes print goes to stderr, out of the manifests' way.
    """
    from manifest_fixups._errors import FixupError, describe_exception
    from manifest_fixups._guards import interruptibly, quietly
    from manifest_fixups._model.dumping import pieces
    from manifest_fixups._model.manifest import Manifest
    from manifest_fixups._model.writing import write_stdout
    from manifest_fixups._report import Report
    from manifest_fixups.argocd._environment import BuildEnvironment

    def job() -> None:
        try:
            manifest = quietly(lambda: build(BuildEnvironment.from_environ()))
        except FixupError:
            raise
        except Exception as error:
            raise FixupError(f"the plugin {describe_exception(error)}") from error
        if not isinstance(manifest, Manifest):
            raise FixupError(f"the plugin returned a {type(manifest).__name__}, not a Manifest")
        report.warnings(manifest)
        if not manifest and not allow_empty:
            raise FixupError("the result holds no object, and Argo CD would prune the whole app")
        write_stdout(pieces(manifest))

    report = Report()
    return interruptibly(lambda: report.run(job))


def run_plugin(
    build: Callable[[argocd.BuildEnvironment, Any], mf.Manifest],
    *,
    parameters: type[Model] | None = None,
    discover: Sequence[str] = (),
    allow_empty: bool = False,
    argv: Sequence[str] | None = None,
) -> int:
    """A whole plugin: answers `init`, `generate`, `discover` and `parameters`.

    `build` gets the build environment, and an instance of the `parameters` model or None.
    """
    command = " ".join(sys.argv[1:] if argv is None else argv)
    if command == "discover":
        from manifest_fixups.argocd import _discovery

        return _discovery.discover(*([discover] if isinstance(discover, str) else discover))
    if command == "init":
        return 0
    if command not in ("generate", "parameters"):
        print("usage: give one of init, generate, discover, parameters", file=sys.stderr)
        return 2
    import json

    from manifest_fixups.argocd._parameters import announce, read_parameters

    if command == "parameters":
        print(json.dumps(announce(parameters) if parameters else []))
        return 0
    return generate(
        lambda app: build(app, parameters and read_parameters(parameters, app.parameters)),
        allow_empty=allow_empty,
    )
