"""The step that applies patches."""
