"""Lets apps that select different releases of one helmfile share one fixups.yaml."""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from manifest_fixups._errors import SelectionError
from manifest_fixups._model import Manifest, Transform


@dataclass(frozen=True)
class ForReleases:
    """A step that may miss if its release is left out. A misspelt release is still an error."""

    patterns: tuple[str, ...]
    all_releases: Callable[[], set[str]]
    step: Transform
    optional_step: Transform

    def __call__(self, manifest: Manifest) -> None:
        try:
            return self.step(manifest)
        except SelectionError:
            left_out = self.all_releases() - {resource.origin.release for resource in manifest}
            if not any(fnmatchcase(name, each) for name in left_out for each in self.patterns):
                raise
        return self.optional_step(manifest)
