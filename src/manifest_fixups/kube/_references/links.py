"""How a row of the table of references is written."""

from typing import NamedTuple


class Link(NamedTuple):
    """One field. In its path, "*" is every item of a list, and "~1" is a slash in a key."""

    path: str
    kind: str  # This is "Kind.group", or empty where only the reference itself says.
    namespace: bool = False  # A key `namespace` beside the name may say where the object is.
    needs_namespace: bool = False  # The API server refuses the reference without that key.
    typed: bool = False  # Keys beside the name may give another kind and group.
    spelling: str = "{name}"
    optional: bool = False
    mounted: bool = False
    makes: bool = False
    by_labels: bool = False


def below(prefix: str, *links: Link) -> tuple[Link, ...]:
    return tuple(link._replace(path=f"{prefix}/{link.path}") for link in links)


def secrets(*paths: str) -> tuple[Link, ...]:
    """Each path leads to a mapping whose `name` is a Secret's."""
    return tuple(Link(f"{path}/name", "Secret") for path in paths)


def selects(**kinds: str) -> tuple[Link, ...]:
    return tuple(Link(f"spec/{field}", kind, by_labels=True) for field, kind in kinds.items())
