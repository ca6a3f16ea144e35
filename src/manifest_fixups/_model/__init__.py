"""Resources, manifests, selectors and typed views."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .changes import Change
    from .identity import Identity, Origin
    from .io import (
        RECORD,
        SUFFIXES,
        Loader,
        dump,
        dump_folder,
        dumps,
        load,
        load_data,
        loads,
        loads_data,
        manifest_files,
        parts_of,
        parts_of_file,
        pieces,
        plain_data,
        read_text,
        refuse_secrets_in_git,
        write_file,
        write_stdout,
    )
    from .manifest import Manifest, NoMatch, Transform, as_manifest
    from .paths import about_item
    from .resource import Resource
    from .runner import Compound, Named, journal_of, name_of_step, run_in_place
    from .scopes import Scope, Scopes, UnknownScope, kind_defined_by
    from .select import ReadAsMapping, Selector, TargetFields, first_typo, nothing_matches
    from .target import Target, TargetLike, report_miss
    from .typed import data_path
    from .typed_resource import TypedResource
else:
    __getattr__, __dir__ = lazy_exports(__name__)
