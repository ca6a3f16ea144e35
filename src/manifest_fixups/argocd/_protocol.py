"""A plugin's `generate`. Like discovery, this module imports the rest only when it is needed."""

from __future__ import annotations

from collections.abc import Callable

import manifest_fixups as mf
from manifest_fixups.argocd._app.environment import BuildEnvironment


def generate(build: Callable[[BuildEnvironment], mf.Manifest], *, allow_empty: bool = False) -> int:
    """Print what `build` returns, or else one message and nothing at all. Returns the exit code.

    The programs that `build` starts get the sidecar's credentials and its timeout, and
    `run_renderer` also confines them. The result goes through the sidecar's filters.
    Whatever `build` prints goes to stderr. A result without
    objects is an error unless `allow_empty` is set.
    """
    from manifest_fixups._blame import describe_exception
    from manifest_fixups._errors import FixupError
    from manifest_fixups._model.output import pieces, write_stdout
    from manifest_fixups._report import Report, quietly
    from manifest_fixups.argocd._sidecar.filters import run_filters
    from manifest_fixups.argocd._sidecar.session import sidecar_session

    def built() -> mf.Manifest:
        try:
            manifest = quietly(lambda: build(BuildEnvironment.from_environ()))
        except FixupError:
            raise
        except Exception as error:
            raise FixupError(f"the plugin {describe_exception(error)}") from error
        if isinstance(manifest, list) and all(isinstance(each, mf.Resource) for each in manifest):
            manifest = mf.Manifest(manifest)  # It is a selection.
        if not isinstance(manifest, mf.Manifest):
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
