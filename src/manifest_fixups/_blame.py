"""Describes an exception of someone else's code without its text, which may quote a secret."""

import re
import sysconfig
from traceback import walk_tb
from types import CodeType, FrameType

_OURS = __name__.partition(".")[0]


def describe_exception(error: BaseException) -> str:
    """Its type, the author's own line, and the field that it is about if that can be told."""
    fields = [word for word in _words_of(error) if word in _written_near(error)]
    about = f", about the field {fields[-1]!r}" if fields else ""
    return f"raised {type(error).__name__} at {place_of(error)}{about}"


def place_of(error: BaseException) -> str:
    frame, line = _authors_frame(error)
    return f"{frame.f_code.co_filename}:{line}"


def _authors_frame(error: BaseException) -> tuple[FrameType, int]:
    """The last that is in the package which we called, or in no installed one."""
    frames = list(walk_tb(error.__traceback__))
    others = [each for each in frames if _package(each[0]) != _OURS] or frames[-1:]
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
        return [each for each in error.args if isinstance(each, str)]
    return re.findall(r"""no (?:attribute|field) ['"](\w+)""", str(error))


def _written_near(error: BaseException) -> set[object]:
    """A word is safe to show only if the author's code has it, and so the data did not bring it."""
    code: CodeType = _authors_frame(error)[0].f_code
    constants = (each if isinstance(each, tuple) else [each] for each in code.co_consts)
    return {*code.co_names, *(each for group in constants for each in group)}
