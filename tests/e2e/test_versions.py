"""The API server of each release judges what `check` says of that release."""

import os

import differential
import pytest
import releases
import stored_forms
import versions
from support import FIXTURES, need, obj

import manifest_fixups as mf

pytestmark = pytest.mark.e2e
MINORS = releases.SERVERS if os.environ.get("ALL_SERVERS") else [releases.NEWEST_SERVER]


@pytest.fixture(
    scope="module",
    params=[pytest.param(m, marks=pytest.mark.xdist_group(f"1.{m}")) for m in MINORS],
)
def release(request):
    """A version and a server of its own, which these tests fill with CRDs."""
    need("etcd", "kube-apiserver", "kubectl", "openssl")
    with releases.server_of(request.param) as server:
        server.create(obj("ServiceAccount", "default"), dry_run=False)
        yield f"1.{request.param}", server


def samples():
    corpus = [f"{folder}/corpus"] if (folder := os.environ.get("REFERENCE_DATA")) else []
    return mf.load(FIXTURES / "smallest.yaml", FIXTURES / "accepted.yaml", *corpus)


# This one is first, since a CRD that the other has created has no dry run.
def test_the_stored_form_is_that_of_a_dry_run(release):
    (version, server), manifest = release, samples()
    crds = {kind: crd.read() for kind, crd in mf.analysis.definitions(manifest).items()}
    found, count = [], 0

    def compare(body, crd=None):
        nonlocal count
        if server.create(body)[0] == 201:
            found.extend(stored_forms.disagreements(body, crd, server.stored, version))
            count += 1

    for crd in crds.values():
        compare(crd)
    for body in differential.accepted_by(server, manifest):
        compare(body, crds.get(mf.kube.group_kind(body)))
    print(version, "objects:", count)
    assert not found and count > 50


def test_refusals_and_dropped_fields_are_foreseen(release):
    version, server = release
    trials = versions.trials_for(server, samples(), 1500 if len(MINORS) > 1 else 300)
    tally, lines = versions.compare(server, trials, version)
    print(version, dict(tally), *lines, sep="\n")
    assert not tally["false error"]
    assert tally["refusal missed"] <= tally["refusal foreseen"] / 99
    assert tally["drop missed"] <= tally["drop foreseen"] / 99
    assert tally["drop foreseen"] > 50 and tally["accepted"] > 1000
