"""Removes objects from the stream."""

from manifest_fixups import Manifest, Target, TargetLike


class Drop:
    """Remove the `target`, less `exclude`. It may match nothing."""

    def __init__(self, target: TargetLike, *, exclude: TargetLike | None = None) -> None:
        self._target = Target(target, exclude=exclude, optional=True)

    def __call__(self, manifest: Manifest) -> None:
        manifest.remove(*self._target.find(manifest))


class Keep:
    """Remove everything but the `target`.

    `exclude` takes objects out of the target, and an `optional` target may match nothing.
    """

    def __init__(
        self, target: TargetLike, *, optional: bool = False, exclude: TargetLike | None = None
    ) -> None:
        self._target = Target(target, exclude=exclude, optional=optional)

    def __call__(self, manifest: Manifest) -> None:
        kept = set(map(id, self._target.find(manifest)))
        manifest.remove(*(resource for resource in manifest if id(resource) not in kept))
