"""Finds pods, their containers' flags, and images."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .finding import (
        CONTAINER_LISTS,
        containers,
        containers_of,
        has_pods_out_of_sight,
        is_workload,
        may_hold_pods,
        operator_makes_pods,
        operator_pod_fields,
        pod_places,
        pod_spec_paths,
        pod_specs,
        pod_templates,
    )
    from .image_lookalikes import ImageMention, image_mentions, may_mention_images
    from .image_names import ImageName, is_unreadable_image, registry_prefix
    from .image_places import ImageField, image_fields, images
    from .operators import POLICY_GROUPS, WITH_VALUES
    from .texts import Text, flags_of, has_encoded_texts, texts_of
else:
    __getattr__, __dir__ = lazy_exports(__name__)
