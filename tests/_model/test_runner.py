from concurrent.futures import ThreadPoolExecutor
from functools import reduce

from support import EXAMPLES, FIXTURES, obj, write_tree

import manifest_fixups as mf


def test_threads_share_transforms_and_a_manifest():
    chain, manifest = (
        mf.load_config(FIXTURES / "config-v1/fixups.yaml"),
        mf.load(EXAMPLES / "rendered.yaml"),
    )

    def work(number):
        return mf.dumps(manifest.apply(*chain, mf.StampInstance(f"app-{number}")))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(64))) == list(map(work, range(64)))


def test_nothing_rides_on_a_manifest_between_steps(tmp_path):
    subjects = [{"kind": "ServiceAccount", "name": "a", "namespace": "old"}]
    binding = obj("rbac.authorization.k8s.io/v1/ClusterRoleBinding", "b", subjects=subjects)
    inject, add = (
        mf.InjectNamespace("new", override=True),
        mf.Add(write_tree(tmp_path, {"b.yaml": binding})),
    )
    manifest = mf.Manifest([obj("ServiceAccount", "a", "old")])
    assert manifest.apply(inject, add, inject) == manifest.apply(inject).apply(add).apply(inject)


def test_a_configurations_steps_can_be_applied_one_by_one():
    chain = mf.load_config(FIXTURES / "config-v1/fixups.yaml")
    manifest = mf.load(EXAMPLES / "rendered.yaml")
    assert mf.dumps(reduce(mf.Manifest.apply, chain, manifest)) == mf.dumps(manifest.apply(*chain))
