"""What tests look at."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Iterable
from typing import Any

from manifest_fixups._kube import pods
from manifest_fixups._kube.paths import mapping_at
from manifest_fixups._model.resource import Resource

Objects = Resource | Iterable[Resource]


def each_of(objects: Objects) -> list[Resource]:
    return [objects] if isinstance(objects, Resource) else list(objects)


def containers(objects: Objects, *, name: str | None = None) -> list[dict[str, Any]]:
    """The init, ordinary and ephemeral containers of every workload, as plain data."""
    found = [container for pod in _pod_specs(objects) for container in pods.containers_of(pod)]
    return [container for container in found if name in (None, container.get("name"))]


def images(objects: Objects) -> list[str]:
    """Every image that a container or an image volume names, sorted, once each."""
    return sorted(
        {holder[key] for pod in _pod_specs(objects) for holder, key in pods.image_fields(pod)}
    )


def secret_data(secret: Resource) -> dict[str, str | bytes]:
    """`data` decoded, with `stringData` over it. A value that is not UTF-8 stays bytes."""
    __tracebackhide__ = True
    if secret.group_kind != ("", "Secret"):
        raise AssertionError(f"{secret} is not a Secret")
    body = secret.read()
    decoded: dict[str, str | bytes] = {}
    for key, value in mapping_at(body, "data").items():
        try:
            decoded[key] = raw = b64decode((value or "").replace("\n", ""), validate=True)
            decoded[key] = raw.decode()
        except UnicodeDecodeError:
            pass
        except (AttributeError, ValueError):
            raise AssertionError(f"{secret}: data.{key} is not base64") from None
    return decoded | mapping_at(body, "stringData")


def _pod_specs(objects: Objects) -> list[dict[str, Any]]:
    holders = [each for each in each_of(objects) if pods.may_hold_pods(each.group_kind)]
    return [pod for each in holders for pod in pods.pod_specs(each.group_kind, each.read())]
