"""Rules about the objects that run pods."""

from manifest_fixups import kube
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, fix_with, rule
from manifest_fixups.kube._pods.images import is_unreadable_image

_SELECTOR = ("spec", "selector")
_ADDED_TO_A_JOBS_PODS = ("job-name", "batch.kubernetes.io/job-name")
_SELECTING_KINDS = (
    "DaemonSet",
    "Deployment",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
    "Job",
)


@rule("selector-mismatch", "error", fix_with("a patch"))
def selector_mismatch(survey: Survey) -> Problems:
    """A workload's selector is missing, or does not match its pod template."""
    for resource in survey.manifest:
        if (
            resource.group not in ("", "apps", "batch", "extensions")
            or resource.kind not in _SELECTING_KINDS
        ):
            continue
        spec = survey.body(resource).get("spec")
        selector = kube.mapping_at(spec).get("selector")
        labels = kube.mapping_at(spec, "template", "metadata").get("labels") or {}
        if kube.is_placeholder(repr([selector, labels])) or not kube.mapping_at(spec, "template"):
            continue
        if not selector and resource.api_version == "apps/v1":
            yield resource, "has no selector", _SELECTOR
        strings = {key: value or "" for key, value in kube.mapping_at(labels).items()}
        if resource.kind == "Job" and not kube.mapping_at(spec).get("manualSelector"):
            strings |= dict.fromkeys(_ADDED_TO_A_JOBS_PODS, resource.name)
        for requirement in kube.selector_requirements(selector):
            if not requirement.holds(strings):
                problem = f"its selector does not match its pod template in {requirement.key}"
                yield resource, problem, _SELECTOR


@rule("invalid-image", "warning", "fix it at its source, where a tag of digits needs quotes")
def invalid_image(survey: Survey) -> Problems:
    """The server accepts a container's image, but no kubelet can read its name."""
    for resource in (resource for resource in survey if kube.may_hold_pods(resource.group_kind)):
        body = survey.body(resource)
        for pod in kube.pod_spec_paths(body):
            for field in ("initContainers", "containers"):
                for path, image in kube.values_at(body, (*map(str, pod), field, "*", "image")):
                    if isinstance(image, str) and is_unreadable_image(image):
                        yield resource, f"{kube.pointer(path)} is no valid image name", path
