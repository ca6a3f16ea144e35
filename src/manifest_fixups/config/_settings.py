"""Every option. The flags, keys, plugin parameters, schema and manual all come from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from manifest_fixups._model import Transform
from manifest_fixups._model.scopes import UnknownScope
from manifest_fixups._replaceable import Replaceable
from manifest_fixups.config._option import FIXING, Offer, option, options_of
from manifest_fixups.kube import INSTANCE_LABEL
from manifest_fixups.kube._apply.applier import Tool
from manifest_fixups.options import FilePath
from manifest_fixups.transforms._moving.mentions import MentionDefault
from manifest_fixups.transforms.stamp_instance import Conflict, Tracking

_namespaces = partial(Offer, section="namespaces")
_scopes = partial(
    Offer, section="which kinds have a namespace", commands=(*FIXING, "apps", "check", "review")
)
_decisions = partial(Offer, section="decisions for moves, renames and previews", parameter=False)
_tracking = partial(Offer, section="tracking")
_applying = partial(
    Offer, section="how the stream is applied", commands=(*FIXING, "check", "diff"), parameter=False
)
_steps = partial(Offer, section="further steps")
_output = partial(Offer, section="output", key=False, parameter=False)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Settings(Replaceable):
    """What a run is asked to do.

    An option is no plugin parameter where a helmfile's templates may already use its name for a
    parameter of their own. The plugin reads such an option from fixups.yaml.
    """

    namespace: str | None = option(
        None,
        _namespaces(
            "The namespace for objects that have none. The plugin's default is the destination.",
            short_flag="-n",
            metavar="NS",
            commands=(*FIXING, "check", "diff", "review"),
            parameter="default-namespace",
        ),
    )
    override_namespace: bool = option(
        False, _namespaces("Also move the objects that name another namespace.", parameter=False)
    )
    override_kube_system: bool = option(
        False,
        _namespaces(
            "Move objects out of kube-system too.", needs="override_namespace", parameter=False
        ),
    )
    map_namespaces: Mapping[str, str] | None = option(
        None,
        _namespaces(
            "Move one namespace's objects to another, and rename its Namespace.",
            flag="--map-namespace",
            metavar="OLD=NEW",
        ),
    )
    preview: str | None = option(
        None,
        _namespaces(
            "Make a copy with this name, which can live beside the original in one cluster.",
            metavar="NAME",
        ),
    )
    unknown_scope: UnknownScope = option(
        "namespaced", _namespaces("What to do with a kind of unknown scope.", parameter=False)
    )
    create_namespaces: bool = option(
        False,
        _namespaces(
            "Add a Namespace for -n and for each release, or for each one in use if there is"
            " neither. The plugin does so by default where the Application has no destination"
            " namespace.",
            plugin_default=None,
        ),
    )
    own_namespaces: Sequence[str] = option(
        (),
        _namespaces(
            "A further namespace to create, since it is this app's.",
            flag="--own-namespace",
            metavar="GLOB",
            needs="create_namespaces",
            parameter=False,
        ),
    )
    skip_namespaces: Sequence[str] = option(
        (),
        _namespaces(
            "A namespace not to create.",
            flag="--skip-namespace",
            metavar="NS",
            needs="create_namespaces",
        ),
    )
    namespace_labels: Mapping[str, str] | None = option(
        None,
        _namespaces(
            "A label for the created Namespaces.",
            flag="--namespace-label",
            needs="create_namespaces",
            parameter=False,
        ),
    )
    namespace_annotations: Mapping[str, str] | None = option(
        None,
        _namespaces(
            "An annotation for the created Namespaces.",
            flag="--namespace-annotation",
            needs="create_namespaces",
            parameter=False,
        ),
    )
    protect_namespaces: bool = option(
        True,
        _namespaces("Keep Argo CD and Helm from deleting the created Namespaces.", parameter=False),
    )

    mentions: MentionDefault = option(
        "fail", _decisions("What to do with a word that may or may not be a former name.")
    )
    update_mentions: Sequence[str] = option(
        (),
        _decisions(
            "A place in which such a word gets the new name, as in Deployment/web:TEAM_NAMESPACE.",
            flag="--update-mention",
            metavar="PLACE",
        ),
    )
    keep_mentions: Sequence[str] = option(
        (),
        _decisions("A place in which such a word stays.", flag="--keep-mention", metavar="PLACE"),
    )
    preview_copy: Sequence[str] = option(
        (),
        _decisions(
            "An object that a preview copies, although its kind is not known to be safe.",
            metavar="Kind/name",
            needs="preview",
        ),
    )
    preview_drop: Sequence[str] = option(
        (),
        _decisions("An object that a preview leaves out.", metavar="Kind/name", needs="preview"),
    )
    preview_share: Sequence[str] = option(
        (),
        _decisions(
            "A place in which a preview may use the original's Service or storage.",
            metavar="PLACE",
            needs="preview",
        ),
    )

    cluster_scoped: Sequence[str] = option(
        (), _scopes("A kind that has no namespace.", metavar="Kind.group")
    )
    namespaced: Sequence[str] = option(
        (), _scopes("A kind that has a namespace.", metavar="Kind.group", parameter=False)
    )
    scopes: Sequence[FilePath] = option(
        (),
        _scopes(
            "A file of CRDs, or of the output of `kubectl api-resources`.",
            metavar="FILE",
            parameter=False,
        ),
    )
    scopes_from_cluster: bool = option(
        False, _scopes("Ask the cluster of the current kubeconfig.", key=False, parameter=False)
    )

    instance: str | None = option(
        None,
        _tracking(
            "Stamp the objects as this application's, so that they can be pruned. The plugin's"
            " default is the Application's name.",
            metavar="NAME",
            parameter=False,
        ),
    )
    instance_label: str = option(
        INSTANCE_LABEL, _tracking("The key of that label.", metavar="KEY", needs="instance")
    )
    instance_conflict: Conflict = option(
        "overwrite",
        _tracking(
            "What to do where a chart sets that label itself.",
            needs="instance",
            plugin_default="keep",
        ),
    )
    tracking: Tracking = option(
        "label", _tracking("Argo CD's tracking method.", needs="instance", parameter=False)
    )
    installation_id: str | None = option(
        None,
        _tracking("Argo CD's installationID.", metavar="ID", needs="instance", parameter=False),
    )

    applied_by: Tool = option(
        "argocd", _applying("Who applies the stream. The verdicts and the sync plan depend on it.")
    )
    sync_options: Sequence[str] = option(
        (),
        _applying(
            "An option of the whole Application. ServerSideApply=true also describes Helm 4 and"
            " `kubectl apply --server-side`.",
            flag="--sync-option",
            metavar="KEY=VALUE",
        ),
    )

    config: str | None = option(
        None,
        _steps(
            "A file of options and steps. The plugin's default is fixups.yaml, if it is there.",
            metavar="FILE",
            commands=(*FIXING, "apps", "check", "diff", "review"),
            key=False,
        ),
    )
    drop_tests: bool = option(False, _steps("Remove Helm's test hooks.", parameter=False))
    hooks: Literal["keep", "install", "none"] = option(
        "keep",
        _steps(
            "`install` is for kubectl: it keeps the hooks of an install or an upgrade, in their"
            " order, and drops the others. `none` drops all."
        ),
    )
    sync_plan: bool = option(
        False, _steps("Add the Argo CD hooks, waves and options with which a first sync succeeds.")
    )
    server_side_large: bool = option(
        False,
        _steps(
            "Mark the objects that are too big for client-side apply with ServerSideApply=true.",
            plugin_default=True,
        ),
    )
    order: Literal["definitions", "install", "keep"] = option(
        "definitions",
        _steps(
            "The order of the output. `definitions` puts Namespaces and CRDs first.",
            parameter=False,
        ),
    )

    output: str = option(
        "-",
        _output("Replace this file atomically. `-` is stdout.", short_flag="-o", metavar="FILE"),
    )
    output_dir: str | None = option(
        None,
        _output(
            "Write a file for each object, and remove an earlier run's files that are left over.",
            metavar="FOLDER",
        ),
    )
    with_secrets: bool = option(
        False,
        _output("Write the values of Secrets even where git would track them.", needs="output_dir"),
    )
    stage: Literal["definitions", "rest"] | None = option(
        None, _output("Print one half of the stream. Only `rest` is stamped for pruning.")
    )
    diff: bool = option(False, _output("Print what changes, object by object, instead."))
    explain: bool = option(False, _output("Say on stderr what each step did, and why."))
    allow_empty: bool = option(
        False,
        _output(
            "Accept a stream without objects, although applying it prunes everything.",
            commands=(*FIXING, "check", "images", "krm"),
            parameter=True,
        ),
    )
    strict: bool = option(
        False, _output("Fail on warnings.", commands=(*FIXING, "apps", "check", "review", "krm"))
    )
    log_file: str | None = option(
        None, _output("Also append messages to this file, since Helm 4 hides them.", metavar="FILE")
    )

    # These are no options. The first two are sections of fixups.yaml, and the last comes from the
    # renderer.
    transforms: Sequence[Transform] = ()
    check: Mapping[str, Any] | None = None
    per_release: bool = False


OPTIONS = {option.name: option for option in options_of(Settings)}
