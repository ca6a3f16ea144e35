"""Seeded helmfiles with their charts and repositories, and changes to them between two renders."""

import shutil

import yaml
from repositories import PASSWORD, USERNAME
from support import execute, output_of, write_tree

# Every input that a release has ends up in its one object.
_TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
  namespace: {{ .Release.Namespace }}
data:
  chart: {{ printf "%s %s" .Chart.Version (.Files.Get "files/build") | quote }}
  values: {{ toJson .Values | quote }}
  helm: {{ .Capabilities.HelmVersion.Version | quote }}
  text: |+
    last
"""
_WRAPPER = """\
#!/bin/sh
case " $* " in *" template "*) exec {helm} "$@" --set "wrapped=$(cat {root}/wrapped)";; esac
exec {helm} "$@"
"""
_REPOSITORIES = ("upstream", "fork")


class World:
    """A helmfile in `root`/deploy, whose repositories are served from `root`/served at `url`."""

    def __init__(self, rng, root, url, helm):
        self.rng, self.root, self.url, self.helm = rng, root, url, helm
        self.folder, self.count = root / "deploy", 0
        self.has_hooks = rng.random() < 0.4
        self.wrapper = rng.choice([None, None, None, None, "top", "base"])
        self.is_nested = not self.wrapper and rng.random() < 0.6
        for change in (self.edit_chart, self.edit_subchart, self.edit_values, self.edit_wrapped):
            change()
        for repository in _REPOSITORIES:
            self.publish(repository, "1.0.0")
        self.rewrite_helmfile()

    @property
    def hook_log(self):
        return self.root / "hooks.log"

    def change_something(self):
        changes = [self.edit_chart, self.edit_subchart, self.edit_values, self.edit_wrapped]
        changes += [self.publish_again, self.publish_again, self.rewrite_helmfile]
        for change in self.rng.sample(changes, 3):
            change()

    def edit_chart(self):
        part = {"name": "part", "version": "1.0.0", "repository": "file://../part"}
        self._write_chart(self.folder / "plain", "plain")
        self._write_chart(self.folder / "parent", "parent", dependencies=[part])

    def edit_subchart(self):
        self._write_chart(self.folder / "part", "part")

    def edit_values(self):
        files = {
            "values.yaml": {"file": self._word()},
            "values.yaml.gotmpl": "environment: {{ .Values.word }}\n",
            "note.txt": self._word(),
            **{f"{name}.yaml": {"word": self._word()} for name in ("staging", "prod")},
        }
        write_tree(self.folder, files)

    def edit_wrapped(self):
        wrapper = _WRAPPER.format(helm=self.helm, root=self.root)
        write_tree(self.root, {"wrapped": self._word(), "deploy/wrapper": wrapper})

    def publish_again(self):
        self.publish(self.rng.choice(_REPOSITORIES), self.rng.choice(["1.0.0", "1.0.0", "1.1.0"]))

    def publish(self, repository, version):
        source, served = self.root / "source", self.root / "served" / repository
        self._write_chart(source, "app", version=version)
        output_of(execute(self.helm, "package", source, "-d", served))
        output_of(execute(self.helm, "repo", "index", served))

    def rewrite_helmfile(self):
        shutil.rmtree(self.folder / "nested", ignore_errors=True)
        environments = {name: {"values": [f"{name}.yaml"]} for name in ("staging", "prod")}
        base = {"environments": environments}
        top = self._state("top", "./")
        if self.wrapper:
            (top if self.wrapper == "top" else base)["helmBinary"] = "./wrapper"
        if self.is_nested:
            path = self.rng.choice(["nested", "nested/*", "nested/*.yaml"])
            top["helmfiles"] = [path]
            for name in ("a", "b")[: self.rng.randint(1, 2)]:
                words = {each: {"values": [{"word": name}]} for each in environments}
                parts = [{"environments": words}, self._state(name, "../")]
                write_tree(self.folder, {f"nested/{name}.yaml": yaml.safe_dump_all(parts)})
        text = yaml.safe_dump_all([{"bases": ["base.yaml"]}, top])
        write_tree(self.folder, {"base.yaml": base, "helmfile.yaml.gotmpl": text})

    def _state(self, name, up):
        login = {"username": USERNAME, "password": PASSWORD}
        releases = [self._release(f"{name}{n}", up) for n in range(self.rng.randint(2, 3))]
        if self.rng.random() < 0.5:
            releases[0]["needs"] = ["{namespace}/{name}".format(**releases[-1])]
        state = {"releases": releases}
        if any(not each["chart"].startswith(".") for each in releases):
            state["repositories"] = [
                {"name": each, "url": f"{self.url}/{each}", **login} for each in _REPOSITORIES
            ]
        if self.has_hooks and self.rng.random() < 0.5:
            state["hooks"] = [self._hook(name, "true")]
        return state

    def _release(self, name, up):
        rng = self.rng
        chart = rng.choice([f"{up}plain", f"{up}parent", "upstream/app", "fork/app"])
        values = [f"{up}values.yaml", f"{up}values.yaml.gotmpl", {"inline": self._word()}]
        release = {"name": name, "namespace": rng.choice(["shop", "data"]), "chart": chart}
        release["values"] = rng.sample(values, rng.randint(0, 3))
        if not chart.startswith("."):
            release["version"] = rng.choice(["1.0.0", "1.0.0", "^1.0.0"])
        if rng.random() < 0.2:
            release["set"] = [{"name": "note", "file": f"{self.folder}/note.txt"}]
        if rng.random() < 0.2:
            release["createNamespace"] = False
        if self.has_hooks and rng.random() < 0.5:
            release["hooks"] = [self._hook(name, f"echo {name} > {self.folder}/plain/files/build")]
        return release

    def _hook(self, name, script):
        event = self.rng.choice(["prepare", "cleanup"])
        # helmfile prepares its releases side by side, so only a cleanup's change has a fixed order.
        script = f"echo {event} {name} >> {self.hook_log}; {script if event == 'cleanup' else ''}"
        return {"events": [event], "command": "sh", "args": ["-c", script]}

    def _write_chart(self, folder, name, version="1.0.0", **more):
        described = {"apiVersion": "v2", "name": name, "version": version, **more}
        files = {"Chart.yaml": described, "templates/a.yaml": _TEMPLATE}
        write_tree(folder, {**files, "files/build": self._word()})

    def _word(self):
        self.count += 1
        return f"word{self.count}"
