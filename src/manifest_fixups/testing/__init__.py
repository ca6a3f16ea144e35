"""A harness for testing charts, helmfiles, plugins and transforms in plain pytest.

The fixtures `render_chart`, `render_notes`, `render_helmfile`, `render_kustomize`,
`render_applications`, `run_cmp` and `manifest_snapshot` need no import.
"""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from manifest_fixups._data import ABSENT as ABSENT
    from manifest_fixups.testing._assertions import (
        assert_passes_check as assert_passes_check,
        assert_same as assert_same,
        assert_transform as assert_transform,
        assert_values as assert_values,
    )
    from manifest_fixups.testing._cmp import CmpResult as CmpResult, run_cmp as run_cmp
    from manifest_fixups.testing._helpers import (
        containers as containers,
        images as images,
        secret_data as secret_data,
    )
    from manifest_fixups.testing._matchers import (
        any_of as any_of,
        contains as contains,
        length as length,
        matches as matches,
        not_ as not_,
        subset as subset,
    )
    from manifest_fixups.testing._snapshots import assert_snapshot as assert_snapshot

_EXPORTS = {
    "_data": "ABSENT",
    "testing._assertions": "assert_passes_check assert_same assert_transform assert_values",
    "testing._cmp": "CmpResult run_cmp",
    "testing._helpers": "containers images secret_data",
    "testing._matchers": "any_of contains length matches not_ subset",
    "testing._snapshots": "assert_snapshot",
}
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
