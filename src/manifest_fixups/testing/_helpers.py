"""What tests look at."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Iterable

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, mapping_at
from manifest_fixups._model import Resource
from manifest_fixups._model.manifest import NoMatch
from manifest_fixups._model.misses import first_typo, nothing_matches
from manifest_fixups._typos import meant_by

Objects = Resource | Iterable[Resource]


def each_of(objects: Objects) -> list[Resource]:
    __tracebackhide__ = True
    if isinstance(objects, NoMatch) and first_typo(objects.selector, objects.among, True):
        why = nothing_matches(objects.selector, objects.among)
        raise AssertionError(f"there is no object to look at: {why}")
    return [objects] if isinstance(objects, Resource) else list(objects)


def some_of(objects: Objects) -> list[Resource]:
    """Return the objects as a list, or fail if there is none, since any assertion would hold."""
    __tracebackhide__ = True
    if not (found := each_of(objects)):
        why = (
            f": {nothing_matches(objects.selector, objects.among)}"
            if isinstance(objects, NoMatch)
            else ""
        )
        raise AssertionError(f"there is no object to assert on{why}")
    return found


def containers(objects: Objects, *, name: str | None = None) -> list[JsonObject]:
    """Return every container in `objects` as plain data, or only those with this `name`.

    A name that none has, and that is one typo from a real one, fails the test.
    """
    __tracebackhide__ = True
    found = [container for body in _pod_holders(objects) for container in kube.containers(body)]
    names = [str(container.get("name")) for container in found]
    if name and name not in names and (meant := meant_by(name, names)):
        raise AssertionError(f"no container has the name {name!r}; did you mean {meant!r}?")
    return [container for container in found if name in (None, container.get("name"))]


def images(objects: Objects) -> list[str]:
    """Return the images in `objects` as they are written, sorted and once each."""
    return sorted({image for body in _pod_holders(objects) for image in kube.images(body)})


def secret_data(secret: Resource) -> dict[str, str | bytes]:
    """Return a `secret`'s decoded data, with `stringData` over it. Binary values stay bytes."""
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
    return [
        resource.read() for resource in each_of(objects) if kube.may_hold_pods(resource.group_kind)
    ]
