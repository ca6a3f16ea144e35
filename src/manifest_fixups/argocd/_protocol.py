"""A plugin's `generate`. Like discovery, this module imports the rest only when it is needed."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from manifest_fixups import _model
from manifest_fixups.argocd import _app

if TYPE_CHECKING:
    pass


def generate(
    build: Callable[[_app.BuildEnvironment], _model.Manifest], *, allow_empty: bool = False
) -> int:
    """Print what `build` returns, or else one message and nothing at all. Returns the exit code.

    The programs that `build` starts get the sidecar's credentials and its timeout, and
    `run_renderer` also confines them. The result goes through the sidecar's filters.
    Whatever `build` prints goes to stderr. A result without
    objects is an error unless `allow_empty` is set.
    """
    from manifest_fixups._blame import describe_exception
    from manifest_fixups._errors import FixupError
    from manifest_fixups._guards import quietly
    from manifest_fixups._model import pieces, write_stdout
    from manifest_fixups._report import Report
    from manifest_fixups.argocd._sidecar import run_filters, sidecar_session

    def built() -> _model.Manifest:
        try:
            manifest = quietly(lambda: build(_app.BuildEnvironment.from_environ()))
        except FixupError:
            raise
        except Exception as error:
            raise FixupError(f"the plugin {describe_exception(error)}") from error
        if isinstance(manifest, list) and all(
            isinstance(each, _model.Resource) for each in manifest
        ):
            manifest = _model.Manifest(manifest)  # It is a selection.
        if not isinstance(manifest, _model.Manifest):
            raise FixupError(f"the plugin returned a {type(manifest).__name__}, not a Manifest")
        report.warnings(manifest)
        if not manifest and not allow_empty:
            raise FixupError("the result holds no object, and Argo CD would prune the whole app")
        return manifest

    def job() -> None:
        with sidecar_session():
            manifest = run_filters(built(), allow_empty)
        write_stdout(pieces(manifest))

    report = Report()
    return report.run(job)
