"""Describes an exception of someone else's code without its text, which may quote a secret."""

import linecache
import re
import sysconfig
from traceback import walk_tb
from types import FrameType

_OURS = __name__.partition(".")[0]


def describe_exception(error: BaseException) -> str:
    """Describe an exception by its type, its author's line, and its field if that is known."""
    fields = [word for word in _words_of(error) if _is_written_as_a_field(word, error)]
    about = f", about the field {fields[-1]!r}" if fields else ""
    return f"raised {type(error).__name__} at {place_of(error)}{about}"


def place_of(error: BaseException) -> str:
    frame, line = _authors_frame(error)
    return f"{frame.f_code.co_filename}:{line}"


def _authors_frame(error: BaseException) -> tuple[FrameType, int]:
    """Return the last frame that is in the author's package, or in no installed package."""
    frames = list(walk_tb(error.__traceback__))
    others = [frame for frame in frames if _package(frame[0]) != _OURS] or frames[-1:]
    paths = sysconfig.get_paths()
    installed = ("<frozen", *(paths[key] for key in ("stdlib", "purelib", "platlib")))
    return [
        (frame, line)
        for frame, line in others
        if _package(frame) == _package(others[0][0])
        or not (
            frame.f_code.co_filename.startswith(installed)
            or "-packages/" in frame.f_code.co_filename
        )
    ][-1]


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _words_of(error: BaseException) -> list[str]:
    if type(error).__name__ == "ValidationError" and hasattr(error, "errors"):
        return [str(step) for step in error.errors()[0]["loc"]]
    if isinstance(error, KeyError):
        return [arg for arg in error.args if isinstance(arg, str)]
    return re.findall(r"""no (?:attribute|field) ['"](\w+)""", str(error))


def _is_written_as_a_field(word: str, error: BaseException) -> bool:
    """Say whether the author's code spells `word` as a field, which makes it safe to show."""
    frame, number = _authors_frame(error)
    line = linecache.getline(frame.f_code.co_filename, number)
    is_a_key = f'["{word}"]' in line.replace("'", '"')
    return is_a_key or word in frame.f_code.co_names or f"{word}=" in line
