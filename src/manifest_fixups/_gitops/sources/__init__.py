"""Builds the Source for each entry of an Application's `sources`, and plans its render."""
