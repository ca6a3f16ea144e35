"""Seeded documents in mixed styles, written without the emitter under test, and random edits."""

import copy
import json

TEMPTING = [
    *("yes", "No", "on", "y", "N", "~", "null", "true", "", " ", "=", "<<", "-", "?", "a: b", "#x"),
    *("0755", "089", "0o17", "0x1F", "0b11", "1_000", "1e3", "4821e07", "1.10", ".5", "+1", "1."),
    *(
        "12:30",
        "2001-01-01",
        "2001-01-01T10:00:00Z",
        ".inf",
        "-.INF",
        ".NaN",
        "0b-1",
        "-_1",
        "1e_3",
    ),
    *("*star", "&and", "!bang", "%x", "@at", "`t`", "[a", "a]", "{b}", "a, b", "a?b", "x #y", "k:"),
    *("it's", 'say "hi"', "back\\slash", "a/b", "tab\there", " lead", "trail ", "---", "...", "|"),
    *("one\ntwo", "one\ntwo\n", "kept\n\n", "\nfirst", " a\nb\n", "a \nb\n", "a\n  b\n# c\n", "\n"),
    *(
        "Zürich",
        "果樹園",
        "ripe 🍐",
        "a\x85b",
        "a\u2028b",
        "nb\xa0sp",
        "bell\x07",
        "cr\r\nlf",
        "\ufeff",
    ),
    "kind: Fake\nmetadata: {}\n",
    "long " * 60,
]
WORDS = ["alpha", "beta", "gamma", "delta", "name", "kind", "items", "metadata", "port", "x.y/z"]
PLAIN = {
    "yes": True,
    "off": False,
    "0755": 493,
    "1e3": 1000,
    "1.0": 1,
    "~": None,
    "0x1F": 31,
    "12:30": "12:30",
    "2001-01-01": "2001-01-01",
    "=": "=",
    "1.5": 1.5,
    "!!str 7": "7",
}


def value(rng, depth=0):
    choice = rng.random()
    if depth < 3 and choice < 0.25:
        return {key(rng): value(rng, depth + 1) for _ in range(rng.randrange(4))}
    if depth < 3 and choice < 0.4:
        return [value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return rng.choice(rng.choice([TEMPTING, WORDS, [0, 1, -7, 2.5, 1e30, True, False, None]]))


def key(rng):
    return rng.choice(TEMPTING if rng.random() < 0.15 else WORDS)


def mutate(rng, data):
    """Make one change somewhere in a dict or list."""
    slots = list(data) if isinstance(data, dict) else list(range(len(data)))
    slot = rng.choice(slots) if slots else None
    action = rng.random()
    if slots and isinstance(data[slot], (dict, list)) and action < 0.6:
        mutate(rng, data[slot])
    elif slots and action < 0.7 and rng.random() < 0.5:
        data[slot] = value(rng, 1)
    elif slots and action < 0.85:
        removed = data.pop(slot)
        if isinstance(data, list) and rng.random() < 0.5:
            data.insert(rng.randint(0, len(data)), removed)
    elif isinstance(data, dict):
        data[key(rng)] = value(rng, 1)
    else:
        data.insert(rng.randint(0, len(data)), value(rng, 1))


def document(rng, name="probe"):
    """An object's text, and what it means."""
    writer = _Writer(rng)
    metadata = {"name": name}
    for field in rng.sample(["labels", "annotations", "namespace"], rng.randrange(4)):
        strings = {rng.choice(WORDS): rng.choice(TEMPTING + WORDS) for _ in range(rng.randrange(3))}
        usual = rng.choice(["barn", ""]) if field == "namespace" else strings
        metadata[field] = usual if rng.random() < 0.85 else None
    entries = [("apiVersion", "shop.example/v1"), ("kind", "Probe"), ("metadata", metadata)]
    entries.append(("spec", {key(rng): value(rng) for _ in range(rng.randint(1, 5))}))
    if rng.random() < 0.4:
        rng.shuffle(entries)
    data = dict(entries)
    style = rng.random()
    if style < 0.08:
        return _escaped(
            json.dumps(data, indent=rng.choice([None, 2]), ensure_ascii=False)
        ) + "\n", data
    if style < 0.14:
        return writer.flow(data) + "\n", data
    return writer.mapping(data, 2 if style < 0.18 else 0, top=True), data


def _escaped(text):
    return "".join(f"\\u{ord(c):04x}" if c in "\x85\u2028\ufeff" else c for c in text)


class _Writer:
    def __init__(self, rng):
        self.rng = rng
        self.step = rng.choice([2, 2, 4])
        self.offset = rng.choice([0, 2])
        self.anchors = []
        self.anchoring = rng.random() < 0.35
        self.count = 0

    def chance(self, odds):
        return self.rng.random() < odds

    def scalar(self, data):
        if data in WORDS and self.chance(0.8):
            return data
        if isinstance(data, str) and data.isprintable() and self.chance(0.4):
            return "'" + data.replace("'", "''") + "'"
        return _escaped(json.dumps(data, ensure_ascii=False))

    def flow(self, data):
        comma = self.rng.choice([", ", ", ", ",", " , ", ",\n" + " " * 30])
        if isinstance(data, dict):
            return (
                "{" + comma.join(f"{self.scalar(k)}: {self.flow(v)}" for k, v in data.items()) + "}"
            )
        if isinstance(data, list):
            return "[" + comma.join(map(self.flow, data)) + "]"
        return self.scalar(data)

    def mapping(self, data, column, top=False, free=True):
        pad, text = " " * column, ""
        shared = [(name, v) for name, v in self.anchors if isinstance(v, dict)]
        own = list(data)
        merge = (
            self.rng.choice(shared) if shared and free and not top and self.chance(0.3) else None
        )
        merge_first = self.chance(0.7)
        for name in own:
            if self.chance(0.12):
                text += self.rng.choice(["\n", f"{pad}# a comment\n", "# kind: Comment\n"])
            if free and not top and self.chance(0.03):
                text += f"{pad}{self.scalar(name)}: overridden\n"
            explicit = f"? {self.scalar(name)}\n{pad}" if self.chance(0.01) else self.scalar(name)
            text += f"{pad}{explicit}:" + self.node(
                data, name, column, name == "spec" if top else free
            )
        if merge:
            inherited = copy.deepcopy(merge[1])
            data.update({k: v for k, v in inherited.items() if not merge_first or k not in own})
            line = f"{pad}<<: *{merge[0]}\n"
            text = line + text if merge_first else text + line
        return text

    def node(self, holder, slot, column, free):
        """What follows a colon or dash. Where `free`, it may choose another value."""
        comment = "  # note" if self.chance(0.12) else ""
        replaceable = free and not (slot == "spec" and "apiVersion" in holder)
        if replaceable and self.anchors and self.chance(0.2):
            name, data = self.rng.choice(self.anchors)
            holder[slot] = copy.deepcopy(data)
            return f" *{name}{comment}\n"
        if replaceable and self.chance(0.1):
            text, holder[slot] = self.rng.choice(list(PLAIN.items()))
            return f" {text}{comment}\n"
        self.count += 1
        name = f"a{self.count}" if self.anchoring and self.chance(0.3) else ""
        text = self.content(holder, slot, column, free, f" &{name}" if name else "", comment)
        if name:
            self.anchors.append((name, copy.deepcopy(holder[slot])))
        return text

    def content(self, holder, slot, column, free, anchor, comment):
        data, in_list = holder[slot], isinstance(holder, list)
        if data and isinstance(data, (dict, list)) and self.chance(0.8):
            inner = column + (
                2 if in_list else self.step if isinstance(data, dict) else self.offset
            )
            if isinstance(data, dict):
                body = self.mapping(data, inner, free=free)
            else:
                items = range(len(data))
                body = "".join(" " * inner + "-" + self.node(data, i, inner, free) for i in items)
            compact = in_list and not anchor and body[:inner].isspace() and body[inner] != "#"
            return (
                " " + body[inner:]
                if compact and "\n" not in body[:inner]
                else f"{anchor}{comment}\n{body}"
            )
        if data is None and self.chance(0.5):
            return f"{anchor}{comment}\n"
        literals = {"one\ntwo": "|-", "one\ntwo\n": "|", "a\n  b\n# c\n": "|", "alpha": ">-"}
        if isinstance(data, str) and data in literals:
            lines = "".join(" " * (column + 2) + line + "\n" for line in data.splitlines())
            return f"{anchor} {literals[data]}{comment}\n{lines}"
        return f"{anchor} {self.flow(data)}{comment}\n"
