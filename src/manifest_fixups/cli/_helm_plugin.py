"""`manifest-fixups helm-plugin`."""

from __future__ import annotations

import os

from manifest_fixups._report import Report
from manifest_fixups.cli._flags import Parser

_DESCRIPTION = """\
Print the folder of the post-renderer plugin that Helm 4 needs. Install it with:

  helm plugin install "$(manifest-fixups helm-plugin)"
"""


def run(argv: list[str]) -> int:
    def show() -> None:
        Parser("helm-plugin", "", _DESCRIPTION).flags(argv)
        print(os.path.join(os.path.dirname(os.path.abspath(__file__)), "manifest-fixups"))

    return Report().run(show)
