"""House rules for every pod and container, whatever holds them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups._errors import ConfigError, EditError, SelectionError
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._model.files import plain_data
from manifest_fixups._model.target import Target, TargetLike
from manifest_fixups.kube._pods.finding import containers_of, has_pods_out_of_sight, pod_places
from manifest_fixups.options import as_tuple, suggestion
from manifest_fixups.transforms._pods import edit_pod_holders
from manifest_fixups.transforms.pod_defaults import fill_in_defaults


@dataclass(frozen=True)
class Containers:
    """`defaults`, `set` and `append` for each container and init container whose `name` fits."""

    name: str | Sequence[str] = "*"
    defaults: Mapping[str, JsonValue] | None = None
    set: Mapping[str, JsonValue] | None = None
    append: Mapping[str, JsonValue] | None = None


class Pods:
    """Change pod specs, in workloads and in custom resources.

    Args:
        target: The objects that it is aimed at. Unless it is "all", one of them has to hold a pod.
        exclude: Objects to leave out of the target.
        defaults: Fills in what is unset or null, leaf by leaf. A default that would make the pod
            invalid is left out, with a warning.
        set: A strategic merge.
        append: Adds items to lists, unless they are there.
        containers: The same three for containers.
        optional: The target, or the name of a container, may match nothing.
    """

    def __init__(
        self,
        target: TargetLike = "all",
        *,
        exclude: TargetLike | None = None,
        defaults: Mapping[str, JsonValue] | None = None,
        set: Mapping[str, JsonValue] | None = None,
        append: Mapping[str, JsonValue] | None = None,
        containers: Containers | Sequence[Containers] = (),
        optional: bool = False,
    ) -> None:
        self._target = Target(target, exclude=exclude, optional=optional)
        self._needs_a_pod, self._optional = target != "all" and not optional, optional
        self._pod = _Changes.of(Containers("*", defaults, set, append), is_container=False)
        listed = containers if isinstance(containers, Sequence) else [containers]
        given = (Containers(**entry) if isinstance(entry, Mapping) else entry for entry in listed)
        self._containers = [_Changes.of(entry, is_container=True) for entry in given]
        if not any(changes.fields for changes in (self._pod, *self._containers)):
            raise ConfigError("nothing to do: give defaults, set or append, here or in containers")

    def __call__(self, manifest: Manifest) -> None:
        for changes in (self._pod, *self._containers):
            for problem in changes.unknown_fields():
                message = f"{kube.pointer(problem.path)} {problem.message}"
                if problem.nearest_field:
                    raise ConfigError(message)
                manifest.warn(message)  # It may be newer than the bundled schemas.
        names: set[str] = set()
        edit_pod_holders(self._target.find(manifest), partial(self._change, manifest, names))
        if self._needs_a_pod and not names:
            raise SelectionError("the target holds no pod; set optional: true if that is expected")
        for pattern in (
            p for container in self._containers for p in container.names if not self._optional
        ):
            if pattern != "*" and not any(fnmatchcase(name, pattern) for name in names):
                message = f"no container is named {pattern!r}, and the step is not optional"
                raise SelectionError(f"{message}; {suggestion(pattern, names - {''})}")

    def _change(
        self, manifest: Manifest, names: set[str], resource: Resource, body: JsonObject
    ) -> None:
        warn = partial(manifest.warn, resource=resource)

        def report(problem: str, is_required: bool) -> None:
            # A default may stay unused, but `set` and `append` promise to reach every pod.
            if is_required:
                raise resource.error(f"{problem}; exclude it from the step, and use a patch")
            warn(f"{problem}; use a patch")

        try:
            for pod, fields in pod_places(body):
                own = self._pod if fields is None else self._pod.limited_to(fields)
                if left_out := sorted(self._pod.fields - own.fields):
                    problem = f"has no place that is known for a pod's {', '.join(left_out)}"
                    report(problem, is_required=not self._pod.required.isdisjoint(left_out))
                own.apply(pod)
                defaults = [(pod, own.defaults)]
                names.add("")
                for container in containers_of({**pod, "ephemeralContainers": None}):
                    names.add(name := str(container.get("name")))
                    for changes in self._containers:
                        if any(fnmatchcase(name, pattern) for pattern in changes.names):
                            changes.apply(container)
                            defaults.append((container, changes.defaults))
                fill_in_defaults(resource.kind, pod, defaults, warn)
        except EditError as error:
            raise resource.error(error.message) from None
        if self._containers and has_pods_out_of_sight(body):
            is_required = any(
                container.required and "*" in container.names for container in self._containers
            )
            report("its operator makes containers that this step cannot reach", is_required)


@dataclass(frozen=True)
class _Changes:
    names: tuple[str, ...]
    defaults: JsonObject
    merge: JsonObject
    append: JsonObject
    is_container: bool

    @classmethod
    def of(cls, given: Containers, is_container: bool) -> "_Changes":
        parts = [plain_data(part or {}) for part in (given.defaults, given.set, given.append)]
        _require_lists(parts[2])
        return cls(as_tuple(given.name), parts[0], parts[1], parts[2], is_container)

    @property
    def fields(self) -> set[str]:
        return {*self.defaults, *self.merge, *self.append}

    @property
    def required(self) -> set[str]:
        """The fields that are set or appended to, and so are no mere defaults."""
        return {*self.merge, *self.append}

    def unknown_fields(self) -> Iterator[kube.Problem]:
        """Yield a problem for each field that no pod has, and that the server would drop."""
        for part in (self.defaults, self.merge, self.append):
            for problem in kube.pod_problems({"containers": [part]} if self.is_container else part):
                if problem.sort == "unknown" and not str(problem.path[-1]).startswith("$"):
                    yield replace(problem, path=problem.path[2:]) if self.is_container else problem

    def limited_to(self, fields: frozenset[str]) -> "_Changes":
        defaults, merge, append = (
            {key: value for key, value in part.items() if key in fields}
            for part in (self.defaults, self.merge, self.append)
        )
        return _Changes(self.names, defaults, merge, append, self.is_container)

    def apply(self, value: JsonObject) -> None:
        """Apply `set` and `append`. The defaults are weighed against the whole pod elsewhere."""
        if self.merge:
            kube.merge_into_pod(value, self.merge, is_container=self.is_container)
        if self.append:
            kube.append_to_pod(value, self.append, is_container=self.is_container)


def _require_lists(append: JsonObject) -> None:
    for key, value in append.items():
        if isinstance(value, dict):
            _require_lists(value)
        elif not isinstance(value, list):
            raise ConfigError(f"append takes lists, and {key} is none; use set or defaults")
