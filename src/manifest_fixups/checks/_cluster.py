"""What the cluster has beside the stream: CRDs, JSON Schemas, policies and Namespaces."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, get_args

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model import Manifest, Resource, Scopes, load
from manifest_fixups._model.files import manifest_files, read_text
from manifest_fixups._model.manifest import as_manifest
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.kube._pod_security import Level
from manifest_fixups.kube._schema.json_schemas import schema_file_names
from manifest_fixups.options import require_choice

Sources: TypeAlias = str | os.PathLike[str] | Iterable[Resource | str | os.PathLike[str]]

_SCHEMA_FILE = re.compile(r"[-_]v\d+(?:(?:alpha|beta)\d+)?\.json$")


@dataclass(frozen=True)
class ClusterContents:
    """A `cluster`, with what the user has said is in it.

    `schema_files` has each JSON Schema's path, by its name and by its folder and name.
    """

    cluster: Cluster
    crds: Sequence[Resource] = ()
    objects: Sequence[Resource] = ()
    schema_files: Mapping[str, str] = field(default_factory=dict)
    pod_security: str | None = None
    scopes: Scopes = field(default_factory=Scopes)

    def survey(
        self,
        resources: Iterable[Resource],
        namespace: str | None,
        applier: kube.Applier,
        make: Callable[..., analysis.Survey] = analysis.Survey,
    ) -> analysis.Survey:
        if namespace is not None:
            kube.require_namespace(namespace)
        manifest = as_manifest(resources)
        kinds = self.scopes.resolve([*manifest, *self.crds, *self.objects])
        schemas = dict(self._schemas_for(manifest))
        survey = make(
            manifest,
            kinds,
            default_namespace=namespace,
            kube_minor=self.cluster.minor if self.cluster.version else None,
            crds=self.crds,
            applier=applier,
            cluster=self.objects,
            pod_security=self.pod_security,
            json_schemas=schemas,
            feature_gates=dict(self.cluster.feature_gates),
        )
        for resource in manifest:
            survey.body(resource)
        return survey

    def upgraded_to(self, version: str) -> "ClusterContents":
        """Return the same cluster at a later `version`."""
        later = replace(self.cluster, version=version)
        if later.minor <= self.cluster.minor:
            now = self.cluster.parsed_version().number
            problem = f"{version} is no upgrade from {now}"
            raise ConfigError(f"{problem}; give the cluster's present version with --kube-version")
        return replace(self, cluster=later)

    def _schemas_for(self, manifest: Manifest) -> Iterator[tuple[tuple[str, str], JsonObject]]:
        """Read the JSON Schemas that the stream needs, out of a catalogue of thousands."""
        custom = (resource for resource in manifest if not kube.is_built_in(*resource.group_kind))
        for type_ in {(resource.api_version, resource.kind) for resource in custom}:
            names = [name for name in schema_file_names(*type_) if name in self.schema_files]
            if names:
                yield type_, _read_schema(self.schema_files[names[0]])


def read_cluster(
    cluster: Cluster,
    crds: Sources = (),
    policies: Sources = (),
    pod_security: str | None = None,
    scopes: Scopes | None = None,
) -> ClusterContents:
    if pod_security is not None:
        require_choice("the Pod Security level", pod_security, get_args(Level))
    definitions: list[Resource] = []
    schema_files: dict[str, str] = {}
    for source in _each(crds):
        if isinstance(source, Resource):
            definitions.append(source)
            continue
        files = list(manifest_files(os.fspath(source)))
        loose = [path for path in files if path.endswith(".json") and not _is_a_crd(path)]
        schemas = [path for path in loose if _SCHEMA_FILE.search(path)]
        # Beside schemas, any other JSON file is an index or a library of definitions.
        others = sorted(set(files).difference(loose)) if schemas else files
        found = analysis.definitions(load(*others, allow_empty=True)) if others else {}
        if not (found or schemas):
            problem = f"{os.fspath(source)!r} holds no CRD, and no JSON Schema"
            raise ConfigError(f"{problem} with a name such as GROUP/KIND_VERSION.json")
        definitions += found.values()
        for path in schemas:
            for name in _names_of(path):
                schema_files.setdefault(name, path)
    objects = [policy for source in _each(policies) for policy in _policies_in(source)]
    definitions += (resource for resource in objects if resource.group_kind == kube.CRD)
    return ClusterContents(
        cluster, definitions, objects, schema_files, pod_security, scopes or Scopes()
    )


def _each(sources: Sources) -> Iterable[Resource | str | os.PathLike[str]]:
    return [sources] if isinstance(sources, (str, os.PathLike)) else sources


def _names_of(path: str) -> Iterator[str]:
    parent, name = os.path.split(os.path.abspath(path).lower())
    folder = os.path.basename(parent)
    yield f"{folder}/{name}"
    # In a folder that is named after a group, a kind is not its namesake of another group.
    if not re.search(r"\.[a-z]+$", folder) or "_" not in name:
        yield name


def _is_a_crd(path: str) -> bool:
    """Say whether a JSON file is a CRD. An unreadable one is, so that the loader reports it."""
    try:
        with open(path, "rb") as file:
            return b'"apiextensions.k8s.io/v1"' in file.read(300)
    except OSError:
        return True


def _read_schema(path: str) -> JsonObject:
    try:
        return kube.mapping_at(json.loads(read_text(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"is no JSON Schema: {error.msg}", file=path, line=error.lineno) from None


def _policies_in(source: Resource | str | os.PathLike[str]) -> list[Resource]:
    if isinstance(source, Resource):
        return [source]
    if not (found := list(load(source, allow_empty=True))):
        raise ConfigError(f"{os.fspath(source)!r} holds no policy; name a file or folder of them")
    return found
