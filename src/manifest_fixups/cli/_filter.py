"""The command without a subcommand: a stream in, a stream out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from manifest_fixups._model import Transform
from manifest_fixups._report import Report, report_for
from manifest_fixups._version import __version__
from manifest_fixups.cli._flags import Parser, add_options, settings_from
from manifest_fixups.cli._pipeline import (
    add_filename_flag,
    read_fix_write,
    read_input,
    with_own_transforms,
    write,
)
from manifest_fixups.cli._under_helm import is_helm_the_caller, post_render

_DESCRIPTION = """\
Make rendered Kubernetes manifests fit to sync, and change nothing else.

subcommands, each with its own --help:
  helmfile      render a helmfile, every release in its own namespace, and fix it
  check         say what would go wrong at sync
  diff          say what the next sync would add, change and prune
  apps          render a repository's Argo CD Applications
  review        check and compare the apps that a pull request changes
  images        list every image, to copy them to a mirror
  models        write typed Python models for CRDs
  helm-plugin   print the folder of the Helm 4 plugin
  cmp           run as an Argo CD config management plugin
  krm           run as a KRM function for kustomize"""

_EXAMPLES = """\
examples:
  helm template shop ./chart --include-crds | manifest-fixups -n shop --create-namespaces
  manifest-fixups -f rendered/ -n shop --instance shop-prod --instance-label example.com/app
  manifest-fixups -f all.yaml --stage definitions | kubectl apply --server-side -f -

exit status: 0 done, 1 bad input or a failed step, 2 bad usage or configuration"""


def run(argv: list[str]) -> int:
    report = report_for(argv)
    parser = make_parser()
    return report.run(lambda: filter_stream(parser, parser.flags(argv), report))


def make_parser() -> Parser:
    parser = Parser("", "[flags] [< STREAM]", _DESCRIPTION, _EXAMPLES)
    add = parser.add_argument
    add("--version", action="version", version=f"%(prog)s {__version__}", help="Print the version.")
    add("--config-schema", action="store_true", help="Print the JSON Schema of fixups.yaml.")
    add_filename_flag(parser)
    add_options(parser)
    return parser


def filter_stream(
    parser: Parser, flags: dict[str, Any], report: Report, own: Sequence[Transform] = ()
) -> None:
    """Fix the stream as the `flags` say, after a script's `own` transforms."""
    if flags.get("config_schema"):
        import json

        from manifest_fixups.config._file import config_schema

        write([json.dumps(config_schema(), indent=1), "\n"], flags.get("output", "-"))
    elif "filename" not in flags and is_helm_the_caller():
        post_render(parser, flags, report, own)
    else:
        settings = with_own_transforms(settings_from(flags), own)
        paths = flags.get("filename")
        read_fix_write(lambda: read_input(parser, paths, settings.allow_empty), settings, report)
