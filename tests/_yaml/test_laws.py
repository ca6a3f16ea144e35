"""Properties over generated documents. SEEDS=20000 makes it a long run."""

import json
import os
import random

import generate
import pytest
from support import INSTANCE, kubectl_reads

import manifest_fixups as mf

SEEDS = int(os.environ.get("SEEDS", 600))
JOB = (mf.InjectNamespace("apps"), mf.CreateNamespaces(), mf.StampInstance("demo"))


def exact(data):
    """Unlike ==, this tells 1 from true."""
    return json.dumps(data, sort_keys=True)


def cases(count=SEEDS):
    for seed in range(count):
        rng = random.Random(seed)
        yield rng, *generate.document(rng, f"seed-{seed}")


def streams():
    for seed in range(SEEDS // 5):
        rng = random.Random(seed)
        documents = [generate.document(rng, f"n{rng.random()}") for _ in range(rng.randint(1, 5))]
        gaps = ["---\n", "--- # next\n", "---\n# only a comment\n---\n", "---\n---\n", "...\n---\n"]
        text = rng.choice(["", "---\n", "# top\n---\n"]) + documents[0][0]
        text += "".join(rng.choice(gaps) + more for more, _ in documents[1:])
        text += rng.choice(["", "---\n", "---\n# end\n"])
        yield rng, text[: -1 if rng.random() < 0.2 else None], [data for _, data in documents]


def edited(rng, text):
    [resource] = mf.loads(text)
    with resource.edit() as body:
        for _ in range(rng.randint(1, 4)):
            generate.mutate(rng, body["spec"])
    return resource, body


def test_no_transform_means_identical_text():
    for _, text, _ in streams():
        assert mf.dumps(mf.loads(text)) == text


def test_an_edit_that_changes_nothing_means_identical_text():
    for _, text, _ in cases():
        [resource] = manifest = mf.loads(text)
        with resource.edit() as body:
            body["spec"] = dict(reversed(body["spec"].items()))
        assert mf.dumps(manifest) == text


def test_the_header_and_partial_reads_agree_with_the_whole():
    for _, text, data in cases():
        [resource] = mf.loads(text)
        assert exact(resource.read()) == exact(data), text
        assert (resource.kind, resource.name) == ("Probe", data["metadata"]["name"])
        assert resource.labels == (data["metadata"].get("labels") or {})
        for key in [*data["spec"], *generate.WORDS]:
            assert exact(resource.get("spec", key)) == exact(data["spec"].get(key)), text


def test_an_edit_reads_back_as_intended():
    for rng, text, _ in cases():
        resource, body = edited(rng, text)
        assert exact(mf.loads(resource.text).one().read()) == exact(body), text


def test_an_edit_keeps_the_comments_outside_what_it_changes():
    for rng, text, _ in cases():
        if text[0] != "{":
            resource, _ = edited(rng, f"# above\n{text}# below\n")
            assert resource.text.startswith("# above\n")
            assert resource.text.endswith("# below\n")


def test_header_edits_change_the_header_and_nothing_else():
    for rng, text, data in cases():
        [resource] = mf.loads(text)
        metadata = data["metadata"] = json.loads(json.dumps(data["metadata"]))
        for _ in range(4):
            field = rng.choice(["labels", "annotations", "namespace"])
            key, value = generate.key(rng), rng.choice([None, *rng.sample(generate.TEMPTING, 2)])
            if field == "namespace":
                resource.set_namespace(value)
                metadata[field] = value
                if value is None:
                    del metadata[field]
            elif value is None:
                getattr(resource, f"remove_{field[:-1]}")(key)
                (metadata.get(field) or {}).pop(key, None)
            else:
                getattr(resource, f"set_{field[:-1]}")(key, value)
                metadata[field] = {**(metadata.get(field) or {}), key: value}
            assert exact(resource.read()) == exact(data), text
            assert resource.get("metadata") == metadata


def test_the_quick_path_agrees_with_a_full_read_of_damaged_documents():
    for rng, text, _ in cases():
        for _ in range(6):
            cut = rng.choice([index for index, each in enumerate(text[:-1]) if each in "\n: "])
            damaged = (
                text[:cut] + rng.choice(["", " ", "\n", '"', "{", " *x", "\n}"]) + text[cut + 1 :]
            )
            try:
                [resource] = mf.loads(damaged)
            except (mf.InputError, ValueError):
                continue
            try:
                body = resource.read()
            except mf.InputError as error:
                assert "key" in error.message and "invalid YAML" not in error.message, damaged
                continue
            assert resource.get("metadata") == body.get("metadata"), damaged
            if isinstance((body.get("metadata") or {}).get("labels"), dict):
                resource.set_label("new", "x")
                body["metadata"]["labels"]["new"] = "x"
                assert exact(resource.read()) == exact(body), damaged


def test_reordering_changes_no_value():
    for rng, text, objects in streams():
        manifest = mf.loads(text)
        ranks = {data["metadata"]["name"]: rng.random() for data in objects}
        manifest.sort(lambda resource, ranks=ranks: ranks[resource.name])
        objects.sort(key=lambda data: ranks[data["metadata"]["name"]])
        assert exact([r.read() for r in mf.loads(mf.dumps(manifest))]) == exact(objects), text


@pytest.mark.parametrize("order", [mf.DefinitionsFirst(), mf.InstallOrder()])
def test_built_in_transforms_are_idempotent(order):
    for _, text, _ in streams():
        once = mf.loads(text).apply(*JOB, order)
        assert all(r.labels[INSTANCE] == "demo" and r.namespace for r in once.select(kind="Probe"))
        assert mf.dumps(mf.loads(mf.dumps(once)).apply(*JOB, order)) == mf.dumps(once)


def test_kubectl_reads_generated_documents_and_their_edits_as_we_do():
    texts, expected = [], []
    for rng, text, data in cases(min(SEEDS, 3000)):
        resource, body = edited(rng, text)
        texts += [text, resource.text]
        expected += [data["spec"], body["spec"]]
    read = kubectl_reads("".join(f"---\n{text}" for text in texts))
    for text, theirs, ours in zip(texts, read, expected, strict=True):
        assert exact(theirs["spec"]) == exact(ours), text
