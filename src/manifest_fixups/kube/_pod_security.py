"""The Pod Security Standards, as the admission plugin of each release enforces them."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, mapping_at, values_at
from manifest_fixups.kube._api.names import is_placeholder
from manifest_fixups.kube._pods.finding import CONTAINER_LISTS

Level: TypeAlias = Literal["privileged", "baseline", "restricted"]

_ENFORCE = "pod-security.kubernetes.io/enforce"
_LATEST = 1000
_DEFAULT_CAPABILITIES = (
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD"),
    *("NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
)
# Each of these is under the release that first allows it.
_SAFE_SYSCTLS = {
    0: (
        *("kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.ping_group_range"),
        *("net.ipv4.ip_unprivileged_port_start", "net.ipv4.tcp_syncookies"),
    ),
    27: ("net.ipv4.ip_local_reserved_ports",),
    29: (
        "net.ipv4.tcp_fin_timeout",
        *(f"net.ipv4.tcp_keepalive_{setting}" for setting in ("time", "intvl", "probes")),
    ),
    32: ("net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem"),
    37: ("net.ipv4.tcp_slow_start_after_idle", "net.ipv4.tcp_notsent_lowat"),
}
_SELINUX_TYPES = {
    0: ("container_t", "container_init_t", "container_kvm_t"),
    31: ("container_engine_t",),
}
_PROFILES = ("RuntimeDefault", "Localhost")
_RESTRICTED_VOLUMES = (
    *("name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image"),
    *("persistentVolumeClaim", "projected", "secret"),
)
# Each of these fields may be unset or empty, or have one of the values beside it.
_BASELINE_IN_CONTEXTS: dict[str, tuple[JsonValue, ...]] = {
    "securityContext/windowsOptions/hostProcess": (),
    "securityContext/appArmorProfile/type": _PROFILES,
    "securityContext/seLinuxOptions/user": (),
    "securityContext/seLinuxOptions/role": (),
}
_BASELINE_IN_PODS = _BASELINE_IN_CONTEXTS | {
    **dict.fromkeys(("hostNetwork", "hostPID", "hostIPC", "volumes/*/hostPath"), ()),
}
_BASELINE_IN_CONTAINERS = _BASELINE_IN_CONTEXTS | {
    "securityContext/privileged": (),
    "securityContext/capabilities/add/*": _DEFAULT_CAPABILITIES,
    "ports/*/hostPort": (),
}
_SECCOMP: dict[str, tuple[JsonValue, ...]] = {"securityContext/seccompProfile/type": _PROFILES}
_HANDLERS = (
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle/postStart",
    "lifecycle/preStop",
)
_PROBED_HOSTS = {
    f"{handler}/{way}/host": () for handler in _HANDLERS for way in ("httpGet", "tcpSocket")
}


class Violation(NamedTuple):
    path: JsonPath
    words: str


def enforced_by(namespace_labels: Mapping[str, str]) -> tuple[str | None, int]:
    """Return the level that a Namespace enforces, and the minor release whose rules it pins."""
    pinned = re.fullmatch(r"v1\.([0-9]{1,3})", namespace_labels.get(f"{_ENFORCE}-version", ""))
    return namespace_labels.get(_ENFORCE), int(pinned[1]) if pinned else _LATEST


def violations(body: JsonObject, pod: JsonPath, level: str, minor: int) -> Iterator[Violation]:
    """Yield what a `level` forbids in the pod spec at the path `pod`, in the release `minor`."""
    if level not in ("baseline", "restricted"):
        return
    spec = dig(body, pod)
    containers = [
        container for key in CONTAINER_LISTS for container in values_at(spec, (key, "*"), pod)
    ]
    in_both = {"securityContext/seLinuxOptions/type": _allowed_in(minor, _SELINUX_TYPES)}
    in_both |= _SECCOMP if minor >= 19 else {}
    sysctls = {"securityContext/sysctls/*/name": _allowed_in(minor, _SAFE_SYSCTLS)}
    yield from _outside(spec, pod, _BASELINE_IN_PODS | sysctls | in_both)
    for path, container in containers:
        yield from _outside(container, path, _BASELINE_IN_CONTAINERS | in_both)
        if level == "restricted" or not _has_its_own_users(spec, minor):
            yield from _outside(container, path, {"securityContext/procMount": ("Default",)})
        yield from _outside(container, path, _PROBED_HOSTS if minor >= 34 else {})
    place = (*pod[:-1], "metadata", "annotations")
    for key, value in mapping_at(dig(body, place)).items():
        is_confined = value in (None, "", "runtime/default") or str(value).startswith("localhost/")
        if key.startswith("container.apparmor.security.beta.kubernetes.io/") and not is_confined:
            yield Violation((*place, key), "is not allowed")
    if level == "restricted":
        yield from _restricted(spec, pod, containers, minor)


def _allowed_in(minor: int, values: Mapping[int, tuple[str, ...]]) -> tuple[JsonValue, ...]:
    return tuple(value for first, listed in values.items() if first <= minor for value in listed)


def _has_its_own_users(spec: JsonValue, minor: int) -> bool:
    """Say whether a pod is in a user namespace, in a release that allows more for that."""
    return minor >= 35 and mapping_at(spec).get("hostUsers") is False


def _outside(
    holder: JsonValue, start: JsonPath, allowed: Mapping[str, tuple[JsonValue, ...]]
) -> Iterator[Violation]:
    for pattern, values in allowed.items():
        for path, value in values_at(holder, pattern.split("/"), start):
            if value not in (None, "", False, *values) and not is_placeholder(value):
                yield Violation(path, "is not allowed")


def _restricted(
    spec: JsonObject, pod: JsonPath, containers: list[tuple[JsonPath, JsonValue]], minor: int
) -> Iterator[Violation]:
    for path, volume in values_at(spec, ("volumes", "*"), pod):
        for key, source in mapping_at(volume).items():
            if key not in _RESTRICTED_VOLUMES and source is not None:
                yield Violation((*path, key), "is not allowed")
    shared = mapping_at(spec, "securityContext")
    may_be_root = _has_its_own_users(spec, minor)
    for path, holder in [] if may_be_root else [(pod, spec), *containers]:
        context = mapping_at(holder, "securityContext")
        if context.get("runAsNonRoot") is False:
            yield Violation((*path, "securityContext", "runAsNonRoot"), "must be true")
        if context.get("runAsUser") == 0 and minor >= 23:
            yield Violation((*path, "securityContext", "runAsUser"), "may not be 0")
    is_linux = dig(spec, ("os", "name")) != "windows" or minor < 25
    for path, container in containers:
        own, place = mapping_at(container, "securityContext"), (*path, "securityContext")
        if (
            not may_be_root
            and own.get("runAsNonRoot") is None
            and shared.get("runAsNonRoot") is None
        ):
            yield Violation((*place, "runAsNonRoot"), "must be true")
        if is_linux and own.get("allowPrivilegeEscalation") in (None, True):
            yield Violation((*place, "allowPrivilegeEscalation"), "must be false")
        if (
            is_linux
            and minor >= 19
            and not (own.get("seccompProfile") or shared.get("seccompProfile"))
        ):
            yield Violation((*place, "seccompProfile"), "must be RuntimeDefault or Localhost")
        if is_linux and minor >= 22:
            yield from _outside(own, place, {"capabilities/add/*": ("NET_BIND_SERVICE",)})
            if all(
                dropped != "ALL" for _, dropped in values_at(own, ("capabilities", "drop", "*"))
            ):
                yield Violation((*place, "capabilities", "drop"), "must include ALL")
