"""Rules about the fields of an object."""

from manifest_fixups import analysis
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, mend_with, rule


@rule("invalid-type", "error", mend_with("a patch"))
def invalid_type(survey: Survey) -> Problems:
    """With `--types`: a built-in object does not fit the kubernetes client's model."""
    return ((r, problem) for r in survey.manifest for problem in analysis.model_misfits(r))


@rule("unknown-field", "warning", mend_with("a patch"))
def unknown_field(survey: Survey) -> Problems:
    """With `--types`: a field is misspelt, or newer than the kubernetes client's model."""
    for resource in survey.manifest:
        for path in analysis.unknown_fields(resource):
            yield resource, f"{path} is no field of a {resource.kind}"
