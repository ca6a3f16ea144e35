"""Copies what a `helm template` reads, so that it can run while helmfile goes on.

Once the shim has returned, helmfile deletes values files and patched charts, and may rebuild a
chart's dependencies or update its repository.
"""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from manifest_fixups._errors import RenderError
from manifest_fixups.render._helm.files import chart_files, regular_file
from manifest_fixups.render._helm.template_call import TemplateCall
from manifest_fixups.render._run.context import Context

_IN_A_REPOSITORY = re.compile(r"\w[\w.-]*/[\w.-]+")
_FOR_FETCHING = ("--version", "--devel")


def private_copy(
    call: TemplateCall, place: Path, context: Context, run_helm: Callable[[list[str]], object]
) -> TemplateCall | None:
    """The same call on copies in the empty folder `place`. None if they cannot all be made."""
    try:
        values = [place / f"values-{number}.yaml" for number in range(len(call.values))]
        for name, copy in zip(call.values, values, strict=True):
            copy.write_bytes(regular_file(context.path(name), context))
        if os.path.exists(context.path(call.chart)):
            chart = _copy_chart(context.path(call.chart), place / "chart", context)
        elif _IN_A_REPOSITORY.fullmatch(call.chart):
            # Helm 3 would download every chart of one name and version to one shared file.
            flags = ["=".join(each) for each in call.flags if each[0] in _FOR_FETCHING]
            run_helm(["pull", *flags, f"--destination={place}", call.chart])
            (chart,) = set(place.iterdir()) - set(values)
        else:
            return None
    except (OSError, RenderError):
        return None
    return replace(call, chart=str(chart), values=tuple(map(str, values)))


def _copy_chart(chart: str, copy: Path, context: Context) -> Path:
    if not os.path.isdir(chart):
        copy = copy.with_suffix(".tgz")
        copy.write_bytes(regular_file(chart, context))
        return copy
    for name, content in chart_files(chart, context):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_bytes(content)
    return copy
