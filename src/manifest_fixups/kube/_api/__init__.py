"""Kinds, names, scopes, selectors, quantities, and a Secret's content."""
