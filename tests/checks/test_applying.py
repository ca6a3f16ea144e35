"""What `check` says of a sync, under each way of applying."""

import pytest
from lifecycle import job, webhook_for
from support import cli, crd, deployment, fixed, obj, output_of, refusal_of, stream, write_tree
from sync_stories import (
    OPTIONS,
    SERVER_SIDE,
    STORIES,
    autoscaler,
    claim,
    hook,
    marked,
    mounting,
    reading,
    stateful_set,
    twice_set,
    with_spec,
)

import manifest_fixups as mf


def said(objects, weights=("error", "warning"), **options):
    manifest = objects if isinstance(objects, mf.Manifest) else mf.Manifest(objects)
    found = mf.check(manifest, namespace="default", **options)
    return [each.rule for each in found if each.severity in weights]


@pytest.mark.parametrize("name", STORIES)
def test_a_story_is_foreseen_by_its_rule_alone_and_the_plan_does_it_no_harm(name):
    story = STORIES[name]
    expected = [story.rule] if story.rule else []
    assert said(story.objects, sync_options=story.options) == expected
    planned = fixed(story.objects, mf.SyncPlan(sync_options=story.options))
    assert said(planned, sync_options=story.options) == ([] if story.plan_mends else expected)


def test_the_order_of_files_matters_to_kubectl_alone():
    objects = [obj("shop.example/v1/Late", "a"), crd("Late")]
    found = [said(objects, applied_by=tool) for tool in ("argocd", "helm", "kubectl")]
    assert found == [[], [], ["ahead-of-definition"]]


@pytest.mark.parametrize(
    ("folder", "found"), [("crds", []), ("templates", ["ahead-of-definition"])]
)
def test_helm_needs_a_crd_in_the_crds_folder(folder, found):
    text = stream(crd("Pool")).replace("---\n", f"---\n# Source: shop/{folder}/pool.yaml\n")
    assert (
        said(mf.loads(text + stream(obj("shop.example/v1/Pool", "a"))), applied_by="helm") == found
    )


def test_helm_waits_for_hooks_alone():
    assert said(STORIES["hook-needs-account"].objects, applied_by="helm") == ["needed-earlier"]
    for name in ("claim-ahead-of-user", "suspended-job-awaited", "crd-with-zero"):
        assert said(STORIES[name].objects, applied_by="helm") == []


def test_an_objects_own_option_wins_over_the_apps():
    assert said([marked(twice_set(), OPTIONS, "ServerSideApply=true")]) == ["repeated-item"]
    for option in ("ServerSideApply=false", "Replace=true"):
        assert said([marked(twice_set(), OPTIONS, option)], sync_options=SERVER_SIDE) == []


def test_a_dry_run_on_the_server_knows_its_defaults():
    options = [*SERVER_SIDE, "ServerSideDiff=true"]
    assert said([stateful_set()], sync_options=options) == []


@pytest.mark.parametrize(
    "script",
    [
        ["kubectl", "create", "secret", "tls", "login", "--cert=a", "--key=b"],
        ["sh", "-c", "openssl rand -hex 9 >k\nkubectl create secret generic 'login' --from-file=k"],
    ],
)
def test_a_workload_that_waits_for_a_later_hook_is_a_deadlock(script):
    objects = [deployment(**reading("login")), job("certs", "post-install", args=script)]
    assert said(objects) == ["needed-earlier"]
    assert said(fixed(objects, mf.SyncPlan())) == []


def test_a_hook_that_only_reads_the_secret_is_not_its_maker():
    reader = job("report", "post-install", args=["kubectl", "create", "login"], **reading("login"))
    assert said([deployment(**reading("login")), reader]) == []


def test_a_pod_that_waits_for_a_later_job_is_a_deadlock():
    waiter = {"name": "a", "image": "a", "args": ["kubectl", "wait", "--for=x", "job/migrate"]}
    objects = [deployment(initContainers=[waiter]), job("migrate", "post-upgrade")]
    assert said(objects) == ["needed-earlier"]


def test_a_webhook_is_a_warning_only_where_it_is_in_force_first():
    for name, found in (("a", []), ("z", ["needed-earlier"])):
        pool = obj("shop.example/v1/Pool", name)
        assert said([*webhook_for("pools", "default"), crd("Pool"), pool]) == found


def test_a_claim_that_is_remade_or_a_hook_loses_its_data():
    remade = marked(claim(), OPTIONS, "Replace=true,Force=true")
    assert said([remade, deployment(**mounting())]) == ["wiped-at-sync"]
    assert "wiped-at-sync" in said([hook(claim()), job("a", "pre-install", **mounting())])
    once = [hook(obj("Namespace", "hub"), "pre-install")]
    assert said(once, applied_by="helm") == []


def test_a_stateful_set_uses_the_claim_of_its_own_name():
    assert said([claim("v-db-0"), stateful_set(), job("a", "post-install")]) == []


def test_replicas_that_the_autoscaler_cannot_change_are_no_finding():
    assert said([with_spec(deployment(), replicas=5), autoscaler(least=5)]) == []


def test_options_come_from_flags_or_from_the_file(tmp_path):
    write_tree(tmp_path, {"f.yaml": {"appliedBy": "kubectl", "syncOptions": list(SERVER_SIDE)}})
    given = {"stdin": stream(twice_set()), "cwd": tmp_path}
    assert output_of(cli("check", "-n", "default", **given)) == ""
    assert "[repeated-item]" in output_of(cli("check", "-n", "default", "--hints", **given))
    for flags in (["--sync-option", SERVER_SIDE[0]], ["--config", "f.yaml"]):
        assert cli("check", "-n", "default", *flags, **given).returncode == 1
    for option, words in (("ServerSideAply=true", "did you mean"), ("Replace=True", "true, false")):
        assert words in refusal_of(cli("check", "--sync-option", option, **given), 2)


def test_helm_3_cannot_create_a_hook_that_is_still_there():
    left = [marked(hook(obj("ConfigMap", "a")), "helm.sh/hook-delete-policy", "hook-failed")]
    assert said(left, applied_by="helm") == ["hook-left-behind"]
    assert said(left, applied_by="helm", sync_options=SERVER_SIDE) == said(left) == []


def test_helm_runs_no_upgrade_hook_at_a_first_install():
    objects = [obj("ServiceAccount", "app"), job("a", "pre-upgrade", serviceAccountName="app")]
    assert said(objects) == ["needed-earlier"]
    assert said(objects, applied_by="helm") == []


def test_a_hook_that_stays_clashes_with_its_ordinary_twin():
    twins = [hook(obj("Secret", "a")), obj("Secret", "a")]
    assert said(twins, applied_by="helm") == ["duplicate-object"]
    marked(twins[0], "helm.sh/hook-delete-policy", "hook-succeeded")
    assert (said(twins), said(twins, applied_by="helm")) == (["duplicate-object"], [])
