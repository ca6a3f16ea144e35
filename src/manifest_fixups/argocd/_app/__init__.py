"""What Argo CD tells a plugin about an app, and what the plugin answers."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .discovery import HELMFILES, discover, discover_helmfile, wants_helmfile
    from .environment import (
        BuildEnvironment,
        path_from_root,
        repository_root,
        taken_parameters,
        without_prefix,
    )
    from .parameters import announce, read_parameters
else:
    __getattr__, __dir__ = lazy_exports(__name__)
