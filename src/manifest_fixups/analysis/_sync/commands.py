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
_NAME = r"([a-z][a-z0-9-]{0,62})((?:\.[a-z0-9.-]{1,200})?)"
_HOST_AND_PORT = re.compile(rf"(?<![\w.-]){_NAME}[: ]([0-9]{{2,5}})\b")
_HOST = re.compile(rf"(?:\s-h |(?:HOST|host)[= ]|://(?:[^/@\s]{{1,200}}@)?){_NAME}(?![\w:.-])")


def awaited_jobs(workload: JsonObject) -> Iterator[str]:
    for container in kube.containers(workload):
        yield from _AWAITED_JOB.findall(_command_line(container))


def called_services(workload: JsonObject, home: str | None) -> Iterator[tuple[str, int | None]]:
    """The Services in `home` that its commands and variables call, each with any port given."""
    for container in kube.containers(workload):
        variables = kube.mappings_at(container, ("env", "*"))
        settings = [f"{each.get('name')}={each.get('value')}" for each in variables]
        for text in (_command_line(container), *settings):
            for found in (*_HOST_AND_PORT.finditer(text), *_HOST.finditer(text)):
                name, domain, *port = found.groups()
                if _is_in(home, domain):
                    yield name, int(port[0]) if port else None


def _command_line(container: JsonObject) -> str:
    words = kube.strings_in([container.get("command"), container.get("args")])
    return " ".join(word for _, word in words)


def _is_in(home: str | None, domain: str) -> bool:
    """Where the `home` is not known, only `.svc` tells a namespace from a public domain."""
    namespace, _, rest = domain.removeprefix(".").partition(".")
    is_spelt_out = rest.partition(".")[0] == "svc"
    if not domain or (namespace == home and not rest):
        return True
    return is_spelt_out and home in (None, namespace)


def words_of(workload: JsonObject, config_maps: Iterable[JsonObject]) -> set[str]:
    """What could be names, in its commands and variables and in the scripts that it mounts."""
    parts = [[each.get("command"), each.get("args")] for each in kube.containers(workload)]
    parts += [
        [value for _, value in kube.values_at(each, ("env", "*", "value"))]
        for each in kube.containers(workload)
    ]
    parts += [[each.get("data")] for each in config_maps]
    return {word for _, text in kube.strings_in(parts) for word in _WORD.findall(text)}
