"""Where in the data one of pydantic's errors is."""

from collections.abc import Sequence

from manifest_fixups._data import JsonPath, JsonValue


def data_path(value: JsonValue, location: Sequence[str | int], problem: str = "") -> JsonPath:
    """pydantic's location, without the names of a union's members."""
    path = []
    for step in location:
        in_list = isinstance(value, list) and isinstance(step, int)
        if in_list or (isinstance(value, dict) and step in value):
            value = value[step]
            path.append(step)
    return (*path, *location[-1:]) if problem == "missing" else tuple(path)
