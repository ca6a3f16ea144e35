"""Validates objects as the API server would."""

from manifest_fixups.kube._rules.pods import pod_problems

__all__ = ["pod_problems"]
