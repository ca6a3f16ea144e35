"""A whole helmfile in one pass, with every document attributed to its release."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Scopes
from manifest_fixups._model.loading import Loader
from manifest_fixups._model.runner import journal_of
from manifest_fixups.kube import require_namespace
from manifest_fixups.options import as_tuple
from manifest_fixups.render._helm.charts import capability_flags
from manifest_fixups.render._helm.digest import is_helm_itself
from manifest_fixups.render._helmfile.call import Helmfile, in_folder
from manifest_fixups.render._helmfile.release import Release, origins
from manifest_fixups.render._helmfile.render_cache import RenderCache
from manifest_fixups.render._helmfile.state_files import StateFiles, refuse_programs
from manifest_fixups.render._helmfile.template_run import run_template
from manifest_fixups.render._helmfile.unrendered import refuse_unrendered
from manifest_fixups.render._helmfile.workers import Shortcuts, usable_cores
from manifest_fixups.render._run.context import Context, Environment
from manifest_fixups.render._run.flags import take_flag
from manifest_fixups.render._run.process import DEFAULT_TIMEOUT, find_program
from manifest_fixups.transforms._moving.inject_namespace import InjectNamespace
from manifest_fixups.transforms.filters import DeduplicateCRDs

_HELMFILE_OPTION = "--helmfile-binary or HELMFILE_BINARY"
_HELM_OPTION = "--helm-binary or HELM_BINARY"
# These choose among a helmfile's states, as its arguments do.
_CHOOSING_VARIABLES = ("HELMFILE_FILE_PATH", "HELMFILE_KUBE_CONTEXT", "HELMFILE_NAMESPACE")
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
    """Run `helmfile template`. Equal CRDs appear once.

    Args:
        path: The helmfile, or its folder.
        args: Flags for helmfile, such as ["-e", "prod"].
        namespace: For a release that has none.
        inject_namespaces: Give each object its release's namespace. Otherwise that is in its origin
            only.
        scopes: Says which kinds have a namespace.
        include_crds: Add the charts' crds/ folders.
        kube_version: The version of Kubernetes that a chart sees, unless its release has its own.
        api_versions: The APIs that charts see.
        helm_args: Flags for Helm.
        helm_binary: Helm.
        binary: The program.
        env: What to add to its environment.
        timeout: In seconds.
        allow_empty: A render without objects is no error.
        progress: Gets a line for each release.
        render_in: For a stream that you are about to move: maps a release's namespace, or "*", to
            the one that its chart is told instead.
        read_create_namespace: Fill in `create_namespace` of each origin.
        read_needs: Fill in `needs` of each origin.
        jobs: How many releases to render at a time, by default one for each core.
        cache: A folder that keeps each release's render.
        cache_owner: Whose those renders are, by default this helmfile's path.
    """
    if jobs is not None and jobs < 1:
        raise ConfigError("the number of jobs must be at least 1")
    context = Context.current().with_env(env)
    namespace = namespace or context.env.get("HELM_NAMESPACE") or None
    inject = InjectNamespace(namespace, per_release=True, scopes=scopes)
    context = context.with_env({"HELM_NAMESPACE": namespace})
    program = find_program(binary, _HELMFILE_OPTION, context)
    inside, words = in_folder(path, _only_rendering(as_tuple(args)), context)
    named_helm, words = take_flag(words, "-b", "--helm-binary")
    given_args, words = take_flag(words, "--args")
    helm = helm_binary or named_helm or context.env.get("HELMFILE_HELM_BINARY")
    found_helm = find_program(helm, _HELM_OPTION, context) if helm else "helm"
    call = Helmfile(program, found_helm, words, inside, timeout)
    states = _state_files(call, wants_helm=not helm, wants_defaults=read_create_namespace)
    if context.sandbox.programs is not None:
        refuse_programs(states.sources)
    renders_every_file = context.env.get("HELMFILE_RENDER_YAML") == "true"
    if not renders_every_file:
        refuse_unrendered(states.sources)
    if not helm:
        call = replace(
            call, helm=find_program(states.helm_binary() or "helm", _HELM_OPTION, context)
        )

    options = ["--include-crds"] if include_crds else []
    if for_helm := " ".join([*as_tuple(helm_args), given_args]).strip():
        options.append(f"--args={for_helm}")
    owner = cache_owner or os.path.realpath(context.path(path))
    shortcuts = _shortcuts(call, states, jobs, cache, owner)
    flags = list(_shim_flags(kube_version, api_versions, render_in or {}))
    rendered = run_template(
        call, options, flags, shortcuts, with_needs=read_needs, progress=progress
    )
    if shortcuts.cache:
        shortcuts.cache.trim()
    if not renders_every_file:
        refuse_unrendered(states.sources, b"".join(rendered.texts))

    def creates_namespace(release: Release) -> bool:
        if not read_create_namespace:
            return True
        own = release.create_namespace
        return states.creates_namespaces(release.state_file) if own is None else own

    loader = Loader()
    sources = origins(rendered.releases, namespace, creates_namespace)
    for origin, text in zip(sources, rendered.texts, strict=True):
        loader.read([text], origin)
    manifest = loader.finish(allow_empty, "helmfile template")
    journal_of(manifest).values = rendered.values
    if not _is_verbose(call):
        for line in rendered.warnings:
            manifest.warn(f"helmfile: {line}")
    manifest = manifest.apply(DeduplicateCRDs())
    return manifest.apply(inject) if inject_namespaces else manifest


def release_names(
    args: Sequence[str], binary: str, helm_binary: str | None, timeout: float
) -> set[str]:
    """Every release of the current helmfile, whatever the selectors among `args` say."""
    context = Context.current()
    program = find_program(binary, _HELMFILE_OPTION, context)
    named = helm_binary or take_flag(args, "-b", "--helm-binary")[0]
    helm = find_program(named, _HELM_OPTION, context) if named else "helm"
    return Helmfile(program, helm, args, context, timeout).release_names()


def _state_files(call: Helmfile, wants_helm: bool, wants_defaults: bool) -> StateFiles:
    """Only where the files' own text cannot tell what is wanted is helmfile asked to load them."""
    folder = call.context.folder
    file = take_flag(call.words, "-f", "--file")[0] or call.context.env.get(
        "HELMFILE_FILE_PATH", ""
    )
    states = StateFiles(folder, file)
    needs_helmfile = (wants_helm and states.hides("helmBinary")) or (
        wants_defaults and states.hides("createNamespace")
    )
    return StateFiles(folder, file, call.debug_log()) if needs_helmfile else states


def _shortcuts(
    call: Helmfile,
    states: StateFiles,
    jobs: int | None,
    cache: str | os.PathLike[str] | None,
    owner: str,
) -> Shortcuts:
    variables = [call.context.env.get(name) for name in _CHOOSING_VARIABLES]
    kept = RenderCache(cache, ascii((owner, call.words, variables))) if cache else None
    if not is_helm_itself(call.helm):
        return Shortcuts(1, None, call.helm)
    # A hook may depend on whether the releases before it were rendered.
    has_hooks = states.may_mention(r"\b(prepare|cleanup)\b")
    return Shortcuts(1 if has_hooks else jobs or usable_cores(), kept, call.helm)


def _is_verbose(call: Helmfile) -> bool:
    """Its log then has more than warnings, and values among that."""
    by_flag = any(re.match("--(debug|log-level)", word) for word in call.words)
    return by_flag or not call.context.env.keys().isdisjoint(
        ("HELMFILE_DEBUG", "HELMFILE_LOG_LEVEL")
    )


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
