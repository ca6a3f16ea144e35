import io

import pytest
from support import HEAD, names, obj, stream, write_tree

import manifest_fixups as mf
from manifest_fixups._yaml import parser

OTHER = HEAD.replace("name: probe", "name: other")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f'{HEAD}---\n{OTHER}a: "open\nb: 1\n', 10, "quotes"),
        (f"{HEAD}---\napiVersion: v1\n", 6, "no kind"),
        (f"{HEAD}---\nUpdate Complete.\n", 6, "log line"),
        (f"{HEAD}Saving 1 charts\n", 5, "log line"),
        (f"Building dependency release=a\n{HEAD}", 2, "log line"),
        (f"{HEAD}---\n- a\n", 6, "is a list"),
        (f"{HEAD}...\n{OTHER}", 6, "without '---'"),
        (f"{HEAD}--- {{a: b}}\n", 5, "only a comment may follow"),
        (f"%YAML 1.1\n---\n{HEAD}", 2, "directive"),
        (f"{HEAD}a:\n\tb: 1\n", 6, "tab"),
        (f"{HEAD}a: \x1b[31mb\n", 5, "colour"),
        (f"{HEAD}{{{{- if .Values.x }}}}\n", 5, "unrendered"),
        (f"{HEAD}spec:\n  replicas: {{{{ .Values.n }}}}\n", 6, "unrendered"),
        (f"{HEAD}a: &x 1\n---\n{OTHER}b: *x\n", 11, "no anchor"),
        (f"{HEAD}a: &x [*x]\n", 5, "recursive"),
        (f"{HEAD}a: 1\r---\r{OTHER}", 6, "second document"),
        ("apiVersion: v1\nkind: A\nmetadata: []\n", 1, "metadata is not a mapping"),
        ("apiVersion: v1\nkind: List\nitems:\n- 1\n", 4, "not an object"),
        (HEAD.encode() + "a: Zürich\n".encode("latin-1"), 5, "another encoding"),
        (HEAD.encode("utf-16-le"), 1, "UTF-16 without a BOM"),
        (f"{HEAD}---\r# Source: a\r" + OTHER.replace("\n", "\r"), 5, "CR alone"),
        ("apiVersion: v1\nkind: A\nmetadata:  name: w\n  labels: {}\n", 3, "invalid YAML"),
        (f"Pulled: x/y:1\nDigest: sha256:ab\n{HEAD}a: b: c\n", 7, "invalid YAML"),
        (f"```yaml\n{HEAD}```\n", 1, "code fence"),
        (HEAD.replace("kind: ", "kind:\xa0"), 2, "no-break space"),
        (f"# \x1b[1m\n{HEAD}", 1, "colour"),
        (HEAD.replace("metadata:", "metadata: # \x07"), 3, "control character"),
        ("# nothing\n---\n", None, "--allow-empty"),
    ],
)
def test_bad_input_is_refused_with_file_line_and_cause(text, line, cause):
    with pytest.raises(mf.InputError, match=cause) as caught:
        mf.loads(text, name="in.yaml")
    assert (caught.value.file, caught.value.line) == ("in.yaml", line)


@pytest.mark.parametrize(
    "later",
    [
        "apiVersion: Late",
        "'apiVersion': Late",
        '"ap\\x69Version": Late',
        "? apiVersion\n: Late",
        "<<: {apiVersion: Late}",
    ],
)
def test_a_later_header_key_wins_however_it_is_spelled(later):
    assert mf.loads(f"{HEAD}data: {{a: b}}\n{later}\n").one().api_version == "Late"


def test_a_key_inside_a_string_is_no_key():
    [resource] = mf.loads(f'note: "a\nitems: []\nDigest: sha256:ab\nkind: Fake"\n{HEAD}')
    assert (resource.kind, resource.get("note")) == (
        "Probe",
        "a items: [] Digest: sha256:ab kind: Fake",
    )


@pytest.mark.parametrize("second", [OTHER, HEAD, "kind: Late\n", '"k\\x69nd": Late\n'])
def test_two_objects_without_a_separator_are_refused(second):
    with pytest.raises(mf.InputError, match="a second object starts without a '---'"):
        mf.loads(HEAD + second)


def test_a_repeated_key_is_a_warning():
    [warning] = mf.loads(f"{HEAD}kind: Probe\n").warnings
    assert (warning.line, warning.message) == (5, "the key 'kind' is repeated, and the last wins")


def test_lists_are_flattened_with_their_text():
    manifest = mf.loads(
        "# Source: c/t.yaml\napiVersion: v1\nkind: SecretList\nitems:\n"
        "  - metadata:\n      name: 'a'  # kept\n"
        "  # about b\n  - {apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: B}]}\n"
    )
    first, second = manifest
    assert first.text == (
        "# Source: c/t.yaml\napiVersion: v1\nkind: Secret\nmetadata:\n  name: 'a'  # kept\n"
    )
    assert second.text == "# about b\n{apiVersion: v1, kind: B}\n"
    assert second.origin.source == "c/t.yaml"


def test_only_a_list_with_items_is_a_list():
    assert names(mf.loads(stream(obj("x/v1/AllowList", "a")))) == ["AllowList/a"]


def test_helm_pull_noise_is_removed_wherever_it_lands():
    noise = "Pulled: registry.example/c:1\nDigest: sha256:abc1\n"
    manifest = mf.loads(f"{noise}---\n{HEAD}{noise}---\n{noise}{OTHER}")
    assert mf.dumps(manifest) == f"---\n{HEAD}---\n{OTHER}"
    assert [warning.line for warning in manifest.warnings] == [1, 8, 11]


def test_concatenated_json_keeps_its_meaning_and_untouched_its_text():
    text = '{"apiVersion":"v1","kind":"A","s":"a\\/b\\\\/\\ud83c\\udf50"}'
    text += '{"apiVersion":"v1","kind":"B"}'
    manifest = mf.loads(text)
    assert mf.dumps(manifest) == text
    manifest.one(kind="B").set_namespace("x")
    assert mf.loads(mf.dumps(manifest)).one(kind="A").get("s") == "a/b\\/🍐"


def test_origin_has_file_line_and_template(tmp_path):
    files = {"b.yml": HEAD, "a/x.yaml": f"---\n# Source: c/t.yaml\n{OTHER}", ".hid/y.yaml": "["}
    first, second = mf.load(write_tree(tmp_path, {**files, "README.md": "["}))
    assert first.origin == mf.Origin(str(tmp_path / "a/x.yaml"), 3, "c/t.yaml")
    assert second.origin == mf.Origin(str(tmp_path / "b.yml"), 1)


def test_files_are_separated_when_joined(tmp_path):
    write_tree(tmp_path, {"a.yaml": HEAD[:-1], "b.yaml": "# nothing", "c.yaml": OTHER})
    assert mf.dumps(mf.load(tmp_path)) == f"{HEAD}---\n# nothing\n---\n{OTHER}"


class Trickle(io.BytesIO):
    """Gives a few bytes at a time, as a pipe may."""

    def __init__(self, content, size):
        super().__init__(content)
        self.size = size

    def read(self, _=-1):
        return super().read(self.size)


def test_reading_in_blocks_cuts_nothing():
    text = f"\n\n{HEAD}a: é\r\n--- # c\n\ufeff{OTHER}---\n"
    for size in range(1, 40):
        assert mf.dumps(mf.load(Trickle(text.encode(), size))) == mf.dumps(mf.loads(text))


def test_dump_writes_paths_and_both_kinds_of_file(tmp_path):
    text, binary = io.StringIO(), io.BytesIO()
    for target in (text, binary, tmp_path / "out.yaml"):
        mf.dump(mf.loads(HEAD), target)
    assert (
        text.getvalue() == binary.getvalue().decode() == (tmp_path / "out.yaml").read_text() == HEAD
    )


def test_ruamel_parses_where_there_is_no_c_extension(monkeypatch):
    monkeypatch.setattr(parser, "libyaml", None)
    [resource] = mf.loads(HEAD + "spec:\n  mode: 0755  # octal\n  list: [on]\n")
    resource.set_namespace("pure")
    with resource.edit() as body:
        body["spec"]["list"].append("on")
    assert (
        resource.text
        == HEAD + '  namespace: pure\nspec:\n  mode: 0755  # octal\n  list: [on, "on"]\n'
    )
    with pytest.raises(mf.InputError, match="line 5: invalid YAML"):
        mf.loads(HEAD + "a: b: c\n")


def test_comments_in_a_list_stay_with_their_item():
    first, second = mf.loads(
        "apiVersion: v1\nkind: List\nitems: # all\n- apiVersion: v1\n  kind: A\n  # end of A\n"
        "# on B\n- {apiVersion: v1, kind: B} # beside B\n# last\n"
    )
    assert first.text == "# all\napiVersion: v1\nkind: A\n# end of A\n"
    assert second.text == "# on B\n{apiVersion: v1, kind: B}\n# beside B\n# last\n"


def test_a_glued_comment_does_not_end_up_on_the_first_line():
    text = f"{HEAD}---#c\n{OTHER.replace('Probe', 'Namespace')}"
    assert mf.dumps(mf.loads(text).apply(mf.DefinitionsFirst())).startswith("--- #c\n")


def test_a_repeated_key_in_a_body_is_not_quoted():
    [warning] = mf.loads(HEAD + '"data":\n  pw: {hunter2, hunter2}\n').warnings
    assert (warning.line, warning.message) == (6, "a key is repeated, and the last wins")


@pytest.mark.parametrize("filler", ["x " * 5000, '{"a": [1, ' * 1000 + "*Note: this"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [("b: *x", "no anchor"), ("b: {{ x }}", "unrendered"), ("b: [", "invalid YAML")],
)
def test_a_long_document_hides_no_fault(filler, line, cause):
    text = f"{HEAD}a: |\n  {filler}\n"
    assert mf.loads(text + "c: [[1], {d: e}]\n").one().get("c") == [[1], {"d": "e"}]
    with pytest.raises(mf.InputError, match=cause):
        mf.loads(f"{text}{line}\n")


def test_a_key_may_start_with_a_slash():
    assert mf.loads(HEAD + '"/pec": 1\n').one().get("/pec") == 1


@pytest.mark.parametrize("items", ["", "null", "[]", "{}"])
def test_an_object_that_kubectl_would_drop_for_its_items_is_refused(items):
    with pytest.raises(mf.InputError, match="`items`"):
        mf.loads(f"{HEAD}items: {items}\n")
