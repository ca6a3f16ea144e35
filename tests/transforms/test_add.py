import pytest
from support import fixed, obj, stream, write_tree

import manifest_fixups as mf


def test_add_skips_an_equal_object_and_refuses_a_different_one(tmp_path):
    write_tree(tmp_path, {"a.yaml": stream(obj("Secret", "a", type="x"), obj("Secret", "b"))})
    chain = (
        mf.InjectNamespace("n1"),
        mf.Add(tmp_path, namespace="n1"),
        mf.InjectNamespace("n1"),
        mf.StampInstance("i"),
    )
    result = fixed([obj("Secret", "a", type="x"), obj("Secret", "b", "elsewhere")], *chain)
    assert [(r.name, r.namespace) for r in result] == [("a", "n1"), ("b", "elsewhere"), ("b", "n1")]
    with pytest.raises(mf.TransformError, match=r"a\.yaml:2: Secret/a: Add: .* differs"):
        fixed([obj("Secret", "a", type="y")], *chain)
