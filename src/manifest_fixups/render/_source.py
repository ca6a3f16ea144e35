"""What every source of an app has in common: a chart, a kustomization, a helmfile or a folder."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Origin
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.render._run.context import Context

# Argo CD reads variables as Go does, and takes `$$` for a dollar.
_ARGOCD_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|([-*#$@!?0-9]|\w+))", re.ASCII)
# argo-cd-helmfile reads them with envsubst, which leaves any other dollar alone.
ENVSUBST_VARIABLE = re.compile(r"\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))", re.ASCII)
_MOST_ALTERNATIVES = 1000
_API_VERSIONS_PER_FLAG = 200  # One argument is limited to 128 KiB.


class Inputs(NamedTuple):
    """What a render reads, as far as that is known before it runs.

    Args:
        paths: The files and folders that the source names.
        may_read_all: It may also read any other file of its repository.
        fetches: It also reads files that are in no repository at hand, such as a remote chart.
    """

    paths: Sequence[str] = ()
    may_read_all: bool = False
    fetches: bool = False


class Source(Protocol):
    """The data that says what to render. The folder that it is about is the Context's."""

    def inputs(self, context: Context) -> Inputs:
        """Return what `render` would read, without running a program."""

    def render(self, context: Context) -> Manifest:
        """Return its objects. It reads nothing but its arguments, so threads can render at once."""


def expand_variables(
    text: str, variables: Mapping[str, str], syntax: re.Pattern[str] = _ARGOCD_VARIABLE
) -> str:
    """Replace each $NAME and ${NAME} in `text` with its value. An unknown variable is empty."""
    known = {**variables, "$": "$"}
    return syntax.sub(lambda found: known.get(found[1] or found[2], ""), text)


@lru_cache
def without_braces(glob: str) -> tuple[str, ...]:
    """Return the plain globs that one with alternatives, such as *.{yaml,yml}, is short for."""
    found, waiting = [], [glob] if glob else []
    while waiting:
        if group := re.search(r"\{([^{}]*)\}", text := waiting.pop()):
            before, after = text[: group.start()], text[group.end() :]
            waiting += (before + word + after for word in group[1].split(","))
        else:
            found.append(text)
        if len(found) + len(waiting) > _MOST_ALTERNATIVES:
            problem = f"a glob has more than the limit of {_MOST_ALTERNATIVES:,} alternatives"
            raise ConfigError(f"{problem}; use * in place of some")
    return tuple(found)


def capability_flags(cluster: Cluster) -> list[str]:
    """Return the flags that tell Helm the version and the APIs of a `cluster`."""
    flags = [f"--kube-version={cluster.version}"] if cluster.version else []
    apis, size = cluster.api_versions, _API_VERSIONS_PER_FLAG
    batches = (apis[start : start + size] for start in range(0, len(apis), size))
    return flags + [f"--api-versions={','.join(batch)}" for batch in batches]


def release_origin(release: str, namespace: str | None) -> Origin:
    name = f"<release {namespace}/{release}>" if namespace else f"<release {release}>"
    return Origin(name, release=release, release_namespace=namespace)
