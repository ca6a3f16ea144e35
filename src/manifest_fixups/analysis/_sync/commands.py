"""What a workload's commands say of other objects."""

import re
from collections.abc import Iterable, Iterator

from manifest_fixups import kube
from manifest_fixups._data import JsonObject

_WORD = re.compile(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?")
# These are the ways of `kubectl wait` and of the image k8s-wait-for.
_AWAITED_JOB = re.compile(
    rf"(?:\bwait\b[^\n;]{{0,200}}?\sjobs?(?:\.batch)?[/ ]|^job(?:-w[er])? )({_WORD.pattern})"
)
_NAME = r"([a-z][a-z0-9-]{0,62})(?:\.[a-z0-9.-]{1,200})?"
_HOST_AND_PORT = re.compile(rf"(?<![\w.-]){_NAME}[: ]([0-9]{{2,5}})\b")
_HOST = re.compile(rf"(?:\s-h |(?:HOST|host)[= ]|://(?:[^/@\s]{{1,200}}@)?){_NAME}(?![\w:.-])")


def awaited_jobs(workload: JsonObject) -> Iterator[str]:
    for container in kube.containers(workload):
        words = kube.strings_in([container.get("command"), container.get("args")])
        yield from _AWAITED_JOB.findall(" ".join(word for _, word in words))


def called_hosts(workload: JsonObject) -> Iterator[tuple[str, int | None]]:
    """The names that its commands and variables use as hosts, each with any port that it has."""
    for container in kube.containers(workload):
        words = kube.strings_in([container.get("command"), container.get("args")])
        variables = kube.mappings_at(container, ("env", "*"))
        settings = [f"{each.get('name')}={each.get('value')}" for each in variables]
        for text in (" ".join(word for _, word in words), *settings):
            yield from ((name, int(port)) for name, port in _HOST_AND_PORT.findall(text))
            yield from ((name, None) for name in _HOST.findall(text))


def words_of(workload: JsonObject, config_maps: Iterable[JsonObject]) -> set[str]:
    """What could be names, in its commands and variables and in the scripts that it mounts."""
    parts = [[each.get("command"), each.get("args")] for each in kube.containers(workload)]
    parts += [
        [value for _, value in kube.values_at(each, ("env", "*", "value"))]
        for each in kube.containers(workload)
    ]
    parts += [[each.get("data")] for each in config_maps]
    return {word for _, text in kube.strings_in(parts) for word in _WORD.findall(text)}
