"""Renders the Argo CD Applications of a repository, and reviews a change to them."""
