"""Writes YAML: new nodes, and splices into existing text."""
