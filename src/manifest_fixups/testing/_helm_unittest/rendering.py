"""Renders the templates of a test with the release, the capabilities and the values that it has."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path

from manifest_fixups._data import JsonObject, JsonValue, mapping_at
from manifest_fixups._errors import RenderError
from manifest_fixups._model import Manifest
from manifest_fixups.kube._api.names import is_dns_label
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.render._helm.chart_files import chart_parts
from manifest_fixups.render._helm.source import ChartSource
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import run
from manifest_fixups.testing._chart_copy import copy_chart, describe_anew
from manifest_fixups.testing._helm_unittest.go_yaml import documents
from manifest_fixups.testing._helm_unittest.suites import Case
from manifest_fixups.testing._template_texts import TemplateError, template_texts

RAW = "raw"
_FILE_MARK = "---\n#### file: "
# Helm takes Kubernetes to be 1.20 where it is built in as a library, as it is in helm-unittest.
_LIBRARY_MINOR = "20"
_ALL_APIS = 10**6


@dataclass(frozen=True)
class Rendered:
    """What a test's assertions look at.

    Args:
        documents: Those of each template, by its path from the top chart. A text is under RAW.
        failure: Helm's, if it has failed.
        is_one_stream: A post-renderer has lost the templates' names.
        is_switched_off: The test is that of a subchart which its parent does not use.
    """

    documents: dict[str, list[JsonObject]] = field(default_factory=dict)
    failure: TemplateError | None = None
    is_one_stream: bool = False
    is_switched_off: bool = False


class ChartUnderTest:
    """A `chart` with its subcharts, which is copied to a `scratch` folder once for all tests."""

    def __init__(self, chart: Path, scratch: Path) -> None:
        self._copy, self._context = copy_chart(chart, scratch), Context.of_user()
        if not (parts := chart_parts(self._copy, self._context)):
            raise RenderError(
                "is too large for a chart; does it lack a .helmignore?", file=str(chart)
            )
        self._parts, self._name = parts, str(parts[0].data("Chart.yaml").get("name"))
        # helm-unittest renders a library too, for any version, and without missing subcharts.
        present = {part.keys for part in parts}
        kept = [
            d for d in parts[0].dependencies if (str(d.get("alias") or d.get("name")),) in present
        ]
        describe_anew(self._copy, {"type": "application", "kubeVersion": "", "dependencies": kept})
        self._defaults = [_below(part.keys, part.data("values.yaml")) for part in parts]
        self._texts = lru_cache(maxsize=64)(self._render)

    def rendered(self, case: Case, subcharts: tuple[str, ...]) -> Rendered:
        """Render the templates of a test whose suite is in these `subcharts`."""
        wanted, unwanted = (
            [_pattern(template_path(str(glob), subcharts)) for glob in case.suite.get(key) or ()]
            for key in ("templates", "excludeTemplates")
        )
        wanted = wanted or [_pattern(template_path("**", subcharts))]
        names = [
            name
            for name in self._templates()
            if any(p.match(name) for p in wanted) and not any(p.match(name) for p in unwanted)
        ]
        values = case.values()
        for key in reversed(subcharts):
            values = {key: values} | {name: values[name] for name in values.keys() & {"global"}}
        outcome = self._texts(json.dumps([names, values, _surroundings(case)], default=str))
        if isinstance(outcome, TemplateError):
            return Rendered(failure=outcome)
        if subcharts and names and not outcome:
            return Rendered(is_switched_off=True)
        rendered = self._post_rendered(outcome, mapping_at(case.setting("postRenderer")))
        if case.suite.get("includeCrds"):
            rendered.documents.update({name: _parsed(name, text) for name, text in self._crds()})
        return rendered

    def _templates(self) -> Iterator[str]:
        for part in self._parts:
            if not (part.keys and part.is_a_library):
                own = (name for name in part.files if name.startswith("templates/"))
                yield from (part.prefix + n for n in own if not Path(n).name.startswith("_"))

    def _crds(self) -> Iterator[tuple[str, str]]:
        for part in self._parts:
            for name, content in part.files.items():
                if name.startswith("crds/") and name.endswith((".yaml", ".yml", ".json")):
                    yield part.prefix + name, content.decode(errors="replace")

    def _render(self, request: str) -> dict[str, str] | TemplateError:
        names, values, given = json.loads(request)
        release, apis, objects = given["release"], given.pop("apis"), given.pop("objects")
        source = ChartSource(
            chart=str(self._copy),
            release=given.pop("name") or "release",
            namespace=release["Namespace"] if is_dns_label(release["Namespace"]) else None,
            cluster=Cluster(None, tuple(apis)),
            values=json.dumps(values),
            include_crds=False,
            is_upgrade=given.pop("upgrade"),
        )
        # Helm 4 drops the nulls of values.yaml. The Helm 3 in helm-unittest keeps them.
        given["nulls"] = [_nulls_left(defaults, values) for defaults in self._defaults]
        render = partial(source.render, self._context)
        if objects:
            from manifest_fixups.testing._lookup import render_with_lookup

            # Helm 4 then has the APIs from the stand-in for the server, in an order of its own.
            given["capabilities"]["apis"] = _ALL_APIS if apis else 0
            home = release["Namespace"]
            render = partial(render_with_lookup, source, Manifest(objects), self._context, home)
        try:
            texts = template_texts(self._copy, (f"{self._name}/{n}" for n in names), render, given)
        except TemplateError as error:
            error.template = error.template and error.template.partition("/")[2]
            return error
        return {name.partition("/")[2]: text for name, text in sorted(texts.items())}

    def _post_rendered(self, texts: dict[str, str], command: JsonObject) -> Rendered:
        if not command.get("cmd"):
            return Rendered({name: _parsed(name, text) for name, text in texts.items()})
        stream = "".join(f"{_FILE_MARK}{self._name}/{n}\n{t.strip()}\n" for n, t in texts.items())
        argv = [self._context.find_program(command["cmd"], "postRenderer.cmd")]
        argv += map(str, command.get("args") or ())
        answer = run(
            "the post-renderer", argv, self._context, stdin=stream.encode()
        ).stdout.decode()
        files = [part.partition("\n")[::2] for part in answer.split(_FILE_MARK)[1:]]
        by_name = {name.partition("/")[2]: text for name, text in files} or {
            "manifest.yaml": answer
        }
        return replace(self._post_rendered(by_name, {}), is_one_stream=not files)


def template_path(name: str, subcharts: tuple[str, ...]) -> str:
    """Return the path from the top chart of a template that a suite names."""
    own = name if name.startswith(("templates", "charts", "crds", "**")) else f"templates/{name}"
    return Path(*(f"charts/{key}" for key in subcharts), own).as_posix()


def _pattern(glob: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, re.split(r"\*+", glob))))


def _below(keys: tuple[str, ...], values: JsonObject) -> JsonObject:
    return {keys[0]: _below(keys[1:], values)} if keys else values


def _nulls_left(defaults: JsonObject, values: JsonObject) -> JsonObject:
    """Return the tree of those nulls in `defaults` of which `values` say nothing."""
    below = {
        key: _nulls_left(default, mapping_at(values, key))
        for key, default in defaults.items()
        if isinstance(default, dict)
    }
    own = [key for key, default in defaults.items() if default is None and key not in values]
    return dict.fromkeys(own) | {key: nulls for key, nulls in below.items() if nulls}


def _surroundings(case: Case) -> JsonObject:
    def text(*keys: str) -> str:
        return str(case.setting(*keys) or "")

    apis = list(map(str, case.joined("capabilities", "apiVersions")))
    # A null in the test leaves out those of the suite too.
    if mapping_at(case.test, "capabilities").get("apiVersions", ()) is None:
        apis = []
    chart = {"Version": text("chart", "version"), "AppVersion": text("chart", "appVersion")}
    return {
        "name": text("release", "name"),
        "upgrade": bool(case.setting("release", "upgrade")),
        "apis": apis,
        "objects": case.joined("kubernetesProvider", "objects"),
        "release": {
            "Name": text("release", "name") or "RELEASE-NAME",
            "Namespace": text("release", "namespace") or "NAMESPACE",
            "Revision": case.setting("release", "revision") or 0,
        },
        "chart": {key: value for key, value in chart.items() if value},
        "capabilities": {
            "major": text("capabilities", "majorVersion"),
            "minor": text("capabilities", "minorVersion") or _LIBRARY_MINOR,
            "apis": len(apis),
        },
    }


def _parsed(name: str, text: str) -> list[JsonValue]:
    if name.endswith(".txt"):
        return [{RAW: text}]
    # helm-unittest ends a document at any line that starts like this, and reads on in that line.
    found = documents(re.sub(r"(?m)^---\s*", "---\n", text), f"what {name} renders")
    if not all(isinstance(document, dict) for document in found):
        raise RenderError(f"{name} renders a document that is no mapping")
    return found
