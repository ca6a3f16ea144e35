"""The search that spares reading a document, held to a full read."""

import base64
import json
import random

import pytest
from support import HEAD, deployment, obj, stream

import manifest_fixups as mf
from manifest_fixups._yaml.searches import may_mention

WORDS = ["web", "app.example/key", "db.prod.svc", "two words", "it's", "--secret-name=", "é"]


def spelt(rng, text):
    cut = rng.randrange(1, len(text))
    encoded = base64.b64encode(text.encode()).decode()
    escape = rng.choice(["\\x{:02x}", "\\u{:04x}", "\\U{:08x}"]).format(ord(text[cut]))
    return rng.choice(
        [
            json.dumps(text),
            json.dumps(text).replace("/", "\\/"),
            "'" + text.replace("'", "''").replace(" ", "\n    ") + "'",
            f'"{text[:cut]}{escape}{text[cut + 1 :]}"',
            f'"{text[:cut]}\\\n    {text[cut:]}"',
            ">-\n    " + text.replace(" ", "\n    "),
            f"!!binary {encoded}",
            f"!<tag:yaml.org,2002:binary> {encoded}",
        ]
    )


def test_no_spelling_hides_a_word():
    outcomes = set()
    for seed in range(3000):
        rng = random.Random(seed)
        text = f"{HEAD}data:\n  a: {spelt(rng, f'x{rng.choice(WORDS)}x')}\n"
        word, value = rng.choice(WORDS), mf.loads(text).one().get("data", "a")
        outcomes.add((word in value, may_mention(text, [word])))
    assert outcomes == {(True, True), (False, True), (False, False)}


@pytest.mark.parametrize("others", [0, 7, 50])
def test_renaming_one_object_finds_what_renaming_many_does(others):
    user = stream(deployment(volumes=[{"name": "v", "configMap": {"name": "NAME"}}]))
    maps = stream(
        *(obj("ConfigMap", name) for name in ["settings", *(f"c{n}" for n in range(others))])
    )
    manifest = mf.loads(user.replace("NAME", "!!binary c2V0dGluZ3M=") + maps)
    renamed = manifest.apply(mf.Rename({"kind": "ConfigMap"}, prefix="new-")).one(kind="Deployment")
    assert (
        renamed.get("spec", "template", "spec", "volumes", 0, "configMap", "name") == "new-settings"
    )
