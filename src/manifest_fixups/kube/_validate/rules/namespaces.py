"""Rules for a Namespace. Pod Security's admission, which every cluster has, reads its labels."""

from manifest_fixups.kube._validate import forms
from manifest_fixups.kube._validate.field import Field

_PREFIX = "pod-security.kubernetes.io/"
_MODES = ("enforce", "audit", "warn")
_VERSION = forms.matching(r"latest|v1\.(?:0|[1-9][0-9]*)", "latest, or a version such as v1.34")


def namespace(body: Field) -> None:
    labels = body["metadata"]["labels"]
    for mode in _MODES:
        labels[_PREFIX + mode].one_of("privileged", "baseline", "restricted", even_empty=True)
        labels[f"{_PREFIX}{mode}-version"].fits(_VERSION, even_empty=True)
