"""An edit leaves every other line alone, however the document is written.

The writer here notes which lines spell which value. SEEDS=20000 makes it a long run.
"""

import os
import random
from itertools import count

import manifest_fixups as mf

SEEDS = int(os.environ.get("SEEDS", 1500))


class Writer:
    """Writes lines, each with the paths of the values that have a part in it."""

    def __init__(self, rng):
        self.rng, self.numbers, self.lines = rng, count(), []

    def word(self):
        return f"w{next(self.numbers)}x"

    def add(self, text, *paths):
        self.lines.append([text, set(paths)])

    def join(self, text, *paths):
        self.lines[-1][0] += text
        self.lines[-1][1].update(paths)

    def comment(self):
        return self.rng.choice(["", "", "", f"  # {self.word()}?"])

    def mapping(self, path, column, after_dash=False, names=None):
        pad = " " * column
        for index, name in enumerate(names or [self.word() for _ in range(self.rng.randint(2, 3))]):
            own, write = (*path, name), self.join if after_dash and not index else self.add
            start = " " if write == self.join else pad
            if write == self.add and self.rng.random() < 0.15:
                self.add(self.rng.choice(["", f"{pad}# why {self.word()}?"]))
            key = self.rng.choice(
                [name] * 4 + [f'"{name}"', f"&k{self.word()} {name}", f"!!str {name}"]
            )
            if self.rng.random() < 0.3:
                write(f"{start}? {key}{self.comment()}", own)
                if names is None and self.rng.random() < 0.2:
                    continue
                self.add(f"{pad}:", own)
            else:
                write(f"{start}{key}{self.rng.choice([':', ':', ' :'])}", own)
            self.node(own, column, in_list=False)

    def node(self, path, column, in_list):
        rng, step = self.rng, self.rng.choice([2, 2, 4])
        inner = " " * (column + step)
        if path in (("metadata",), ("spec",), ("metadata", "labels")):
            style = "mapping"
        elif path[0] == "metadata":
            style = "word"
        else:
            collections = ["mapping", "list", "flow"] * (len(path) < 4)
            style = rng.choice(["word", "word", "block", "spread", *collections])
        if style == "word":
            self.join(" " + rng.choice(["{}", "'{}'", '"{}"']).format(self.word()) + self.comment())
        elif style == "block":
            self.join(f" {rng.choice(['|', '|-', '>', '>-', f'|{step}'])}{self.comment()}")
            for _ in range(3):
                self.add(f"{inner}{self.word()} {self.word()}", path)
        elif style == "spread":
            quote = rng.choice(["", "'", '"'])
            self.join(f" {quote}{self.word()}")
            self.add(f"{inner}{self.word()}{quote}", path)
        elif style == "flow":
            self.join(" {")
            for last in (False, False, True):
                name, mark = self.word(), rng.choice(["", "", "? "])
                self.add(f"{inner}{mark}{name}: {self.word()}{'' if last else ','}", (*path, name))
            self.add(inner + "}", path)
        elif style == "list":
            self.join(self.comment())
            column += step if in_list or rng.random() < 0.5 else 0
            for index in range(rng.randint(2, 3)):
                self.add(" " * column + "-", (*path, index))
                self.node((*path, index), column, in_list=True)
        elif in_list and rng.random() < 0.7:
            self.mapping(path, column + 2, after_dash=True)
        else:
            self.join(rng.choice(["", "", f" &a{self.word()}", " !!map"]) + self.comment())
            names = rng.sample(["name", "labels"], 2) if path == ("metadata",) else None
            self.mapping(path, column + step, names=names)


def places(value, path):
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key, (*path, key)
        if isinstance(value[key], (dict, list)):
            yield from places(value[key], (*path, key))


def edit(rng, resource, lines):
    """Make one change, and return the lines that it may touch and how many it may add."""
    action = rng.choice(["set", "word", "line", "add", "remove", "label", "namespace"])
    if action == "namespace":
        resource.set_namespace("new")
        return [], 1
    if action == "label":
        resource.set_label("new", "x")
        return [], 1
    with resource.edit() as body:
        holder, key, path = rng.choice(list(places(body["spec"], ("spec",))))
        value = holder[key]
        own = [text for text, paths in lines if any(each[: len(path)] == path for each in paths)]
        siblings = [text for text, paths in lines if any(each[:-1] == path[:-1] for each in paths)]
        # A comma, or the dash of a first key, ties an entry to its neighbour's line.
        is_tied = any(text.endswith(",") for text in siblings) or (
            isinstance(holder, dict) and own[0].lstrip().startswith("-")
        )
        if action == "word" and isinstance(value, str):
            word = rng.choice(value.split())
            holder[key] = value.replace(word, "other")
            return [text for text in own if word in text], 1
        if action == "line" and isinstance(value, str) and value.count("\n") > 1:
            holder[key] = f"more\n{value}"
            return [], 1
        if action == "add":
            holder.update(new="x") if isinstance(holder, dict) else holder.insert(key, "new")
            return (siblings[-1:], 2) if siblings[0].endswith(",") else ([], 1)
        if action == "remove":
            del holder[key]
            return (own + siblings, 1) if is_tied else (own, 0)
        holder[key] = "other"
        return own, len(own) + 1


def test_an_edit_leaves_every_other_line_alone():
    for seed in range(SEEDS):
        writer = Writer(rng := random.Random(seed))
        writer.add("apiVersion: v1"), writer.add("kind: Probe")
        writer.mapping((), 0, names=["metadata", "spec"])
        before = [text for text, _ in writer.lines]
        resource = mf.loads("\n".join(before) + "\n").one()
        # A comment within a value that is replaced goes with it.
        touched, most_added = edit(rng, resource, writer.lines)
        after = resource.text.splitlines()
        inside = before[before.index(touched[0]) :] if touched else []
        lost = [line for line in before if line not in after and line not in touched]
        lost = [line for line in lost if not (line.strip()[:1] in "#" and line in inside)]
        added = [line for line in after if line not in before]
        assert not lost and len(added) <= most_added, "\n".join([str(seed), *before, "~~~", *after])


def test_a_stream_that_starts_in_flow_style_gains_no_separator():
    text = "{apiVersion: v1, kind: Service, metadata: {name: db, namespace: old}}\n"
    text += "---\n" + text.replace("db", "cache")
    moved = mf.loads(text).apply(mf.MapNamespaces({"old": "new"}))
    assert mf.dumps(moved) == text.replace("old", "new")
