"""Runs a renderer that the stock plugin does not know, as it runs its own."""

import os
from collections.abc import Sequence

from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, loads
from manifest_fixups.argocd._app.environment import BuildEnvironment, repository_root
from manifest_fixups.argocd._sidecar.session import with_sidecar
from manifest_fixups.argocd._sidecar.settings import Sidecar
from manifest_fixups.argocd._stock.options import Options
from manifest_fixups.argocd._stock.request import Request
from manifest_fixups.argocd._stock.workspace import render_context
from manifest_fixups.render._run.context import Context, Environment
from manifest_fixups.render._run.process import find_program, run


def run_renderer(
    app: BuildEnvironment,
    argv: Sequence[str | os.PathLike[str]],
    *,
    stdin: str | bytes = b"",
    folder: str | os.PathLike[str] = "",
    env: Environment | None = None,
    allow_empty: bool = False,
) -> Manifest:
    """Run any program that prints manifests, such as ytt or cue.

    It gets the sidecar's credentials and timeout, can read the app's repository alone, and leaves
    no process behind. If it fails, the error has its stderr without the secrets that are known.

    Args:
        app: What Argo CD says of the app.
        argv: The program and its arguments. No shell reads them.
        stdin: Its input.
        folder: Where it runs, from the app's folder, which is the current one.
        env: What to add to its environment, where None removes a variable.
        allow_empty: Output without objects is no error.
    """
    if isinstance(argv, str) or not argv:
        raise ConfigError(
            'argv is a list of the program and its arguments, as in ["ytt", "-f", "."]'
        )
    start = with_sidecar(Context.current().with_env(env))
    root = repository_root(app, start.folder)
    context = start.replace(folder=start.path(folder), root=str(root))
    name, *arguments = (os.fspath(each) for each in argv)
    sidecar, program = Sidecar.from_environ(context.env), find_program(name, "its path", context)
    request = Request(app, context, sidecar, Options.model_validate({}), {}, "other", {}, [])
    with render_context(request) as inside:
        inside = inside.replace(sandbox=inside.sandbox.also_reading(program))
        given = stdin.encode() if isinstance(stdin, str) else stdin
        values = [given.decode(errors="replace"), *arguments]
        stage = os.path.basename(name)
        output = run(
            stage,
            [program, *arguments],
            inside,
            stdin=given,
            timeout=sidecar.timeout,
            values=values,
        )
    manifest = loads(output.stdout, name=f"<{stage}>", allow_empty=allow_empty)
    for line in output.warnings:
        manifest.warn(f"{stage}: {line}")
    return manifest
