import resource

import pytest
from support import HEAD, JOB, cli, output_of, refusal_of

import manifest_fixups as mf

BOMB = (
    HEAD
    + "a0: &a0 [x, x]\n"
    + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
)
HOSTILE = {
    "brackets": (HEAD + "a: " + "[" * 500_000 + "]" * 500_000 + "\n", "nested deeper"),
    "brackets behind strings": (HEAD + "a: " + '["]", ' * 300 + "]" * 300 + "\n", "nested deeper"),
    "endless brackets": (HEAD + "a: " + "[" * 30_000_000 + "\n", "nested deeper"),
    "explicit keys": (HEAD + "# padding\n" * 900 + "a:\n  " + "? " * 300 + "x\n", "used as a key"),
    "a long document": (
        HEAD + "b: " + "x" * 9000 + "\na: " + "[" * 250 + "]" * 250 + "\n",
        "nested deeper",
    ),
    "dashes": (HEAD + "a:\n" + "- " * 500_000 + "x\n", "nested deeper"),
    "indentation": (HEAD + "".join(f"{' ' * n}a:\n" for n in range(300)), "nested deeper"),
    "JSON": ('{"a":' * 500_000 + "1" + "}" * 500_000, "nested deeper"),
    "deep through aliases": (
        HEAD + "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(300)),
        "nested deeper",
    ),
    "alias bomb": (BOMB, "aliases expand"),
    "padded alias bomb": (BOMB + "# padding\n" * 100_000, "aliases expand"),
    "string bomb": (f"{HEAD}a: &a {'x' * 1_000_000}\nb: [{'*a, ' * 5000}]\n", "aliases expand"),
    "recursive alias": (HEAD + "a: &a {b: *a}\n", "recursive"),
}


def one_gibibyte():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


@pytest.mark.parametrize("name", HOSTILE)
def test_past_a_limit_the_refusal_is_clear(name):
    text, message = HOSTILE[name]
    assert message in refusal_of(cli(*JOB, stdin=text, preexec_fn=one_gibibyte))


def test_endless_input():
    assert "limit of 256 MiB" in refusal_of(cli("-f", "/dev/zero", preexec_fn=one_gibibyte))


def test_one_huge_scalar_on_one_line_passes():
    body = "data: {a: " + "x" * 30_000_000 + "}\n"
    assert output_of(cli(*JOB, stdin=HEAD + body, preexec_fn=one_gibibyte)).endswith(body)


def test_the_deepest_document_can_be_edited():
    [probe] = mf.loads(HEAD + "".join(f"{' ' * n}a:\n" for n in range(200)))
    with probe.edit() as body:
        for _ in range(199):
            body = body["a"]
        body["a"] = "bottom"
    assert probe.get(*["a"] * 200) == "bottom"
    assert mf.Resource.from_dict(probe.read()) == probe


def test_aliases_have_one_limit_for_the_whole_input():
    levels = "".join(f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 8)}]\n" for n in range(1, 4))
    document = (
        f"---\napiVersion: v1\nkind: A\nmetadata: {{name: a}}\nl0: &l0 [a, a, a, a, a]\n{levels}"
    )
    assert len(mf.loads(document * 10)) == 10
    with pytest.raises(mf.InputError, match="the input's limit"):
        mf.loads(document * 1000)
