"""A whole helmfile in one pass, with every document attributed to its release."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._model.loader import Loader
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.scopes import Scopes
from manifest_fixups.kube import require_namespace
from manifest_fixups.options import as_tuple
from manifest_fixups.render._attribution import attribute
from manifest_fixups.render._helm import capability_flags
from manifest_fixups.render._helmfile_call import Helmfile, in_folder, take_flag
from manifest_fixups.render._helmfile_state import declared_helm, refuse_unrendered, state_files
from manifest_fixups.render._process import DEFAULT_TIMEOUT, Environment, find_program
from manifest_fixups.render._queue import taking_calls
from manifest_fixups.render._render_cache import RenderCache
from manifest_fixups.render._scratch import scratch_folder
from manifest_fixups.render._stand_ins import helm_with_logins, runnable
from manifest_fixups.render._workers import Workers, usable_cores
from manifest_fixups.transforms.deduplicate_crds import DeduplicateCRDs
from manifest_fixups.transforms.inject_namespace import InjectNamespace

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
    render_in: Mapping[str, str] | None = None,
    read_create_namespace: bool = False,
    read_needs: bool = False,
    jobs: int | None = None,
    cache: str | os.PathLike[str] | None = None,
    cache_owner: str | None = None,
) -> Manifest:
    """`helmfile template` for the folder or file at `path`, with `args` such as ["-e", "prod"].

    Each object gets its release's namespace, or `namespace` where the release has none, as
    `scopes` allow. With `inject_namespaces=False`, the namespace is in each origin only. Equal
    CRDs appear once, and without `include_crds` the charts' crds/ folders are left out.

    Every chart sees `kube_version`, unless its release has its own, and `api_versions`.
    `helm_args` go to Helm. `render_in` maps a release's namespace, or "*", to the one that its
    chart is told instead, for a stream that you are about to move. `read_create_namespace` and
    `read_needs` fill in those fields of each origin, which may take a second run of helmfile.

    `jobs` releases are rendered at a time, by default one for each core. `cache` is a folder
    that keeps each release's render for its `cache_owner`, by default this helmfile's path.

    `binary` and `helm_binary` are the programs, `env` is added to their environment, and
    `timeout` is in seconds. `progress` gets each line of helmfile's log. A render without objects
    is an error unless `allow_empty` is set.
    """
    if jobs is not None and jobs < 1:
        raise ConfigError("the number of jobs must be at least 1")
    variables = {**os.environ, **(env or {})}
    namespace = namespace or variables.get("HELM_NAMESPACE") or None
    inject = InjectNamespace(namespace, per_release=True, scopes=scopes)
    folder, words = in_folder(path, _only_rendering(as_tuple(args)))
    named, words = take_flag(words, "-b", "--helm-binary")
    given_args, words = take_flag(words, "--args")
    states = state_files(folder, take_flag(words, "-f", "--file")[0])
    refuse_unrendered(states)
    program = find_program(binary, "--helmfile-binary or HELMFILE_BINARY", env)
    helm = helm_binary or named or variables.get("HELMFILE_HELM_BINARY") or declared_helm(states)
    helm = find_program(helm or "helm", "--helm-binary or HELM_BINARY", env)
    for_helm = " ".join([*as_tuple(helm_args), given_args]).strip()
    marker = f"release-{os.urandom(12).hex()}"
    with ExitStack() as stack:
        shim = stack.enter_context(runnable("helm-shim"))
        behind_shim, env = stack.enter_context(helm_with_logins(helm, env))
        # Thousands of API versions fit neither into one argument nor into one variable.
        scratch = Path(stack.enter_context(scratch_folder()))
        flags = scratch / "flags"
        flags.write_text("".join(_shim_flags(kube_version, api_versions, render_in or {})))
        own = {"HELM": behind_shim, "MARKER": marker, "FLAGS": str(flags), "QUEUE": ""}
        kept = RenderCache(cache, cache_owner or os.path.realpath(path)) if cache else None
        jobs = jobs or usable_cores()
        workers = Workers(behind_shim, jobs, kept, scratch, timeout, progress)
        if kept or jobs > 1:
            stack.enter_context(
                taking_calls(scratch, marker, workers, states.may_mention(r"\bhooks\b"))
            )
            own |= {"QUEUE": str(scratch), "PID": str(os.getpid())}
        env = {**env, **{f"MANIFEST_FIXUPS_INTERNAL_{name}": value for name, value in own.items()}}
        call = Helmfile(program, shim, folder, words, {**env, "HELM_NAMESPACE": namespace}, timeout)
        options = ["--include-crds"] * include_crds + [f"--args={for_helm}"] * bool(for_helm)
        try:
            output = call.run(["template", *options, *words], progress)
            asks = (read_create_namespace and states.may_mention(r"createNamespace(?!: true)")) or (
                read_needs and states.may_mention(r"\bneeds\b")
            )
            releases = list(call.releases()) if asks else []
        except RenderError as error:
            if workers.has_failed:
                workers.results()  # This raises the cause, of which helmfile has seen nothing.
            raise RenderError(error.message.replace(shim, helm)) from None
        renders = list(attribute(output, marker, namespace, releases, workers.results()))
    refuse_unrendered(states, b"".join(text for _, text in renders))
    loader = Loader()
    for origin, text in renders:
        loader.read([text], origin)
    manifest = loader.finish(allow_empty, "helmfile template")
    return manifest.apply(DeduplicateCRDs(), *([inject] if inject_namespaces else []))


def release_names(
    args: Sequence[str], binary: str, helm_binary: str | None, env: Environment, timeout: float
) -> set[str]:
    """Every release of the helmfile in this folder, whatever the selectors among `args` say."""
    program = find_program(binary, "--helmfile-binary or HELMFILE_BINARY", env)
    helm = helm_binary or take_flag(args, "-b", "--helm-binary")[0] or "helm"
    return Helmfile(program, helm, "", args, env, timeout).release_names()


def _only_rendering(args: Sequence[str]) -> Sequence[str]:
    if args and not args[0].startswith("-"):
        raise ConfigError(f"helmfile only renders here; give it flags, not {args[0]!r}")
    for name in (word.partition("=")[0] for word in args):
        if name in _DIVERTING:
            raise ConfigError(f"helmfile's {name} would take its output from us")
    return args


def _shim_flags(
    kube_version: str | None, api_versions: Iterable[str], render_in: Mapping[str, str]
) -> Iterator[str]:
    for flag in capability_flags(kube_version, api_versions):
        yield f"{'no-version' if flag.startswith('--kube-version') else 'always'} {flag}\n"
    for old in sorted(render_in, key=lambda name: name == "*"):
        require_namespace(render_in[old])
        yield f"in={old} --namespace={render_in[old]}\n"
