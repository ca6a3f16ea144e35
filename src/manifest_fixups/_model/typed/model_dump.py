"""Dumps a pydantic model as Kubernetes would want it."""

from typing import Any, get_args, get_origin

from pydantic import BaseModel, RootModel, SecretBytes, SecretStr
from pydantic.fields import FieldInfo

from manifest_fixups._data import JsonValue, dig
from manifest_fixups._errors import ModelError
from manifest_fixups._typos import meant_by
from manifest_fixups.options import suggestion


def key_of(name: str, field: FieldInfo) -> str:
    return field.serialization_alias or field.alias or name


def children(live: Any) -> dict[Any, Any]:
    """Return the values that a model or a container holds, under the keys of its dump."""
    if isinstance(live, RootModel):
        return children(live.root)
    if isinstance(live, BaseModel):
        fields = type(live).model_fields.items()
        return {key_of(name, field): getattr(live, name, None) for name, field in fields}
    if isinstance(live, (list, tuple)):
        return dict(enumerate(live))
    return live if isinstance(live, dict) else {}


def dump_model(model: BaseModel) -> JsonValue:
    try:
        dumped = model.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
    except ValueError:
        raise ModelError(f"{type(model).__name__} holds a value that is not JSON") from None
    return _mended(model, dumped)


def _mended(live: Any, dumped: JsonValue) -> JsonValue:
    # A dump shows a secret as asterisks, which would hide a change or be written back.
    if isinstance(live, (SecretStr, SecretBytes)):
        secret = live.get_secret_value()
        return secret.decode() if isinstance(secret, bytes) else secret
    is_model = isinstance(live, BaseModel) and not isinstance(live, RootModel)
    fields = type(live).model_fields if is_model else {}
    if is_model:
        _refuse_strays(live)
    types = {key_of(name, field): field.annotation for name, field in fields.items()}
    for key, child in children(live).items():
        if dig(dumped, [key]) is not None:
            dumped[key] = _with_aliases(child, _mended(child, dumped[key]), types.get(key))
    return dumped


def _refuse_strays(model: BaseModel) -> None:
    """Fail if a model was given a name that is no field, which `model_copy(update=...)` allows."""
    fields = type(model).model_fields
    if stray := min(model.model_fields_set - {*fields, *(model.model_extra or ())}, default=None):
        raise ModelError(
            f"{type(model).__name__} has no field {stray!r}; {suggestion(stray, fields)}"
        )


def _with_aliases(live: Any, dumped: JsonValue, annotation: Any) -> JsonValue:
    """Replace Python field names with Kubernetes' keys, in a dict that is used as a model."""
    if not isinstance(live, (dict, list, tuple, BaseModel)) or annotation is None:
        return dumped
    options = [member for member in _members(annotation) if member is not type(None)]
    if len(options) != 1:
        return dumped
    (wanted,) = options
    if isinstance(live, (list, tuple)) and get_origin(wanted) is list:
        return [
            _with_aliases(*pair, get_args(wanted)[0]) for pair in zip(live, dumped, strict=True)
        ]
    if isinstance(live, dict) and get_origin(wanted) is dict:
        return {k: _with_aliases(live.get(k), v, get_args(wanted)[1]) for k, v in dumped.items()}
    if get_origin(wanted) or not (isinstance(wanted, type) and issubclass(wanted, BaseModel)):
        return dumped
    if type(live).__module__.startswith("kubernetes.") and not isinstance(live, wanted):
        raise ModelError(f"a {type(live).__name__} stands where a {wanted.__name__} belongs")
    if not isinstance(live, dict):
        return dumped
    fields = {
        n: (key_of(name, f), f)
        for name, f in wanted.model_fields.items()
        for n in (name, key_of(name, f))
    }
    result = {}
    for name, value in dumped.items():
        if name in fields:
            result[fields[name][0]] = _with_aliases(
                live.get(name), value, fields[name][1].annotation
            )
        elif wanted.model_config.get("extra") != "allow" and (
            # Any other key may be a field that is newer than the model.
            "_" in name or meant_by(name, fields)
        ):
            raise ModelError(f"{wanted.__name__} has no field {name!r}")
        else:
            result[name] = value
    return result


def _members(annotation: Any) -> tuple[Any, ...]:
    is_union = get_origin(annotation) not in (None, list, dict)
    return get_args(annotation) if is_union else (annotation,)
