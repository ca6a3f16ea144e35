"""The steps that give objects their namespaces and names, and what follows them there."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .create_namespaces import CreateNamespaces
    from .following import Following
    from .implied import namespaces_in_addresses, namespaces_in_references
    from .inject_namespace import Injection, InjectNamespace
    from .map_namespaces import MapNamespaces
    from .mentions import MentionDefault, Mentions, RunMentions
    from .placing import Placing
    from .qualified_names import kinds_named_in
    from .questions import Question, is_listed, refuse_undecided
    from .rename import Rename
    from .twins import refuse_rivals
else:
    __getattr__, __dir__ = lazy_exports(__name__)
