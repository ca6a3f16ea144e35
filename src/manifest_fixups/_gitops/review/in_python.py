"""`review` as a function."""

import os
from collections.abc import Iterable, Mapping

from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.choices import Choices, Setup, pull_request_sandbox, user_context
from manifest_fixups._gitops.review.result import Review
from manifest_fixups._systems import IS_POSIX, NOT_ON_WINDOWS
from manifest_fixups.checks._check import Checking, chosen_rules, exceptions
from manifest_fixups.checks._cluster import Sources, read_cluster
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.render._run.sandbox import Sandbox


def review(
    base: str,
    *files: str | os.PathLike[str],
    checkout: str | os.PathLike[str] = ".",
    repos: Mapping[str, str | os.PathLike[str]] | None = None,
    apps: Iterable[str] = (),
    skip_apps: Iterable[str] = (),
    clusters: str | os.PathLike[str] | None = None,
    kube_version: str | None = None,
    api_versions: Iterable[str] = (),
    kustomize_options: Iterable[str] = (),
    plugin_names: Iterable[str] = (),
    environments: Iterable[str] = (),
    offline: bool = False,
    crds: Sources = (),
    policies: Sources = (),
    disable: Iterable[str] = (),
    deny: Iterable[str] = (),
    ignore: Iterable[str] = (),
    feature_gates: Mapping[str, bool] | None = None,
    trust: bool = False,
) -> Review:
    """Return what the next sync of each app will do, once the working tree is merged into `base`.

    `files`, `checkout`, `repos`, `apps`, `skip_apps`, `clusters`, `kube_version`, `api_versions`,
    `kustomize_options`, `plugin_names`, `environments` and `offline` are as for
    `render.applications`. `crds`, `policies`, `disable`, `deny`, `ignore` and `feature_gates` are
    as for `check`. With `trust`, the files may run programs and read other files.
    """
    if not IS_POSIX:
        raise ConfigError(f"review {NOT_ON_WINDOWS}")
    # These modules cannot be imported on Windows, where the package's names still have to be.
    from manifest_fixups._gitops.review.neighbours import REVIEW_RULES
    from manifest_fixups._gitops.review.reviewing import review_change

    choices = Choices.of_arguments(
        files,
        checkout,
        repos,
        clusters,
        apps=apps,
        skip_apps=skip_apps,
        kube_version=kube_version,
        api_versions=api_versions,
        kustomize_options=kustomize_options,
        plugin_names=plugin_names,
        environments=environments,
        offline=offline,
    )
    checking = Checking(
        read_cluster(Cluster.of(kube_version, feature_gates), crds, policies),
        chosen_rules(REVIEW_RULES, disable, deny),
        exceptions(ignore, REVIEW_RULES),
    )
    user = user_context()
    sandbox = Sandbox.open() if trust else pull_request_sandbox(user, choices)
    return review_change(base, Setup.of(choices, user, sandbox), checking)
