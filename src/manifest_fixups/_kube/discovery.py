"""Asks a cluster for the scopes of its kinds. Nothing else in the package contacts one."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any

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


def _discover(api: Any, groups: set[str]) -> dict[tuple[str, str], bool]:
    paths = [("", "/api/v1")] if "" in groups else []
    for group in _get(api, "/apis")["groups"]:
        if group["name"] in groups:
            paths += [(group["name"], f"/apis/{v['groupVersion']}") for v in group["versions"]]
    return {
        (group, resource["kind"]): not resource["namespaced"]
        for group, path in paths
        for resource in _get(api, path)["resources"]
        if "/" not in resource["name"]  # a subresource has the kind of what it returns
    }


def _get(api: Any, path: str) -> Any:
    from kubernetes.client import ApiException

    request = api.param_serialize(
        "GET", path, header_params={"Accept": "application/json"}, auth_settings=["BearerToken"]
    )
    response = api.call_api(*request, _request_timeout=_TIMEOUT_SECONDS)
    if response.status != 200:
        raise ApiException(status=response.status)
    return json.loads(response.read())
