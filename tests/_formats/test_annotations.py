"""GitHub's annotations, and SARIF."""

import json
import re

import pytest
from gitops import app, chart
from reviews import review
from support import cli, deployment, need, obj, stream, write_tree
from sync_stories import claim, with_spec


@pytest.fixture
def repo(tmp_path):
    need("git", "helm")
    return tmp_path / "repo"


def shown_by_github(printed, level):
    return "\n".join(re.findall(f"(?m)^::{level} .*", printed)[:10])


def test_neither_warnings_nor_pruned_objects_hide_lost_data(repo):
    before = {"a.yaml": app("web"), "web/z.yaml": claim()}
    before |= {"web/old.yaml": stream(*(obj("Role", f"r{n}") for n in range(12)))}
    noisy = stream(*(obj("ConfigMap", f"c{n}", **{f"colour{n}": 1}) for n in range(12)))
    after = {"web/z.yaml": None, "web/old.yaml": None, "web/new.yaml": noisy}
    printed = review(repo, before, after, "--format=github").stdout
    first, *_, tenth = shown_by_github(printed, "warning").splitlines()
    assert first.startswith("::warning file=a.yaml,line=1,title=data-loss::PersistentVolumeClaim/")
    assert tenth.startswith("::warning title=16 more are in the log::")
    assert printed.count("::warning") == 1 + 12 + 12 + 1


def test_the_last_annotation_names_the_losses_that_do_not_fit(repo):
    claims = [claim() | {"metadata": {"name": f"data-{n}x"}} for n in range(25)]
    before = {"a.yaml": app("web"), "web/a.yaml": stream(*claims), "web/b.yaml": deployment()}
    shown = shown_by_github(
        review(repo, before, {"web/a.yaml": None}, "--format=github").stdout, "warning"
    )
    assert all(f"data-{n}x" in shown for n in range(25))


def test_many_errors_of_one_rule_do_not_hide_that_of_another():
    objects = [with_spec(deployment(f"a{n}"), replicas=-1) for n in range(50)]
    done = cli("check", "-n=a", "--format=github", stdin=stream(*objects, obj("Pod", "Bad_Name")))
    assert "title=invalid-name" in shown_by_github(done.stdout, "error")


def results_of(printed):
    """The results of a SARIF log, which is held to what GitHub's code scanning requires."""
    log = json.loads(printed)
    [run] = log["runs"]
    assert "sarif" in log["$schema"] and log["version"] == "2.1.0"
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    found = {}
    for result in run["results"]:
        for key in ("shortDescription", "fullDescription", "help"):
            assert 0 < len(rules[result["ruleId"]][key]["text"]) <= 1024
        [place] = (location["physicalLocation"] for location in result["locations"])
        assert place["region"].keys() == {"startLine", "startColumn", "endLine", "endColumn"}
        assert result["message"]["text"] and result["partialFingerprints"]
        found[result["ruleId"]] = result["level"], place["artifactLocation"]["uri"]
    return found


def test_the_sarif_of_check_describes_each_rule(tmp_path):
    write_tree(tmp_path, {"a.yaml": obj("ConfigMap", "Bad_Name", "a")})
    printed = cli("check", "a.yaml", "--format=sarif", "--ignore=drift:*/*", cwd=tmp_path).stdout
    assert results_of(printed).keys() == {"invalid-name", "unused-exception"}
    assert "The rule invalid-name" not in printed


def test_the_sarif_of_a_review_puts_everything_in_a_file_of_the_repository(repo):
    before = {"argo/web.yaml": app("web"), "web/db.yaml": claim(), "web/a.yaml": deployment()}
    before |= {"web/old.yaml": obj("ConfigMap", "old"), "argo/root.yaml": app("parent")}
    before |= {"parent/a.yaml": app("child"), **chart("child")}
    selecting = deployment("other") | {"metadata": {"name": "web"}}
    after = {"web/db.yaml": None, "web/old.yaml": None, "web/a.yaml": selecting}
    after |= {"web/b.yaml": obj("Pod", "Bad_Name"), "child/templates/b.yaml": '{{ fail "no" }}'}
    found = results_of(review(repo, before, after, "--format=sarif").stdout)
    assert found.pop("invalid-value") == ("error", "web/b.yaml")
    assert found == {
        "data-loss": ("warning", "argo/web.yaml"),
        "pruned": ("warning", "argo/web.yaml"),
        "refused-update": ("error", "argo/web.yaml"),
        "not-reviewed": ("error", "argo/root.yaml"),
        "invalid-name": ("error", "web/b.yaml"),
    }


def test_a_generators_new_name_is_no_warning_and_a_finding_is_put_in_its_apps_file(repo):
    def kustomization(value, *resources):
        generators = [{"name": "a", "literals": [f"a={value}"]}]
        return {
            "web/kustomization.yaml": {
                "resources": list(resources),
                "configMapGenerator": generators,
            }
        }

    need("kustomize")
    after = kustomization(2, "b.yaml") | {"web/b.yaml": obj("ConfigMap", "Bad_Name")}
    printed = review(
        repo, {"a.yaml": app("web")} | kustomization(1), after, "--format=github"
    ).stdout
    assert re.findall("(?m)^::(.*?)::", printed) == ["error file=a.yaml,line=1,title=invalid-name"]
