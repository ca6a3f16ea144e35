"""YAML as text: split, scan, read, emit and splice."""
