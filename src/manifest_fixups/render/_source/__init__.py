"""Renders one source of an app as Argo CD would, within its repository."""
