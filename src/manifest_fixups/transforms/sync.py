"""Argo CD's sync options and sync waves."""

import re
from collections.abc import Iterable

from manifest_fixups import kube
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Target, TargetLike
from manifest_fixups.options import as_tuple


class SyncOptions:
    """Add Argo CD sync options to objects.

    Args:
        target: The objects that it is aimed at.
        options: Such as "Prune=false". Each replaces an option of the same name.
        exclude: Objects to leave out of the target.
        optional: The target may match nothing.
    """

    def __init__(
        self,
        target: TargetLike,
        options: Iterable[str],
        *,
        optional: bool = False,
        exclude: TargetLike | None = None,
    ) -> None:
        self._target = Target(target, exclude=exclude, optional=optional)
        self._options = {option.partition("=")[0]: option for option in as_tuple(options)}
        for option in self._options.values() or [""]:
            if not re.fullmatch(r"\w+=[^\s,]+", option):
                raise ConfigError(f"{option!r} is no sync option such as Prune=false")

    def __call__(self, manifest: Manifest) -> None:
        for resource in self._target.find(manifest):
            present = kube.sync_options(resource.annotations)
            merged = [self._options.get(option.partition("=")[0], option) for option in present]
            merged = list(dict.fromkeys([*merged, *self._options.values()]))
            if merged != present:
                resource.set_annotation(kube.SYNC_OPTIONS, ",".join(merged))


class SyncWave:
    """Set the wave in which Argo CD applies objects.

    Args:
        target: The objects that it is aimed at.
        wave: Its number.
        exclude: Objects to leave out of the target.
        optional: The target may match nothing.
    """

    def __init__(
        self,
        target: TargetLike,
        wave: int,
        *,
        optional: bool = False,
        exclude: TargetLike | None = None,
    ) -> None:
        if type(wave) is not int:
            raise ConfigError("a sync wave must be an integer")
        self._target = Target(target, exclude=exclude, optional=optional)
        self._wave = str(wave)

    def __call__(self, manifest: Manifest) -> None:
        for resource in self._target.find(manifest):
            resource.set_annotation(kube.SYNC_WAVE, self._wave)
