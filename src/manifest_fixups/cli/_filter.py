"""The command without a subcommand: a stream in, a stream out."""

from __future__ import annotations

from manifest_fixups import __version__
from manifest_fixups._report import Report, report_for
from manifest_fixups.cli import _flags, _streams, _under_helm
from manifest_fixups.cli._parser import Parser
from manifest_fixups.config._settings import build_chain

_DESCRIPTION = """\
Make rendered Kubernetes manifests fit to sync, and change nothing else.

subcommands, each with its own --help:
  helmfile      render a helmfile, every release in its own namespace, and fix it
  check         say what would go wrong at sync
  helm-plugin   print the folder of the Helm 4 plugin
  cmp           run as an Argo CD config management plugin
  krm           run as a KRM function for kustomize"""

_EXAMPLES = """\
examples:
  helm template shop ./chart --include-crds | manifest-fixups -n shop --create-namespaces
  manifest-fixups -f rendered/ -n shop --instance shop-prod -o fixed.yaml
  manifest-fixups -f all.yaml --stage definitions | kubectl apply --server-side -f -

exit status: 0 done, 1 bad input or a failed step, 2 bad usage or configuration"""


def run(argv: list[str]) -> int:
    report = report_for(argv)
    return report.run(lambda: _filter(argv, report))


def _filter(argv: list[str], report: Report) -> None:
    parser = Parser("", "[flags] [< STREAM]", _DESCRIPTION, _EXAMPLES)
    parser.add("--version", action="version", version=f"%(prog)s {__version__}")
    parser.add("--config-schema", action="store_true", help="print fixups.yaml's schema")
    _flags.add_input_flags(parser)
    _flags.add_fixup_flags(parser)
    flags = parser.flags(argv)
    if flags.get("config_schema"):
        import json

        from manifest_fixups.config._schema import config_schema

        _streams.write([json.dumps(config_schema(), indent=1), "\n"], flags)
        return
    if "filename" not in flags and _under_helm.is_helm_the_caller():
        _under_helm.post_render(parser, flags, report)
        return
    settings = _flags.settings_from(flags)
    chain = build_chain(settings)
    manifest = _streams.read_input(parser, flags, settings.allow_empty)
    _streams.fix_and_write(manifest, chain, flags, report)
