"""With any --jobs and --cache, the output is what plain helmfile would print now.

HELMFILE_SEEDS=100 makes it a long run, as `make shortcuts` does.
"""

import os
import random

import pytest
from helmfiles import World
from repositories import serving
from support import cli, execute, need, output_of

import manifest_fixups as mf

SEEDS = int(os.environ.get("HELMFILE_SEEDS", 4))
ROUNDS = 3


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_changing_helmfile_renders_as_under_plain_helmfile(tmp_path, helm, seed):
    need("helmfile")
    rng = random.Random(f"{seed} {helm.endswith('helm3/bin/helm')}")
    with serving(tmp_path / "served") as server:
        world = World(rng, tmp_path, server.url, helm)
        for _ in range(ROUNDS):
            environment = ["-e", rng.choice(["staging", "staging", "prod"])]
            flags = [f"--jobs={rng.randint(1, 4)}", "--sync-plan", "--create-namespaces"]
            flags += [f"--cache={tmp_path}/cache"] if rng.random() < 0.8 else []
            plain = render(
                world, execute, "helmfile", "-q", "--sequential-helmfiles", "template", *environment
            )
            assert render(world, cli, "helmfile", *flags, "--", *environment) == plain
            world.change_something()


def render(world, run, *arguments):
    """Each object's name and data in order, and the hooks that ran."""
    world.hook_log.write_text("")
    changed_by_hooks = world.folder / "plain/files/build"
    before = changed_by_hooks.read_text()
    env = {
        "PATH": os.path.dirname(world.helm) + os.pathsep + os.environ["PATH"],
        **dict.fromkeys(("HELM_CACHE_HOME", "HELM_CONFIG_HOME"), world.root / "helm"),
    }
    manifest = mf.loads(output_of(run(*arguments, cwd=world.folder, env=env, timeout=180)))
    changed_by_hooks.write_text(before)
    objects = [(each.identity, each.get("data")) for each in manifest.select(kind="ConfigMap")]
    assert objects
    return objects, sorted(world.hook_log.read_text().splitlines())
