"""The flags and variables of an object's containers, as names with values."""

from collections.abc import Iterator

from manifest_fixups._data import JsonObject, JsonPath, mapping_at, values_at
from manifest_fixups.kube._pods.finding import pod_spec_paths


def settings_of(body: JsonObject) -> Iterator[tuple[JsonPath, str, str]]:
    """The path, the name and the value of each variable, `--flag=value` and `--flag value`."""
    for pod in pod_spec_paths(body):
        for field in ("initContainers", "containers"):
            for start, container in values_at(body, (*map(str, pod), field, "*")):
                for path, variable in values_at(container, ("env", "*"), start):
                    if isinstance(value := mapping_at(variable).get("value"), str):
                        yield (*path, "value"), str(variable.get("name")), value
                yield from _flags(container, start)


def _flags(container: JsonObject, start: JsonPath) -> Iterator[tuple[JsonPath, str, str]]:
    previous = ""
    for field in ("command", "args"):
        for path, word in values_at(container, (field, "*"), start):
            name, equals, value = str(word).partition("=")
            if name.startswith("-") and equals:
                yield path, name, value
            elif previous.startswith("-") and "=" not in previous:
                yield path, previous, str(word)
            previous = str(word)
