"""A source that is a folder of plain manifests and Jsonnet."""

from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._gitops.app import text_at, texts_at
from manifest_fixups._gitops.job import Job, Plan
from manifest_fixups.render._directory import DirectorySource
from manifest_fixups.render._jsonnet import Jsonnet, Variable


def directory_plan(job: Job) -> Plan:
    options = mapping_at(job.source, "directory")
    source = DirectorySource(
        recurse=bool(options.get("recurse")),
        include=text_at(options, "include"),
        exclude=text_at(options, "exclude"),
        jsonnet=_jsonnet(job, mapping_at(options, "jsonnet")),
        is_strict=False,
    )
    return job.plan(source.inputs(job.context), lambda _: source.render(job.context))


def _jsonnet(job: Job, options: JsonObject) -> Jsonnet:
    def variables(key: str) -> list[Variable]:
        return [
            Variable(
                text_at(entry, "name"), job.expand(text_at(entry, "value")), bool(entry.get("code"))
            )
            for entry in mappings_at(options, (key, "*"))
        ]

    libraries = [job.tree.path(path.lstrip("/")) for path in texts_at(options, "libs")]
    return Jsonnet(variables=variables("extVars"), arguments=variables("tlas"), libraries=libraries)
