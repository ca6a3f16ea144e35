"""Argo CD's sync options and sync waves."""

from __future__ import annotations

import re
from collections.abc import Iterable

from manifest_fixups._errors import ConfigError, as_tuple
from manifest_fixups._kube import known
from manifest_fixups._model.manifest import Manifest
from manifest_fixups.transforms._target import Target, TargetLike


class SyncOptions:
    """Merge options such as "Prune=false" into those that are there, replacing their namesakes."""

    def __init__(
        self, target: TargetLike, options: Iterable[str], *, optional: bool = False
    ) -> None:
        self._target = Target(target, optional)
        self._options = {option.partition("=")[0]: option for option in as_tuple(options)}
        for option in self._options.values() or [""]:
            if not re.fullmatch(r"\w+=[^\s,]+", option):
                raise ConfigError(f"{option!r} is no sync option such as Prune=false")

    def __call__(self, manifest: Manifest) -> None:
        for resource in self._target.find(manifest):
            present = known.sync_options(resource.annotations)
            merged = [self._options.get(option.partition("=")[0], option) for option in present]
            merged = list(dict.fromkeys([*merged, *self._options.values()]))
            if merged != present:
                resource.set_annotation(known.SYNC_OPTIONS, ",".join(merged))


class SyncWave:
    """Set the wave in which Argo CD applies the objects."""

    def __init__(self, target: TargetLike, wave: int, *, optional: bool = False) -> None:
        if type(wave) is not int:
            raise ConfigError("a sync wave must be an integer")
        self._target = Target(target, optional)
        self._wave = str(wave)

    def __call__(self, manifest: Manifest) -> None:
        for resource in self._target.find(manifest):
            resource.set_annotation(known.SYNC_WAVE, self._wave)
