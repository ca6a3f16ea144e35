"""Gives git and Helm the mounted credentials, each for its own URL."""
