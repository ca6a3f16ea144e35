"""Loads and dumps manifests: streams, files and folders."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .dumping import dump, dumps, pieces
    from .files import SUFFIXES, manifest_files, read_text
    from .folder import RECORD, dump_folder, refuse_secrets_in_git
    from .loader import Loader
    from .loading import load, loads
    from .values import load_data, loads_data, parts_of, parts_of_file, plain_data
    from .writing import write_file, write_stdout
else:
    __getattr__, __dir__ = lazy_exports(__name__)
