"""The values that no part of a review may show."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from manifest_fixups._data import JsonValue, pointer, strings_in
from manifest_fixups._errors import FixupError
from manifest_fixups._gitops.review.sides import Side
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._model.files import parts_of
from manifest_fixups._model.runner import journal_of
from manifest_fixups.analysis._diff.masker import Masker
from manifest_fixups.analysis._diff.objects import ObjectDiff
from manifest_fixups.kube._api.secrets import MASK
from manifest_fixups.kube._cluster import ARGOCD_GROUP
from manifest_fixups.kube._credentials import credentials_in

# These parts of an Application, or of a set's templates and generators, may become a Secret.
_VALUES = re.compile(
    r"/sources?(/\d+)?/(helm/(values|valuesObject|parameters)|plugin/(env|parameters)"
    r"|kustomize/(patches|commonAnnotations)|directory/jsonnet)(/|$)"
    r"|^/spec/templatePatch|^/spec/generators/(.*/)?(elements|elementsYaml|values|input)(/|$)"
)
# With these a helmfile takes values from a store, or from a file that sops has encrypted.
_DECLARES_SECRETS = r"ref\+\w+://|\n[ -]*secrets:"
_REFERENCE = re.compile(r"""(?:([\w.-]+)["']?: *["']?)?(?:secret)?ref\+\w+://([^\s"'#?+]*)\S*""")
_WORD = re.compile(r"[^\W_]{4,}")


def masker_of(*sides: Side) -> Masker:
    """Return a Masker for all that the rendered apps, and the settings of any app, keep secret."""
    objects = [obj for side in sides for found in side.manifests.values() for obj in found]
    objects += (obj for side in sides for found in side.excluded.values() for obj in found)
    settings = (
        credential
        for side in sides
        for app in side.apps.values()
        for credential in credentials_in(app.body)
    )
    declared = (secret for side in sides for secret in _declared_secrets(side))
    return Masker.of_secrets_in(
        objects, [*(setting for setting in settings if not setting.isalpha()), *declared]
    )


def _declared_secrets(side: Side) -> Iterator[str]:
    """Yield the values that a helmfile has fetched from a store for its releases.

    helmfile does not tell which those are. But each is under a key that has a reference in the
    repository, or has a word that is written nowhere in the repository.
    """
    written = cache(lambda: _keys_and_words(side.tree))
    for text in (value for found in side.manifests.values() for value in journal_of(found).values):
        keys, words = written()
        if not words:
            return
        with suppress(FixupError):
            for path, value in strings_in(
                [document for document, _, _ in parts_of(text, may_repeat=True)]
            ):
                if path[-1] in keys or not words.issuperset(_WORD.findall(value)):
                    yield value


def _keys_and_words(tree: Tree) -> tuple[set[str], set[str]]:
    """Return the keys that have a reference, and the words outside references and their files.

    Both are empty for a repository that declares no secret.
    """
    if not any(tree.mentions(name, _DECLARES_SECRETS) for name in tree.files):
        return set(), set()
    texts = {name: tree.content(name).decode(errors="replace") for name in tree.files}
    references = [found for text in texts.values() for found in _REFERENCE.findall(text)]
    stores = {os.path.basename(place) for _, place in references}
    words: set[str] = set()
    for name, text in texts.items():
        if os.path.basename(name) not in stores:
            words.update(_WORD.findall(_REFERENCE.sub(r"\1", text)))
    return {key for key, _ in references if key}, words


def without_unknown_values(
    change: ObjectDiff, changed: Collection[str], old: Side, new: Side
) -> ObjectDiff:
    """Mask all values of an Application or a set, unless renders have told which are secret.

    `changed` has the names of the apps that the change concerns.
    """
    kind, name = change.identity.kind, change.identity.name
    if change.identity.group != ARGOCD_GROUP or kind not in ("Application", "ApplicationSet"):
        return change
    versions = {"added": [(new, name)], "removed": [(old, name)]}.get(
        change.action, [(old, name), (new, name)]
    )
    if change.renamed_from:
        versions.append((old, change.renamed_from))
    if all(_is_rendered(kind, version, side, changed) for side, version in versions):
        return change
    fields = (
        replace(f, old=_masked(f.old, f.path), new=_masked(f.new, f.path), _images=())
        for f in change.fields
    )
    return replace(change, fields=tuple(fields), body=_masked(change.body, ""))


def _is_rendered(kind: str, name: str, side: Side, changed: Collection[str]) -> bool:
    """Say whether an app is rendered, or a set makes apps of which the `changed` ones all are."""
    if kind == "Application":
        return name in side.manifests
    own = [key for key, app in side.apps.items() if app.parents[-1:] == (name,)]
    return bool(own) and all(key in side.manifests for key in own if key in changed)


def _masked(value: JsonValue, path: str) -> JsonValue:
    if isinstance(value, dict):
        return {key: _masked(item, path + pointer([key])) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, f"{path}/{index}") for index, item in enumerate(value)]
    return MASK if value is not None and _VALUES.search(path) else value
