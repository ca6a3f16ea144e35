"""A plugin's own parameters, beside those of the stock plugin."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest
from manifest_fixups._typos import meant_by
from manifest_fixups.argocd._app.environment import BuildEnvironment, taken_parameters
from manifest_fixups.argocd._app.parameters import announce, read_parameters
from manifest_fixups.argocd._stock.options import NAMES, Parameters


def announcements(model: type[BaseModel] | None, with_stock: bool) -> list[JsonObject]:
    own = announce(model) if model else []
    names = {each["name"] for each in own}
    return own + [e for e in (announce(Parameters) if with_stock else ()) if e["name"] not in names]


def with_parameters(
    build: Callable[[BuildEnvironment, Any], Manifest],
    model: type[BaseModel] | None,
    app: BuildEnvironment,
) -> Manifest:
    """A stock parameter that nothing has read by the end is as unknown as any other."""
    if model is None:
        return build(app, None)
    own = {each["name"] for each in announce(model)}
    takes_any = model.model_config.get("extra") in ("allow", "ignore")
    stock = set() if takes_any else app.parameters.keys() & NAMES.keys() - own
    given = {name: value for name, value in app.parameters.items() if name not in stock}
    for name in () if takes_any else sorted(given.keys() - own):
        if meant := meant_by(name, NAMES.keys() - own):
            raise ConfigError(f"unknown parameter {name!r}; did you mean {meant!r}?")
    taken_parameters(app).update(given)
    manifest = build(app, read_parameters(model, given))
    if stock - taken_parameters(app):
        read_parameters(model, app.parameters)
    return manifest
