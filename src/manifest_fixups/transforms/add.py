"""Adds objects from files."""

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Resource, load
from manifest_fixups._model.target import Target, TargetLike
from manifest_fixups.options import FilePath, RunNamespace
from manifest_fixups.transforms._moving.inject_namespace import InjectNamespace


class Add:
    """Append the objects in some files or folders.

    An object that is in the stream already is skipped if it is equal, apart from further labels and
    annotations. If it differs, that is an error.

    Args:
        files: Their paths.
        target: Which of their objects to add.
        namespace: Where those without one are going to be put.
        exclude: Objects to leave out of the target.
        optional: The target may match nothing.
    """

    def __init__(
        self,
        *files: FilePath,
        target: TargetLike = "all",
        namespace: RunNamespace = None,
        optional: bool = False,
        exclude: TargetLike | None = None,
    ) -> None:
        if not files:
            raise ConfigError("add needs 'files'")
        self._source = load(*files)
        self._new = Manifest(Target(target, exclude=exclude, optional=optional).find(self._source))
        self._placed = self._new.apply(InjectNamespace(namespace)) if namespace else self._new

    def __call__(self, manifest: Manifest) -> None:
        for warning in self._source.warnings:
            manifest.warn(str(warning))
        present: dict[object, list[Resource]] = {}
        for resource in manifest:
            present.setdefault(resource.identity, []).append(resource)
        for new, placed in zip(self._new, self._placed, strict=True):
            identities = dict.fromkeys((new.identity, placed.identity))
            rivals = [r for identity in identities for r in present.get(identity, ())]
            if equal := [r for r in rivals if _covers(r, new) or _covers(r, placed)]:
                manifest.note(equal[0], "not added: it is there already")
            elif rivals and new.name:
                raise new.error(
                    "is in the stream already, and differs; patch that one, or drop it first"
                )
            else:
                present.setdefault(new.identity, []).append(manifest.add(new))


def _covers(present: Resource, new: Resource) -> bool:
    def essentials(resource: Resource) -> JsonObject:
        body = resource.read()
        ignored = ("namespace", "labels", "annotations")
        return {
            **body,
            "metadata": {
                k: v for k, v in kube.mapping_at(body, "metadata").items() if k not in ignored
            },
        }

    return (
        new.labels.items() <= present.labels.items()
        and new.annotations.items() <= present.annotations.items()
        and kube.same(essentials(present), essentials(new))
    )
