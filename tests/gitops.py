"""Repositories of Argo CD Applications, and one that uses every option and generator."""

import json
from functools import cache
from itertools import combinations

from support import deployment, execute, obj, output_of, stream, write_tree

from manifest_fixups import render

URL = "https://git.example/shop/platform.git"
IN_CLUSTER = "https://kubernetes.default.svc"
ECHO = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  values: {{ toJson .Values | quote }}
  namespace: {{ .Release.Namespace }}
  minor: {{ .Capabilities.KubeVersion.Minor | quote }}
  apis: "{{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }} {{ .Capabilities.APIVersions.Has "x.example/v1" }}"
"""


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return output_of(execute("git", *identity, *words, cwd=folder)).strip()


def commit(folder, files, url=URL):
    write_tree(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "-qb", "main")
        git(folder, "remote", "add", "origin", url)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "change", "--allow-empty")
    return folder


def chart(folder, template=ECHO, values=None, **described):
    described = {
        "apiVersion": "v2",
        "name": folder.rpartition("/")[2],
        "version": "1.0.0",
        **described,
    }
    return {
        f"{folder}/Chart.yaml": described,
        f"{folder}/values.yaml": values or {},
        f"{folder}/templates/all.yaml": template,
    }


def app(name, path=None, namespace="shop", url=URL, spec=None, **source):
    source = {"repoURL": url, "targetRevision": "HEAD", "path": path or name, **source}
    destination = {"server": IN_CLUSTER, "namespace": namespace}
    spec = {"project": "default", "destination": destination, "source": source, **(spec or {})}
    if "sources" in spec:
        del spec["source"]
    return obj("argoproj.io/v1alpha1/Application", name, "argocd", spec=spec)


def app_set(name, generators, suffix, texts, url=URL, go=True, **spec):
    """Its apps echo the `texts`."""
    body = app(f"{name}-{suffix}", "echo", url=url, helm={"valuesObject": {"texts": texts}})
    template = {"metadata": {"name": body["metadata"]["name"]}, "spec": body["spec"]}
    spec = {"goTemplate": go, "generators": generators, "template": template, **spec}
    return obj("argoproj.io/v1alpha1/ApplicationSet", name, "argocd", spec=spec)


def project(name, **spec):
    own = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "shop"}]}
    return obj("argoproj.io/v1alpha1/AppProject", name, "argocd", spec=own | spec)


def _project_cases():
    """Each is a project, and an app that it may or may not permit."""
    host, ssh = "https://git.example", "git@git.example:shop/platform.git"
    repositories = [
        *([pattern] for pattern in (URL, URL.upper()[:-4], f"{host}/*", f"{host}/**", ssh)),
        *([pattern] for pattern in (f"{host}/shop/*", f"{host}/{{a,shop}}/plat*", f"!{host}/a/*")),
        *([], ["*", f"!{host}/shop/*"], ["ssh://git@git.example/shop/*"]),
    ]
    limits = [({"sourceRepos": each}, url) for each in repositories for url in (URL, ssh)]
    places = [
        {key: cluster, "namespace": namespace}
        for key, own in (("server", IN_CLUSTER), ("name", "in-cluster"))
        for cluster in (own, "other", f"!{own}", "!other")
        for namespace in ("sh*", "other", "!shop", "!other")
    ]
    anywhere = {"server": "*", "namespace": "*"}
    limits += [({"destinations": [one, *more]}, URL) for one in places for more in ([], [anywhere])]
    for number, (spec, url) in enumerate(limits):
        name = f"project-{number}"
        yield name, (project(name, **spec), app(name, url=url, spec={"project": name}))


PROJECT_CASES = dict(_project_cases())


def cluster_secret(name, server, **labels):
    labels["argocd.argoproj.io/secret-type"] = "cluster"
    data = {"name": name, "server": server, "config": "{}"}
    return obj(
        "Secret",
        "cluster-" + name.lower().replace("_", "-"),
        "argocd",
        labels,
        {"zone": "a"},
        stringData=data,
    )


def layered_values():
    """Each combination of the ways to set the value `from`, with the value that wins."""
    weakest_first = [
        ("valueFiles", ["/values/a.yaml", "/values/b.yaml"], "b"),
        ("values", "from: text", "text"),
        ("valuesObject", {"from": "object"}, "object"),
        ("parameters", [{"name": "from", "value": "parameter"}], "parameter"),
    ]
    for size in range(2, len(weakest_first) + 1):
        for layers in combinations(weakest_first, size):
            yield {key: option for key, option, _ in layers}, layers[-1][2]


def _helm_apps(url):
    def parameters(**values):
        return [{"name": name, "value": value} for name, value in values.items()]

    options = {
        "plain": {},
        "files": {"valueFiles": ["more.yaml", "/values/a.yaml", "../values/$ARGOCD_APP_NAME.yaml"]},
        "glob": {"valueFiles": ["/values/[ab].yaml"]},
        "repeated": {"valueFiles": ["/values/a.yaml", "/values/b.yaml", "../values/a.yaml"]},
        "two-globs": {"valueFiles": ["/values/[ab].yaml", "/values/a.y?ml"]},
        "named-later": {"valueFiles": ["/values/[ab].yaml", "/values/a.yaml"]},
        "unknown-variable": {"valueFiles": ["/values/a${NONE}.yaml"]},
        "optional": {"valueFiles": ["none.yaml"], "ignoreMissingValueFiles": True},
        "missing": {"valueFiles": ["none.yaml"]},
        "outside": {"valueFiles": ["../../a.yaml"]},
        "text": {"values": "a: 1\na: yes\nkept: null\nbig: 12345678901\n", "releaseName": "other"},
        "object": {"values": "a: 1", "valuesObject": {"b": {"c": ["1", 2, "no"]}}},
        "set": {
            "parameters": [
                *parameters(
                    a="1", b="x,y", c="{x,y}", d="x\\,y", e="$$A $B ${ARGOCD_APP_NAMESPACE}"
                ),
                # Helm would read a hash that happens to have only digits as a number.
                *parameters(f="at-$ARGOCD_APP_REVISION_SHORT"),
                *parameters(g="null", h="a=b", i="$1 $ $-", j=""),
                {"name": "k[0].l\\.m", "value": "true", "forceString": True},
            ],
            "fileParameters": [
                {"name": "n", "path": "more.yaml"},
                {"name": "o", "path": "/values/a.yaml"},
            ],
        },
        "cluster": {"namespace": "other", "kubeVersion": "1.29.1", "apiVersions": ["x.example/v1"]},
        "skips": {"skipCrds": True, "skipTests": True},
        "invalid": {"values": "number: text"},
        "unchecked": {"values": "number: text", "skipSchemaValidation": True},
    }
    yield from (app(f"helm-{name}", "full", url=url, helm=each) for name, each in options.items())
    for number, (helm, _) in enumerate(layered_values()):
        yield app(f"helm-layers-{number}", "full", url=url, helm=helm)
    yield app("helm-dependency", "umbrella", url=url)
    yield app("overridden", url=url, helm={"parameters": parameters(a="app"), "values": "b: app"})
    yield app("pinned", "echo", url=url, targetRevision="v1.0.0")
    yield app("ranged", "echo", url=url, targetRevision="1.*")
    yield app("candidate", "echo", url=url, targetRevision=">=2.0.0-0")
    yield app("exactly", "echo", url=url, targetRevision="=1.0.0")
    yield app("either", "echo", url=url, targetRevision="0.1.0||1.0.0")
    yield app("any-case", url=url, helm={"releaseName": "own"})
    yield app("nulls", "full", url=url, helm={"valuesObject": {"kept": None, "a": [{"b": None}]}})
    yield app("no-folder", url=url)
    yield app("two-tools", "echo", url=url, helm={"values": "a: 1"}, kustomize={"namePrefix": "a"})
    own = {"repoURL": url, "targetRevision": "main"}
    sources = [
        {**own, "path": "echo", "helm": {"valueFiles": ["$v/values/a.yaml"]}},
        {**own, "ref": "v", "path": "plain"},
    ]
    yield app("sources", spec={"sources": sources})
    refused = {
        "no-path": [own],
        "one-ref-twice": [*sources, {**own, "ref": "v"}],
        "ref-with-a-dot": [*sources, {**own, "ref": "a.b"}],
        "two-commits": [sources[0] | {"targetRevision": "v1.0.0"}, sources[1]],
    }
    yield from (app(f"refused-{name}", spec={"sources": each}) for name, each in refused.items())
    both = {"server": IN_CLUSTER, "name": "in-cluster", "namespace": "shop"}
    yield app("refused-name-and-server", "echo", url=url, spec={"destination": both})
    yield app("refused-no-server", "echo", url=url, spec={"destination": {"namespace": "shop"}})


def _other_apps(url):
    patch = [{"op": "add", "path": "/spec/paused", "value": True}]
    options = {
        "names": {"namePrefix": "a-", "nameSuffix": "-z", "namespace": "other"},
        "images": {
            "images": ["nginx=mirror.example/$ARGOCD_APP_NAME:2"],
            "replicas": [{"name": "web", "count": "3"}],
        },
        "labels": {
            "commonLabels": {"a": "$ARGOCD_APP_NAME"},
            "commonAnnotations": {"b": "$B: c,d"},
        },
        "envsubst": {
            "commonAnnotations": {"b": "$ARGOCD_APP_NAME"},
            "commonAnnotationsEnvsubst": True,
        },
        "unselected": {"commonLabels": {"a": "b"}, "labelWithoutSelector": True},
        "templates": {
            "commonLabels": {"a": "b"},
            "labelWithoutSelector": True,
            "labelIncludeTemplates": True,
        },
        "clash": {"commonAnnotations": {"owner": "b"}},
        "forced": {"commonAnnotations": {"owner": "b"}, "forceCommonAnnotations": True},
        "patches": {"patches": [{"target": {"kind": "Deployment"}, "patch": json.dumps(patch)}]},
        "components": {"components": ["../component", "../none"], "ignoreMissingComponents": True},
        "no-component": {"components": ["../none"]},
    }
    yield from (
        app(f"k-{name}", "overlay", url=url, kustomize=each) for name, each in options.items()
    )
    options = {
        "flat": {},
        "deep": {"recurse": True},
        "include": {"recurse": True, "include": "{*.yml,b.json}"},
        "exclude": {"recurse": True, "exclude": "deep/*"},
    }
    yield from (
        app(f"d-{name}", "plain", url=url, directory=each) for name, each in options.items()
    )


def _sets(url):
    def listed(*elements, **more):
        return {"list": {"elements": list(elements), **more}}

    def in_git(**what):
        return {"git": {"repoURL": url, "revision": "HEAD", **what}}

    def both(name, generators, suffix, texts):
        """The same set in both styles. A tag is written as the older style has it."""
        yield app_set(f"{name}-old", generators, suffix, texts, url, go=False)
        as_go = json.dumps([generators, suffix, texts]).replace("{{path}}", "{{path.path}}")
        yield app_set(f"{name}-go", *json.loads(as_go.replace("{{", "{{.")), url)

    folders = in_git(
        directories=[{"path": "envs/*"}, {"path": "envs/old", "exclude": True}],
        values={"v": "in-{{path.basename}}"},
    )
    yield from both(
        "list",
        [listed({"a": "x", "values": {"b": "y"}})],
        "{{a}}",
        ["{{values.b}}", "{{none}}", "{{no.such}}"],
    )
    yield from both(
        "folders", [folders], "{{path.basenameNormalized}}", ["{{path}}", "{{values.v}}"]
    )
    files = in_git(
        files=[{"path": "envs/*.yaml"}, {"path": "envs/old/*", "exclude": True}],
        pathParamPrefix="p",
    )
    yield from both(
        "files",
        [files],
        "{{name}}",
        ["{{p.path.filenameNormalized}}", "{{a.big}} {{a.half}} {{a.on}}"],
    )
    gold = {
        "clusters": {
            "selector": {"matchLabels": {"tier": "gold"}},
            "values": {"v": "{{name}} {{none}}"},
        }
    }
    yield from both("all", [{"clusters": {}}], "{{nameNormalized}}", ["{{name}} {{server}}"])
    yield from both(
        "gold",
        [gold],
        "{{nameNormalized}}",
        ["{{values.v}} {{metadata.labels.tier}} {{metadata.annotations.zone}}"],
    )
    inner = in_git(files=[{"path": "envs/{{env}}/*.yaml"}], values={"v": "{{name}}"})
    matrix = {"matrix": {"generators": [listed({"env": "dev"}, {"env": "Prod_1"}), inner]}}
    yield from both("matrix", [matrix], "{{name}}", ["{{env}}", "{{values.v}}"])
    matrix = {"matrix": {"generators": [listed({"env": "dev"}), gold]}}
    yield from both("valued", [matrix], "{{env}}-{{nameNormalized}}", ["{{values.v}}"])
    layers = [
        listed({"a": "x", "b": "1"}, {"a": "y", "b": "1"}),
        listed({"a": "y", "b": "2"}, {"a": "z", "b": "3"}),
    ]
    yield from both(
        "merge", [{"merge": {"mergeKeys": ["a"], "generators": layers}}], "{{a}}", ["{{b}}"]
    )
    selector = {"matchExpressions": [{"key": "a", "operator": "NotIn", "values": ["x"]}]}
    yield from both("selector", [layers[0] | {"selector": selector}], "{{a}}", [])
    yield app_set(
        "segments",
        [folders],
        "{{path.basenameNormalized}}",
        ["{{path[0]}} {{ path[1] }}"],
        url,
        go=False,
    )
    texts = [
        "{{ .a | normalize }} {{ normalize .a }} {{ slugify .a }} {{ slugify 9 .a }} {{ .a | slugify 9 false }}",
        '{{ .no.such | default "none" }} {{ dig "m" "k" "none" . }} {{ "a.b .c normalize" }}',
        "{{- range $k, $v := .m }} {{ $k }}={{ $v }}{{ $.n }} {{- end }}{{/* .a */}}",
        '{{ toYaml .m }} {{ if gt .n 1.0 }}many{{ end }} {{ (semver "1.2.3").Minor }}',
    ]
    element = {"a": "Big_Shop..of things", "m": {"k": "v"}, "n": 2}
    yield app_set("functions", [listed(element)], "a", texts, url)
    strict = {"goTemplateOptions": ["missingkey=error"]}
    yield app_set(
        "strict", [listed(element)], "a", [texts[2], '{{ index . "none" }}'], url, **strict
    )
    yield app_set(
        "too-strict", [listed(element)], "a", ['{{ .none | default "a" }}'], url, **strict
    )
    yield app_set("yaml", [listed(elementsYaml="- {a: x}")], "{{ .a }}", [], url)
    flat = {"clusters": {"flatList": True}}
    yield app_set("flat", [flat], "a", ["{{ len .clusters }} {{ (last .clusters).name }}"], url)
    none = {"clusters": {"flatList": True, "selector": {"matchLabels": {"tier": "none"}}}}
    yield app_set("flat-none", [none], "a", ["{{ len .clusters }}"], url)
    gold = {"clusters": {"selector": {"matchLabels": {"tier": "gold"}}}}
    yield app_set(
        "index", [gold], "{{ .nameNormalized }}", ['<{{ index .metadata.labels "none" }}>'], url
    )
    patch = "spec: {source: {helm: { {{- if .n }}releaseName: patched{{ end }} }}}"
    yield app_set("patch", [listed(element)], "a", [], url, templatePatch=patch)
    own = {"metadata": {}, "spec": {"project": "", "destination": {"namespace": "own"}}}
    yield app_set(
        "template", [listed({"a": "x"}, template=own), listed({"a": "y"})], "{{ .a }}", [], url
    )


def every_option(url):
    """Its first app is in roots/."""
    schema = {"type": "object", "properties": {"number": {"type": "integer"}}}
    dependency = {"name": "echo", "version": "1.0.0", "repository": "file://../echo"}
    kustomization = {"resources": ["../base"], "commonAnnotations": {"owner": "a"}}
    component = {
        "apiVersion": "kustomize.config.k8s.io/v1alpha1",
        "kind": "Component",
        "namePrefix": "c-",
    }
    return {
        "roots/root.yaml": app("root", "apps", "argocd", url),
        "roots/clusters.yaml": stream(
            cluster_secret("East_1", "https://127.0.0.1:1", tier="gold"),
            cluster_secret("west", "https://127.0.0.1:2", tier="tin"),
        ),
        "apps/all.yaml": stream(*_helm_apps(url), *_other_apps(url), *_sets(url)),
        **chart("echo"),
        **chart("full", values={"kept": 1}),
        "full/more.yaml": {"more": 1},
        "full/values.schema.json": schema,
        "full/crds/a.yaml": obj("ConfigMap", "among-crds"),
        "full/templates/test.yaml": obj("Pod", "test", annotations={"helm.sh/hook": "test"}),
        **chart("umbrella", "", dependencies=[dependency]),
        **chart("any-case"),
        "any-case/.argocd-source.yaml": {
            "Helm": {"parameters": [{"NAME": "a", "value": "1", "forcestring": True}]}
        },
        **chart("overridden"),
        "overridden/.argocd-source.yaml": {"helm": {"releaseName": "all", "values": "b: all"}},
        "overridden/.argocd-source-overridden.yaml": {
            "helm": {"parameters": [{"name": "c", "value": "own"}]},
            "path": "echo",
        },
        **{f"values/{name}.yaml": {"from": name, name: 1} for name in ("a", "b", "helm-files")},
        "base/kustomization.yaml": {"resources": ["web.yaml"]},
        "base/web.yaml": deployment(),
        "overlay/kustomization.yaml": kustomization,
        "component/kustomization.yaml": component,
        **{
            f"plain/{name}": obj("ConfigMap", name[-6:].strip("./").lower())
            for name in ("a.yaml", "b.json", "deep/c.yml", "d.YAML")
        },
        "plain/values.yaml": {"a": 1},
        "envs/dev/a.yaml": {"name": "dev", "a": {"big": 12345678, "half": 0.5, "on": True}},
        "envs/Prod_1/B_b.yaml": [{"name": "one", "a": {}}, {"name": "two", "a": {}}],
        "envs/old/a.yaml": {"name": "old"},
        "envs/.hidden/a.txt": "",
    }


def commit_every_option(folder, url, more):
    """Make that repository with `more` files, and with the tags that its apps name."""
    for tag in ("v1.0.0", "v2.0.0-rc.10", "v2.0.0-rc.9"):
        commit(folder, chart("echo", values={"tagged": tag}), url)
        git(folder, "tag", tag)
    return commit(folder, every_option(url) | more)


def comparable(objects, folder):
    """The objects without Argo CD's own annotation, and without the commit's hash."""
    for each in objects:
        (each["metadata"].get("annotations") or {}).pop("argocd.argoproj.io/tracking-id", None)
        each["metadata"] = {key: value for key, value in each["metadata"].items() if value}
    # Argo CD's API lists an object of two sources twice, and its controller takes the last.
    last = {
        (body["kind"], body["metadata"]["name"], body["metadata"].get("namespace", "shop")): body
        for body in objects
    }
    text = json.dumps([last[key] for key in sorted(last)])
    return json.loads(text.replace(_short_hash(folder), "HASH"))


@cache
def _short_hash(folder):
    return git(folder, "rev-parse", "HEAD")[:7]


def rendered(folder, files=None, *roots, **options):
    """Commit any `files`, and return the objects or else the error of each app."""
    if files is not None:
        commit(folder, files)
    apps = render.applications(*roots, checkout=folder, allow_errors=True, **options)
    return {name: app.error or [obj.read() for obj in app.manifest] for name, app in apps.items()}


def echoed(objects, key="values"):
    """What the chart ECHO says that it was given."""
    assert isinstance(objects, list), objects
    text = objects[-1]["data"][key]
    return json.loads(text) if key == "values" else text


def settings(**section):
    return {"fixups.yaml": {"repository": section}}


def pasted(message):
    """The fixups.yaml that a message ends in."""
    return {"fixups.yaml": message.rpartition("add this to fixups.yaml:\n")[2] + "\n"}
