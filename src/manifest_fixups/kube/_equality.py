"""Equality as Kubernetes sees it."""

from manifest_fixups._json import same

__all__ = ["same"]
