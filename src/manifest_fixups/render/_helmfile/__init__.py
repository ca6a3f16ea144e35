"""Renders a helmfile, release by release."""
