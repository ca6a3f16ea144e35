"""Public charts and conformance suites, where REFERENCE_DATA names a folder that has them."""

import json

import pytest
from support import kubectl_reads, needs_models

import manifest_fixups as mf
from manifest_fixups.kube._api.kinds import built_in_is_cluster_scoped

JOB = (mf.InjectNamespace("apps"), mf.StampInstance("demo"))
# kubectl takes these and libyaml does not; docs/reference/yaml.md lists the forms.
LIBYAML_REFUSES = {"4ABK", "HRE5", "U99R", "squote-esc"}


@pytest.fixture(scope="module")
def charts(corpus):
    return [mf.load(path) for path in corpus]


@pytest.fixture(scope="module")
def dialect(reference_data):
    with open(reference_data / "conformance" / "yaml-dialect.jsonl", encoding="utf-8") as rows:
        return [json.loads(row) for row in rows]


@needs_models
def test_every_built_in_object_loads_typed_and_writes_back_nothing(charts):
    built_in = [
        r for m in charts for r in m if built_in_is_cluster_scoped(*r.group_kind) is not None
    ]
    assert len(built_in) > 400
    for resource in built_in:
        text = resource.text
        with resource.edit(type(resource.typed())):
            pass
        assert resource.text == text


def test_what_kubectl_accepts_reads_the_same_before_and_after(dialect):
    refused, outputs, expected = set(), [], []
    for row in (row for row in dialect if row["accepted"]):
        try:
            manifest = mf.loads(row["yaml"])
        except mf.InputError:
            refused.add(row["id"])
            continue
        spec = manifest.one().read()["spec"]
        assert json.dumps(spec, sort_keys=True) == json.dumps(row["spec"], sort_keys=True), row[
            "id"
        ]
        outputs.append("---\n" + mf.dumps(manifest.apply(*JOB)))
        expected.append(row["spec"])
    assert refused <= LIBYAML_REFUSES
    assert [each["spec"] for each in kubectl_reads("".join(outputs))] == expected


def test_what_kubectl_refuses_is_refused_or_passed_through(dialect):
    for row in (row for row in dialect if not row["accepted"]):
        try:
            output = mf.dumps(mf.loads(row["yaml"]).apply(*JOB))
        except mf.InputError:
            continue
        assert output.partition("\nspec:")[2] == row["yaml"].partition("\nspec:")[2], row["id"]
