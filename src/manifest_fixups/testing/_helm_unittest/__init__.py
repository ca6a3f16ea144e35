"""Runs the suites of helm-unittest as pytest items."""
