"""The manual's examples run, and its links and lists are complete."""

import re
import shutil
import sys

import generate_docs
import pydantic
import pytest
from support import EXAMPLES, ROOT, cli, execute, need, needs_models, output_of
from transcripts import blocks, replay

import manifest_fixups as mf
from manifest_fixups.argocd._options import NAMES
from manifest_fixups.checks.rules.registry import RULES
from manifest_fixups.cli._subcommands import SUBCOMMANDS
from manifest_fixups.config._file import read_repository_section

needs_current_pydantic = pytest.mark.skipif(
    pydantic.VERSION.startswith("2.12."), reason="it describes dataclasses in a schema differently"
)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name
    )


@pytest.fixture
def clone(tmp_path, page):
    if re.search(r"render_chart|examples/(helmfile|repository)|\$ helm", page.read_text()):
        need("git", "helm", "helmfile", "kustomize")
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    return tmp_path


@pages_with("console")
def test_console_transcripts(page, clone):
    replay(page, clone)


@pages_with("python")
def test_python_examples(page, clone):
    code = "\n".join(blocks(page, "python"))
    if "kubernetes.client" in code and needs_models.args[0]:
        pytest.skip(needs_models.kwargs["reason"])
    (clone / "test_page.py").write_text(code)
    runner = ["-m", "pytest", "-q"] if "def test_" in code else []
    # A filter needs a stream to read.
    given = (EXAMPLES / "rendered.yaml").read_text()
    output_of(execute(sys.executable, *runner, "test_page.py", cwd=clone, stdin=given))


def test_configurations_change_the_example(tmp_path):
    examples = [text for text in blocks(ROOT / "docs/fixups.md", "yaml") if "transforms:" in text]
    assert len(examples) == 3
    rendered = mf.load(EXAMPLES / "rendered.yaml")
    for text in examples:
        (tmp_path / "fixups.yaml").write_text(text)
        fixed = rendered.apply(*mf.load_config(tmp_path / "fixups.yaml"))
        assert fixed.one(kind="Deployment").get("spec") != rendered.one(kind="Deployment").get(
            "spec"
        )


def test_the_settings_of_a_repository_are_valid(tmp_path):
    examples = blocks(ROOT / "docs/how-to/repository.md", "yaml")
    for text in examples:
        (tmp_path / "fixups.yaml").write_text(text)
        assert read_repository_section(str(tmp_path / "fixups.yaml")).model_fields_set
    assert len(examples) == 4


def test_the_tutorials_application_is_the_one_that_is_synced_under_argo_cd():
    (shown,) = blocks(ROOT / "docs/tutorial.md", "yaml")
    assert mf.loads(shown).one() == mf.load(EXAMPLES / "argocd/applications.yaml").one(name="shop")


def test_the_workflow_that_is_shown_is_the_one_that_actionlint_checks():
    shown, _ = blocks(ROOT / "docs/how-to/ci.md", "yaml")
    assert shown == (EXAMPLES / "pull-request/workflow.yaml").read_text()
    [step] = blocks(ROOT / "README.md", "yaml")
    assert mf.loads_data(step) == [mf.loads_data(shown)[0]["jobs"]["review"]["steps"][1:]]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^-\w ]", "", h.lower()).replace(" ", "-") for h in headings]


@needs_current_pydantic
def test_the_reference_pages_are_current():
    for name, text in generate_docs.pages().items():
        assert (ROOT / "docs" / name).read_text() == text, "run `make generated`"


def test_every_flag_rule_and_parameter_is_documented():
    """Each needs a row of its own. A mention elsewhere, or within a longer name, does not count."""

    def column(page, heading):
        cells, index = set(), None
        for line in (ROOT / "docs/reference" / page).read_text().splitlines():
            row = [cell.strip(" `") for cell in re.split(r"(?<!\\)\|", line)]
            if len(row) < 3 or row[-2] in ("Meaning", "What it finds"):
                index = row.index(heading) if heading in row else None
            elif index:
                cells.update(row[index].replace(",", "").split())
        return cells

    helps = "".join(output_of(cli(*c, "--help")) for c in ([], *([name] for name in SUBCOMMANDS)))
    flags = set(re.findall(r"(?m)^  (?:-\w(?: \w+)?, )?(--(?!help)[\w-]+)", helps))
    assert len(flags) > 30
    assert flags - column("options.md", "Flag") == set()
    assert NAMES.keys() - column("options.md", "Parameter") == set()
    assert RULES.keys() - column("rules.md", "Rule") == set()
