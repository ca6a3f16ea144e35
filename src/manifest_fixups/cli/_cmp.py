"""`manifest-fixups cmp`. No argparse here: `discover` runs for every app of a repo-server."""

from __future__ import annotations

import sys

_USAGE = """\
usage: manifest-fixups cmp init|generate|discover|parameters

The commands of an Argo CD config management plugin, run in an app's folder.

  init        check the app's settings, and run its init script where the sidecar allows one
  generate    render the helmfile, kustomization, chart or manifests here, and fix them
  discover    print a line if this is a helmfile app; always exits 0
  parameters  announce the parameters that generate reads"""


def run(argv: list[str]) -> int:
    if argv == ["discover"]:
        from manifest_fixups.argocd._discovery import discover_helmfile

        return discover_helmfile()
    if argv == ["parameters"]:
        import json

        from manifest_fixups.argocd import announce
        from manifest_fixups.argocd._options import Parameters

        print(json.dumps(announce(Parameters)))
        return 0
    if argv == ["generate"]:
        from manifest_fixups.argocd._stock import stock_generate

        return stock_generate()
    if argv == ["init"]:
        from manifest_fixups._report import Report
        from manifest_fixups.argocd._stock import stock_init

        return Report().run(stock_init)
    wants_help = "-h" in argv or "--help" in argv
    print(_USAGE, file=sys.stdout if wants_help else sys.stderr)
    return 0 if wants_help else 2
