"""The flags that `apps` and `review` share."""

import os
from typing import Any

from manifest_fixups._apps.choices import Choices
from manifest_fixups._errors import ConfigError
from manifest_fixups.cli._parser import Parser


def add_app_flags(parser: Parser) -> None:
    group = parser.add_argument_group("which apps, and how Argo CD renders them")

    def repeatable(flag: str, metavar: str, text: str, *more: str) -> None:
        help_ = f"{text} Repeatable."
        group.add_argument(*more, flag, action="append", metavar=metavar, help=help_)

    repeatable("--filename", "FILE|FOLDER", "The first Applications. Default: all.", "-f")
    repeatable("--repo", "URL=FOLDER", "Read that repository from a folder.")
    repeatable("--app", "GLOB", "Only these apps.")
    repeatable("--skip-app", "GLOB", "Not these, although their own apps are followed.")
    repeatable("--clusters", "FILE|FOLDER", "Cluster Secrets. Default: those in the checkout.")
    repeatable("--api-versions", "API", "What charts see beside the built-in APIs.")
    repeatable("--kustomize-option", "FLAG", "One of Argo CD's kustomize.buildOptions.")
    repeatable("--plugin-name", "NAME", "A further name of this project's plugin.")
    group.add_argument("--jobs", type=int, metavar="N", help="Render N apps at a time.")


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
    )
