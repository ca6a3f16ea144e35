"""From settings to a list of transforms: one place for flags, fixups.yaml, Argo CD and KRM."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from ._file import load_config, read_file, read_settings
    from ._option import Option
    from ._paths import confined
    from ._pipeline import applier_of, build_chain, for_helmfile, helmfile_options, scopes_of
    from ._schema import config_schema
    from ._settings import OPTIONS, Settings
    from ._validation import FileSource
    from ._written import FileContext, written_as
else:
    __getattr__, __dir__ = lazy_exports(__name__)
