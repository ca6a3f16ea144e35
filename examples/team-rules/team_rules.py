"""Once this package is installed, `manifest-fixups check` runs its rule too."""

import manifest_fixups as mf


@mf.rule("unpinned-image", "warning", "give it a version or a digest")
def unpinned_image(survey: mf.analysis.Survey):
    for resource in survey:
        for field in mf.kube.image_fields(survey.body(resource)):
            image = mf.kube.ImageName.parse(field.image)
            if image.tag in ("", "latest") and not image.digest:
                yield resource, "runs an image that may change at any time", field.path
