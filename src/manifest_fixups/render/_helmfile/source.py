"""A helmfile as a source. It is evaluated once, and every object knows its release."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache

from manifest_fixups._errors import ConfigError, RenderError
from manifest_fixups._model import Manifest, Scopes
from manifest_fixups._model.loading import Loader
from manifest_fixups._model.runner import journal_of
from manifest_fixups.kube._api.names import require_namespace
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.options import as_tuple
from manifest_fixups.render._helm.digest import is_helm_itself
from manifest_fixups.render._helmfile.debug_log import DebugLog
from manifest_fixups.render._helmfile.release import Release, origins
from manifest_fixups.render._helmfile.render_cache import RenderCache
from manifest_fixups.render._helmfile.state_files import StateFiles, refuse_programs
from manifest_fixups.render._helmfile.template_run import Rendered, TemplateRun, run_template
from manifest_fixups.render._helmfile.unrendered import refuse_unrendered
from manifest_fixups.render._helmfile.workers import Shortcuts, usable_cores
from manifest_fixups.render._run.context import DEFAULT_TIMEOUT, Context, Environment, Programs
from manifest_fixups.render._run.flags import take_flag
from manifest_fixups.render._run.scratch import memory_file
from manifest_fixups.render._source import Inputs, capability_flags
from manifest_fixups.transforms._moving.inject_namespace import InjectNamespace
from manifest_fixups.transforms.filters import DeduplicateCRDs

_HELMFILE_OPTION = "--helmfile-binary or HELMFILE_BINARY"
_HELM_OPTION = "--helm-binary or HELM_BINARY"
# These choose among a helmfile's states, as its arguments do.
_CHOOSING_VARIABLES = ("HELMFILE_FILE_PATH", "HELMFILE_KUBE_CONTEXT", "HELMFILE_NAMESPACE")
_DIVERTING = ("--output-dir", "--output-dir-template", "--enable-live-output", "--help", "-h")


@dataclass(frozen=True, kw_only=True)
class HelmfileSource:
    """A helmfile. The fields are the arguments of `helmfile` that have the same names.

    With `read_all_releases`, each origin also has the names of the releases that are not selected.
    """

    cluster: Cluster = field(default_factory=Cluster)
    args: Sequence[str] = ()
    namespace: str | None = None
    include_crds: bool = True
    helm_args: Sequence[str] = ()
    helm_binary: str | None = None
    progress: Callable[[str], None] | None = None
    allow_empty: bool = True
    render_in: Mapping[str, str] = field(default_factory=dict)
    read_create_namespace: bool = False
    read_needs: bool = False
    read_all_releases: bool = False
    jobs: int | None = None
    cache: str | os.PathLike[str] | None = None
    cache_owner: str | None = None

    def inputs(self, context: Context) -> Inputs:
        return Inputs(may_read_all=True, fetches=True)

    def render(self, context: Context) -> Manifest:
        if self.jobs is not None and self.jobs < 1:
            raise ConfigError("the number of jobs must be at least 1")
        namespace = self.namespace or context.env.get("HELM_NAMESPACE") or None
        context = context.with_env({"HELM_NAMESPACE": namespace})
        context = context.replace(sandbox=context.sandbox.for_unchecked_renderer())
        file = take_flag(self.args, "-f", "--file")[0] or context.env.get("HELMFILE_FILE_PATH", "")
        states = StateFiles(context.folder, file)
        if context.sandbox.limits_programs:
            refuse_programs(states.sources)
        renders_every_file = context.env.get("HELMFILE_RENDER_YAML") == "true"
        if not renders_every_file:
            refuse_unrendered(states.sources)
        rendered, states = self._run(states, context)
        if not renders_every_file:
            refuse_unrendered(states.sources, b"".join(rendered.texts))
        manifest = self._load(rendered, states, namespace)
        if not self._is_verbose(context):
            for line in rendered.warnings:
                manifest.warn(f"helmfile: {line}")
        return manifest.apply(DeduplicateCRDs())

    def _run(self, states: StateFiles, context: Context) -> tuple[Rendered, StateFiles]:
        """Run helmfile. Return its render, and its files as far as they are known afterwards."""
        program = context.find_program(context.programs.helmfile, _HELMFILE_OPTION)
        named_helm, words = take_flag(_only_rendering(self.args), "-b", "--helm-binary")
        named_helm = self.helm_binary or named_helm or context.env.get("HELMFILE_HELM_BINARY", "")
        given_args, words = take_flag(words, "--args")
        options = ["--include-crds"] if self.include_crds else []
        if for_helm := " ".join([*self.helm_args, given_args]).strip():
            options.append(f"--args={for_helm}")
        wanted = {
            "helmBinary": not named_helm,
            "createNamespace": self.read_create_namespace,
            "releases": self.read_all_releases,
        }
        kept = self._cache(words, context)
        with ExitStack() as stack:
            log = None
            if any(is_wanted and states.hides(key) for key, is_wanted in wanted.items()):
                file = stack.enter_context(open(stack.enter_context(memory_file(b"")), "a+b"))
                log = DebugLog(file, context.folder)

            def known_states() -> StateFiles:
                return states.as_loaded(log) if log else states

            @cache
            def choose_helm() -> Shortcuts:
                known = known_states()
                if log:
                    log.warns_of_missing_files = known.mentions(r"missingFileHandler: *.?Warn")
                helm = context.find_program(named_helm or known.helm_binary(), _HELM_OPTION)
                return self._shortcuts(helm, known, kept)

            job = TemplateRun(
                program=program,
                words=[*options, *words],
                shim_flags=list(_shim_flags(self.cluster, self.render_in)),
                choose_helm=choose_helm,
                log=log,
                with_needs=self.read_needs,
                progress=self.progress,
            )
            rendered, states_now = run_template(job, context), known_states()
        if kept:
            kept.trim()
        has_chosen = rendered.releases and not named_helm
        if has_chosen and context.which(states_now.helm_binary()) != choose_helm().helm:
            problem = "the helmfile sets helmBinary only after it has first needed Helm"
            raise ConfigError(f"{problem}; pass --helm-binary")
        return rendered, states_now

    def _cache(self, words: Sequence[str], context: Context) -> RenderCache | None:
        if not self.cache:
            return None
        owner = self.cache_owner or os.path.realpath(context.folder)
        variables = [context.env.get(name) for name in _CHOOSING_VARIABLES]
        return RenderCache(self.cache, ascii((owner, words, variables)))

    def _shortcuts(self, helm: str, states: StateFiles, kept: RenderCache | None) -> Shortcuts:
        if not is_helm_itself(helm):
            return Shortcuts(1, None, helm)
        # A hook may depend on whether the releases before it were rendered.
        may_have_hooks = not states.is_complete or states.mentions(r"\b(prepare|cleanup)\b")
        return Shortcuts(1 if may_have_hooks else self.jobs or usable_cores(), kept, helm)

    def _load(self, rendered: Rendered, states: StateFiles, namespace: str | None) -> Manifest:
        def creates_namespace(release: Release) -> bool:
            if not self.read_create_namespace:
                return True
            own = release.create_namespace
            return states.creates_namespaces(release.state_file) if own is None else own

        names = states.release_names() if self.read_all_releases else frozenset()
        loader = Loader()
        sources = origins(rendered.releases, namespace, creates_namespace)
        for origin, text in zip(sources, rendered.texts, strict=True):
            loader.read([text], origin.replace(_all_releases=names))
        manifest = loader.finish(self.allow_empty, "helmfile template")
        journal_of(manifest).values = rendered.values
        return manifest

    def _is_verbose(self, context: Context) -> bool:
        """Say whether the user has helmfile log more than warnings, and so values too."""
        by_flag = any(re.match("--(debug|log-level)", word) for word in self.args)
        return by_flag or not context.env.keys().isdisjoint(
            ("HELMFILE_DEBUG", "HELMFILE_LOG_LEVEL")
        )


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
    context = Context.of_user(env, Programs(helmfile=_from_here(binary), timeout=timeout))
    inject = InjectNamespace(
        namespace or context.env.get("HELM_NAMESPACE") or None, per_release=True, scopes=scopes
    )
    if not os.path.exists(path):
        raise RenderError("no such file or folder", file=os.fspath(path))
    folder, file = (os.fspath(path), "") if os.path.isdir(path) else os.path.split(path)
    source = HelmfileSource(
        cluster=Cluster(kube_version, as_tuple(api_versions)),
        args=[f"--file={file}", *_only_rendering(as_tuple(args))] if file else as_tuple(args),
        namespace=namespace,
        include_crds=include_crds,
        helm_args=as_tuple(helm_args),
        helm_binary=_from_here(helm_binary) if helm_binary else None,
        progress=progress,
        allow_empty=allow_empty,
        render_in=render_in or {},
        read_create_namespace=read_create_namespace,
        read_needs=read_needs,
        jobs=jobs,
        cache=cache,
        cache_owner=cache_owner or os.path.realpath(path),
    )
    manifest = source.render(context.replace(folder=folder))
    return manifest.apply(inject) if inject_namespaces else manifest


def _from_here(program: str | os.PathLike[str]) -> str:
    """Make a program's path absolute, since helmfile runs in another folder. A name stays."""
    return os.path.abspath(program) if os.sep in os.fspath(program) else os.fspath(program)


def _only_rendering(args: Sequence[str]) -> Sequence[str]:
    if args and not args[0].startswith("-"):
        raise ConfigError(f"helmfile only renders here; give it flags, not {args[0]!r}")
    for name in (word.partition("=")[0] for word in args):
        if name in _DIVERTING:
            raise ConfigError(f"helmfile's {name} would send its output elsewhere")
    return args


def _shim_flags(cluster: Cluster, render_in: Mapping[str, str]) -> Iterator[str]:
    for flag in capability_flags(cluster):
        yield f"{'no-version' if flag.startswith('--kube-version') else 'always'} {flag}\n"
    for old in sorted(render_in, key=lambda name: name == "*"):
        require_namespace(render_in[old])
        yield f"in={old} --namespace={render_in[old]}\n"
