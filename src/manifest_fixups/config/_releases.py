"""Lets apps that select different releases of one helmfile share one fixups.yaml."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from manifest_fixups._errors import SelectionError
from manifest_fixups._model import Manifest, Transform


@dataclass(frozen=True)
class ForReleases:
    """A step that may miss if its release is left out. A misspelt release is still an error."""

    patterns: tuple[str, ...]
    step: Transform
    optional_step: Transform

    def __call__(self, manifest: Manifest) -> None:
        try:
            return self.step(manifest)
        except SelectionError:
            origins = [resource.origin for resource in manifest]
            declared = frozenset[str]().union(*{origin._all_releases for origin in origins})
            left_out = declared - {origin.release for origin in origins}
            matches = (fnmatchcase(name, glob) for name in left_out for glob in self.patterns)
            if origins and not any(matches):
                raise
        return self.optional_step(manifest)
