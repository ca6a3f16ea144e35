"""A copy of a chart with another name, version or revision, or one that shows its notes."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from manifest_fixups._data import mapping_at
from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._model.files import load_data
from manifest_fixups._yaml.verified import write
from manifest_fixups.render._run.scratch import scratch_folder

NOTES_GROUP = "notes.manifest-fixups"
# `helm template` renders the notes and then throws them away, so an object has to carry them out.
# Helm blanks "<no value>" in what a template gives, but `toJson` would hide it from Helm.
_NOTES_TEMPLATE = """\
{{ $name := print .Template.BasePath "/NOTES.txt" }}
{{ $_ := set . "Template" (dict "Name" $name "BasePath" .Template.BasePath) }}
apiVersion: GROUP/v1
kind: Notes
metadata:
  name: notes
text: {{ include $name . | replace "<no value>" "" | toJson }}
""".replace("GROUP", NOTES_GROUP)
# Helm has no flag for the revision. It starts with the deepest template, and all share `.Release`.
_FIRST_TEMPLATE = "templates/" + "first/" * 20 + "revision.yaml"


@contextmanager
def changed_chart(
    path: str | os.PathLike[str],
    described: Mapping[str, str | None],
    revision: int | None = None,
    notes: bool = False,
) -> Iterator[str | os.PathLike[str]]:
    """Yield a copy of a chart with other metadata, another revision, or its notes as an object.

    `described` has keys of Chart.yaml, where None changes nothing.
    """
    changes = {key: value for key, value in described.items() if value is not None}
    if revision is not None and type(revision) is not int:
        raise ConfigError("revision must be a whole number")
    if not (changes or notes or revision is not None):
        yield path
        return
    if not all(isinstance(value, str) for value in changes.values()):
        raise ConfigError('a version must be a string: as a number, "1.30" would be 1.3')
    for needed in ["Chart.yaml", "templates/NOTES.txt"] if notes else ["Chart.yaml"]:
        if not Path(path, needed).is_file():
            raise RenderError(f"is no folder of a chart with a {needed}", file=os.fspath(path))
    with scratch_folder() as scratch:
        ignored = shutil.ignore_patterns(".git", ".venv")
        copy = Path(
            shutil.copytree(
                path,
                Path(scratch, "chart"),
                ignore=ignored,
                copy_function=shutil.copyfile,
            )
        )
        if changes:
            written = mapping_at(next(iter(load_data(copy / "Chart.yaml")), None))
            (copy / "Chart.yaml").write_text(write(written | changes), "utf-8")
        if revision is not None:
            (copy / _FIRST_TEMPLATE).parent.mkdir(parents=True, exist_ok=True)
            text = f'{{{{ $_ := set .Release "Revision" {revision} }}}}'
            (copy / _FIRST_TEMPLATE).write_text(text)
        if notes:
            (copy / "templates/manifest-fixups-notes.yaml").write_text(_NOTES_TEMPLATE)
        yield copy
