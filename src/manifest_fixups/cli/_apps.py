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
from manifest_fixups.cli._check_flags import add_check_flags, add_upgrade_flag, cluster_from
from manifest_fixups.cli._flags import Parser, add_options, settings_from

_DESCRIPTION = """\
Render the checkout's Argo CD Applications as Argo CD would, with no cluster. Apps of apps and
ApplicationSets are followed. Exits 1 if an app cannot be rendered, or if --check finds an error."""
_FOR_A_CHECK = [
    "feature_gate",
    "crds",
    "policies",
    "pod_security",
    "deny",
    "disable",
    "ignore",
    "hints",
    "strict",
]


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
    add("--check", action="store_true", help="Also check each app, beside those of its cluster.")
    add_upgrade_flag(parser)
    add_check_flags(parser)
    add_app_flags(parser)
    add_options(parser)
    return parser


def _render(argv: list[str], report: Report) -> int:
    parser = make_parser()
    flags = parser.flags(argv)
    settings, check = settings_from(flags), None
    if flags.get("check") or "upgrade_to" in flags:
        from manifest_fixups.cli._apps_check import AppsCheck

        check = AppsCheck(flags, settings)
    elif idle := [name for name in _FOR_A_CHECK if name in flags]:
        parser.error(f"--{idle[0].replace('_', '-')} does nothing without --check")
    choices = choices_from(flags, cluster_from(flags, settings).version)
    with progress_line("Reading the repository") as progress:
        apps, warnings, are_all = render_all(choices, progress, check.visit if check else None)
    apps = check.with_later_failures(apps) if check else apps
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
            _as_data(app) | ({"findings": check.as_data(app)} if check else {}) for app in apps
        ]
        write_stdout([harmless_json(listed)])
    else:
        lines = []
        for app in apps:
            lines.append(harmless_lines(f"{one_line(app.full_name)}: {_outcome(app)}\n"))
            lines += check.as_text(app) if check else ()
        write_stdout(lines)
    has_failed_the_check = check and check.sum_up(report, len(apps))
    return int(bool(failed or has_failed_the_check))


def _as_data(app: RenderedApp) -> dict[str, object]:
    return {
        "name": app.name,
        "objects": len(app.manifest),
        "error": app.error,
        "environment": app.environment,
    }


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
