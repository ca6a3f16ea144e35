"""Gets the text of single templates from Helm, before Helm parses, sorts or drops any of it.

Helm starts with the deepest template. So one is added that includes just the wanted ones, and then
ends the run with their texts as its error. It also sets what Helm has no flag for.
"""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from pathlib import Path

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import RenderError
from manifest_fixups.render._run.process import ProgramError
from manifest_fixups.render._run.redaction import TEXTS_MARK

_FILE = "templates/" + "first/" * 21 + "texts.yaml"
_CHART_FIELDS = (
    "Name Home Sources Version Description Keywords Maintainers Icon APIVersion Condition Tags"
    " AppVersion Deprecated Annotations KubeVersion Dependencies Type IsRoot"
)
_START = """\
{{ $given := "GIVEN" | b64dec | fromJson }}{{ $texts := dict }}\
{{ include "manifest-fixups.prepare" (list . $given 0) }}\
{{ range $given.nulls }}{{ include "manifest-fixups.nulls" (list $.Values .) }}{{ end }}
"""
# Each has a line of its own, since an error's line is all that tells which template has failed.
_EACH = '{{ include "manifest-fixups.render" (list . $texts (index $given.templates NUMBER)) }}\n'
_END = """\
{{ fail (print "MARK" ($texts | toJson | b64enc)) }}

{{ define "manifest-fixups.prepare" }}
{{ $chart := index . 0 }}{{ $given := index . 1 }}{{ $depth := index . 2 }}
{{ range $key, $value := $given.release }}
{{ $_ := set $chart.Release $key (ternary (int $value) $value (eq $key "Revision")) }}
{{ end }}
{{ if and $given.chart (lt $depth 2) }}
{{ $_ := set $chart "Chart" (mergeOverwrite (dict FIELDS) $given.chart) }}
{{ end }}
{{ with $given.capabilities }}
{{ $all := $chart.Capabilities.APIVersions }}{{ $kube := $chart.Capabilities.KubeVersion }}
{{ $major := default $kube.Major .major }}{{ $minor := default $kube.Minor .minor }}
{{ $version := printf "v%s.%s.0" $major $minor }}
{{ $kube = dict "Major" $major "Minor" $minor "Version" $version "GitVersion" $version }}
{{/* A part of this list keeps its method Has. Helm has put the given APIs at its end. */}}
{{ $apis := slice $all (max 0 (sub (len $all) .apis)) }}
{{ $own := dict "KubeVersion" $kube "APIVersions" $apis }}
{{ $_ := set $chart "Capabilities" (set $own "HelmVersion" $chart.Capabilities.HelmVersion) }}
{{ end }}
{{ range $chart.Subcharts }}
{{ include "manifest-fixups.prepare" (list . $given (add1 $depth)) }}
{{ end }}
{{ end }}

{{ define "manifest-fixups.nulls" }}
{{ $values := index . 0 }}
{{ range $key, $below := index . 1 }}
{{ if and $below (kindIs "map" (get $values $key)) }}
{{ include "manifest-fixups.nulls" (list (get $values $key) $below) }}
{{ else if not (or $below (hasKey $values $key)) }}
{{ $_ := set $values $key nil }}
{{ end }}
{{ end }}
{{ end }}

{{ define "manifest-fixups.render" }}
{{ $chart := index . 0 }}{{ $texts := index . 1 }}{{ $one := index . 2 }}
{{ range $one.subcharts }}
{{ $chart = get (default dict $chart.Subcharts) . | default dict }}
{{ end }}
{{ if $chart }}
{{ $_ := set $chart "Template" (dict "Name" $one.name "BasePath" $one.base) }}
{{ $_ := set $texts $one.name (include $one.name $chart | replace "<no value>" "") }}
{{ end }}
{{ end }}
""".replace("MARK", TEXTS_MARK).replace(
    "FIELDS", " ".join(f'"{name}" $chart.Chart.{name}' for name in _CHART_FIELDS.split())
)


class TemplateError(RenderError):
    """Helm has failed, in a `template` or before any. Its `words` may hold a secret."""

    template: str | None = None
    words = ""


def template_texts(
    copy: Path,
    names: Iterable[str],
    render: Callable[[], object],
    overrides: JsonObject | None = None,
) -> dict[str, str]:
    """Return the text of each template, other than those of subcharts that are switched off.

    Args:
        copy: A chart that may be written to.
        names: The templates, such as "shop/charts/db/templates/service.yaml".
        render: Runs Helm on the copy.
        overrides: Fields of the `release`, the `chart` and the `capabilities`. The last has
            `major`, `minor`, and as `apis` how many of the last APIs the chart is to see. `nulls`
            has trees of the values that are to be null where they are missing.
    """
    # This is Helm's own order, which matters where one template changes the values.
    ordered = sorted(names, key=lambda name: (name.count("/"), name), reverse=True)
    given = json.dumps({**(overrides or {}), "templates": list(map(_described, ordered))})
    lines = (_EACH.replace("NUMBER", str(number)) for number in range(len(ordered)))
    start = _START.replace("GIVEN", b64encode(given.encode()).decode())
    (copy / _FILE).parent.mkdir(parents=True, exist_ok=True)
    (copy / _FILE).write_text("".join([start, *lines, _END]), "utf-8")
    try:
        render()
    except ProgramError as error:
        said = error.stderr.decode(errors="replace")
        if found := re.search(rf"{TEXTS_MARK}([\w+/=]+)", said):
            texts: dict[str, str] = json.loads(b64decode(found[1]))
            return texts
        raise _failure(error.message, said, ordered) from None
    raise RenderError("Helm has passed over a template that was added; does .helmignore list it?")


def _described(name: str) -> JsonObject:
    place = re.match(r"[^/]+((?:/charts/[^/]+)*)/templates", name)
    assert place
    return {"name": name, "base": place[0], "subcharts": place[1].split("/")[2::2]}


def _failure(message: str, said: str, ordered: list[str]) -> TemplateError:
    """Return Helm's error as it would be without the added template."""
    own = rf"[^\s(]*{re.escape(_FILE)}:(\d+):\d+"
    line = re.search(own, said)
    template = next(iter(ordered[int(line[1]) - 2 :]), None) if line else None

    def cleaned(text: str) -> str:
        if not template:
            return text
        text = re.sub(rf"(?s)(template: )?{own}(?!\)).*?(?={re.escape(template)}:\d)", "", text)
        return re.sub(own, lambda _: template, text)

    failure = TemplateError(cleaned(message))
    words = cleaned(said).partition("Error: ")[2].partition("\n\nUse --debug flag")[0]
    failure.template, failure.words = template, words.removesuffix("\n")
    return failure
