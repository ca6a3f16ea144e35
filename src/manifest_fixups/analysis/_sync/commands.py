"""What a workload's commands say of other objects."""

import re
from collections.abc import Collection, Iterable, Iterator

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups.kube._addresses import Address, hosts_in, service_variables, variable_prefix
from manifest_fixups.kube._pods.texts import Text, texts_of

_WORD = re.compile(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?")
# These are the ways of `kubectl wait` and of the image k8s-wait-for.
_AWAITED_JOB = re.compile(
    rf"(?:\bwait\b[^\n;]{{0,200}}?\sjobs?(?:\.batch)?[/ ]|^job(?:-w[er])? )({_WORD.pattern})"
)


def awaited_jobs(workload: JsonObject) -> Iterator[str]:
    for container in kube.containers(workload):
        yield from _AWAITED_JOB.findall(_command_line(container))


def called_services(
    workload: JsonObject, mounted: Iterable[JsonObject], services: Collection[str], home: str | None
) -> Iterator[tuple[str, str | None]]:
    """Yield each of the `services` in the namespace `home` that a workload calls, with any port.

    It may name them in its commands and variables, or in the `mounted` ConfigMaps and Secrets.
    """
    containers = list(kube.containers(workload))
    texts = [text for holder in (*containers, *mounted) for text in texts_of(holder)]
    texts += [Text((), "command", _command_line(container)) for container in containers]
    by_variable = {variable_prefix(name): name for name in services}
    for text in texts:
        for host in hosts_in(text, services):
            local = (each for each in host.addresses() if _is_in(home, each))
            if (address := next(local, None)) and host.is_certain():
                yield address.service, host.port
        for found in service_variables(text.value):
            if found["service"] in by_variable:
                yield by_variable[found["service"]], None


def _command_line(container: JsonObject) -> str:
    words = kube.strings_in([container.get("command"), container.get("args")])
    return " ".join(word for _, word in words)


def _is_in(home: str | None, address: Address) -> bool:
    """Say whether an address is in the namespace `home`. If that is None, any in .svc may be."""
    is_own = address.namespace in ("", home) or "$" in address.namespace
    return is_own or (home is None and bool(address.domain))


def words_of(workload: JsonObject, config_maps: Iterable[JsonObject]) -> set[str]:
    """What could be names, in its commands and variables and in the scripts that it mounts."""
    parts = [[each.get("command"), each.get("args")] for each in kube.containers(workload)]
    parts += [
        [value for _, value in kube.values_at(each, ("env", "*", "value"))]
        for each in kube.containers(workload)
    ]
    parts += [[each.get("data")] for each in config_maps]
    return {word for _, text in kube.strings_in(parts) for word in _WORD.findall(text)}
