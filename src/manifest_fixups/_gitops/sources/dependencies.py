"""Gives a chart its missing dependencies, as `helm dependency build` would, in a copy of it.

Helm itself would neither use mirrors nor work offline, and would need credentials in the sandbox.
"""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

from manifest_fixups._data import JsonObject, mapping_at, mappings_at
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import text_at
from manifest_fixups._gitops.job import Job
from manifest_fixups._gitops.remotes.remote import Remote, packed
from manifest_fixups._gitops.tree import copy_files
from manifest_fixups._model.files import first_value_of
from manifest_fixups._yaml.verified import write
from manifest_fixups.render._helm.source import ChartSource
from manifest_fixups.render._run.context import Context

# Helm hashes these fields of a dependency, in this order. It leaves out most that are empty.
_HASHED = (
    "name",
    "version",
    "repository",
    "condition",
    "tags",
    "enabled",
    "import-values",
    "alias",
)
_ESCAPED_BY_GO = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


def with_dependencies(job: Job, source: ChartSource) -> Context:
    """Return the context of a chart's copy that has them all. Apps share it, and only read it."""

    def build() -> tuple[str, dict[Remote, str]]:
        names = (name for folder in source.folders(job.context) for name in job.files_at(folder)[1])
        copy_files(job.tree.folder, set(names), root := job.repositories.new_folder())
        own = replace(job, fetched={})
        with job.with_own_folders(job.in_copy(root)) as context:
            _build(own, source, context)
        return root, own.fetched

    root, fetched = job.repositories.built_charts.get((job.tree, job.path, job.checkout), build)
    job.fetched.update(fetched)
    return job.in_copy(root).replace(sandbox=job.context.sandbox.also_reading(root))


def _build(job: Job, source: ChartSource, context: Context) -> None:
    folder = Path(context.folder)
    has_requirements = (folder / "requirements.yaml").exists()
    names = (
        ("requirements.yaml", "requirements.lock")
        if has_requirements
        else ("Chart.yaml", "Chart.lock")
    )
    described, lock = (Path(context.confined(name)) for name in names)
    content = mapping_at(first_value_of(str(described)))
    wanted = [_with_url(entry, job) for entry in mappings_at(content, ("dependencies", "*"))]
    local = [entry for entry in wanted if not _is_remote(entry)]
    if local == wanted:
        source.fetch_dependencies(context)
        return
    if lock.exists():
        wanted = _locked(wanted, lock, is_checked=content.get("apiVersion") == "v2")
        lock.unlink()
    charts = Path(context.confined("charts"))
    committed = tuple(f"{entry.get('name')}-" for entry in local if not entry.get("repository"))
    for archive in charts.glob("*.tgz"):
        if not archive.name.startswith(committed):
            archive.unlink()
    if local:
        written = described.read_bytes()
        described.write_text(write(content | {"dependencies": local}), "utf-8")
        source.fetch_dependencies(context)
        described.write_bytes(written)
    charts.mkdir(exist_ok=True)
    remotes = dict.fromkeys(
        Remote("chart", *(text_at(entry, key) for key in ("repository", "version", "name")))
        for entry in filter(_is_remote, wanted)
    )
    for number, tree in enumerate(map(job.fetch, remotes)):
        (charts / f"fetched-{number}.tgz").write_bytes(packed(tree.folder, tree.files, "chart"))


def _is_remote(entry: JsonObject) -> bool:
    url = text_at(entry, "repository")
    return bool(url) and not url.startswith("file://")


def _with_url(entry: JsonObject, job: Job) -> JsonObject:
    """Return a dependency with a URL in place of the name that its repository was added under."""
    written = text_at(entry, "repository")
    if not written.startswith(("@", "alias:")):
        return entry
    name = written.removeprefix("@").removeprefix("alias:")
    for added in job.repositories.fetcher.charts.added():
        if added.get("name") == name:
            if job.repositories.gets_credentials(written):
                job.repositories.named.add(added["url"])
            return entry | {"repository": added["url"]}
    raise ConfigError(f"a dependency is in the repository {written}; add that with `helm repo add`")


def _locked(wanted: list[JsonObject], lock: Path, is_checked: bool) -> list[JsonObject]:
    """Return the dependencies that a `lock` file pins, or fail if Helm would find it outdated."""
    content = first_value_of(str(lock))
    pinned = list(mappings_at(content, ("dependencies", "*")))
    text = json.dumps(
        [list(map(_as_hashed, wanted)), list(map(_as_hashed, pinned))],
        ensure_ascii=False,
        separators=(",", ":"),
    )
    digest = hashlib.sha256(text.translate(_ESCAPED_BY_GO).encode()).hexdigest()
    if is_checked and text_at(content, "digest") != f"sha256:{digest}":
        problem = "is out of sync with the chart's dependencies, which Helm refuses"
        raise ConfigError(f"{problem}; run `helm dependency update`", file=str(lock))
    return pinned


def _as_hashed(entry: JsonObject) -> JsonObject:
    texts = {key: text_at(entry, key).strip() for key in ("name", "version", "repository")}
    imports = [
        dict(sorted(item.items())) if isinstance(item, dict) else item
        for item in entry.get("import-values") or ()
    ]
    fields = entry | texts | {"import-values": imports}
    return {key: fields[key] for key in _HASHED if fields.get(key) or key in ("name", "repository")}
