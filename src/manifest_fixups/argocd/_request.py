"""One call of the stock plugin: an Application's settings, checked against the sidecar's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from manifest_fixups._errors import ConfigError
from manifest_fixups._typos import meant_by, nearest
from manifest_fixups.argocd._discovery import wants_helmfile
from manifest_fixups.argocd._environment import (
    BuildEnvironment,
    repository_root,
    taken_parameters,
    without_prefix,
)
from manifest_fixups.argocd._options import NAMES, ONLY_FOR, Options, Parameters
from manifest_fixups.argocd._parameters import read_parameters
from manifest_fixups.argocd._sidecar import (
    Sidecar,
    is_true,
    refuse_operators_flags,
    refuse_operators_variables,
)
from manifest_fixups.config._settings import OPTIONS
from manifest_fixups.options import as_tuple
from manifest_fixups.render._kustomize.files import KUSTOMIZATIONS
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._source import ENVSUBST_VARIABLE, expand_variables

_MARKERS = {
    "kustomize": KUSTOMIZATIONS,
    "helm": ("Chart.yaml",),
}
# Settings of argo-cd-helmfile that the plugin lacks, and what to do instead.
_UNSUPPORTED = {
    "HELMFILE_ENV_FILE": "set its variables in plugin.env",
    "HELMFILE_CACHE_CLEANUP": "remove it",
    "HELMFILE_REPO_CACHE_TIMEOUT": "remove it",
    "HELMFILE_DISCOVERY_RESPONSE": "name the plugin in the Application",
    "HELM_HOME": "remove it, since each app has a home of its own",
}
_ENV_FILE = ".argo-cd-helmfile-env"


@dataclass(frozen=True, repr=False)
class Request:
    app: BuildEnvironment
    context: Context
    sidecar: Sidecar
    options: Options
    settings: Mapping[str, Any]  # These are the fields of Settings that parameters gave.
    renderer: str
    variables: Mapping[str, str]  # These are the Application's, without their prefixes.
    warnings: list[str]

    @property
    def allows_empty(self) -> bool:
        return bool(self.settings.get("allow_empty"))

    def expand(self, text: str) -> str:
        return expand_variables(text, {**self.context.env, **self.variables}, ENVSUBST_VARIABLE)

    def words(self, setting: str) -> list[str]:
        """Expand and split an option string as argo-cd-helmfile does, without quoting."""
        words = self.expand(getattr(self.options, NAMES[setting])).split()
        refuse_operators_flags(setting, self._without_operators(setting, words))
        return words

    def own_words(self, setting: str) -> list[str]:
        """Return those of an option's `words` that the Application chose, and not the operator."""
        return self._without_operators(setting, self.words(setting))

    def _without_operators(self, setting: str, words: list[str]) -> list[str]:
        from_operator = self.context.env.get(setting, "").split()
        return (
            words[len(from_operator) :] if words[: len(from_operator)] == from_operator else words
        )


def read_request(
    app: BuildEnvironment, sidecar: Sidecar, context: Context, own_parameters: Iterable[str] = ()
) -> Request:
    """Check what an `app` asks of the plugin against what the `sidecar` allows."""
    env, folder = context.env, context.folder
    variables = {**app.env, **without_prefix(env, "PARAM_")}
    refuse_operators_variables([*variables, *app.parameters])
    _refuse_unsupported(
        {**env, **variables, **{k: str(v) for k, v in app.parameters.items()}}, folder
    )
    inherited = {n: env[n] for n in NAMES if n.isupper() and env.get(n)}
    own: dict[str, object] = {n: variables[n] for n in NAMES if n.isupper() and variables.get(n)}
    own |= {name: value for name, value in app.parameters.items() if name in NAMES and value}
    options = read_parameters(Parameters, {**inherited, **own})
    renderer = _choose_renderer(options, folder)
    for name in own:
        field = NAMES[name]
        changed = getattr(options, field) != Parameters.model_fields[field].default
        if changed and renderer not in ONLY_FOR.get(field, (renderer,)):
            raise ConfigError(f"{name} does not apply, because the renderer here is {renderer}")
    taken_parameters(app).update(NAMES, as_tuple(own_parameters))
    unknown = sorted(app.parameters.keys() - taken_parameters(app))
    warnings = [*filter(None, (_warning_about(name, renderer) for name in unknown))]
    for name, allowed, switch in (
        ("HELMFILE_HELMFILE", sidecar.allows_inline_helmfile, "INLINE_HELMFILE"),
        ("HELMFILE_INIT_SCRIPT_FILE", sidecar.allows_init_script, "INIT_SCRIPT"),
    ):
        if name in own and not allowed:
            raise ConfigError(f"{name} needs MANIFEST_FIXUPS_ALLOW_{switch}=true in the sidecar")
    settings = options.model_dump(include=set(OPTIONS), exclude_unset=True)
    context = context.replace(root=str(repository_root(app, folder)))
    return Request(app, context, sidecar, options, settings, renderer, variables, warnings)


def _warning_about(name: str, renderer: str) -> str | None:
    """Return a warning for an unknown parameter, if any. A certain mistake is a ConfigError."""
    if re.sub(r"\W", "_", name.upper()) in NAMES:  # It arrives as a PARAM_ variable.
        return None
    # A helmfile's templates may read any parameter, so there only a typo is an error.
    if renderer != "helmfile" or meant_by(name, NAMES):
        read_parameters(Parameters, {name: ""})
    by_letters = {re.sub(r"[\W_]", "", known.lower()): known for known in NAMES}
    if close := nearest(re.sub(r"[\W_]", "", name.lower()), by_letters):
        problem = f"the parameter {name!r} only reaches the helmfile's templates"
        return f"{problem}; did you mean {by_letters[close]!r}?"
    return None


def _refuse_unsupported(variables: Mapping[str, str], folder: str) -> None:
    for name, remedy in _UNSUPPORTED.items():
        switched_off = name == "HELMFILE_CACHE_CLEANUP" and not is_true(variables.get(name))
        if variables.get(name) and not switched_off:
            raise ConfigError(f"{name} is not supported; {remedy}")
    if os.path.exists(os.path.join(folder, _ENV_FILE)):
        raise ConfigError(f"is not supported; {_UNSUPPORTED['HELMFILE_ENV_FILE']}", file=_ENV_FILE)


def _choose_renderer(options: Options, folder: str) -> str:
    if options.renderer != "auto":
        return options.renderer
    if wants_helmfile(folder, options.helmfile_global_options, bool(options.helmfile_helmfile)):
        return "helmfile"
    for renderer, names in _MARKERS.items():
        if any(Path(folder, name).is_file() for name in names):
            return renderer
    return "directory"
