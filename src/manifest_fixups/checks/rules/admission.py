"""Rules about the admission that a repository itself sets up."""

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonPath
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Fault, Problems, Severity, mend_with, rule
from manifest_fixups.kube._admission.pod_security import enforced_by, violations


@rule("pod-security", "error", mend_with("a pods"))
def pod_security(survey: Survey) -> Problems:
    """A pod breaks the level that its Namespace enforces, or else that of `--pod-security`."""
    for resource in survey:
        if not (kube.is_workload(resource.group_kind) or resource.kind == "Rollout"):
            continue
        home = survey.namespace_of(resource) or ""
        declared = survey.known_namespaces.get(home)
        level, pinned = enforced_by(declared.labels if declared else {})
        level = level or (survey.pod_security if home != "kube-system" else None)
        body, minor = survey.body(resource), min(pinned, survey.kube_minor or pinned)
        for pod in kube.pod_spec_paths(body) if level else ():
            if found := list(dict(violations(body, pod, str(level), minor)).items()):
                (path, words), others = found[0], dict.fromkeys(_field(p) for p, _ in found[1:])
                more = f", and it also objects to {', '.join(others)}" if others else ""
                yield resource, f"{kube.pointer(path)} {words} at the {level} level{more}", path


def _field(path: JsonPath) -> str:
    return next(step for step in reversed(path) if isinstance(step, str))


@rule("admission-policy", "error", mend_with("a patch"))
def admission_policy(survey: Survey) -> Problems:
    """A policy denies an object. If it only warns, or denies the object's pods, it is a warning."""
    for each in {(d.resource.key, *d[1:]): d for d in analysis.denials(survey)}.values():
        if each.words is None:
            survey.unchecked[f"objects that the policy {each.policy} needs a cluster for"] += 1
        else:
            subject = "its pods break" if each.is_of_pods else "breaks"
            severity: Severity = "error" if each.is_enforced and not each.is_of_pods else "warning"
            yield Fault(
                each.resource, f"{subject} the policy {each.policy} ({each.words})", (), severity
            )
