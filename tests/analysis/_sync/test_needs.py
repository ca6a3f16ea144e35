import pytest
from lifecycle import account_with_role, in_wave, job, webhook_for
from support import crd, deployment, obj, survey_of, turn_of

import manifest_fixups as mf


def pairs(needs):
    return {(str(each.resource), str(each.needed)) for each in needs}


def test_a_pod_needs_its_account_and_that_accounts_rights():
    survey = survey_of([job("j", serviceAccountName="a"), *account_with_role("a")], "shop")
    assert pairs(mf.analysis.needs(survey)) == {
        ("Job/j", "ServiceAccount/a"),
        ("Job/j", "RoleBinding/a"),
        ("Job/j", "Role/a"),
    }
    assert list(mf.analysis.unmet_needs(survey)) == []


def test_an_optional_reference_is_no_need():
    volumes = [{"name": "v", "configMap": {"name": "c", "optional": True}}]
    survey = survey_of([deployment(volumes=volumes), in_wave(obj("ConfigMap", "c"), 1)], "shop")
    assert mf.analysis.needs(survey) == []


def test_what_a_later_wave_brings_is_unmet_and_the_plan_pulls_it_forward():
    volumes = [{"name": "v", "configMap": {"name": "c"}}]
    survey = survey_of([deployment(volumes=volumes), in_wave(obj("ConfigMap", "c"), 3)], "shop")
    assert pairs(mf.analysis.unmet_needs(survey)) == {("Deployment/web", "ConfigMap/c")}
    [shift] = mf.analysis.sync_plan(survey)
    assert (str(shift.resource), str(shift.turn)) == ("ConfigMap/c", "Sync wave 0")


def test_a_guarded_object_needs_the_webhooks_workload_to_be_healthy_first():
    cart = obj("shop.example/v1/Cart", "c")
    survey = survey_of([crd("Cart"), *webhook_for("carts", "shop"), cart], "shop")
    assert ("Cart/c", "Deployment/guard") in pairs(mf.analysis.unmet_needs(survey))
    assert [(str(s.resource), s.turn.wave) for s in mf.analysis.sync_plan(survey)] == [
        ("Cart/c", 1)
    ]


def test_a_webhook_that_may_fail_guards_nothing():
    guard = webhook_for("carts", "shop", failurePolicy="Ignore")
    survey = survey_of([crd("Cart"), *guard, obj("shop.example/v1/Cart", "c")], "shop")
    assert list(mf.analysis.unmet_needs(survey)) == []


def with_a_database(command, kind="StatefulSet", events="post-install,pre-upgrade"):
    service = obj("Service", "db", spec={"selector": {"app": "db"}, "ports": [{"port": 5432}]})
    migration = job("migrate", events, args=command)
    return mf.Manifest([service, deployment("db") | {"kind": kind}, deployment(), migration])


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", "until nc -z db 5432; do sleep 1; done"],
        ["pg_isready", "-h", "db"],
        ["migrate", "--url=postgres://app:x@db.shop.svc:5432/shop"],
        ["migrate", "--url=postgres://db/shop"],
    ],
)
def test_a_migration_gets_its_database_and_stays_ahead_of_the_app(command):
    planned = with_a_database(command).apply(mf.SyncPlan())
    turns = {str(each): turn_of(each) for each in planned}
    assert max(turns["StatefulSet/db"], turns["Service/db"]) <= turns["Job/migrate"]
    assert turns["Job/migrate"] < turns["Deployment/web"]


@pytest.mark.parametrize(
    "container",
    [
        *(
            {"env": [{"name": name, "value": "db"}]}
            for name in ("DB_HOSTNAME", "DB_SERVER", "DB_ADDR")
        ),
        {"args": ["--server=db"]},
        {"args": ["db-0.db.$(NAMESPACE).svc"]},
        {"args": ["$(DB_SERVICE_HOST)"]},
        {"envFrom": [{"configMapRef": {"name": "settings"}}]},
    ],
)
def test_every_address_that_a_rename_updates_is_a_need_too(container):
    manifest = with_a_database([])
    manifest.add(obj("ConfigMap", "settings", data={"DB_HOST": "db"}))
    with manifest.one(kind="Job").edit() as body:
        body["spec"]["template"]["spec"]["containers"][0] |= container
    renamed = manifest.apply(mf.Rename({"kind": "Service"}, name="moved"))
    user = "ConfigMap" if "envFrom" in container else "Job"
    assert "moved" in renamed.one(kind=user).text.lower()
    assert ("Job/migrate", "StatefulSet/db") in pairs(mf.analysis.needs(survey_of(manifest)))


def test_a_name_that_is_no_stores_address_is_no_need():
    for manifest in (
        with_a_database(["rake", "db", "migrate"]),
        with_a_database(["migrate", "--host=db.abc.rds.example.com", "db.example:5432"]),
        with_a_database(["echo", "db:8080"]),
        with_a_database(["curl", "db:5432"], "Deployment"),
    ):
        assert list(mf.analysis.unmet_needs(survey_of(manifest))) == []


def test_a_backup_stays_ahead_of_its_database_and_gets_a_warning():
    manifest = with_a_database(["pg_dump", "-h", "db"], events="pre-upgrade")
    assert mf.dumps(manifest.apply(mf.SyncPlan())) == mf.dumps(manifest)
    [found] = [each for each in mf.check(manifest, namespace="a") if each.severity == "warning"]
    assert (found.rule, found.remedy) == ("needed-earlier", "have that applied earlier")
