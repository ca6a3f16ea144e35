"""However the text around a Secret is malformed, no diff and no message shows its values.

SEEDS=20000 makes it a long run.
"""

import base64
import json
import os
import random
import re

import pytest
from support import cli, obj, output_of, stream

from manifest_fixups.cli import main

SEEDS = int(os.environ.get("SEEDS", 250))
PASSWORD = "Zq8xT3vLm9Wk"
ENCODED = base64.b64encode(PASSWORD.encode()).decode()
CONTENTS = [
    f"stringData:\n  password: {PASSWORD}\n",
    f"data:\n  password: {ENCODED}\n",
    f"stringData: {{user: shop, password: '{PASSWORD}'}}\n",
    f"stringData:\n  app.conf: |\n    user = shop\n    pass = {PASSWORD}\n",
    f"stringData:\n  app.yaml: |\n    db:\n      password: {PASSWORD}\n",
    f"stringData:\n  key.pem: |\n    {PASSWORD}\n    {PASSWORD}==\n",
    f'stringData:\n  app.json: \'{{"token": "{PASSWORD}"}}\'\n',
    f"stringData:\n  url: postgres://shop:{PASSWORD}@db/shop\n",
]
NEIGHBOURS = [
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  colour: red\n",
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: script\ndata:\n  run: |\n    true\n",
    "kind: Service\napiVersion: v1\nmetadata:\n  name: web\nspec:\n  ports: []\n",
]
# A line with one of these has no value in it, and says that the values are a Secret's.
DECLARING = re.compile(r"kind: Secret|stringData:|data:")


def malformed(rng):
    labels = rng.choice(["", "  labels:\n    app: shop\n"])
    parts = [f"metadata:\n  name: login\n{labels}", "type: Opaque\n", rng.choice(CONTENTS)]
    rng.shuffle(parts)
    documents = ["apiVersion: v1\nkind: Secret\n" + "".join(parts), *rng.sample(NEIGHBOURS, 2)]
    rng.shuffle(documents)
    lines = "---\n".join(documents).splitlines()
    for _ in range(rng.randint(1, 3)):
        damage(rng, lines)
    return "\n".join(lines) + "\n"


def damage(rng, lines):
    separators = [n for n, line in enumerate(lines) if line == "---"]
    with_value = [n for n, line in enumerate(lines) if PASSWORD in line or ENCODED in line]
    at = rng.choice(rng.choice([separators, with_value, []]) or range(len(lines)))
    line = lines[at]
    if line == "---":
        lines[at] = rng.choice(["", "# ---", " ---", "--", "..."])
    elif rng.random() < 0.15:
        end = next((n for n in separators if n > at), len(lines))
        lines[at:end] = [rng.choice(["  ", "    "]) + each for each in lines[at:end]]
    else:
        choices = [
            line.lstrip(),
            line[2:] if line[:2] == "  " else line,
            f"  {line}",
            f"{line}\n{line}",
        ]
        choices += [line.replace(": ", ":", 1), line.replace("'", ""), line.replace(" |", "")]
        choices += [f"{line}:", line.replace("Secret", "secret")]
        lines[at] = rng.choice(choices if DECLARING.search(line) else [*choices, "", f"# {line}"])


def test_no_command_shows_a_value(tmp_path, capfd):
    old, new, compared = tmp_path / "old.yaml", tmp_path / "new.yaml", 0
    for seed in range(SEEDS):
        text = malformed(random.Random(seed))
        new.write_text(text)
        others = [
            text.replace(PASSWORD, "other").replace(ENCODED, "b3Ro"),
            malformed(random.Random(-seed)),
        ]
        old.write_text(others[seed % 2])
        for command in (
            ["diff", old, new],
            ["diff", new, old, "--format=json"],
            ["diff", old, new, "--format=markdown"],
            ["diff", old, new, "--format=html"],
            ["-f", new, "-n", "shop", "--instance", "shop", "--diff", "--explain"],
            ["check", "-f", new, "--format=json"],
        ):
            main(list(map(str, command)))
            said = re.sub("</?mark>", "", "".join(capfd.readouterr()))
            assert PASSWORD not in said and ENCODED not in said, f"{command[0]} {seed}\n{text}"
            compared += "masked" in said
    assert compared > SEEDS // 2


AUTH = base64.b64encode(f"robot:{PASSWORD}".encode()).decode()


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html", "ignore-differences"])
@pytest.mark.parametrize(
    ("held", "repeated"),
    [
        (PASSWORD, {PASSWORD: "alice"}),
        (f"postgres://shop:{PASSWORD}%40x@db/shop", {"password": f"{PASSWORD}@x"}),
        (json.dumps({"auths": {"r.example": {"auth": AUTH}}}), {"password": PASSWORD}),
        (f"Authorization: Basic {AUTH}", {"password": PASSWORD}),
        (f"shop:{PASSWORD}@tcp(db:3306)/shop", {"password": PASSWORD}),
        (f"<password>{PASSWORD}&amp;</password>", {"password": f"{PASSWORD}&"}),
        (json.dumps({"password": f'{PASSWORD}"x'}), {"password": f'{PASSWORD}"x'}),
    ],
)
def test_a_value_that_another_object_repeats_is_masked(tmp_path, held, repeated, form):
    secret = obj("Secret", "s", stringData={"file": held})
    for name, data in (("old", {}), ("new", repeated)):
        (tmp_path / name).write_text(stream(secret, obj("ConfigMap", "c", data={"a": "b", **data})))
    said = output_of(cli("diff", "old", "new", "--format", form, cwd=tmp_path))
    assert "ConfigMap" in said and PASSWORD not in said


@pytest.mark.parametrize(
    "value", ["Server=private.internal;Password=abc123def", "--url=pg://private:abc123def@db"]
)
def test_a_repeated_value_is_masked_whole_although_it_holds_a_credential(tmp_path, value):
    def side(*args):
        containers = [{"name": "a", "image": "a", "args": list(args)}]
        holders = [obj("Pod", "a", spec={"containers": containers})]
        holders += [obj("ConfigMap", "b", data={"a": f"before {value}"})] if args else []
        return stream(obj("Secret", "s", stringData={"a": value}), *holders)

    (tmp_path / "old").write_text(side()), (tmp_path / "new").write_text(side(value))
    for command in (["diff", "old", "new"], ["-f", "new", "-n", "shop", "--diff"]):
        said = output_of(cli(*command, cwd=tmp_path))
        assert "masked" in said and "private" not in said and "abc123def" not in said
