"""Resources, manifests, selectors and typed views."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .changes import Change
    from .dumping import dump, dumps, pieces
    from .error_paths import data_path
    from .files import SUFFIXES, manifest_files, read_text
    from .folder import dump_folder
    from .identity import Identity, Origin
    from .loader import Loader
    from .loading import load, loads
    from .manifest import Manifest, Transform, as_manifest
    from .resource import Resource
    from .runner import Compound, Named, run_in_place
    from .scopes import Scope, Scopes, UnknownScope, kind_defined_by
    from .selector import Selector
    from .target import Target, TargetLike, report_miss
    from .target_fields import ReadAsMapping, TargetFields
    from .values import load_data, loads_data, parts_of_file, plain_data
    from .writing import write_file, write_stdout
else:
    __getattr__, __dir__ = lazy_exports(__name__)
