"""`review` beside a real Argo CD that merges the same changes. `make merges` tries many."""

import json
import os
import random
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import gitops
import live_argocd
import pytest
from merge_stories import Story
from support import cli, obj

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("merges")]

REFRESH = "argocd.argoproj.io/refresh"
FEW = ["drops an object", "drops an app", "misspells a project", "adds an excluded kind"]


@pytest.fixture(scope="module")
def argocd(may_run_argocd):
    with tempfile.TemporaryDirectory() as folder, live_argocd.running(Path(folder), {}) as live:
        live.start_generating()
        yield live


class State(NamedTuple):
    """What the cluster has of one story: the labels of its `objects` by uid, and so on."""

    objects: dict
    claims: set
    failing: set


def observe(argocd):
    """Return each story's state, and whether Argo CD is still at work."""
    states, is_busy = defaultdict(lambda: State({}, set(), set())), False
    for found in argocd.get("-A", "pvc,configmaps,services")["items"]:
        metadata = found["metadata"]
        if "deletionTimestamp" not in metadata and metadata["namespace"].endswith(("-x", "-y")):
            state = states[metadata["namespace"].partition("-")[0]]
            state.objects[metadata["uid"]] = metadata.get("labels")
            if found["kind"] == "PersistentVolumeClaim":
                state.claims.add(metadata["uid"])
    for found in argocd.get("-nargocd", "applications,applicationsets")["items"]:
        metadata, status = found["metadata"], found.get("status", {})
        phase = status.get("operationState", {}).get("phase")
        conditions = (c for c in status.get("conditions", ()) if c.get("status") != "False")
        has_failed = phase in ("Failed", "Error") and status["sync"]["status"] != "Synced"
        if has_failed or any("Error" in condition["type"] for condition in conditions):
            states[metadata["name"].partition("-")[0]].failing.add(metadata["name"])
        is_busy |= phase == "Running" or REFRESH in metadata.get("annotations", {})
    return dict(states), is_busy


def at_rest(argocd, first=()):
    """Refresh the `first` apps, and then all until that changes nothing. Return the states."""
    states, chosen = None, list(first) or ["--all"]
    for _ in range(10):
        annotate = ("annotate", "-nargocd", "--overwrite")
        # An app may be deleted meanwhile.
        argocd.kubectl(*annotate, "applications", *chosen, f"{REFRESH}=normal", check=False)
        again = "argocd.argoproj.io/application-set-refresh=true"
        argocd.kubectl(*annotate, "applicationsets", "--all", again, check=False)
        deadline, is_busy = time.monotonic() + 60, True
        while is_busy and time.monotonic() < deadline:
            time.sleep(3)
            latest, is_busy = observe(argocd)
        if latest == states:
            break
        states, chosen = latest, ["--all"]
    return latest


def verdicts(story, old, new, done):
    """Return whether `review` was right, for each question that applies to a story."""
    apps = json.loads(done.stdout)["apps"]
    warns_of_loss = any(change["loses"] for app in apps for change in app["changes"])
    is_lost = bool(old.claims - new.claims)
    questions = {
        "losses foreseen": (is_lost, warns_of_loss),
        "failures foreseen": (new.failing, done.returncode == 1),
        "changes seen": (old.objects != new.objects, bool(apps)),
        "calm merges passed": (
            not (is_lost or new.failing or story.is_a_race),
            not (warns_of_loss or done.returncode),
        ),
    }
    return {question: is_right for question, (applies, is_right) in questions.items() if applies}


def test_review_foresees_what_argo_cd_does_with_a_merge(argocd):
    seed, count = int(os.environ.get("SEED", 1)), int(os.environ.get("MERGES", 0))
    stories = {}
    for number in range(count or len(FEW)):
        name, rng = f"s{number}", random.Random(f"{seed} {number}")
        stories[name] = story = Story(name, f"{live_argocd.GIT_URL}/{name}.git", rng)
        gitops.commit(argocd.repositories / f"{name}.git", story.files(), story.url)
        argocd.apply(obj("Namespace", f"{name}-x"), obj("Namespace", f"{name}-y"), story.root())

    def has_started():
        nonlocal old
        old = at_rest(argocd)
        return [(len(s.claims), s.failing) for s in old.values()] == [(2, set())] * len(stories)

    old, reviews = {}, {}
    live_argocd.wait_for(has_started, seconds=600)
    for number, (name, story) in enumerate(stories.items()):
        for what in [None] * story.rng.choice([1, 1, 2]) if count else [FEW[number]]:
            story.change(what)
        folder = gitops.commit(argocd.repositories / f"{name}.git", story.files())
        reviews[name] = cli("review", "--base=main~1", "--format=json", cwd=folder)
    # On a busy machine, Argo CD can seem to be at rest before it has begun.
    for _ in range(3):
        new = at_rest(argocd, [f"{name}-root" for name in stories])
        said = {n: verdicts(story, old[n], new[n], reviews[n]) for n, story in stories.items()}
        if not (wrong := [name for name, answers in said.items() if not all(answers.values())]):
            break
    asked = Counter(question for answers in said.values() for question in answers)
    print(f"{len(stories) - len(wrong)} of {len(stories)} merges are right: {dict(asked)}")
    assert not wrong, "\n".join(f"{n} {stories[n].told}: {said[n]} {new[n].failing}" for n in wrong)
    assert len(asked) == 4
