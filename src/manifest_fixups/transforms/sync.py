"""Sets Argo CD's sync options and sync waves."""

import re
from collections.abc import Iterable

from manifest_fixups import analysis, kube
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._model.target import Target, TargetLike
from manifest_fixups.kube._apply.annotations import with_sync_option
from manifest_fixups.options import as_tuple

# Under Replace with Force, Argo CD only updates a CRD. The other two have no data to lose.
_SAFE_TO_REPLACE = (kube.CRD, ("", "ConfigMap"), ("", "Secret"))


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


class ServerSideLarge:
    """Merge ServerSideApply=true into the sync options of objects near 256 KiB and above.

    Argo CD refuses that beside Force=true, so such an object gets Replace=true instead.

    Args:
        sync_options: The Application's own, which may make the mark needless.
    """

    def __init__(self, *, sync_options: Iterable[str] = ()) -> None:
        self._applier = kube.Applier("argocd", as_tuple(sync_options))

    def __call__(self, manifest: Manifest) -> None:
        for resource in manifest:
            if analysis.needs_server_side_apply(resource, self._applier):
                option = self._option_for(resource)
                # An object that says ServerSideApply=false has asked to be left as it is.
                if options := with_sync_option(resource.annotations, option):
                    resource.set_annotation(kube.SYNC_OPTIONS, options)
                    manifest.note(resource, f"{option}: too big for client-side apply")

    def _option_for(self, resource: Resource) -> str:
        if not self._applier.handling(resource.group_kind, resource.annotations).forced:
            return "ServerSideApply=true"
        if resource.group_kind not in _SAFE_TO_REPLACE:
            problem = "is too big for client-side apply, and server-side apply refuses Force=true"
            raise resource.error(f"{problem}; remove that option")
        return "Replace=true"
