"""Reads the settings of a repository, and makes the user's choices for each environment."""

import os
from dataclasses import replace

from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.advice import SETTINGS_FILE, lines_for_environment
from manifest_fixups._gitops.choices import Choices, Setup
from manifest_fixups._gitops.renderer import Renderer
from manifest_fixups._gitops.tree import Tree
from manifest_fixups.config._file import read_repository_section
from manifest_fixups.config._repository import ChartRoot, Environment, RepositorySection
from manifest_fixups.options import as_tuple, suggestion


def settings_of(tree: Tree) -> RepositorySection:
    """Return what the fixups.yaml at the top of a `tree` says of the repository."""
    if "fixups.yml" in tree.everything and tree.mentions("fixups.yml", "repository:"):
        raise ConfigError(f"would not be read; rename it to {SETTINGS_FILE}", file="fixups.yml")
    if SETTINGS_FILE not in tree.everything:
        return RepositorySection()
    try:
        return read_repository_section(tree.path(SETTINGS_FILE))
    except ConfigError as error:
        error.file = SETTINGS_FILE
        raise


def renderers_for(settings: RepositorySection, renderer: Renderer) -> list[Renderer]:
    """Return a renderer for each environment that the user has chosen. Flags win over settings."""
    setup, repositories = renderer.setup, renderer.repositories
    repositories.add_settings(settings.mirrors, settings.trusted_remotes)
    given = replace(
        setup.choices,
        skip_apps=[*setup.choices.skip_apps, *(entry.app for entry in settings.skip)],
        plugins=settings.plugins,
        generators=settings.generators,
    )
    chosen = [
        _with_environment(given, environment, repositories.top, len(settings.environments) > 1)
        for environment in _chosen_environments(settings, given)
    ]
    setups = (Setup.of(choices, setup.user, setup.sandbox) for choices in chosen or [given])
    return list(map(renderer.with_setup, setups))


def _chosen_environments(settings: RepositorySection, given: Choices) -> list[Environment]:
    by_name = {environment.name: environment for environment in settings.environments}
    for name in given.environments:
        if not by_name:
            advice = lines_for_environment(name, roots=["PATH"])
            raise ConfigError(f"the repository has no environments; {advice}")
        if name not in by_name:
            raise ConfigError(f"{name!r} is no environment; {suggestion(name, by_name)}")
    chosen = [by_name[name] for name in by_name if name in (given.environments or by_name)]
    # Files that are named on the command line are one Argo CD's, and it is not said which.
    if given.files and len(chosen) > 1:
        if given.environments:
            raise ConfigError("-f replaces the roots of one environment; name only one")
        return []
    return chosen


def _with_environment(
    given: Choices, environment: Environment, top: str, has_others: bool
) -> Choices:
    roots = [] if given.files else environment.roots
    clusters = [os.path.join(top, path) for path in as_tuple(environment.clusters)]
    return replace(
        given,
        environment=environment.name,
        has_other_environments=has_others,
        files=given.files or [os.path.join(top, root) for root in roots if isinstance(root, str)],
        root_charts=[root for root in roots if isinstance(root, ChartRoot)],
        clusters=given.clusters or clusters,
        kube_version=given.kube_version or environment.kube_version,
        feature_gates=environment.feature_gates,
        api_versions=[*environment.api_versions, *given.api_versions],
        kustomize_options=given.kustomize_options or environment.kustomize_options,
        argocd_namespace=environment.argocd_namespace,
    )
