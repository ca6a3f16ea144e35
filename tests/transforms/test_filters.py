import pytest
from support import fixed, names, obj

import manifest_fixups as mf


def test_drop_may_miss_and_keep_may_not():
    objects = [obj("Pod", "t", annotations={"helm.sh/hook": "test"}), obj("Secret", "s")]
    assert names(fixed(objects, mf.Drop({"hook": "test"}))) == ["Secret/s"]
    assert names(fixed(objects, mf.Keep({"hook": "*"}))) == ["Pod/t"]
    with pytest.raises(mf.SelectionError):
        fixed(objects, mf.Keep({"kind": "Job"}))
