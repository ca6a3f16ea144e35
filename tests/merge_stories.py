"""Repositories whose apps sync by themselves, and blind changes to them."""

import random
from dataclasses import dataclass, field

from gitops import IN_CLUSTER, app, project
from reviews import FINALIZER, with_metadata
from support import obj, stream

OPTIONS = "argocd.argoproj.io/sync-options"
SET_POLICIES = [
    {},
    {},
    {"syncPolicy": {"preserveResourcesOnDeletion": True}},
    {"syncPolicy": {"applicationsSync": "create-only"}},
    {"syncPolicy": {"applicationsSync": "create-update"}},
    {"ignoreApplicationDifferences": [{"jsonPointers": ["/spec/source/path"]}]},
    {"ignoreApplicationDifferences": [{"jqPathExpressions": [".spec.destination"]}]},
]


@dataclass
class Member:
    """An app with a claim. Its `owner` is the root, the parent below that, or one of two sets."""

    name: str
    path: str
    namespace: str
    project: str
    owner: str
    has_finalizer: bool
    marks: dict


@dataclass
class Story:
    """One repository. Every name in it starts with its own `name`."""

    name: str
    url: str
    rng: random.Random
    told: list = field(default_factory=list)

    def __post_init__(self):
        pick = self.rng.choice
        self.folders = {name: self._objects(name) for name in ("db", "web", "spare")}
        self.sets = {key: (f"{self.name}-{key}", pick(SET_POLICIES)) for key in ("a", "b")}
        self.parent = {"exists": True, "has_finalizer": pick([True, False])}
        self.members = [
            Member(
                f"{self.name}-{path}",
                path,
                f"{self.name}-x",
                self.name,
                pick(["root", "parent", "a", "b"]),
                pick([True, True, False]),
                pick([{}, {}, {}, {OPTIONS: "Prune=false"}, {OPTIONS: "Delete=false"}]),
            )
            for path in ("db", "web")
        ]
        self.limits = {"destinations": [{"server": "*", "namespace": f"{self.name}-*"}]}

    def _objects(self, name):
        marks = self.rng.choice([None] * 3 + [{OPTIONS: "Prune=false"}, {OPTIONS: "Delete=false"}])
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        claim = obj("PersistentVolumeClaim", name, annotations=marks, spec=spec)
        return [claim, obj("ConfigMap", name, data={"key": "1"})]

    def _app(self, name, path, namespace="argocd", project="default"):
        policy = {"automated": {"prune": True, "allowEmpty": True}, "retry": {"limit": 0}}
        destination = {"server": IN_CLUSTER, "namespace": namespace}
        spec = {"syncPolicy": policy, "project": project, "destination": destination}
        return app(name, path, url=self.url, spec=spec, targetRevision="main")

    def _own_apps(self, owner):
        for member in (member for member in self.members if member.owner == owner):
            fields = (member.name, member.path, member.namespace, member.project)
            finalizers = FINALIZER if member.has_finalizer else {}
            yield with_metadata(self._app(*fields), annotations=member.marks, **finalizers)

    def _set(self, key):
        keys, (name, policy) = ("name", "path", "namespace", "project"), self.sets[key]
        own = (member for member in self.members if member.owner == key)
        elements = [{key: getattr(member, key) for key in keys} for member in own]
        template = self._app(*(f"{{{{{key}}}}}" for key in keys))
        template = {"metadata": {"name": "{{name}}"}, "spec": template["spec"]}
        spec = {"generators": [{"list": {"elements": elements}}], "template": template, **policy}
        return obj("argoproj.io/v1alpha1/ApplicationSet", name, "argocd", spec=spec)

    def root(self):
        return self._app(f"{self.name}-root", "top")

    def files(self):
        top = [project(self.name, **self.limits), *map(self._set, self.sets)]
        if self.parent["exists"]:
            parent = self._app(f"{self.name}-parent", "below")
            top.append(
                with_metadata(parent, **FINALIZER) if self.parent["has_finalizer"] else parent
            )
        return {
            "root.yaml": self.root(),
            "top/all.yaml": stream(*top, *self._own_apps("root")),
            "below/all.yaml": stream(*self._own_apps("parent")),
            "log.txt": " and ".join(self.told),
            **{f"{name}/all.yaml": stream(*objects) for name, objects in self.folders.items()},
        }

    @property
    def is_a_race(self):
        """Whether the order of two syncs decides what is lost, so that no warning is false."""
        return any(what.startswith(("moves", "renames", "gives")) for what in self.told)

    def change(self, what=None):
        member, key = self.rng.choice(self.members), self.rng.choice(list(self.sets))
        objects = self.folders.get(member.path, [])
        owners = [owner for owner in ("root", "parent", *self.sets) if owner != member.owner]
        other = self.folders["web" if member.path == "db" else "db"]
        invalid = obj("Service", member.name, spec={"ports": [{"port": 99999}]})

        def set_(**fields):
            return lambda: vars(member).update(fields)

        def edit_claim():
            for claim in (body for body in objects if body["kind"] == "PersistentVolumeClaim"):
                claim["spec"]["accessModes"] = ["ReadWriteMany"]

        changes = {
            "drops an object": lambda: objects.__delitem__(slice(1)),
            "edits an object": lambda: other[-1]["metadata"].update(labels={"edited": "yes"}),
            "moves an object": lambda: other.extend([objects.pop(0)] if objects else []),
            "adds a ClusterRole": lambda: objects.append(
                obj("rbac.authorization.k8s.io/v1/ClusterRole", member.name)
            ),
            "adds an excluded kind": lambda: objects.append(
                obj("coordination.k8s.io/v1/Lease", member.name, spec={"leaseDurationSeconds": 0})
            ),
            "adds an invalid object": lambda: objects.append(invalid),
            "edits an immutable field": edit_claim,
            "drops an app": lambda: self.members.remove(member),
            "drops the parent": lambda: self.parent.update(exists=False),
            "renames an app": set_(name=f"{member.name}-new"),
            "renames a set": lambda: self.sets.update({key: (f"{self.name}-c", self.sets[key][1])}),
            "gives an app another owner": set_(owner=self.rng.choice(owners)),
            "changes a finalizer": set_(has_finalizer=not member.has_finalizer),
            "changes a namespace": set_(namespace=f"{self.name}-y"),
            "changes a path": set_(path="spare"),
            "misspells a path": set_(path="nowhere"),
            "misspells a project": set_(project="nowhere"),
            "narrows the repositories": lambda: self.limits.update(sourceRepos=["https://a/*"]),
            "narrows the destinations": lambda: self.limits.update(destinations=[]),
        }
        self.told.append(what or self.rng.choice([key for key in changes if key not in self.told]))
        changes[self.told[-1]]()
