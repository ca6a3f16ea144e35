"""A copy of a chart with another name, version or revision, or one that shows its notes."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from manifest_fixups._data import JsonValue, dig, mapping_at
from manifest_fixups._errors import ConfigError, FixupError, RenderError
from manifest_fixups._model.files import first_value_of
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


def copy_chart(path: str | os.PathLike[str], scratch: Path) -> Path:
    ignored = shutil.ignore_patterns(".git", ".venv")
    copy = shutil.copytree(path, scratch / "chart", ignore=ignored, copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(copy):
        os.chmod(folder, 0o700)  # The original's may be read-only.
    return Path(copy)


def describe_anew(copy: Path, changes: Mapping[str, JsonValue]) -> None:
    """Change these keys of a chart's Chart.yaml."""
    written = mapping_at(first_value_of(str(copy / "Chart.yaml")))
    (copy / "Chart.yaml").write_text(write({**written, **changes}), "utf-8")


def is_a_library(path: str | os.PathLike[str]) -> bool:
    described = os.path.join(path, "Chart.yaml")
    with suppress(FixupError):  # Helm says better what is wrong with it.
        return os.path.isfile(described) and dig(first_value_of(described), ["type"]) == "library"
    return False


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
    # Helm renders no library, whose example templates are what its tests look at.
    changes |= {"type": "application"} if is_a_library(path) else {}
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
        copy = copy_chart(path, Path(scratch))
        if changes:
            describe_anew(copy, changes)
        if revision is not None:
            (copy / _FIRST_TEMPLATE).parent.mkdir(parents=True, exist_ok=True)
            text = f'{{{{ $_ := set .Release "Revision" {revision} }}}}'
            (copy / _FIRST_TEMPLATE).write_text(text)
        if notes:
            (copy / "templates/manifest-fixups-notes.yaml").write_text(_NOTES_TEMPLATE)
        yield copy
