"""In fixups.yaml: `- replicaCap: {atMost: 1}`."""

from pydantic import PositiveInt

import manifest_fixups as mf


def cap_replicas(manifest: mf.Manifest, at_most: PositiveInt = 1) -> None:
    for deployment in manifest.select(group="apps", kind="Deployment"):
        replicas = deployment.get("spec", "replicas")
        if isinstance(replicas, int) and replicas > at_most:
            with deployment.edit() as body:
                body["spec"]["replicas"] = at_most
            manifest.note(deployment, f"replicas capped at {at_most}")
