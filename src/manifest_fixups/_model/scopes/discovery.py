"""Asks a cluster for the scopes of its kinds. Nothing else in the package contacts one."""

from __future__ import annotations

import os
from collections.abc import Iterable

from manifest_fixups._errors import FixupError

_TIMEOUT_SECONDS = 15


def discover_scopes(groups: Iterable[str]) -> dict[tuple[str, str], bool]:
    """Whether each kind of these groups is cluster-scoped, by the current kubeconfig context."""
    from kubernetes import client, config

    settings = client.Configuration()
    settings.retries = 0
    try:
        try:
            config.load_kube_config(
                os.environ.get("KUBECONFIG") or None,
                client_configuration=settings,
                persist_config=False,
            )
        except config.ConfigException:
            config.load_incluster_config(client_configuration=settings)
        with client.ApiClient(settings) as api:
            return _discover(api, set(groups))
    except Exception as error:  # the client's messages can quote the kubeconfig, and so a token
        status = getattr(error, "status", None)
        cause = f"HTTP {status}" if status else type(error).__name__
        raise FixupError(
            f"cannot ask the cluster for scopes ({cause}); check KUBECONFIG, or use --scopes FILE"
        ) from None


def _discover(api: object, groups: set[str]) -> dict[tuple[str, str], bool]:
    """These calls are the same in old and new versions of the client."""
    from kubernetes import client

    limit = {"_request_timeout": _TIMEOUT_SECONDS}
    lists = [("", client.CoreV1Api(api).get_api_resources(**limit))] if "" in groups else []
    custom = client.CustomObjectsApi(api)
    for group in client.ApisApi(api).get_api_versions(**limit).groups:
        for each in group.versions if group.name in groups else ():
            try:
                lists.append(
                    (group.name, custom.get_api_resources(group.name, each.version, **limit))
                )
            except client.ApiException as error:
                # An aggregated API is down. Its kinds are left to the tables, as with no cluster.
                if error.status not in (404, 502, 503, 504):
                    raise
    return {
        (group, resource.kind): not resource.namespaced
        for group, listed in lists
        for resource in listed.resources
        if "/" not in resource.name  # A subresource has the kind of what it returns.
    }
