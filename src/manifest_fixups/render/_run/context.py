"""The surroundings in which a renderer runs."""

from __future__ import annotations

import json
import math
import os
import shutil
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from manifest_fixups._errors import RenderError
from manifest_fixups._model.files import confined
from manifest_fixups._replaceable import Replaceable
from manifest_fixups.render._run.sandbox import Sandbox

# Changes to an environment, where None removes a variable.
Environment: TypeAlias = Mapping[str, "str | None"]

DEFAULT_TIMEOUT = 600.0
# A plugin's own code calls the public renderers, which learn the plugin's deadline from this.
PLUGIN_DEADLINE = "MANIFEST_FIXUPS_INTERNAL_DEADLINE"


@dataclass(frozen=True, order=True)
class Deadline:
    """The time on the monotonic clock at which programs are ended, and its name in messages."""

    end: float = math.inf
    name: str = ""

    @classmethod
    def after(cls, timeout: float | None) -> Deadline:
        """Return the deadline in `timeout` seconds. Both None and 0 mean never."""
        if not timeout:
            return cls()
        return cls(time.monotonic() + timeout, f"the timeout of {timeout:g} s")

    @property
    def has_passed(self) -> bool:
        return time.monotonic() > self.end


@dataclass(frozen=True)
class Programs:
    """The names or paths of the renderers, and the seconds that each run of one may take."""

    helm: str = "helm"
    helmfile: str = "helmfile"
    kustomize: str = "kustomize"
    jsonnet: str = "jsonnet"
    timeout: float | None = DEFAULT_TIMEOUT


@dataclass(frozen=True)
class Context(Replaceable):
    """What every program of one render is given.

    Args:
        env: The whole environment.
        sandbox: What programs may read, write and start.
        programs: Which renderers to run, and for how long.
        folder: Where relative paths start.
        root: The repository, which no path of an app may leave. With None, any path may.
        deadline: When all programs have to end, whatever their own timeouts are.
        stops: Another thread sets one of these events to end the programs.
        descriptors: Open files that programs inherit.
    """

    env: Mapping[str, str] = field(repr=False)
    sandbox: Sandbox
    programs: Programs = field(default_factory=Programs)
    folder: str = ""
    root: str | None = None
    deadline: Deadline = field(default_factory=Deadline)
    stops: tuple[threading.Event, ...] = ()
    descriptors: tuple[int, ...] = ()

    @classmethod
    def of_user(cls, env: Environment | None = None, programs: Programs | None = None) -> Context:
        """Return a context that can do all that this process can, with `env` added."""
        deadline = Deadline(*json.loads(os.environ.get(PLUGIN_DEADLINE, "[]")))
        context = cls(dict(os.environ), Sandbox.open(), programs or Programs(), deadline=deadline)
        return context.with_env(env)

    def with_env(self, changes: Environment | None) -> Context:
        merged = {**self.env, **(changes or {})}
        return self.replace(env={name: text for name, text in merged.items() if text is not None})

    def with_deadline(self, deadline: Deadline) -> Context:
        """Return a context that has the `deadline`, and passes it on to `of_user`."""
        passed_on = {PLUGIN_DEADLINE: json.dumps([deadline.end, deadline.name])}
        return self.with_env(passed_on).replace(deadline=deadline)

    def path(self, relative: str | os.PathLike[str]) -> str:
        """Return a path that starts at `folder`, as this process has to spell it."""
        return os.path.join(self.folder, relative)

    def confined(self, relative: str) -> str:
        """Return `path(relative)`, or fail if it or a link on its way leaves the `root`."""
        return confined(self.path(relative), self.root)

    def next_deadline(self) -> Deadline:
        """Return when a program that starts now has to end."""
        return min(self.deadline, Deadline.after(self.programs.timeout))

    def which(self, name: str) -> str | None:
        """Return the absolute path of a program, or None if it is not installed."""
        found = shutil.which(self.path(name) if os.sep in name else name, path=self.env.get("PATH"))
        return found and os.path.abspath(found)

    def installed(self, *others: str) -> list[str]:
        """Return the paths of those renderers and `others` that are installed."""
        programs = self.programs
        names = (programs.helm, programs.helmfile, programs.kustomize, programs.jsonnet, *others)
        return list(filter(None, map(self.which, names)))

    def find_program(self, name: str, option: str) -> str:
        """Return the absolute path of a program. `option` is how the user can name another."""
        if not (found := self.which(name)):
            raise RenderError(f"cannot find {name}; install it on PATH, or name it with {option}")
        return found

    def find_helm(self) -> str:
        return self.find_program(self.programs.helm, "binary= or HELM_BINARY")

    def find_kustomize(self) -> str:
        return self.find_program(self.programs.kustomize, "binary= or KUSTOMIZE_BINARY")
