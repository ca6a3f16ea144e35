"""Compares the stored form that this package works out with an API server's dry run."""

import re
from collections.abc import Iterator
from typing import Any

import manifest_fixups as mf
from manifest_fixups._data import dig
from manifest_fixups.kube._validate.immutable import differences
from manifest_fixups.kube._validate.stored import as_admitted

# Only a cluster can assign these, from its addresses, its clock or its admission plugins.
_ASSIGNED = re.compile(
    r"\w+/(status|metadata/(uid|creationTimestamp|generation|managedFields|resourceVersion))\b"
    r"|Service/spec/(clusterIPs?|ipFamil\w+|ports/\d+/nodePort|healthCheckNodePort)$"
    r"|Job/(spec/selector|(spec/template/)?metadata/labels)\b"
    r"|DaemonSet/metadata/annotations(/deprecated.daemonset.template.generation)?$"
    r"|PersistentVolume(Claim)?/metadata/finalizers$"
    r"|Pod/spec/(tolerations|volumes/\d+/projected/sources)$"
)


def disagreements(
    body: dict[str, Any], crd: dict[str, Any] | None, stored: dict[str, Any], version: str
) -> Iterator[str]:
    """Yield a line for each field in which the server has `stored` an object otherwise."""
    home = stored["metadata"].get("namespace")
    own = as_admitted(body, crd, home, mf.kube.Cluster(version))
    for path in differences(own, stored, ()):
        place = "/".join(map(str, (body["kind"], *path)))
        ours, theirs = dig(own, path), dig(stored, path)
        has_random_end = str(ours).endswith("-xxxxx") and str(theirs)[:-5] == ours[:-5]
        if not (_ASSIGNED.match(place) or has_random_end):
            yield f"{place}: {ours!r:.60} is stored as {theirs!r:.60}"
