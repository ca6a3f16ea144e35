"""Places about which only the user can decide, and the error that asks for those decisions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from manifest_fixups import kube
from manifest_fixups._data import JsonPath
from manifest_fixups._errors import TransformError
from manifest_fixups._model import Resource
from manifest_fixups._text import harmless_lines, one_line
from manifest_fixups._yaml.verified import write
from manifest_fixups.kube._pods.texts import Text
from manifest_fixups.transforms._moving.mentions import MentionDefault, Mentions

# Any other word that starts with a dash may have a value in it, as mysql's -pPASSWORD has.
_SHOWN_NAME = re.compile(r"--[a-z][\w.-]*|-[a-zA-Z]|[A-Za-z_][\w.-]*")
_ALTERNATIVES = {
    "keepMentions": "or updateMentions, where the new name is meant",
    "previewDrop": "or previewCopy, where a copy owns nothing outside its namespace",
    "previewShare": "only if the preview may use the original's; or patch the place",
}


@dataclass(frozen=True)
class Question:
    """An object, or a field of one, that the user has to list in fixups.yaml.

    Args:
        resource: The object.
        path: The field, or nothing for the whole object.
        reason: What is in doubt. It quotes no value.
        key: The key of fixups.yaml that is offered for the answer.
        setting: The name of the variable or flag at `path`, which is steadier than its index.
    """

    resource: Resource
    path: JsonPath
    reason: str
    key: str
    setting: str = ""

    @classmethod
    def about(cls, resource: Resource, text: Text, reason: str, key: str) -> "Question":
        """Return the question about one string of a `resource`."""
        setting = text.name if text.sort in ("flag", "variable") else ""
        return cls(resource, text.path, reason, key, setting)

    @property
    def place(self) -> str:
        """The text that names it in fixups.yaml, such as "Deployment/web:DB_HOST"."""
        return self._places()[0]

    def is_listed(self, globs: Iterable[str]) -> bool:
        """Say whether one of the `globs` matches its place, its object or a field above it."""
        return any(
            place == glob or any(fnmatchcase(place, glob + end) for end in ("", ":*", "/*"))
            for glob in globs
            for place in self._places()
        )

    def decision(self, mentions: Mentions) -> MentionDefault:
        """Return what the user has decided about a mention in this place."""
        if self.is_listed(mentions.keep):
            return "keep"
        return "update" if self.is_listed(mentions.update) else mentions.default

    def _places(self) -> list[str]:
        resource = self.resource
        objects = [f"{resource.kind}/{resource.original_identity.name}", str(resource)]
        fields = [f":{self.setting}"] if _SHOWN_NAME.fullmatch(self.setting) else []
        fields.append(f":{kube.pointer(self.path)}" if self.path else "")
        return [name + field for name in objects for field in fields]


class UndecidedError(TransformError):
    """A run cannot go on without decisions. The message ends in the lines that would make them."""

    def __str__(self) -> str:
        problem, _, lines = self.message.partition("\n")
        first = TransformError(problem, transform=self.transform)
        return f"{first}\n{harmless_lines(lines)}"


def is_listed(resource: Resource, globs: Iterable[str]) -> bool:
    """Say whether one of the `globs` matches the `Kind/name` of a `resource`."""
    return Question(resource, (), "", "").is_listed(globs)


def refuse_undecided(questions: Sequence[Question]) -> None:
    """Raise one error that lists all the `questions`, if there are any."""
    by_key: dict[str, dict[str, Question]] = {}
    for question in questions:
        by_key.setdefault(question.key, {}).setdefault(question.place, question)
    if not by_key:
        return
    count = sum(map(len, by_key.values()))
    problem = "1 place needs" if count == 1 else f"{count} places need"
    problem += " a decision. Check these lines, and add them to fixups.yaml"
    if "keepMentions" in by_key:
        problem += " (--mentions update or --mentions keep decides all mentions at once)"
    lines = [f"{problem}:"]
    for key, by_place in by_key.items():
        lines.append(f"{key}:  # {_ALTERNATIVES[key]}")
        lines += map(_as_list_item, by_place.values())
    raise UndecidedError("\n".join(lines))


def _as_list_item(question: Question) -> str:
    item = write({"places": [one_line(question.place)]}).partition("\n")[2].strip()
    file, line = question.resource.origin.file, question.resource.origin.line
    where = f" ({file}:{line})" if file and line else ""
    return f"  {item}  # {one_line(question.reason + where)}"
