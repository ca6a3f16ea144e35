"""Finds where one object names or selects another."""
