"""Writes the manual's reference pages from the declarations. Run it with `make generated`."""

import functools
import importlib
import inspect
import json
import re
from collections.abc import Iterable
from pathlib import Path

import public_api

import manifest_fixups as mf
from manifest_fixups.argocd._options import Options
from manifest_fixups.checks.rules.registry import RULES
from manifest_fixups.cli._subcommands import SUBCOMMANDS
from manifest_fixups.config._file import config_schema
from manifest_fixups.config._option import FIXING, Option
from manifest_fixups.config._settings import OPTIONS
from manifest_fixups.config._steps import BUILT_IN_STEPS, find_step

DOCS = Path(__file__).parents[1] / "docs"
_NOTICE = "<!-- `make generated` writes this page from the source. -->"
ABOUT_KUBERNETES = (".kube", ".analysis")
FOR_AUTHORS = {
    "Run a script": "run_filter",
    "Read and write a stream": "load loads dumps",
    "Find objects": "Manifest.select Manifest.one Manifest.pods",
    "Read one": "Resource.read Resource.get Resource.typed",
    "Change one": "Resource.edit Resource.embedded Resource.set_label Resource.set_annotation",
    "Change the stream": "Manifest.add Manifest.remove Manifest.apply",
    "Report a fault": "Resource.error Manifest.warn",
    "Test": "chart assert_values assert_transform assert_passes_check",
}


def table(head: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = list(head)
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(
        "| " + " | ".join(c.replace("|", r"\|") for c in line) + " |" for line in lines
    )


def code(value: object) -> str:
    if value in (None, "", (), [], {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def described(value: object) -> tuple[str, dict[str, str]]:
    """A docstring's text, and what its `Args:` section says of each parameter."""
    text, _, section = inspect.getdoc(value).partition("\n\nArgs:\n")
    entries = re.findall(r"(?m)^    (\w+): (.*(?:\n        .*)*)", section)
    return text, {name: " ".join(words.split()) for name, words in entries}


def bullets(entries: dict[str, str]) -> list[str]:
    lines = [f"- `{name}`: {words}" for name, words in entries.items()]
    return ["\n".join(lines)] if lines else []


def page(title: str, *parts: str) -> str:
    return "\n\n".join([f"# {title}", _NOTICE, *parts]) + "\n"


def flags_of(command: str) -> dict[str, tuple[str, str]]:
    """Each flag as it is typed, and its help, by the name under which argparse stores it."""
    module = importlib.import_module(f"manifest_fixups.cli.{SUBCOMMANDS.get(command, '_filter')}")
    flags = {}
    for action in module.make_parser()._actions[1:] if hasattr(module, "make_parser") else ():
        value = "|".join(action.choices) if action.choices else action.metavar or ""
        names = [name for name in action.option_strings if not name.startswith("--no-")]
        names = names or action.option_strings
        flags[action.dest] = (f"{', '.join(names)} {value}".strip(), action.help)
    return flags


def option_row(each: Option, typed: str) -> list[str]:
    default = code(each.default)
    if each.parameter and each.plugin_default not in (each.default, None):
        default += f"; in the plugin, {code(each.plugin_default)}"
    key = each.key if each.offer.key else None
    return [code(typed), code(key), code(each.parameter), default, each.offer.help]


def options_page() -> str:
    parts = [
        "An option can be a flag, a key of `fixups.yaml` and a parameter of the Argo CD plugin. A"
        " flag or a parameter wins over its key. A flag that takes a name, a file or a pair can be"
        " repeated where its key is a list or a mapping. Each switch that has a key also has a"
        " `--no-` form."
    ]
    flags = {name: flags_of(name) for name in ("", *SUBCOMMANDS)}
    typed = {name: flag for command in flags.values() for name, (flag, _) in command.items()}
    for section in dict.fromkeys(each.offer.section for each in OPTIONS.values()):
        rows = [option_row(o, typed[n]) for n, o in OPTIONS.items() if o.offer.section == section]
        head = ["Flag", "Key", "Parameter", "Default", "Meaning"]
        parts += [f"## {section.capitalize()}", table(head, rows)]
    for command, declared in flags.items():
        shared = {n for n in declared if n in OPTIONS and command in OPTIONS[n].offer.commands}
        if own := [(code(f), text) for name, (f, text) in declared.items() if name not in shared]:
            parts += [f"## manifest-fixups {command}".strip(), table(["Flag", "Meaning"], own)]
            if shared and command not in FIXING:
                listed = ", ".join(code(OPTIONS[name].flag) for name in declared if name in shared)
                parts.append(f"Of the options above, it takes {listed}.")
    rows = [(code(f.alias), code(f.default), f.description) for f in Options.model_fields.values()]
    parts += ["## Parameters of the plugin alone", table(["Parameter", "Default", "Meaning"], rows)]
    return page("Options", *parts)


def steps_page() -> str:
    parts = ["These are the steps of `fixups.yaml`. Each is also a class of `manifest_fixups`."]
    for name, class_name in sorted(BUILT_IN_STEPS.items()):
        fields = find_step(name).options.model_fields
        text, meanings = described(getattr(mf, class_name))
        entries = {
            each.alias: ("Required. " if each.is_required() else "") + meanings[field.rstrip("_")]
            for field, each in fields.items()
        }
        parts += [f"## {name}", text, *bullets(entries)]
    return page("Steps", *parts)


def rules_page() -> str:
    rows = [(code(r.name), r.severity, " ".join(r.find.__doc__.split())) for r in RULES.values()]
    rows.sort(key=lambda row: ("error", "warning", "hint").index(row[1]))
    return page("Rules of check", table(["Rule", "Severity", "What it finds"], rows))


def entry(name: str, value: object, level: int) -> list[str]:
    function = getattr(value, "fget", getattr(value, "func", getattr(value, "__func__", value)))
    is_ours = getattr(function, "__module__", "").startswith("manifest_fixups")
    if not (is_ours and (inspect.isfunction(function) or inspect.isclass(function))):
        return []
    is_called = not isinstance(value, (property, functools.cached_property))
    is_called &= name != "Resource" and not name.endswith("Error")
    call = public_api.signature(function).replace("(cls, ", "(") if is_called else ""
    text, meanings = described(function)
    heading = [f"{'#' * level} {name}", f"`{name}{call}`"] if call else [f"{'#' * level} {name}"]
    parts = [*heading, text, *bullets(meanings)]
    members = vars(function).items() if inspect.isclass(function) else ()
    for member, each in ((m, each) for m, each in members if m[0] != "_"):
        parts += entry(f"{name}.{member}", each, level + 1)
    return parts


def python_page() -> str:
    rows = []
    for task, names in FOR_AUTHORS.items():
        links = (f"[`{name}`](#{name.lower().replace('.', '')})" for name in names.split())
        rows.append((task, ", ".join(links)))
    first = "Most transforms, post-renderers and tests need only these names."
    rest = "`kube` and `analysis` are on [a page of their own](kubernetes.md)."
    packages = [suffix for suffix in public_api.PACKAGES if suffix not in ABOUT_KUBERNETES]
    lead = table(["To", "Use"], rows)
    return page("The Python API", f"{first} {rest}", lead, *described_packages(packages))


def described_packages(suffixes: Iterable[str]) -> list[str]:
    parts = []
    for suffix in suffixes:
        package = importlib.import_module(f"manifest_fixups{suffix}")
        entries = {name: entry(name, getattr(package, name), 3) for name in sorted(package.__all__)}
        parts += [f"## {package.__name__}", inspect.getdoc(package)]
        if others := [code(name) for name, lines in entries.items() if not lines]:
            parts.append(f"Constants and type aliases: {', '.join(others)}.")
        parts += [part for lines in entries.values() for part in lines]
    return parts


def pages() -> dict[str, str]:
    return {
        "reference/options.md": options_page(),
        "reference/steps.md": steps_page(),
        "reference/rules.md": rules_page(),
        "reference/python.md": python_page(),
        "reference/kubernetes.md": page(
            "Kubernetes in Python", *described_packages(ABOUT_KUBERNETES)
        ),
        "fixups.schema.json": json.dumps(config_schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).parent.mkdir(exist_ok=True)
        (DOCS / name).write_text(text)
