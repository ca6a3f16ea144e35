"""Streams to measure: generated ones, and any stream repeated under new names."""

import random
import re

import manifest_fixups as mf

_WORDS = "the of a pod volume is to selects when namespace field which must be set and or default"
_CHART = """\
---
# Source: app/templates/serviceaccount.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: demo-app
{labels}automountServiceAccountToken: false
---
# Source: app/templates/configmap.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: demo-app
  namespace: apps
{labels}data:
  settings.yaml: |
{settings}---
# Source: app/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: demo-app
  namespace: apps
{labels}spec:
  ports:
    - {{name: http, port: 80, targetPort: http}}
  selector:
    app.kubernetes.io/instance: demo
---
# Source: app/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: demo-app
  namespace: apps
{labels}spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: demo
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: demo
    spec:
      containers:
        - name: app
          image: "registry.example/app:1.2.3"
          env:
{env}          resources: {{}}
"""


def chart() -> str:
    """Four ordinary objects."""
    labels = {"name": "app", "instance": "demo", "version": '"1.2.3"', "managed-by": "Helm"}
    return _CHART.format(
        labels="  labels:\n"
        + "".join(f"    app.kubernetes.io/{k}: {v}\n" for k, v in labels.items()),
        settings="".join(f"    option_{n}: some value {n}\n" for n in range(30)),
        env="".join(
            f"            - name: OPTION_{n}\n              value: v{n}\n" for n in range(25)
        ),
    )


def crds() -> str:
    """About 5 MB, nearly all of it in the schemas of ten CRDs."""
    rng, words = random.Random(0), _WORDS.split()

    def schema(indent: str, depth: int) -> str:
        lines = "".join(f"{indent}  {' '.join(rng.choices(words, k=12))}\n" for _ in range(3))
        text = f"{indent}description: |-\n{lines}{indent}type: {'object' if depth else 'string'}\n"
        fields = (f"{indent}  field{n}:\n{schema(indent + '    ', depth - 1)}" for n in range(6))
        return text + (f"{indent}properties:\n{''.join(fields)}" if depth else "")

    definitions = (
        "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
        f"metadata:\n  name: kind{n}s.bench.example\nspec:\n  group: bench.example\n"
        f"  names:\n    kind: Kind{n}\n  scope: Namespaced\n  versions:\n  - name: v1\n"
        f"    schema:\n      openAPIV3Schema:\n{schema(' ' * 8, 4)}"
        f"---\napiVersion: bench.example/v1\nkind: Kind{n}\nmetadata:\n  name: one\n"
        for n in range(10)
    )
    return "".join(definitions) + repeated([chart()], 100)


def count(stream: str) -> int:
    return len(re.findall(r"(?m)^kind:", stream))


def repeated(charts: list[str], objects: int) -> str:
    """The charts in turn, each time as another release, until there are that many objects."""
    parts: list[str] = []
    while objects > 0:
        parts.append(renamed(charts[len(parts) % len(charts)], f"r{len(parts)}"))
        objects -= count(parts[-1])
    return "".join(parts)


def renamed(stream: str, release: str) -> str:
    def rename(found: re.Match[str]) -> str:
        return f"{found[0]}{release}-"

    # The first name of each document's metadata, and the release label with it.
    stream = re.sub(r"(?m)^metadata:\n(?:[ #].*\n|\n)*?  name: [\"']?", rename, stream)
    return re.sub(r"(app\.kubernetes\.io/instance: \"?)demo", rf"\g<1>{release}", stream)


def linked_release(name: str) -> str:
    """`chart`, whose Deployment uses its ConfigMap, and a hook that needs its account."""
    uses = "          envFrom: [{configMapRef: {name: demo-app}}]\n"
    return (chart() + uses + _HOOK).replace("demo-app", name)


_HOOK = """\
---
apiVersion: batch/v1
kind: Job
metadata:
  name: demo-app
  annotations: {helm.sh/hook: pre-install}
spec:
  template:
    spec:
      serviceAccountName: demo-app
      restartPolicy: Never
      containers: [{name: job, image: "registry.example/job:1"}]
"""


def heavy_chart(name: str) -> dict[str, str]:
    """The files of a chart that costs Helm what a large public one does, mostly in helpers."""
    values = "".join(
        f"part{n}:\n" + "".join(f"  key{k}: value {k}\n" for k in range(40)) for n in range(40)
    )
    helper = '{{- define "entry" }}{{ tpl (printf "%s {{ .Release.Name }}" .text) .root }}{{ end }}'
    template = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-PART
data:
{{- range $key, $text := .Values.PART }}
  {{ $key }}: {{ include "entry" (dict "text" $text "root" $) | quote }}
{{- end }}
"""
    files = {f"templates/part{n}.yaml": template.replace("PART", f"part{n}") for n in range(40)}
    described = f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n"
    return files | {
        "Chart.yaml": described,
        "values.yaml": values,
        "templates/_helpers.tpl": helper,
    }


def in_namespaces(charts: list[str], copies: int) -> str:
    """Each copy of each chart is in the namespace nNUMBER, and its other objects have a prefix."""
    parts = []
    for number, text in enumerate(charts * copies):
        chart = mf.loads(text).apply(mf.InjectNamespace("apps"))
        chart = chart.apply(mf.MapNamespaces({"apps": f"n{number}"}))
        shared = [each for each in chart if each.namespace != f"n{number}"]
        for each in shared:
            with each.edit() as body:
                body["metadata"]["name"] = f"c{number}-{each.name}"
        parts.append(mf.dumps(chart))
    return "\n---\n".join(parts)


_BASE = """\
{{ readFile "../defaults.yaml" }}
environments:
  default:
    values: [../settings.yaml.gotmpl]
"""
_SETTINGS = """\
apps:
{{- range $n := until 300 }}
  app-{{ $n }}: {{ tpl (readFile "app.tpl") (dict "n" $n) | nindent 4 }}
{{- end }}
"""
_APP = """\
host: app-{{ .n }}.example.com
{{ dict "resources" (dict "cpu" (mul .n 10) "memory" "1Gi") "ports" (until 3) | toYaml }}
"""
_PART = """\
bases: [../base.yaml.gotmpl]
---
releases:
  - name: app-NUMBER
    namespace: team-NUMBER
    chart: ../chart
    values: [{{ index .Values.apps "app-NUMBER" | toJson }}]
"""


def templated_helmfile() -> dict[str, str]:
    """Twenty nested files, each of which evaluates one large templated environment anew."""
    return {
        "helmfile.yaml.gotmpl": "helmfiles:\n"
        "{{ range until 20 }}- parts/{{ . }}.yaml.gotmpl\n{{ end }}",
        "base.yaml.gotmpl": _BASE,
        "defaults.yaml": "helmDefaults: {createNamespace: true}\n",
        "settings.yaml.gotmpl": _SETTINGS,
        "app.tpl": _APP,
        "chart/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}",
        "chart/templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
        "data: {host: {{ .Values.host }}}\n",
        **{f"parts/{n}.yaml.gotmpl": _PART.replace("NUMBER", str(n)) for n in range(20)},
    }
