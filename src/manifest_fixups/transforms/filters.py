"""Removes objects from the stream."""

from manifest_fixups._model import Manifest, Target, TargetLike
from manifest_fixups._model.target import report_miss


class Drop:
    """Remove objects.

    Args:
        target: The objects to remove. It may match nothing, but one that seems misspelt is an
            error.
        exclude: Objects to leave out of the target.
        optional: Do not look for misspellings.
    """

    def __init__(
        self, target: TargetLike, *, exclude: TargetLike | None = None, optional: bool = False
    ) -> None:
        self._target = Target(target, exclude=exclude, optional=True)
        self._optional = optional or (isinstance(target, Target) and target._is_optional)

    def __call__(self, manifest: Manifest) -> None:
        if not self._optional:
            report_miss("the target", self._target._where, manifest)
            for excluded in self._target._excluded:
                report_miss("exclude", excluded, manifest)
        manifest.remove(*self._target.find(manifest))


class Keep:
    """Remove all but some objects.

    Args:
        target: The objects to keep.
        exclude: Objects to leave out of the target.
        optional: The target may match nothing.
    """

    def __init__(
        self, target: TargetLike, *, optional: bool = False, exclude: TargetLike | None = None
    ) -> None:
        self._target = Target(target, exclude=exclude, optional=optional)

    def __call__(self, manifest: Manifest) -> None:
        kept = {resource.key for resource in self._target.find(manifest)}
        manifest.remove(*(resource for resource in manifest if resource.key not in kept))
