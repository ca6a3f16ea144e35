"""`show_only`, and the templates that a chart has."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase

from manifest_fixups._errors import SelectionError
from manifest_fixups._model import Manifest
from manifest_fixups.options import suggestion
from manifest_fixups.render._helm.chart_files import ChartPart


def templates_of(parts: Iterable[ChartPart]) -> list[str]:
    """From the chart's folder, as Helm names them. A helper and the notes render no object."""
    return [
        part.prefix + name
        for part in parts
        for name in part.files
        if name.startswith(("templates/", "crds/"))
        and not os.path.basename(name).startswith(("_", "NOTES.txt"))
    ]


def keep_only(manifest: Manifest, wanted: Iterable[str], templates: Iterable[str]) -> None:
    """A template that the chart has may render nothing. One that it lacks is an error."""
    sources = {each.key: (each.origin.source or "").partition("/")[2] for each in manifest}
    known, chosen = {*templates, *sources.values()}, set[str]()
    for glob in map(os.path.normpath, wanted):
        globs = (glob, f"templates/{glob}")
        if not (found := {name for name in known for each in globs if fnmatchcase(name, each)}):
            nearest = suggestion(globs["templates/" not in glob], known)
            if glob.endswith("NOTES.txt"):
                nearest = "render_notes and render.chart_notes give the notes"
            raise SelectionError(f"the chart has no template {glob!r}; {nearest}")
        chosen |= found
    manifest.remove(*(each for each in manifest if sources[each.key] not in chosen))
