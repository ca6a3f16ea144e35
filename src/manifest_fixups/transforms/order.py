"""Puts objects in an order in which they can be applied."""

from manifest_fixups import kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._apply.turns import KIND_ORDER, kind_rank

_DEFINITIONS = {kube.NAMESPACE: -2, kube.CRD: -1}


class DefinitionsFirst:
    """Namespaces, then CRDs, then the rest as it came."""

    def __call__(self, manifest: Manifest) -> None:
        manifest.sort(lambda resource: _DEFINITIONS.get(resource.group_kind, 0))


class InstallOrder:
    """Namespaces, CRDs, Helm's order of kinds, other built-in kinds, custom resources, webhooks."""

    def __call__(self, manifest: Manifest) -> None:
        manifest.sort(_install_rank)


def _install_rank(resource: Resource) -> int:
    kind, after_helm = resource.group_kind, len(KIND_ORDER)
    if kind in _DEFINITIONS:
        return _DEFINITIONS[kind]
    # Until its Service is up, a webhook makes the server refuse every object that it guards.
    if kind in kube.WEBHOOK_CONFIGURATIONS:
        return after_helm + 2 + kube.WEBHOOK_CONFIGURATIONS.index(kind)
    if not kube.is_built_in(*kind):
        return after_helm + 1
    return kind_rank(resource.kind)
