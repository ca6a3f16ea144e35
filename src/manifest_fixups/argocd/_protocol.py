"""The commands of a plugin. Each imports only what it needs, so that discovery starts quickly."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import manifest_fixups as mf
from manifest_fixups.argocd._environment import BuildEnvironment

if TYPE_CHECKING:
    from pydantic import BaseModel


Model = TypeVar("Model", bound="BaseModel")


def generate(build: Callable[[BuildEnvironment], mf.Manifest], *, allow_empty: bool = False) -> int:
    """Print what `build` returns, or else one message and nothing at all. Returns the exit code.

    A program that `build` starts with `run_renderer` or with a function of `render` gets the
    sidecar's credentials and its timeout. The result goes through the sidecar's filters. Whatever
    `build` prints goes to stderr. A result without objects is an error unless `allow_empty` is set.
    """
    from manifest_fixups._blame import describe_exception
    from manifest_fixups._errors import FixupError
    from manifest_fixups._model.output import pieces, write_stdout
    from manifest_fixups._report import Report, quietly
    from manifest_fixups.argocd._sidecar import run_filters, sidecar_session

    def built() -> mf.Manifest:
        try:
            manifest = quietly(lambda: build(BuildEnvironment.from_environ()))
        except FixupError:
            raise
        except Exception as error:
            raise FixupError(f"the plugin {describe_exception(error)}") from error
        if isinstance(manifest, list) and all(
            isinstance(resource, mf.Resource) for resource in manifest
        ):
            manifest = mf.Manifest(manifest)  # It is a selection.
        if not isinstance(manifest, mf.Manifest):
            raise FixupError(f"the plugin returned a {type(manifest).__name__}, not a Manifest")
        report.warnings(manifest)
        if not manifest and not allow_empty:
            raise FixupError("the result holds no object, and Argo CD would prune the whole app")
        return manifest

    def job() -> None:
        with sidecar_session():
            manifest = run_filters(built(), allow_empty)
        write_stdout(pieces(manifest))

    report = Report()
    return report.run(job)


def run_plugin(
    build: Callable[[BuildEnvironment, Any], mf.Manifest],
    *,
    parameters: type[Model] | None = None,
    announce_stock: bool = False,
    discover: Sequence[str] = (),
    allow_empty: bool = False,
    argv: Sequence[str] | None = None,
) -> int:
    """Be a whole plugin, which answers `init`, `generate`, `discover` and `parameters`.

    Args:
        build: Gets the build environment, and an instance of the `parameters` model or None.
        parameters: A pydantic model of the plugin's own parameters. If `build` calls `render_app`
            or `fix_app`, an app may set the stock plugin's too.
        announce_stock: Offer the stock plugin's parameters in Argo CD's interface as well.
        discover: Glob patterns for the apps that are this plugin's.
        allow_empty: A result without objects is no error.
        argv: The command, by default this process's arguments.
    """
    command = " ".join(sys.argv[1:] if argv is None else argv)
    if command == "discover":
        from manifest_fixups.argocd._discovery import discover as print_a_match

        return print_a_match(*([discover] if isinstance(discover, str) else discover))
    if command == "init":
        return 0
    if command not in ("generate", "parameters"):
        print("usage: give one of init, generate, discover, parameters", file=sys.stderr)
        return 2
    from manifest_fixups.argocd._options import announcements, with_parameters

    if command == "parameters":
        import json

        print(json.dumps(announcements(parameters, announce_stock)))
        return 0
    return generate(lambda app: with_parameters(build, parameters, app), allow_empty=allow_empty)
