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


def awaited_jobs(workload: JsonObject) -> Iterator[str]:
    for container in kube.containers(workload):
        words = kube.strings_in([container.get("command"), container.get("args")])
        yield from _AWAITED_JOB.findall(" ".join(word for _, word in words))


def words_of(workload: JsonObject, config_maps: Iterable[JsonObject]) -> set[str]:
    """What could be names, in its commands and variables and in the scripts that it mounts."""
    parts = [[each.get("command"), each.get("args")] for each in kube.containers(workload)]
    parts += [
        [value for _, value in kube.values_at(each, ("env", "*", "value"))]
        for each in kube.containers(workload)
    ]
    parts += [[each.get("data")] for each in config_maps]
    return {word for _, text in kube.strings_in(parts) for word in _WORD.findall(text)}
