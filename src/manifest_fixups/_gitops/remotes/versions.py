"""Tells versions and ranges of versions from branches, and finds the newest in a range."""

import re
from collections.abc import Iterable

from semver import Version

from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.go_templates import run_go_templates
from manifest_fixups.render._run.context import Context

HASH = re.compile("[0-9a-f]{7,64}")


def is_a_range(revision: str) -> bool:
    return bool(re.search(r"[*<>~^ ]|^!?=|\|\||^v?(\d+\.){1,2}[xX]\b", revision))


def is_a_version(revision: str) -> bool:
    return _version_of(revision) is not None


def is_exact(revision: str) -> bool:
    """Say whether a revision is a commit, a digest or one version, and so is not meant to move."""
    is_a_release = "." in revision and is_a_version(revision)
    return is_a_release or bool(HASH.fullmatch(revision.removeprefix("sha256:")))


def newest_in_range(tags: Iterable[str], versions: str, context: Context, prefix: str = "") -> str:
    """Return the newest tag in a range, among those that have the `prefix` ahead of a version.

    Helm has the library by which Argo CD reads ranges.
    """
    numbers = (tag.removeprefix(prefix) for tag in tags if tag.startswith(prefix))
    releases = {number: version for number in numbers if (version := _version_of(number))}
    given = [{"range": versions, "tag": tag} for tag in releases]
    template = "{{ semverCompare .range .tag }}"
    verdicts = zip(releases, run_go_templates([template], given, context)[template], strict=True)
    if not (fitting := [tag for tag, verdict in verdicts if verdict == "true"]):
        raise ConfigError(f"it has no version in the range {versions!r}")
    return prefix + max(fitting, key=releases.__getitem__)


def _version_of(tag: str) -> Version | None:
    # Argo CD's library also takes leading zeros, as in 2024.01.5.
    number = re.sub(r"(?<![^.])0+(?=\d)", "", tag.removeprefix("v"))
    try:
        return Version.parse(number, optional_minor_and_patch=True)
    except ValueError:
        return None
