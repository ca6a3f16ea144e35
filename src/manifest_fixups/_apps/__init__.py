"""Renders a repository's Argo CD Applications, as Argo CD would and with no cluster."""
