"""The flags that the filter shares with subcommands, and how they become Settings."""

from __future__ import annotations

from manifest_fixups._errors import ConfigError
from manifest_fixups._guards import quietly
from manifest_fixups._model.scopes import UNKNOWN_POLICIES
from manifest_fixups.config._settings import ORDERS, Settings
from manifest_fixups.transforms.stamp_instance import CONFLICT_POLICIES, TRACKING_METHODS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from manifest_fixups.cli._parser import Parser

# A flag that would do nothing without another setting is a mistake: its name, and what it needs.
_NEEDS = {
    "override_kube_system": ("--override-kube-system", "override_namespace"),
    "skip_namespaces": ("--skip-namespace", "create_namespaces"),
    "namespace_labels": ("--namespace-label", "create_namespaces"),
    "namespace_annotations": ("--namespace-annotation", "create_namespaces"),
    "instance_label": ("--instance-label", "instance"),
    "instance_conflict": ("--instance-conflict", "instance"),
    "tracking": ("--tracking", "instance"),
    "installation_id": ("--installation-id", "instance"),
}


def add_input_flags(parser: Parser) -> None:
    parser.add(
        "-f",
        "--filename",
        action="append",
        metavar="PATH",
        help="read this file or folder instead of stdin; repeatable, and - is stdin",
    )


def add_scope_flags(parser: Parser) -> None:
    add = parser.group("which kinds have a namespace")
    for flag, what in (("--cluster-scoped", "has none"), ("--namespaced", "has one")):
        add(flag, action="append", metavar="Kind.group", help=f"this kind {what}; repeatable")
    add("--scopes", action="append", metavar="FILE", help="CRDs, or `kubectl api-resources` output")
    add("--scopes-from-cluster", action="store_true", help="ask the current kubeconfig's cluster")


def add_fixup_flags(parser: Parser) -> None:
    add = parser.group("namespaces")
    add("-n", "--namespace", metavar="NS", help="the namespace for objects that have none")
    add("--override-namespace", action="switch", help="also move objects that name another")
    add("--override-kube-system", action="switch", help="move them out of kube-system too")
    add("--unknown-scope", choices=UNKNOWN_POLICIES, help="for unknown kinds (default: namespaced)")
    add("--create-namespaces", action="switch", help="add a Namespace for each one in use")
    add(
        "--skip-namespace",
        dest="skip_namespaces",
        action="append",
        metavar="NS",
        help="do not create this one; repeatable",
    )
    for noun in ("label", "annotation"):
        add(
            f"--namespace-{noun}",
            dest=f"namespace_{noun}s",
            action="append",
            type="pair",
            metavar="KEY=VALUE",
            help=f"{noun} for created Namespaces; repeatable",
        )
    add("--protect-namespaces", action="switch", help="keep them from deletion (default: on)")
    add_scope_flags(parser)

    add = parser.group("tracking")
    add("--instance", metavar="NAME", help="stamp objects as this application's, for pruning")
    add("--instance-label", metavar="KEY", help="default: app.kubernetes.io/instance")
    add("--instance-conflict", choices=CONFLICT_POLICIES, help="default: overwrite")
    add("--tracking", choices=TRACKING_METHODS, help="Argo CD's tracking method (default: label)")
    add("--installation-id", metavar="ID", help="Argo CD's installationID")

    add = parser.group("further steps")
    add("--config", metavar="FILE", help="a fixups.yaml: patches, images and more; flags win")
    add("--drop-tests", action="switch", help="remove Helm's test hooks")
    add("--server-side-large", action="switch", help="mark what is too big for client-side apply")
    add("--order", choices=ORDERS, help="default: definitions (Namespaces, CRDs, the rest)")

    add = parser.group("output")
    add("-o", "--output", metavar="FILE", help="replace this file atomically, instead of stdout")
    add("--stage", choices=("definitions", "rest"), help="print one half; never prune against it")
    add("--diff", action="store_true", help="print what changes, object by object, instead")
    add("--explain", action="store_true", help="say on stderr what each step did, and why")
    add("--allow-empty", action="store_true", help="accept a stream without objects")
    add("--strict", action="store_true", help="fail on warnings")
    add("--log-file", metavar="FILE", help="also append messages here (Helm 4 hides stderr)")


def settings_from(flags: dict[str, Any]) -> Settings:
    given = {name: value for name, value in flags.items() if name in Settings._fields}
    for name in given.keys() & {"namespace_labels", "namespace_annotations"}:
        given[name] = dict(given[name])
    from_file: dict[str, Any] = {}
    if "config" in flags:
        from manifest_fixups.config._file import read_file

        from_file, _ = quietly(lambda: read_file(flags["config"], namespace=given.get("namespace")))
    settings = Settings(**{**from_file, **given})
    for name, (flag, needed) in _NEEDS.items():
        if given.get(name) and not getattr(settings, needed):
            raise ConfigError(f"{flag} does nothing without --{needed.replace('_', '-')}")
    return settings
