"""The lines of fixups.yaml that a message offers, where a run stops for lack of a setting."""

from manifest_fixups._data import JsonValue
from manifest_fixups._yaml.verified import write

SETTINGS_FILE = "fixups.yaml"


def lines_to_add(**settings: JsonValue) -> str:
    """Return the end of a sentence that asks for these `settings`, and then their lines."""
    return f"add this to {SETTINGS_FILE}:\n{write({'repository': settings}).rstrip()}"


def lines_for_environment(name: str, **settings: JsonValue) -> str:
    return lines_to_add(environments=[{"name": name or "default", **settings}])


def lines_to_skip(app: str) -> str:
    return f"pass --skip-app, or {lines_to_add(skip=[{'app': app, 'reason': 'WHY'}])}"
