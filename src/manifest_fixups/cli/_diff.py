"""`--diff`: what changed, object by object, so that reordering is no noise."""

from collections.abc import Iterator
from difflib import unified_diff

from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups._text import one_line
from manifest_fixups._yaml.rewrite import write
from manifest_fixups.analysis._pairs import pair_up
from manifest_fixups.analysis._secrets import Masker

_COLOURS = {"-": "31", "+": "32", "@": "36"}


def diff(before: Manifest, after: Manifest, colour: bool) -> Iterator[str]:
    masker = Masker([*before, *after])
    for old, new in pair_up(before, after):
        texts = [each.text if each else "" for each in (old, new)]
        if texts[0] == texts[1]:
            continue
        if any(each and each.kind == "Secret" for each in (old, new)):
            # It is written anew from the data, since a comment or an anchor could hold a value.
            earlier = old.read() if old else {}
            texts = [write(masker.secret(r.read(), earlier)) if r else "" for r in (old, new)]
        was, now = (text.split("\n")[:-1] for text in texts)
        for number, line in enumerate(
            unified_diff(was, now, _label(old), _label(new), lineterm="")
        ):
            shown = "\t".join(
                map(one_line, (masker.text(line) if number > 1 else line).split("\t"))
            )
            code = "1" if number < 2 else _COLOURS.get(line[0])
            yield f"\x1b[{code}m{shown}\x1b[0m\n" if colour and code else f"{shown}\n"


def _label(resource: Resource | None) -> str:
    return "/dev/null" if resource is None else resource._with_namespace()
