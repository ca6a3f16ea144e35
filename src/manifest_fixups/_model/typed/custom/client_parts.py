"""Recognises the parts of a pod in a CRD, for which the kubernetes client has models already."""

from collections.abc import Iterator

from manifest_fixups.kube._schema.node import Schema, built_in_type

_PARTS = (
    *("PodTemplateSpec", "PodSpec", "Container", "Volume", "VolumeMount", "EnvVar", "Affinity"),
    *("PodSecurityContext", "SecurityContext", "ResourceRequirements", "Toleration"),
    "TopologySpreadConstraint",
)
_SCALARS = ("string", "integer", "boolean", "number")


def client_class(schema: Schema) -> str | None:
    """The client's name for it, if that model takes all that the schema does."""
    for name in _PARTS:
        theirs = built_in_type(f"core.v1.{name}")
        shared = schema.properties.keys() & theirs.properties.keys()
        # A CRD may be of an older Kubernetes, but a field of its own would be out of reach.
        if len(shared) == len(schema.properties) >= 0.6 * len(theirs.properties):
            if name == "PodTemplateSpec":
                return (
                    "V1PodTemplateSpec"
                    if client_class(schema.child("spec")) == "V1PodSpec"
                    else None
                )
            verdicts = list(_agreements(schema, theirs))
            if False not in verdicts and verdicts.count(None) <= len(verdicts) / 20:
                return f"V1{name}"
    return None


def _agreements(own: Schema, theirs: Schema) -> Iterator[bool | None]:
    """For each field whether the two agree, or None where it is newer than our table."""
    if not theirs.exists:
        yield None
        return
    if own.properties:
        yield bool(theirs.properties) and {*theirs.listed("required")} <= {*own.listed("required")}
        for name in own.properties:
            yield from _agreements(own.child(name), theirs.child(name))
    elif own.type == "array":
        yield theirs.type == "array"
        yield from _agreements(own.items, theirs.items)
    else:
        yield theirs.type == own.type or not (own.type in _SCALARS and theirs.type in _SCALARS)
