"""`apps` and `review` on a generated app of apps, beside a plain loop over Helm."""

import shutil
import subprocess
from pathlib import Path

import verify
import yaml
from measure import Result, measure

_URL = "https://git.example/platform.git"
_LOOP = 'for file in values/*; do helm template web chart -n shop -f "$file"; done'
_COLD = 'rm -rf "$XDG_CACHE_HOME"'
_CHILDREN = """\
{{- range $file, $_ := .Files.Glob "names/*" }}
---
%s
{{- end }}
"""


def _application(name: str, path: str, namespace: str, **source: object) -> str:
    source = {"repoURL": _URL, "path": path, **source}
    spec = {"source": source, "destination": {"name": "in-cluster", "namespace": namespace}}
    head = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}
    return yaml.safe_dump({**head, "metadata": {"name": name}, "spec": spec | {"project": "a"}})


def _generate(folder: Path, count: int) -> None:
    shutil.copytree(Path(__file__).parents[1] / "examples/repository/chart", folder / "chart")
    name = "{{ base $file }}"
    child = _application(name, "chart", name, helm={"valueFiles": [f"/values/{name}.yaml"]})
    files = {
        "root.yaml": _application("root", "root", "argocd"),
        "root/Chart.yaml": "{apiVersion: v2, name: root, version: 1.0.0}",
        "root/templates/apps.yaml": _CHILDREN % child,
        **{f"root/names/app-{number}": "" for number in range(count)},
        **{f"values/app-{number}.yaml": "replicas: 2\n" for number in range(count)},
    }
    _commit(folder, files)


def _commit(folder: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git = ["git", "-C", folder, "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for words in ("init -qb main", f"remote add origin {_URL}", "add .", "commit -qm Start"):
        subprocess.run([*git, *words.split()], check=True)


def commit_apps(folder: Path, files: dict[str, str]) -> None:
    """Make a repository of the `files`, with an app for each of their folders."""
    names = [path.partition("/")[0] for path in files]
    apps = "---\n".join(_application(name, name, name) for name in names)
    _commit(folder, files | {"apps.yaml": apps})


def measure_repository(scratch: Path, count: int, runs: int) -> dict[str, Result]:
    _generate(folder := scratch / f"repository-{count}", count)

    def timed(name: str, script: str, expected: str) -> dict[str, Result]:
        script = f'cd "$0" && export XDG_CACHE_HOME="$0.cache" && {script}'
        found = measure({name: ["sh", "-c", script, folder]}, runs, scratch)
        verify.require(expected in found[name].output.read_text(), f"{name} lacks {expected}")
        return found

    review = "exec manifest-fixups review --base main --format markdown"
    results = timed("ours", f"{_COLD} && exec manifest-fixups apps", f"app-{count - 1}: 1 object")
    results |= timed("a loop over Helm", _LOOP, "kind: Deployment")
    (folder / "values/app-0.yaml").write_text("replicas: 2\nimage: web:2\n")
    results |= timed("review of one, cold", f"{_COLD} && {review}", "concerns 1 app")
    results |= timed("review of one, warm", review, "concerns 1 app")
    (folder / "chart/values.yaml").write_text("image: web:3\nlabel: web\n")
    return results | timed("review of all", f"{_COLD} && {review}", f"concerns {count} apps")


def _teams(count: int, has_helmfiles: bool) -> dict[str, str]:
    """Return a matrix of two git generators, which finds one app for each of `count` teams."""
    in_git = {"repoURL": _URL, "revision": "HEAD"}
    generators = [
        {"git": in_git | {"files": [{"path": "teams/*/team.json"}], "pathParamPrefix": "file"}},
        {"git": in_git | {"directories": [{"path": "teams/{{team}}/apps/*"}]}},
    ]
    template = yaml.safe_load(_application("{{team}}-{{path.basename}}", "{{path}}", "shop"))
    spec = {
        "generators": [{"matrix": {"generators": generators}}],
        "template": {key: template[key] for key in ("metadata", "spec")},
    }
    head = template | {"kind": "ApplicationSet", "metadata": {"name": "teams"}}
    files = {"set.yaml": yaml.safe_dump(head | {"spec": spec})}
    for team in (f"t{number}" for number in range(count)):
        files[f"teams/{team}/team.json"] = f'{{"team": "{team}"}}'
        own = {
            f"{n}.yaml": f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {n}}}}}"
            for n in "abcde"
        }
        if has_helmfiles:
            own = {f"chart/templates/{name}": text for name, text in own.items()}
            own["chart/Chart.yaml"] = "{apiVersion: v2, name: web, version: 1.0.0}"
            own["helmfile.yaml"] = "releases: [{name: web, namespace: shop, chart: ./chart}]"
        files |= {f"teams/{team}/apps/web/{name}": text for name, text in own.items()}
    return files


def measure_growth(scratch: Path, sort: str, runs: int) -> dict[str, Result]:
    """Time `apps` on teams with plain manifests or with helmfiles, and on a tenth of them."""
    count, commands = 1000 if sort == "teams" else 200, {}
    for name, size in {"ours": count, "ours on a tenth": count // 10}.items():
        _commit(folder := scratch / f"{sort}-{size}", _teams(size, has_helmfiles=sort != "teams"))
        commands[name] = ["sh", "-c", 'cd "$0" && exec manifest-fixups apps --no-cache', folder]
    results = measure(commands, runs, scratch)
    rendered = results["ours"].output.read_text().count(": 5 objects")
    verify.require(rendered == count, f"only {rendered} apps are rendered")
    return results
