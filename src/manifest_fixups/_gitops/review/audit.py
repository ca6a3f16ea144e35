"""Checks every app of a repository, as it is or for an upgrade of its cluster."""

from dataclasses import replace
from typing import NamedTuple

from manifest_fixups._errors import FixupError
from manifest_fixups._gitops.choices import Setup, full_name
from manifest_fixups._gitops.installation import Installation, explore
from manifest_fixups._gitops.review.neighbours import Neighbours, cluster_of
from manifest_fixups._gitops.review.sides import Side, render
from manifest_fixups._gitops.review.verdicts import findings_of
from manifest_fixups.checks._check import Checking, new_since, without_ignored
from manifest_fixups.checks._rule import Finding
from manifest_fixups.kube import Cluster


class Audit(NamedTuple):
    """What has been found in one environment. Both mappings are keyed by the apps' full names.

    Args:
        findings: Those of each app that is rendered.
        failures: Why the others cannot be rendered.
        present: The cluster as it is.
        later: The cluster after any upgrade.
    """

    findings: dict[str, list[Finding]]
    failures: dict[str, FixupError]
    present: Cluster
    later: Cluster


def audit(installation: Installation, checking: Checking, upgrade_to: str | None = None) -> Audit:
    """Check the chosen apps. With `upgrade_to`, keep only what an upgrade to that would bring."""
    present = _audit(installation, checking)
    if not upgrade_to:
        return present
    cluster_of(installation.choices, checking.cluster).upgraded_to(upgrade_to)
    # A chart may choose its APIs by the version, so each app is rendered again.
    setup = installation.renderer.setup
    setup = Setup.of(replace(setup.choices, kube_version=upgrade_to), setup.user, setup.sandbox)
    renderer = installation.renderer.with_setup(setup)
    later = _audit(explore(renderer, installation.tree, installation.roots), checking)
    new = {
        name: new_since(present.findings.get(name, ()), found)
        for name, found in later.findings.items()
    }
    return later._replace(findings=new, present=present.present)


def _audit(installation: Installation, checking: Checking) -> Audit:
    side = Side(installation.renderer, installation.tree, installation.roots, installation.found)
    choices, cluster = side.choices, cluster_of(side.choices, checking.cluster)
    # An app that is not chosen may still supply a CRD, a Namespace or a policy.
    render((name for name in side.apps if not choices.is_skipped(name)), side)
    servers = {side.server(name) for name in side.manifests}
    neighbours = {server: Neighbours(side, server, cluster) for server in servers}
    result = Audit({}, {}, cluster.cluster, cluster.cluster)
    for name in filter(choices.is_chosen, side.names):
        full = full_name(choices.shown_environment, name)
        if name in side.manifests:
            found = findings_of(name, neighbours[side.server(name)], checking.rules)
            result.findings[full] = without_ignored(found, checking.ignored)
        else:
            result.failures[full] = side.failures.get(name) or side.found.errors[name]
    return result
