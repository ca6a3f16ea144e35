"""The user's decisions about words that may or may not be a former namespace or name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias, get_args

from manifest_fixups.options import as_tuple, require_choice

MentionDefault: TypeAlias = Literal["fail", "update", "keep"]


@dataclass(frozen=True)
class Mentions:
    """What a move or a rename does with a word that may or may not be the former name.

    A place is `Kind/name`, alone or followed by a colon and a variable, a flag or a JSON Pointer.
    It may have globs, as in `Deployment/*:PINECONE_NAMESPACE`.

    Args:
        default: What happens in the places that neither list has.
        update: The places in which the word gets the new name.
        keep: The places in which it stays. This list wins over `update`.
    """

    default: MentionDefault = "fail"
    update: Sequence[str] = ()
    keep: Sequence[str] = ()

    def __post_init__(self) -> None:
        require_choice("mentions", self.default, get_args(MentionDefault))
        object.__setattr__(self, "update", as_tuple(self.update))
        object.__setattr__(self, "keep", as_tuple(self.keep))


# In fixups.yaml such an option is no key of its step. It receives the decisions of the whole run.
RunMentions: TypeAlias = Annotated[Mentions | None, "the decisions of the run"]
