from lifecycle import account_with_role, in_wave, job, webhook_for
from support import crd, deployment, obj, survey_of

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
