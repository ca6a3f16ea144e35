"""What tests look at."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Iterable

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, mapping_at
from manifest_fixups._model import Resource

Objects = Resource | Iterable[Resource]


def each_of(objects: Objects) -> list[Resource]:
    return [objects] if isinstance(objects, Resource) else list(objects)


def containers(objects: Objects, *, name: str | None = None) -> list[JsonObject]:
    """Every container in `objects` as plain data, or only those with this `name`."""
    found = [container for body in _pod_holders(objects) for container in kube.containers(body)]
    return [container for container in found if name in (None, container.get("name"))]


def images(objects: Objects) -> list[str]:
    """The images in `objects` as they are written, sorted, once each. See `kube.image_fields`."""
    return sorted({image for body in _pod_holders(objects) for image in kube.images(body)})


def secret_data(secret: Resource) -> dict[str, str | bytes]:
    """The `secret`'s data decoded, with `stringData` over it. What is not UTF-8 stays bytes."""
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


def _pod_holders(objects: Objects) -> list[JsonObject]:
    return [each.read() for each in each_of(objects) if kube.may_hold_pods(each.group_kind)]
