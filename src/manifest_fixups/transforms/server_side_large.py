"""Lets Argo CD apply objects that are too big for client-side apply."""

from collections.abc import Iterable

from manifest_fixups import analysis, kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._apply.annotations import with_sync_option
from manifest_fixups.options import as_tuple

# Under Replace with Force, Argo CD only updates a CRD. The other two have no data to lose.
_SAFE_TO_REPLACE = (kube.CRD, ("", "ConfigMap"), ("", "Secret"))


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
