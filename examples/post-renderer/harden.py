#!/usr/bin/env python3
from kubernetes.client import V1SecurityContext

import manifest_fixups as mf


def harden(manifest: mf.Manifest) -> None:
    """Make every container's root file system read-only, and turn the agent's log level down."""
    for pod in manifest.pods():
        with pod.edit() as spec:
            for container in spec.containers:
                container.security_context = container.security_context or V1SecurityContext()
                container.security_context.read_only_root_filesystem = True
    for settings in manifest.select(kind="ConfigMap", name="agent"):
        with settings.embedded("data.agent.yaml").edit() as config:
            config["level"] = "warn"


if __name__ == "__main__":
    mf.run_filter(harden)
