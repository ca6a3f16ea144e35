"""Lets Argo CD apply objects that are too big for client-side apply."""

from manifest_fixups import analysis, kube
from manifest_fixups._model import Manifest


class ServerSideLarge:
    """Merge ServerSideApply=true into the sync options of objects near 256 KiB and above."""

    def __call__(self, manifest: Manifest) -> None:
        for resource in filter(analysis.needs_server_side_apply, manifest):
            options = kube.sync_options(resource.annotations)
            resource.set_annotation(kube.SYNC_OPTIONS, ",".join([*options, "ServerSideApply=true"]))
            manifest.note(resource, "ServerSideApply=true: too big for client-side apply")
