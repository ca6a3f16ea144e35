"""`run_filter`: a user's script as a filter, a post-renderer of Helm and a KRM function."""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from manifest_fixups._errors import ConfigError, OutputError
from manifest_fixups._model import Transform
from manifest_fixups._report import Report, report_for
from manifest_fixups._yaml.verified import write
from manifest_fixups.cli._filter import filter_stream, make_parser
from manifest_fixups.cli._under_helm import own_plugin_name

_OTHER_WAYS = """\
It reads a stream of manifests, or as a KRM function a ResourceList. Helm 3 and helmfile take it as
their post-renderer. For Helm 4, first run: helm plugin install "$(%(prog)s helm-plugin)"\
"""
_RESOURCE_LIST = re.compile(
    rb"""(?m)^kind: *["']?ResourceList\b|\A[\s{]*"apiVersion": *"config\.k"""
)


def run_filter(*transforms: Transform) -> NoReturn:
    """Run a script as a command that applies `transforms` to a stream, and exit.

    It has the flags, warnings, errors and exit codes of `manifest-fixups`. It is also a KRM
    function and a post-renderer. With the argument `helm-plugin` it prints its plugin for Helm 4.
    """
    argv = sys.argv[1:]
    report = report_for(argv)
    try:
        sys.exit(report.run(lambda: _run(argv, transforms, report)))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        sys.exit(141)


def _run(argv: list[str], transforms: Sequence[Transform], report: Report) -> None:
    if not transforms:
        raise ConfigError("run_filter needs a transform, as in run_filter(my_function)")
    if argv == ["helm-plugin"]:
        print(_write_plugin())
        return
    parser = make_parser()
    parser.prog, parser.epilog = os.path.basename(sys.argv[0]), None
    parser.description = (
        f"{(inspect.getdoc(transforms[0]) or '').replace('%', '%%')}\n\n{_OTHER_WAYS}".strip()
    )
    flags = parser.flags(argv)
    if not flags.keys() & {"filename", "config_schema"} and _is_given_a_resource_list():
        from manifest_fixups.cli._krm import run_function

        run_function(argv, report, transforms)
    else:
        filter_stream(parser, flags, report, transforms)


def _is_given_a_resource_list() -> bool:
    # A ResourceList starts with its header, so a look at what has come so far takes nothing away.
    peek = getattr(getattr(sys.stdin, "buffer", None), "peek", None)
    return bool(peek and not sys.stdin.isatty() and _RESOURCE_LIST.search(peek()))


def _write_plugin() -> str:
    """Write a plugin for Helm 4 that runs this script with this Python, and return its folder."""
    script, name = os.path.abspath(sys.argv[0]), own_plugin_name()
    # Helm links to the folder, so it has to outlive a cleared cache.
    home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    own = hashlib.sha256(os.fsencode(script)).hexdigest()[:12]
    folder = os.path.join(home, "manifest-fixups", "helm-plugins", own, name)
    plugin = {
        "apiVersion": "v1",
        "type": "postrenderer/v1",
        "name": name,
        "version": "1.0.0",
        "runtime": "subprocess",
        "runtimeConfig": {"platformCommand": [{"command": sys.executable, "args": [script]}]},
    }
    try:
        os.makedirs(folder, exist_ok=True)
        with open(os.path.join(folder, "plugin.yaml"), "w", encoding="utf-8") as file:
            file.write(write(plugin))
    except OSError as error:
        raise OutputError(f"cannot be written: {error.strerror}", file=folder) from None
    return folder
