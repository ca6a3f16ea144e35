"""A whole helmfile in one pass, with every document attributed to its release."""

from __future__ import annotations

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._model.loader import Loader
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.scopes import Scopes
from manifest_fixups.options import as_tuple
from manifest_fixups.render._helm import capability_flags, release_origin
from manifest_fixups.render._process import DEFAULT_TIMEOUT, Environment, find_program, run
from manifest_fixups.transforms.deduplicate_crds import DeduplicateCRDs
from manifest_fixups.transforms.inject_namespace import InjectNamespace

_SHIM = os.path.join(os.path.dirname(__file__), "helm-shim")
_DIVERTING = ("--output-dir", "--output-dir-template", "--enable-live-output", "--help", "-h")


def helmfile(
    path: str | os.PathLike[str] = ".",
    *,
    args: Sequence[str] = (),
    namespace: str | None = None,
    inject_namespaces: bool = True,
    scopes: Scopes | None = None,
    include_crds: bool = True,
    kube_version: str | None = None,
    api_versions: Iterable[str] = (),
    helm_args: Sequence[str] = (),
    binary: str | os.PathLike[str] = "helmfile",
    helm_binary: str | os.PathLike[str] | None = None,
    env: Environment | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    progress: Callable[[str], None] | None = None,
    allow_empty: bool = False,
) -> Manifest:
    """`helmfile template` for a folder or a file, with `args` such as ["-e", "prod"].

    Each object gets its release's namespace, or `namespace` where the release has none, and equal
    CRDs appear once. With `inject_namespaces=False`, the namespace is in each origin only.
    `helm_args` go to Helm. `progress` gets each line of helmfile's log.
    """
    variables = {**os.environ, **(env or {})}
    namespace = namespace or variables.get("HELM_NAMESPACE") or None
    inject = InjectNamespace(namespace, per_release=True, scopes=scopes)
    if not os.path.exists(path):
        raise RenderError("no such file or folder", file=os.fspath(path))
    folder, file = (os.fspath(path), "") if os.path.isdir(path) else os.path.split(path)
    words = [*([f"--file={file}"] if file else []), *as_tuple(args)]
    if args and not as_tuple(args)[0].startswith("-"):
        raise ConfigError(f"helmfile only renders here; give it flags, not {as_tuple(args)[0]!r}")
    for word in words:
        if word.partition("=")[0] in _DIVERTING:
            raise ConfigError(f"helmfile's {word.partition('=')[0]} would take its output from us")
    named, words = _take_flag(words, "-b", "--helm-binary")
    given_args, words = _take_flag(words, "--args")
    program = find_program(binary, "--helmfile-binary or HELMFILE_BINARY", env)
    helm = helm_binary or named or variables.get("HELMFILE_HELM_BINARY")
    helm = helm or _declared_helm(folder, _take_flag(words, "-f", "--file")[0]) or "helm"
    helm = find_program(helm, "--helm-binary or HELM_BINARY", env)
    for_helm = [*capability_flags(kube_version, api_versions), *as_tuple(helm_args), given_args]
    marker = f"release-{os.urandom(12).hex()}"
    own = {"MANIFEST_FIXUPS_INTERNAL_HELM": helm, "MANIFEST_FIXUPS_INTERNAL_MARKER": marker}
    with _runnable_shim() as shim:
        # Left to run in parallel, the files of helmfile.d come out in another order each time.
        argv = [
            program,
            f"--helm-binary={shim}",
            "--no-color",
            "--sequential-helmfiles",
            "template",
        ]
        argv += ["--quiet"] * (progress is None) + ["--include-crds"] * include_crds
        argv += [f"--args={' '.join(for_helm).strip()}"] * any(for_helm) + words
        environment = {**(env or {}), **own, "HELM_NAMESPACE": namespace}
        try:
            output = run(
                "helmfile template",
                argv,
                cwd=folder or ".",
                env=environment,
                timeout=timeout,
                progress=progress,
            )
        except RenderError as error:
            raise RenderError(error.message.replace(shim, helm)) from None
    manifest = _attribute(output, marker, namespace, allow_empty)
    return manifest.apply(DeduplicateCRDs(), *([inject] if inject_namespaces else []))


def _attribute(output: bytes, marker: str, fallback: str | None, allow_empty: bool) -> Manifest:
    head, *releases = re.split(rf"# {marker} (\S*) (.*)\n".encode(), output)
    if head.strip():
        raise RenderError("helmfile printed something that belongs to no release")
    loader = Loader()
    for name, namespace, text in zip(releases[::3], releases[1::3], releases[2::3], strict=True):
        loader.read([text], release_origin(name.decode(), namespace.decode() or fallback))
    return loader.finish(allow_empty, "helmfile template")


def _take_flag(words: list[str], *names: str) -> tuple[str, list[str]]:
    """The last value of a flag, and the other words."""
    value, rest, remaining = "", [], iter(words)
    for word in remaining:
        name, equals, attached = word.partition("=")
        if name in names:
            value = attached if equals else next(remaining, "")
        elif word[:2] in names:
            value = word[2:]
        else:
            rest.append(word)
    return value, rest


def _declared_helm(folder: str, file: str) -> str | None:
    """The shim overrides `helmBinary:`, so the one of the top helmfile is followed from here."""
    patterns = [file, f"{file}/*"] if file else ["helmfile.yaml*", "helmfile.d/*"]
    for pattern in patterns:
        for path in filter(
            os.path.isfile, sorted(glob.glob(os.path.join(glob.escape(folder), pattern)))
        ):
            with open(path, encoding="utf-8", errors="replace") as state:
                found = re.search(r"(?m)^helmBinary: *([^#\n]*[^#\s])", state.read())
            if found and "{{" in found[1]:
                raise ConfigError("helmBinary is a template; pass --helm-binary", file=path)
            if found:
                name = found[1].strip("'\"")
                return os.path.join(os.path.dirname(path), name) if os.sep in name else name
    return None


@contextmanager
def _runnable_shim() -> Iterator[str]:
    """The installed shim if it may run, since a temporary folder may be mounted noexec."""
    if os.access(_SHIM, os.X_OK):
        yield _SHIM
        return
    with tempfile.TemporaryDirectory(prefix="manifest-fixups-") as scratch:
        os.chmod(copy := shutil.copy(_SHIM, scratch), 0o700)
        yield copy
