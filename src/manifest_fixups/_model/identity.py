"""Which object a resource is, and where it was read."""

from dataclasses import dataclass, field

from manifest_fixups._errors import located_text
from manifest_fixups._replaceable import Replaceable


@dataclass(frozen=True)
class Origin(Replaceable):
    """Where an object was read: its `file` and `line`, where they are known.

    `source` is the template that Helm's `# Source:` comment names. `release` and
    `release_namespace` are those of the Helm or helmfile release that rendered the object.
    `create_namespace` is that release's setting in a helmfile, and `needs` are the releases that it
    needs, directly or through others, as "namespace/name".
    """

    file: str | None = None
    line: int | None = None
    source: str | None = None
    release: str | None = None
    release_namespace: str | None = None
    create_namespace: bool = True
    needs: tuple[str, ...] = ()
    # These are all the releases of its helmfile, with those that selectors have left out.
    _all_releases: frozenset[str] = field(default=frozenset(), repr=False, compare=False)

    @property
    def place(self) -> str:
        """The file and line as messages show them, such as "app.yaml:12". It may be empty."""
        return located_text(self.file, self.line)


@dataclass(frozen=True)
class Identity(Replaceable):
    """The `group`, `kind`, `namespace` and `name` that make two objects one in a cluster."""

    group: str
    kind: str
    namespace: str | None
    name: str
