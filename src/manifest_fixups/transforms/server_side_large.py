"""Lets Argo CD apply objects that are too big for client-side apply."""

from __future__ import annotations

from manifest_fixups._kube import known
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.sizes import needs_server_side_apply


class ServerSideLarge:
    """Merge ServerSideApply=true into the sync options of objects near 256 KiB and above."""

    def __call__(self, manifest: Manifest) -> None:
        for resource in filter(needs_server_side_apply, manifest):
            options = known.sync_options(resource.annotations)
            resource.set_annotation(
                known.SYNC_OPTIONS, ",".join([*options, "ServerSideApply=true"])
            )
            manifest.note(resource, "ServerSideApply=true: too big for client-side apply")
