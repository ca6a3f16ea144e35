"""Applications and sets that combine options blindly, for the repository of `every_option`."""

import json
import random
import re

from gitops import app, app_set
from support import stream

SCALARS = ["text", "yes", "007", 7, 1.5, True, None, "", "a,b", ["x", None], {"in": None, "k": 1}]
# These are written for either style. `in_go` puts the dots in.
TAGS = ["{{id}}", "{{values.v}}", "{{none}} {{no.such}}", "{{server}}", "{{a.big}} {{a.on}}"]
TAGS += ["{{metadata.labels.tier}}", "{{path.basename}}", "{{p.path.filename}}", "{{ more }}"]
GO_TEXTS = [
    '{{ range fromJson "[1, 2]" }}{{ . }}.{{ end }} {{ "3" | fromJson | add1 }} {{ fromJson "{" }}',
    '{{ (fromYaml "a: {b: c}").a.b }} {{ "[d]" | fromYamlArray | first }} {{ toJson .values }}',
    '{{ if .values }}<{{ index .values "none" }}>{{ end }}',
    '{{ with .metadata }}{{ index .labels "tier" }}{{ end }}',
    '{{ $size := 5 }}{{ slugify $size false "Big_Shop" }} {{ "A b" | normalize | upper }}',
    '{{- range $key, $_ := omit . "metadata" -}} {{ $key }}, {{- else }}none{{ end -}}',
    "{{ if not .id }}no{{ else if eq (len .id) 1 | not }}long{{ else }}{{ `}}` }}{{ end }}",
]
GO_FAULTS = [
    '{{ dig "metadata" "labels" "tier" "none" . }}',
    '{{ if .values }}{{ hasKey .values "v" }}{{ end }}',
    '{{ if .metadata }}{{ get .metadata.labels "tier" }}{{ end }}',
    '{{ required "no id" .id }}',
    '{{ fromYaml "[1]" }}',
    '{{ fromYamlArray "a: 1" }}',
    '{{ if false }}{{ tpl "a" . }}{{ end }}',
]
FILES = {
    "lib/name.libsonnet": '"from-lib"',
    "made/near.libsonnet": '// import "/no"\n{ text: importstr "../values/a.yaml" }',
    "made/a.jsonnet": "function(count=1) [{apiVersion: 'v1', kind: 'ConfigMap',"
    " metadata: {name: import 'name.libsonnet'},"
    " data: {count: '' + count, e: '' + std.extVar('e')} + import 'near.libsonnet'}]",
}


def in_go(value):
    return json.loads(re.sub(r"\{\{ ?(?=\w)", "{{.", json.dumps(value)))


class Dice(random.Random):
    def some(self, **options):
        """Each of these options, by the toss of a coin."""
        return {name: value for name, value in options.items() if self.random() < 0.45}

    def few(self, items):
        return self.sample(items, self.randint(1, 3))

    def values(self):
        return {key: self.choice(SCALARS) for key in self.few(["from", "kept", "a", "b"])}


def _generator(dice, sort, url):
    """Return a generator, and the tag that tells its results apart."""
    in_git = {"repoURL": url, "revision": "HEAD"}
    if sort == "list":
        elements = [{"id": name, **dice.some(more=name, values={"v": name})} for name in "xy"]
        return {"list": {"elements": elements, **dice.some(elementsYaml="- id: z")}}, "{{id}}"
    if sort == "folders":
        listed = [{"path": "envs/*"}, *dice.few([{"path": "envs/old", "exclude": True}] * 3)[1:]]
        own = {"directories": listed, **dice.some(values={"v": "{{path.basename}}"})}
        return {"git": in_git | own}, "{{path.basenameNormalized}}"
    if sort == "files":
        own = {"files": [{"path": "envs/[dP]*.yaml"}], "pathParamPrefix": "p"}
        return {"git": in_git | own | dice.some(values={"w": "{{a.half}}"})}, "{{name}}"
    selector = {"matchLabels": {"tier": dice.choice(["gold", "tin"])}}
    return {
        "clusters": dice.some(selector=selector, values={"v": "{{server}}"})
    }, "{{nameNormalized}}"


def _set(dice, name, url):
    first, second = dice.sample(["list", "folders", "files", "clusters"], 2)
    entry, suffix = _generator(dice, first, url)
    shape = dice.choice(["alone", "matrix", "merge"])
    if shape == "matrix":
        other, more = _generator(dice, second, url)
        entry, suffix = {"matrix": {"generators": [entry, other]}}, f"{suffix}-{more}"
    elif shape == "merge" and first != "folders":
        key = suffix.strip("{}")
        patch = {key: dice.choice(["x", "dev", "west"]), "more": dice.choice(["merged", ""])}
        layers = [entry, {"list": {"elements": [patch]}}]
        entry = {"merge": {"mergeKeys": [key], "generators": layers}}
    own = {
        "source": {"repoURL": url, "helm": dice.some(releaseName="own", valuesObject={"own": 1})}
    }
    own = {"metadata": {}, "spec": {"project": "", "destination": {}, **own}}
    next(iter(entry.values())).update(dice.some(template=own))
    unwanted = {"key": "id", "operator": "NotIn", "values": ["y"]}
    entry |= dice.some(selector={"matchExpressions": [unwanted]})
    texts, is_go = dice.few(TAGS), dice.random() < 0.65
    if is_go:
        entry, suffix, texts = in_go([entry, suffix, texts])
        texts += [*dice.few(GO_TEXTS), *dice.sample(GO_FAULTS, dice.random() < 0.3)]
    patch = json.dumps({"spec": {"source": {"helm": {"valuesObject": dice.values()}}}}, indent=1)
    body = app_set(name, [entry], suffix, texts, url, is_go, **dice.some(templatePatch=patch))
    body["spec"]["template"]["spec"]["source"]["helm"]["valuesObject"] |= dice.values()
    return body


def _source(dice, url):
    sort = dice.choice(["helm", "helm", "kustomize", "directory", "jsonnet"])
    if sort == "helm":
        texts = ["7", "null", "a,b", "{a,b}", "$ARGOCD_APP_NAME"]
        given = {"name": dice.choice(["from", "a.k"]), "value": dice.choice(texts)}
        path, options = (
            "full",
            dice.some(
                valueFiles=dice.few(["more.yaml", "/values/a.yaml", "/values/[ab].yaml"]),
                values=json.dumps(dice.values()),
                valuesObject=dice.values(),
                parameters=[given | dice.some(forceString=True)],
                fileParameters=[{"name": "b", "path": "more.yaml"}],
                releaseName="other",
                skipCrds=True,
            ),
        )
    elif sort == "kustomize":
        path, options = (
            "overlay",
            dice.some(
                namePrefix="a-",
                namespace="other",
                images=dice.few(["nginx:2", "nginx=other/web", "other/web:3"]),
                commonLabels={"app": "$ARGOCD_APP_NAME"},
                labelWithoutSelector=True,
                commonAnnotations={dice.choice(["owner", "b"]): "$ARGOCD_APP_NAME"},
                forceCommonAnnotations=True,
                commonAnnotationsEnvsubst=True,
                components=["../component"],
            ),
        )
    elif sort == "directory":
        globs = ["*.yaml", "deep/*", "{a.yaml,deep/c.yml}", "?.json"]
        path = "plain"
        options = dice.some(recurse=True, include=dice.choice(globs), exclude=dice.choice(globs))
    else:
        variable = {"name": "e", "value": '"$ARGOCD_APP_NAME"', **dice.some(code=True)}
        argument = {"name": "count", "value": "1 + 2", **dice.some(code=True)}
        jsonnet = {"libs": ["lib"], "extVars": [variable], **dice.some(tlas=[argument])}
        path, sort, options = "made", "directory", {"jsonnet": jsonnet}
    return {"repoURL": url, "targetRevision": "HEAD", "path": path, sort: options}


def blind_apps(url, seed, count):
    """Return `count` sets, and as many Applications of one or two sources."""
    dice = Dice(seed)
    sets = [_set(dice, f"blind-set-{number}", url) for number in range(count)]
    lists = [[_source(dice, url) for _ in range(dice.choice([1, 1, 2]))] for _ in range(count)]
    return sets + [app(f"blind-{n}", spec={"sources": sources}) for n, sources in enumerate(lists)]


def blind_files(url, seed=1, count=30):
    return FILES | {"apps/blind.yaml": stream(*blind_apps(url, seed, count))}
