"""The files of the repositories that apps name: copies, which a render may write to."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .git import merge_base
    from .named_remotes import UNNAMED, without_secrets
    from .repositories import Repositories
    from .tree import Tree, copy_files, is_below
    from .urls import chart_repository, remote_base
else:
    __getattr__, __dir__ = lazy_exports(__name__)
