from support import fixed, obj

import manifest_fixups as mf

SYNC_OPTIONS = "argocd.argoproj.io/sync-options"


def test_server_side_large_goes_by_the_size_as_json():
    def options(size, text="x", annotations=None):
        body = obj("ConfigMap", "c", annotations=annotations, data={"a": text * size})
        return fixed([body], mf.ServerSideLarge()).one().annotations.get(SYNC_OPTIONS)

    assert options(250_000) is None
    assert options(262_000) == options(50_000, "<") == "ServerSideApply=true"
    assert (
        options(300_000, annotations={SYNC_OPTIONS: "ServerSideApply=false"})
        == "ServerSideApply=false"
    )
    aliased = f"apiVersion: v1\nkind: A\na: &a {'x' * 100_000}\nb: [*a, *a]\n"
    assert SYNC_OPTIONS in fixed(aliased, mf.ServerSideLarge()).one().annotations
