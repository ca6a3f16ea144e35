"""Run helmfile, Helm or kustomize, or read a folder, and get a Manifest.

This is the one place that starts processes. `env` is added to this process's environment, where
None removes a variable, and `timeout` is in seconds.
"""

from manifest_fixups.render._folder import folder
from manifest_fixups.render._helm import chart
from manifest_fixups.render._helmfile import helmfile
from manifest_fixups.render._kustomize import kustomize

__all__ = ["chart", "folder", "helmfile", "kustomize"]
