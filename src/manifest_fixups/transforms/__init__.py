"""The built-in steps: a file for a simple one, and a folder for one with helpers."""
