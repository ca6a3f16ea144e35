"""`manifest-fixups apps`, and the flags that `review` shares with it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.applications import RenderedApp, render_all
from manifest_fixups._gitops.choices import FETCH_TIMEOUT, Choices
from manifest_fixups._model.output import write_stdout
from manifest_fixups._model.output_folder import RECORD, dump_folder, refuse_secrets_in_git
from manifest_fixups._report import Report, progress_line
from manifest_fixups._text import harmless_json, harmless_lines, one_line
from manifest_fixups.cli._flags import Parser

_DESCRIPTION = """\
Render the checkout's Argo CD Applications as Argo CD would, with no cluster. Apps of apps and
ApplicationSets are followed. Exits 1 if an app cannot be rendered."""


def add_app_flags(parser: Parser) -> None:
    group = parser.add_argument_group("which apps, and how Argo CD renders them")

    def repeatable(flag: str, metavar: str, text: str, *more: str) -> None:
        help_ = f"{text} Repeatable."
        group.add_argument(*more, flag, action="append", metavar=metavar, help=help_)

    repeatable("--filename", "PATH", "The first Applications, or what builds them.", "-f")
    repeatable("--environment", "NAME", "Only this one of those in fixups.yaml.")
    repeatable("--repo", "URL=FOLDER", "Read that git or Helm repository from a folder.")
    repeatable("--app", "GLOB", "Only these apps.")
    repeatable("--skip-app", "GLOB", "Not these, although their own apps are followed.")
    repeatable("--clusters", "FILE|FOLDER", "Cluster Secrets. Default: those in the checkout.")
    repeatable("--api-versions", "API", "What charts see beside the built-in APIs.")
    repeatable("--kustomize-option", "FLAG", "One of Argo CD's kustomize.buildOptions.")
    repeatable("--plugin-name", "NAME", "A further name of this project's plugin.")
    group.add_argument("--jobs", type=int, metavar="N", help="Render N apps at a time.")
    group.add_argument("--no-cache", action="store_true", help="Neither read nor write the cache.")
    text = "Fetch nothing, and use the cache and the mirrors."
    group.add_argument("--offline", action="store_true", help=text)
    text = f"How long one chart or repository may take. Default: {FETCH_TIMEOUT:g}"
    group.add_argument("--fetch-timeout", type=float, metavar="SECONDS", help=text)


def choices_from(flags: dict[str, Any], kube_version: str | None) -> Choices:
    repos = {}
    for pair in flags.get("repo", ()):
        url, _, folder = pair.partition("=")
        if not (url and folder):
            raise ConfigError("write --repo as URL=FOLDER")
        repos[url] = os.path.expanduser(folder)
    return Choices(
        files=flags.get("filename", ()),
        repos=repos,
        apps=flags.get("app", ()),
        skip_apps=flags.get("skip_app", ()),
        clusters=flags.get("clusters", ()),
        kube_version=kube_version,
        api_versions=flags.get("api_versions", ()),
        kustomize_options=flags.get("kustomize_option", ()),
        plugin_names=flags.get("plugin_name", ()),
        jobs=flags.get("jobs"),
        uses_cache=not flags.get("no_cache"),
        environments=flags.get("environment", ()),
        is_offline=flags.get("offline", False),
        fetch_timeout=flags.get("fetch_timeout", FETCH_TIMEOUT),
    )


def run(argv: list[str]) -> int:
    report = Report()
    return report.run(lambda: _render(argv, report))


def make_parser() -> Parser:
    parser = Parser("apps", "[flags]", _DESCRIPTION)
    add = parser.add_argument
    add("--output-dir", metavar="FOLDER", help="Write FOLDER/APP/, with a file for each object.")
    add(
        "--with-secrets", action="store_true", help="Write Secrets even where git would track them."
    )
    add("--format", choices=("text", "json"), help="Default: text")
    add(
        "--kube-version",
        metavar="1.X",
        help="The cluster's version. Default: that of the bundled schemas",
    )
    add_app_flags(parser)
    return parser


def _render(argv: list[str], report: Report) -> int:
    flags = make_parser().flags(argv)
    choices = choices_from(flags, flags.get("kube_version"))
    with progress_line("Reading the repository") as progress:
        apps, warnings, are_all = render_all(choices, progress)
    failed = [app for app in apps if app.error]
    if "output_dir" in flags:
        if not flags.get("with_secrets"):
            for app in apps:
                refuse_secrets_in_git(
                    app.manifest, os.path.join(flags["output_dir"], app.full_name)
                )
        _write(apps, flags["output_dir"], is_whole=are_all and not failed)
    for warning in warnings:
        report.say(f"manifest-fixups: warning: {warning}")
    for app in failed:
        report.say(f"manifest-fixups: error: {one_line(app.full_name)}: {app.error}")
    if flags.get("format") == "json":
        listed = [
            {
                "name": app.name,
                "objects": len(app.manifest),
                "error": app.error,
                "environment": app.environment,
            }
            for app in apps
        ]
        write_stdout([harmless_json(listed)])
    else:
        write_stdout(
            [harmless_lines(f"{one_line(app.full_name)}: {_outcome(app)}\n") for app in apps]
        )
    return int(bool(failed))


def _outcome(app: RenderedApp) -> str:
    count = len(app.manifest)
    return "not rendered" if app.error else f"{count} object{'s' * (count != 1)}"


def _write(apps: list[RenderedApp], folder: str, is_whole: bool) -> None:
    """Write each app's folder. If all apps are known, also empty the folders of removed ones."""
    for app in apps:
        if not app.error:
            dump_folder(app.manifest, os.path.join(folder, app.full_name), with_secrets=True)
    if not is_whole:
        return
    kept = {Path(folder, app.full_name) for app in apps}
    parents = {path.parent for path in kept} or {Path(folder)}
    for record in [record for parent in parents for record in parent.glob(f"*/{RECORD}")]:
        if record.parent not in kept:
            dump_folder([], record.parent)
            record.unlink()
            with suppress(OSError):  # It may hold files of the user's.
                record.parent.rmdir()
