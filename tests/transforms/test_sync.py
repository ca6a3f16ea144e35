from support import fixed, obj

import manifest_fixups as mf

SYNC_OPTIONS = "argocd.argoproj.io/sync-options"


def test_sync_options_are_merged_and_waves_are_strings():
    secret = obj("Secret", "s", annotations={SYNC_OPTIONS: "Prune=confirm, Replace=true"})
    [resource] = fixed(
        [secret], mf.SyncOptions("all", ["Delete=false", "Prune=false"]), mf.SyncWave("all", -1)
    )
    assert resource.get("metadata", "annotations") == {
        SYNC_OPTIONS: "Prune=false,Replace=true,Delete=false",
        "argocd.argoproj.io/sync-wave": "-1",
    }
