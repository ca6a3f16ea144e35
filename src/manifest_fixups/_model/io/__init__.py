"""Loads and dumps manifests: streams, files and folders."""
