"""The namespaces that a chart writes only where it refers to its own objects."""

from collections.abc import Iterable, Iterator

from manifest_fixups import analysis, kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._yaml.searches import may_mention
from manifest_fixups.kube._addresses import hosts_in
from manifest_fixups.kube._pods.texts import has_encoded_texts, texts_of

_DOMAINS = ("cloud", "internal", "local", "example", "invalid")


def namespaces_in_references(manifest: Manifest, objects: Iterable[Resource]) -> set[str]:
    """Return the namespaces that subjects, webhooks and the like give to any of the `objects`."""
    own = {(resource.kind, resource.name) for resource in objects}
    written = {(resource.kind, resource.name, resource.namespace) for resource in manifest}
    return {
        reference.namespace
        for holder in manifest
        for reference in analysis.references_of(holder)
        if reference.namespace
        and not reference.is_local
        and (reference.kind, reference.name) in own
        if (reference.kind, reference.name, reference.namespace) not in written
    }


def namespaces_in_addresses(manifest: Manifest, objects: Iterable[Resource]) -> set[str]:
    """Return the namespaces in the addresses that have the name of a Service among `objects`."""
    services = {resource.name for resource in objects if resource.group_kind == ("", "Service")}
    found: set[str] = set()
    for holder in manifest:
        is_hidden = bool(services) and has_encoded_texts(holder.group_kind)
        if holder.group_kind != kube.CRD and (is_hidden or may_mention(holder.text, services)):
            found.update(_namespaces_of(services, holder))
    return found


def _namespaces_of(services: set[str], holder: Resource) -> Iterator[str]:
    for host in (host for text in texts_of(holder.read()) for host in hosts_in(text, services)):
        for address in host.addresses():
            namespace = address.namespace
            if address.service not in services or kube.broken_text_rule(namespace, "DNS label"):
                continue
            # grafana.com is a website, but db.prod is hardly one, although prod is a domain too.
            is_website = host.is_outside_cluster and (len(namespace) <= 3 or namespace in _DOMAINS)
            if host.is_certain() and not is_website:
                yield namespace
