"""Which keys an update leaves in a Secret. The API server is the judge."""

import itertools
import json

import pytest
from support import execute, obj, output_of, stream
from sync_stories import SERVER_SIDE

import manifest_fixups as mf

ONE, BOTH = {"stringData": {"a": "1"}}, {"stringData": {"a": "1", "b": "2"}}
FORMS = [
    {},
    ONE,
    BOTH,
    {"data": {"a": "MQ=="}},
    {"data": {"a": "MQ=="}, "stringData": {"b": "2"}},
    {"data": {"a": "MQ==", "b": "Mg=="}},
]


def verdicts(old, new, options=()):
    """Whether the update is refused, and whether `diff` says that a key stays."""
    found = mf.diff(mf.Manifest([old]), mf.Manifest([new]), sync_options=options)
    return any(each.immutable for each in found), any(each.remarks for each in found)


@pytest.mark.parametrize(
    ("new", "options", "expected"),
    [
        (ONE, (), (False, True)),
        (ONE, SERVER_SIDE, (False, True)),
        (ONE, ["Replace=true"], (True, False)),
        ({"stringData": {"a": "other"}}, (), (True, False)),
    ],
)
def test_a_key_that_leaves_string_data_stays_in_an_immutable_secret(new, options, expected):
    pair = (obj("Secret", "login", immutable=True, **form) for form in (BOTH, new))
    assert verdicts(*pair, options) == expected


@pytest.mark.e2e
@pytest.mark.xdist_group("cluster")
@pytest.mark.parametrize("side", ["client", "server"])
def test_the_server_keeps_the_keys_and_refuses_the_updates_that_diff_says(cluster, side):
    trials = itertools.product(itertools.permutations(FORMS, 2), (False, True))
    pairs = [
        [obj("Secret", f"keys-{side}-{number}", immutable=immutable, **form) for form in forms]
        for number, (forms, immutable) in enumerate(trials)
    ]
    olds, news = (stream(*each) for each in zip(*pairs, strict=True))
    apply = ["kubectl", "apply", f"--server-side={side == 'server'}".lower(), "-oname", "-f-"]
    output_of(execute(*apply, stdin=olds))
    accepted = execute(*apply, stdin=news).stdout.split()
    stored = json.loads(output_of(execute("kubectl", "get", "-ojson", "-f-", stdin=news)))
    for (old, new), live in zip(pairs, stored["items"], strict=True):
        is_refused = f"secret/{new['metadata']['name']}" not in accepted
        extra = live.get("data", {}).keys() - {*new.get("data", ()), *new.get("stringData", ())}
        said = verdicts(old, new, SERVER_SIDE if side == "server" else ())
        assert said == (is_refused, bool(extra) and not is_refused), (old, new)
