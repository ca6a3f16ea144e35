"""The values that a test gives a chart: as dotted paths, and held to those that the chart has."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from manifest_fixups._data import JsonObject, JsonValue, mapping_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._model.paths import Item, dotted_steps
from manifest_fixups._typos import meant_by
from manifest_fixups._yaml.given_data import plain
from manifest_fixups.options import suggestion
from manifest_fixups.render._helm.chart_files import ChartPart
from manifest_fixups.render._helm.source import Parameter

_Path = tuple[str, ...]
_IN_A_TEMPLATE = re.compile(r"\.Values\)?((?:\)?\.\w+)+)")


def parameters_for(values: Mapping[str, JsonValue]) -> Iterator[Parameter]:
    """Yield a Helm parameter for each value by its dotted path, with the value's type kept."""
    for path, value in values.items():
        steps = dotted_steps(path)
        if any(isinstance(step, Item) for step in steps):
            raise ConfigError(f"in {path!r}, name the list's item by its index")
        yield from _parameters(steps, plain(value))


def _parameters(steps: Sequence[object], value: JsonValue) -> Iterator[Parameter]:
    # Helm would replace the whole branch of a values file with a mapping.
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _parameters([*steps, key], item)
        return
    key = "".join(
        f"[{step}]" if isinstance(step, int) else "." + re.sub(r"([\\.,=[])", r"\\\1", str(step))
        for step in steps
    )
    is_integer = type(value) is int and abs(value) < 2**63
    yield Parameter("set" if is_integer else "set-json", key[1:], json.dumps(value))


def nested(path: str, value: JsonValue) -> JsonValue:
    for step in reversed(dotted_steps(path)):
        value = {step: value} if isinstance(step, str) else [value]
    return value


def refuse_unknown(given: JsonValue, parts: Sequence[ChartPart]) -> None:
    """Fail on a value that is not in values.yaml, the schema, a template or a condition."""
    if not parts:
        raise ConfigError("strict_values needs a chart that is on disk")
    known: set[_Path] = set()
    whole: set[_Path] = set()
    for part in parts:
        texts = (text for name, text in part.files.items() if name.startswith("templates/"))
        found = _IN_A_TEMPLATE.findall(b"\n".join(texts).decode(errors="replace"))
        used = {tuple(re.findall(r"\w+", use)) for use in found}
        declared = {
            *_keys(part.data("values.yaml")),
            *_schema_keys(json.loads(part.files.get("values.schema.json") or "{}")),
            *(path for dependency in part.dependencies for path in _switches(dependency)),
        }
        # A library's templates are called by its parents, with their values.
        callers = (
            [part.keys[:depth] for depth in range(len(part.keys))] if part.is_a_library else []
        )
        # Every subchart shares the values below `global`.
        for paths, target in ((used | declared, known), (used, whole)):
            target.update(p if p[0] == "global" else (*part.keys, *p) for p in paths)
            target.update((*keys, *p) for keys in callers for p in used)
    known |= {path[:depth] for path in known for depth in range(1, len(path))}
    _walk(given, (), known | {part.keys for part in parts}, whole)


def _walk(given: JsonValue, path: _Path, known: set[_Path], whole: set[_Path]) -> None:
    names = sorted({keys[-1] for keys in known if keys and keys[:-1] == path})
    # A mapping that the chart leaves empty is the user's to fill.
    if path and not names:
        return
    is_passed_on = any(path[:depth] in whole for depth in range(1, len(path) + 1))
    for key, value in mapping_at(given).items():
        if key in names:
            _walk(value, (*path, key), known, whole)
        elif not is_passed_on or meant_by(key, names):
            advice = f"; {suggestion(key, names)}" if names else ""
            raise ConfigError(f"the chart has no value {'.'.join((*path, key))}{advice}")


def _keys(values: JsonValue) -> Iterator[_Path]:
    for key, value in mapping_at(values).items():
        yield from ((key, *rest) for rest in ((), *_keys(value)))


def _schema_keys(schema: JsonValue) -> Iterator[_Path]:
    for key, inner in mapping_at(schema, "properties").items():
        yield from ((key, *rest) for rest in ((), *_schema_keys(inner)))


def _switches(dependency: JsonObject) -> Iterator[_Path]:
    conditions = str(dependency.get("condition") or "").split(",")
    yield from (tuple(condition.strip().split(".")) for condition in conditions if condition)
    yield from (("tags", str(tag)) for tag in dependency.get("tags") or ())
