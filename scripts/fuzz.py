"""Fuzzes the splitter, the splicer or the selector parser. Run it with `make fuzz`."""

import json
import random
import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import generate

with atheris.instrument_imports(include=["manifest_fixups"]):
    import manifest_fixups as mf
    import manifest_fixups._model.loading
    import manifest_fixups._yaml.splice
    import manifest_fixups._yaml.verified


def exact(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def split(data: bytes) -> None:
    """What loads is valid, has the header that a full read gives, and survives a trip."""
    try:
        manifest = mf.loads(data)
    except mf.InputError:
        return
    try:
        bodies = [resource.read() for resource in manifest]
    except mf.InputError as error:
        # A value that kubectl refuses, such as .inf, may pass unread. Broken syntax may not.
        assert "invalid YAML" not in error.message and "alias" not in error.message
        return
    for resource, body in zip(manifest, bodies, strict=True):
        assert (resource.api_version, resource.kind) == (body["apiVersion"], body["kind"])
        for key, value in body.items():
            assert exact(resource.get(key)) == exact(value)
            for inner in value if isinstance(value, dict) else ():
                assert exact(resource.get(key, inner)) == exact(value[inner])
    manifest.sort(lambda resource: -resource.origin.line)
    again = [exact(resource.read()) for resource in mf.loads(mf.dumps(manifest))]
    assert sorted(again) == sorted(map(exact, bodies))


def splice(data: bytes) -> None:
    """Any edit of anything that loads reads back as intended."""
    rng = random.Random(data)
    try:
        resource = next(iter(mf.loads(data)))
        body = resource.read()
    except mf.InputError:
        return
    metadata = body["metadata"] = body.get("metadata") or {}
    if isinstance(labels := metadata.get("labels") or {}, dict):
        key, value = rng.choice([*labels, "new"]), rng.choice(generate.TEMPTING)
        resource.set_label(key, value)
        resource.set_namespace("shop")
        metadata.update(labels={**labels, key: value}, namespace="shop")
        assert exact(resource.read()) == exact(body)
    with resource.edit() as body:
        rest = {
            key: body.pop(key)
            for key in list(body)
            if key not in ("apiVersion", "kind", "metadata")
        }
        generate.mutate(rng, rest)
        body.update({**rest, **body})
    assert exact(resource.read()) == exact(body)


def selector(data: bytes) -> None:
    try:
        matches = mf.Selector(labels=data.decode(errors="replace"))
    except mf.ConfigError:
        return
    assert matches(LABELLED) in (True, False)


LABELLED = mf.loads("{apiVersion: v1, kind: A, metadata: {labels: {a: b, c: '1'}}}").one()

if __name__ == "__main__":
    target, corpus = sys.argv.pop(1), Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in range(100):
        texts = [generate.document(random.Random(seed + n))[0] for n in range(1 + seed % 2)]
        sample = "a in (b, c), !d, c>0, e!=f" if target == "selector" else "---\n".join(texts)
        (corpus / f"seed-{seed}").write_text(sample)
    atheris.Setup(sys.argv, {"split": split, "splice": splice, "selector": selector}[target])
    atheris.Fuzz()
