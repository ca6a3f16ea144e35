"""Selectors, their index, and what to say when one misses."""
