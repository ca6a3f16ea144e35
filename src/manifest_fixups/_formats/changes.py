"""`--diff`: what the steps changed, object by object, so that reordering is no noise."""

from collections.abc import Iterator

from manifest_fixups._formats.lines import changed_lines
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._model.runner import pair_up
from manifest_fixups._yaml.verified import write
from manifest_fixups.analysis._diff.masker import Masker, may_hold_a_secret
from manifest_fixups.kube._api.secrets import (
    is_secret,
    spells_a_secret,
    with_strays_gathered,
    without_secrets,
)
from manifest_fixups.kube._credentials import mask_credentials, may_hold_a_credential


def preview(before: Manifest, after: Manifest) -> Iterator[str]:
    masker = Masker.of_secrets_in([*before, *after])
    for old, new in pair_up(before, after):
        texts = [resource.text if resource else "" for resource in (old, new)]
        if texts[0] == texts[1]:
            continue
        if any(may_hold_a_secret(text) or may_hold_a_credential(text) for text in texts):
            bodies = tuple(resource.read() if resource else None for resource in (old, new))
            without = without_secrets(*map(with_strays_gathered, bodies))
            masked = tuple(body and mask_credentials(body, masker.spans) for body in without)
            if masked != bodies or any(map(is_secret, bodies)) or any(map(spells_a_secret, texts)):
                # It is rewritten from the data, since a comment or an anchor could hold a value.
                texts = [write(body) if body else "" for body in masked]
        lines = changed_lines(texts[0], texts[1], (_label(old), _label(new)))
        yield from (*lines[:2], *map(masker.text, lines[2:]))


def _label(resource: Resource | None) -> str:
    return "/dev/null" if resource is None else resource._with_namespace()
