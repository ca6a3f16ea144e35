"""Files as people save them give what a clean one gives."""

import pytest
from support import HEAD, JOB, cli, output_of, write_tree

import manifest_fixups as mf

FILES = {
    "in put.yaml": f"{HEAD}data:\n  city: Zürich 🍐\n---\n{HEAD.replace('probe', 'other')}text: |\n  last\n",
    "fix ups.yaml": "transforms:\n  - patch:\n      target: {name: probe}\n      file: pat ch.yaml\n",
    "pat ch.yaml": "data:\n  note: |\n    Grüße\n",
}
SAME_TEXT = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "BOMs between files": lambda text: (
        "\ufeff" + text.replace("---\n", "\ufeff---\n\ufeff")
    ).encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "no final newline": lambda text: text[:-1].encode(),
}
SAME_MEANING = {
    "trailing blanks": lambda text: (
        text.replace(":\n", ": \t\n")
        .replace("probe\n", "probe\t \n")
        .replace("---\n", "--- \t\n")
        .encode()
    ),
    "comments on separators": lambda text: (
        "--- # first\n" + text.replace("---\n", "--- # next\n")
    ).encode(),
    "document ends": lambda text: (text.replace("---\n", "...\n---\n") + "...\n").encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
}


def fix(folder, save=str.encode, **options):
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_bytes(save(text))
    return output_of(
        cli(
            *JOB,
            "--strict",
            "--config",
            folder / "fix ups.yaml",
            "-f",
            folder / "in put.yaml",
            **options,
        )
    )


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    output = fix(tmp_path_factory.mktemp("saved") / "clean")
    assert "  city: Zürich 🍐\n  note: |\n    Grüße\n" in output
    return output


@pytest.mark.parametrize("how", SAME_TEXT)
def test_the_same_text(how, clean, tmp_path):
    assert fix(tmp_path / "my files", SAME_TEXT[how]) == clean


@pytest.mark.parametrize("how", SAME_MEANING)
def test_the_same_meaning(how, clean, tmp_path):
    assert mf.loads(fix(tmp_path / "my files", SAME_MEANING[how])) == mf.loads(clean)


def test_an_ascii_locale(clean, tmp_path):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert fix(tmp_path / "größe", env=env) == clean
    write_tree(tmp_path, {"bad.yaml": HEAD.replace("probe", "größe") + "a: 1\na: 2\n"})
    assert "is repeated" in cli("-f", tmp_path / "bad.yaml", env=env).stderr
