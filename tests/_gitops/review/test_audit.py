"""`apps --check` checks every app of a repository."""

import json

from gitops import app, chart, commit
from support import cli, obj, output_of, stream

OUTSIDE = obj("Service", "a", spec={"ports": [{"port": 80}], "externalIPs": ["192.0.2.1"]})
WITHOUT_PORTS = obj("Service", "b", spec={})


def findings(repo, *flags):
    done = cli("apps", "--format=json", "--disable=undeclared-namespace", *flags, cwd=repo)
    listed = json.loads(done.stdout)
    return done.returncode, {
        a["name"]: a["error"] or [f["rule"] for f in a["findings"]] for a in listed
    }


def test_each_app_is_checked_beside_its_neighbours(repo):
    files = {"apps.yaml": stream(app("one"), app("two")), "two/b.yaml": WITHOUT_PORTS}
    commit(repo, files | {"one/a.yaml": OUTSIDE, "two/a.yaml": OUTSIDE})
    assert "two: 2 objects" in output_of(cli("apps", cwd=repo))
    assert findings(repo, "--check", "--app=one") == (1, {"one": ["shared-object"]})
    done = cli("apps", "--check", "--disable=shared-object", cwd=repo)
    assert done.returncode == 1 and "two: 2 objects\n  two/b.yaml:5: error" in done.stdout
    assert "apps: 2, errors: 1, warnings: 0" in done.stderr
    assert "does nothing without --check" in cli("apps", "--deny=drift", cwd=repo).stderr


def test_an_upgrade_renders_each_chart_for_the_later_version(repo):
    is_older = '{{ if semverCompare "<1.36-0" .Capabilities.KubeVersion.Version }}\n'
    files = chart("adapts", f"{is_older}{stream(OUTSIDE)}\n{{{{ end }}}}")
    files |= chart("stops", is_older + '{{ else }}{{ fail "too new" }}{{ end }}')
    files |= {"plain/a.yaml": stream(OUTSIDE, WITHOUT_PORTS)}
    apps = stream(app("adapts", "adapts", "other"), app("stops"), app("plain"))
    code, found = findings(commit(repo, files | {"apps.yaml": apps}), "--upgrade-to=1.36")
    assert code == 1 and "for Kubernetes 1.36" in found.pop("stops")
    assert found == {"adapts": [], "plain": ["deprecated"]}


def test_each_environment_has_its_version_and_its_gates(repo):
    gates = {"RelaxedServiceNameValidation": True}
    given = {"old": {}, "new": {"kubeVersion": "1.36"}, "gated": {"featureGates": gates}}
    environments = [{"name": name, "roots": ["a.yaml"], **more} for name, more in given.items()]
    files = {
        "a.yaml": app("web"),
        "web/a.yaml": obj("Service", "1st", spec={"ports": [{"port": 1}]}),
    }
    commit(repo, files | {"fixups.yaml": {"repository": {"environments": environments}}})
    done = cli("apps", "--check", "--format=json", "--disable=undeclared-namespace", cwd=repo)
    assert [a["environment"] for a in json.loads(done.stdout) if a["findings"]] == ["old"]
    assert "Kubernetes: 1.34 (assumed) and 1.36\n" in done.stderr
