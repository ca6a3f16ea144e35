"""A whole plugin of your own. Like discovery, it imports the rest only when that is needed."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import manifest_fixups as mf
from manifest_fixups.argocd._app.environment import BuildEnvironment
from manifest_fixups.argocd._protocol import generate

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")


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
        from manifest_fixups.argocd._app.discovery import discover as print_a_match

        return print_a_match(*([discover] if isinstance(discover, str) else discover))
    if command == "init":
        return 0
    if command not in ("generate", "parameters"):
        print("usage: give one of init, generate, discover, parameters", file=sys.stderr)
        return 2
    from manifest_fixups.argocd._stock.own_parameters import announcements, with_parameters

    if command == "parameters":
        import json

        print(json.dumps(announcements(parameters, announce_stock)))
        return 0
    return generate(lambda app: with_parameters(build, parameters, app), allow_empty=allow_empty)
