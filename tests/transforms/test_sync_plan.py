import pytest
from lifecycle import account_with_role, in_wave, job, webhook_for
from support import cli, crd, deployment, fixed, need, obj, output_of, stream, turn_of, write_tree
from sync_stories import OPTIONS, autoscaler, claim, hook, marked, mounting, reading, with_spec

import manifest_fixups as mf

POOL = [crd("Pool"), obj("shop.example/v1/Pool", "main")]


def planned(*objects):
    """The turn of each object that has moved."""
    before = mf.Manifest(objects).apply(mf.InjectNamespace("shop"))
    after = fixed(mf.dumps(before), mf.SyncPlan())
    hints = [[f for f in mf.check(m) if f.rule == "needed-earlier"] for m in (before, after)]
    turns = [[turn_of(each) for each in m] for m in (before, after)]
    moved = {str(r): str(new) for r, old, new in zip(after, *turns, strict=True) if old != new}
    assert (bool(hints[0]), hints[1]) == (bool(moved), [])
    return moved


def test_a_stream_that_needs_nothing_is_unchanged():
    text = stream(
        *account_with_role("app"), deployment(serviceAccountName="app"), job("a", "pre-install")
    )
    assert mf.dumps(fixed(text, mf.SyncPlan())) == text


def test_a_hook_moves_to_its_account_and_the_hooks_keep_their_order():
    hooks = [
        job("first", "pre-install", 1),
        job("second", "pre-install", 2, serviceAccountName="app"),
        job("third", "pre-install", 3),
    ]
    assert planned(*account_with_role("app"), *hooks, deployment()) == {
        **dict.fromkeys(("ServiceAccount/app", "Role/app", "RoleBinding/app"), "Sync wave -2"),
        "Job/second": "Sync wave -2",
        "Job/third": "Sync wave -1",
    }


def test_a_moved_hook_keeps_its_other_phases():
    objects = [
        obj("ServiceAccount", "app"),
        job("a", "pre-install,pre-delete", serviceAccountName="app"),
    ]
    assert (
        fixed(objects, mf.SyncPlan()).one(kind="Job").annotations[mf.kube.ARGOCD_HOOK]
        == "Sync,PreDelete"
    )


def test_a_hook_that_is_needed_by_an_earlier_one_stays_a_hook():
    account = obj("ServiceAccount", "app", annotations={"helm.sh/hook": "pre-install"})
    assert planned(account, job("a", "pre-install", -5, serviceAccountName="app")) == {
        "ServiceAccount/app": "PreSync wave -5"
    }


def test_what_makes_a_needed_secret_comes_forward():
    made = obj("external-secrets.io/v1/ExternalSecret", "login", spec={})
    user = in_wave(deployment(volumes=[{"name": "a", "secret": {"secretName": "login"}}]), -3)
    assert planned(made, user) == {"ExternalSecret/login": "Sync wave -3"}


def test_a_guarded_object_waits_and_later_waves_stay_later():
    later = in_wave(obj("ConfigMap", "later"), 1)
    assert planned(*webhook_for("pools", "shop"), *POOL, later) == {
        "Pool/main": "Sync wave 1",
        "ConfigMap/later": "Sync wave 2",
    }


@pytest.mark.parametrize(
    "fields",
    [{"failurePolicy": "Ignore"}, {"objectSelector": {"matchLabels": {"a": "b"}}}],
)
def test_a_webhook_that_cannot_refuse_it_delays_nothing(fields):
    assert planned(*webhook_for("pools", "shop", **fields), *POOL) == {}


def test_a_webhook_for_everything_does_not_wait_for_itself():
    guard = webhook_for("*", "shop", group="*", pod={"serviceAccountName": "app"})
    moved = planned(*guard, *account_with_role("app"), *POOL, obj("ConfigMap", "other"))
    assert moved == {"Pool/main": "Sync wave 1", "ConfigMap/other": "Sync wave 1"}


def test_the_hook_that_gives_a_webhook_its_certificate_comes_before_what_is_guarded():
    patcher = job("patch", "post-install", args=["patch", "--webhook-name=guard"])
    assert planned(*webhook_for("pools", "shop"), *POOL, patcher) == {
        "Job/patch": "Sync wave 1",
        "Pool/main": "Sync wave 2",
    }


def test_a_cycle_is_named():
    def needing(name):
        return {"volumes": [{"name": "a", "secret": {"secretName": name}}]}

    objects = [
        *webhook_for("sealedsecrets", "shop", "bitnami.com", "a", pod=needing("x")),
        *webhook_for("externalsecrets", "shop", "external-secrets.io", "b", pod=needing("y")),
        obj("external-secrets.io/v1/ExternalSecret", "x", spec={}),
        obj("bitnami.com/v1alpha1/SealedSecret", "y", spec={}),
    ]
    with pytest.raises(mf.TransformError, match=r"cycle: .*ExternalSecret/x needs \w+/b"):
        mf.Manifest(objects).apply(mf.InjectNamespace("shop"), mf.SyncPlan())


def test_hooks_for_kubectl():
    objects = [
        job("after", "post-upgrade"),
        deployment(),
        job("test", "test"),
        job("late", "pre-install", 10),
        job("early", "pre-install,pre-delete", 9),
        obj("Namespace", "shop"),
    ]
    assert [r.name for r in fixed(objects, mf.Hooks("install"))] == [
        "shop",
        "early",
        "late",
        "web",
        "after",
    ]
    assert [r.name for r in fixed(objects, mf.Hooks("none"))] == ["web", "shop"]


def test_needs_become_waves_through_a_release_that_has_none(tmp_path):
    need("helmfile", "helm")
    contents = {
        "db": [in_wave(obj("ConfigMap", "db"), 3)],
        "seed": [job("seed", "post-install")],
        "web": [
            job("migrate", "pre-install"),
            in_wave(obj("ConfigMap", "early"), -1),
            deployment(),
        ],
    }
    contents["empty"] = []
    needs = {"db": [], "empty": ["db"], "seed": ["empty"], "web": ["seed"]}
    releases = [{"name": n, "namespace": "a", "chart": f"./{n}", "needs": needs[n]} for n in needs]
    write_tree(tmp_path, {"helmfile.yaml": {"releases": releases}})
    for name, objects in contents.items():
        chart = {"apiVersion": "v2", "name": name, "version": "1.0.0"}
        write_tree(tmp_path / name, {"Chart.yaml": chart, "templates/all.yaml": stream(*objects)})
    result = mf.loads(output_of(cli("helmfile", "--sync-plan", cwd=tmp_path)))
    waves = {each.name: turn_of(each).wave for each in result}
    assert waves == {"db": 3, "seed": 0, "migrate": 4, "early": 5, "web": 6}


def test_a_large_object_is_applied_on_the_server():
    large = fixed([obj("ConfigMap", "a", data={"a": "x" * 300_000})], mf.SyncPlan()).one()
    assert mf.kube.sync_options(large.annotations) == ["ServerSideApply=true"]


def test_the_pull_secret_of_an_account_comes_forward():
    account = obj("ServiceAccount", "app", imagePullSecrets=[{"name": "pull"}])
    user = in_wave(deployment(serviceAccountName="app"), -1)
    assert planned(account, obj("Secret", "pull"), user).keys() == {
        "ServiceAccount/app",
        "Secret/pull",
    }


def test_the_token_of_a_secret_store_comes_forward():
    provider = {"vault": {"auth": {"tokenSecretRef": {"name": "token", "key": "a"}}}}
    store = obj("external-secrets.io/v1/SecretStore", "vault", spec={"provider": provider})
    assert planned(obj("Secret", "token"), in_wave(store, -2)) == {"Secret/token": "Sync wave -2"}


def test_the_workload_behind_an_early_api_service_comes_forward():
    spec = {"service": {"name": "guard", "namespace": "shop"}}
    api = obj("apiregistration.k8s.io/v1/APIService", "v1.shop.example", spec=spec)
    moved = planned(*webhook_for("pools", "shop")[:2], in_wave(api, -1))
    assert moved.keys() == {"Service/guard", "Deployment/guard"}


def test_a_workflow_that_is_a_hook_moves_to_its_account():
    marks, spec = {mf.kube.ARGOCD_HOOK: "PreSync"}, {"serviceAccountName": "app"}
    workflow = obj("argoproj.io/v1alpha1/Workflow", "seed", annotations=marks, spec=spec)
    moved = planned(*account_with_role("app"), workflow)
    assert moved.keys() == {"Workflow/seed", "ServiceAccount/app", "Role/app", "RoleBinding/app"}


def test_a_plan_that_would_reorder_the_post_sync_hooks_is_refused():
    def planned_with(weight):
        both = job("both", "pre-install,post-upgrade", 5, serviceAccountName="app")
        objects = [obj("ServiceAccount", "app"), both, job("after", "post-upgrade", weight)]
        return mf.Manifest(objects).apply(mf.SyncPlan())

    assert not planned_with(9).warnings
    with pytest.raises(mf.TransformError, match="its order with Job/after"):
        planned_with(1)


def waves(*objects):
    planned = fixed(objects, mf.InjectNamespace("shop"), mf.SyncPlan())
    return {str(each): turn_of(each).wave for each in planned}


def test_a_claim_an_autoscaler_and_a_route_go_along_with_their_workload():
    volumes = [*mounting()["volumes"], {"name": "s", "secret": {"secretName": "login"}}]
    backend = {"rules": [{"backendRefs": [{"name": "web", "port": 80}]}]}
    found = waves(
        *webhook_for("externalsecrets", "shop", "external-secrets.io"),
        obj("external-secrets.io/v1/ExternalSecret", "login", spec={}),
        *(deployment(volumes=volumes), claim(), autoscaler()),
        obj("Service", "web", spec={"type": "LoadBalancer", "ports": [{"port": 80}]}),
        obj("gateway.networking.k8s.io/v1/HTTPRoute", "web", spec=backend),
    )
    early = {name for name, wave in found.items() if wave == 0}
    assert early == {
        f"{kind}/guard" for kind in ("Deployment", "Service", "ValidatingWebhookConfiguration")
    }


@pytest.mark.parametrize(
    "bystander",
    [
        claim(),
        with_spec(job("idle"), suspend=True),
        with_spec(deployment(), paused=True),
        deployment(**reading("made-for-the-pool")),
        obj("networking.k8s.io/v1/Ingress", "web", spec={}),
    ],
)
def test_what_may_never_be_healthy_is_not_left_in_a_wave_that_is_waited_for(bystander):
    found = waves(*webhook_for("pools", "shop"), *POOL, bystander)
    assert found[f"{bystander['kind']}/{bystander['metadata']['name']}"] == found["Pool/main"] == 1


def test_the_other_workloads_of_a_webhooks_chart_stay_with_it():
    assert (
        waves(*webhook_for("pools", "shop"), *POOL, deployment("injector"))["Deployment/injector"]
        == 0
    )


def test_no_object_gets_an_option_that_the_app_has():
    objects = [obj("ConfigMap", "a", data={"a": "x" * 300_000}), obj("x.example/v1/Tree", "a")]
    options = ["ServerSideApply=true", "SkipDryRunOnMissingResource=true"]
    assert mf.dumps(fixed(objects, mf.SyncPlan(sync_options=options))) == stream(*objects)


def test_a_large_object_with_force_is_not_applied_on_the_server():
    def forced(kind):
        return marked(obj(kind, "a", data={"a": "x" * 300_000}), OPTIONS, "Force=true")

    large = fixed([forced("ConfigMap")], mf.ServerSideLarge()).one()
    assert large.annotations[OPTIONS] == "Force=true,Replace=true"
    with pytest.raises(mf.TransformError, match="refuses Force=true"):
        fixed([forced("x.example/v1/Database")], mf.ServerSideLarge())


@pytest.mark.parametrize("events", ["pre-install", "pre-install,pre-upgrade", "post-install"])
def test_a_claim_that_is_a_helm_hook_becomes_an_object_that_no_sync_deletes(events):
    objects = [hook(claim(), events), job("fill", events, **mounting()), deployment(**mounting())]
    planned = fixed(objects, mf.SyncPlan())
    handling = mf.kube.Applier().handling(
        ("", "PersistentVolumeClaim"), planned.one(name="data").annotations
    )
    assert not (handling.made_anew or handling.pruned or handling.deleted_with_app)
    assert [each.rule for each in mf.check(planned, namespace="a") if each.severity != "hint"] == []


def test_a_claim_that_is_a_hook_of_argo_cd_is_refused():
    data = marked(claim(), "argocd.argoproj.io/hook", "PreSync")
    with pytest.raises(mf.TransformError, match="the data on its volume"):
        mf.Manifest([data, deployment(**mounting())]).apply(mf.SyncPlan())
