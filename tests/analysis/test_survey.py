import pytest
from support import crd, deployment, names, obj, stream, survey_of

import manifest_fixups as mf

USES_SECRET = {"volumes": [{"name": "v", "secret": {"secretName": "tls"}}]}


def test_an_object_ends_up_in_its_own_namespace_or_else_the_default():
    survey = survey_of(
        [obj("Secret", "a", "own"), obj("Secret", "b"), obj("Namespace", "c", "stray")], "given"
    )
    assert [survey.namespace_of(each) for each in survey] == ["own", "given", None]


@pytest.mark.parametrize(
    ("other", "provides"),
    [
        (obj("Secret", "tls", "shop"), True),
        (obj("Secret", "tls"), True),
        (obj("Secret", "tls", "elsewhere"), False),
        (obj("ConfigMap", "tls", "shop"), False),
        (obj("bitnami.com/v1alpha1/SealedSecret", "tls", "shop"), True),
        (obj("cert-manager.io/v1/Certificate", "c", "shop", spec={"secretName": "tls"}), True),
        (obj("cert-manager.io/v1/Certificate", "tls", "shop", spec={"secretName": "c"}), False),
    ],
)
def test_a_reference_is_met_by_the_object_or_by_what_makes_it(other, provides):
    survey = survey_of([deployment(namespace="shop", **USES_SECRET), other])
    user, candidate = survey
    [reference] = survey.references(user)
    assert survey.providers(reference) == ([candidate] if provides else [])


def test_an_unreadable_object_has_an_empty_body_and_says_why():
    survey = survey_of(mf.loads(stream(obj("ConfigMap", "c")) + "data: {a: .nan}\n"))
    [resource] = survey
    assert survey.body(resource) == {}
    assert isinstance(survey.read_error(resource), mf.InputError)


def test_the_streams_crd_wins_over_the_clusters():
    ours, theirs = mf.Manifest([crd("Cart")]), mf.Manifest([crd("Cart", "Cluster"), crd("Till")])
    survey = mf.analysis.Survey(ours, mf.Scopes().resolve(ours), crds=list(theirs))
    scopes = {
        kind: each.get("spec", "scope") for (_, kind), each in survey.known_definitions.items()
    }
    assert scopes == {"Cart": "Namespaced", "Till": "Namespaced"}
    assert mf.analysis.schema_of(ours.one(), "v1")["type"] == "object"
    assert mf.analysis.schema_of(ours.one(), "v2") == {}


def test_duplicates_go_by_where_objects_end_up():
    survey = survey_of(
        [obj("Secret", "a"), obj("Secret", "a", "shop"), obj("Service", "a")], "shop"
    )
    assert list(mf.analysis.duplicates(survey)) == []
    found = mf.analysis.duplicates(survey, survey.namespace_of)
    assert names(resource for resource, _ in found) == ["Secret/a"]


@pytest.mark.parametrize(
    ("size", "options", "expected"),
    [(250_000, "", False), (262_000, "", True), (262_000, "Replace=true", False)],
)
def test_what_is_too_big_for_client_side_apply(size, options, expected):
    body = obj(
        "ConfigMap", "c", annotations={mf.kube.SYNC_OPTIONS: options}, data={"a": "x" * size}
    )
    assert mf.analysis.needs_server_side_apply(mf.Resource.from_dict(body)) == expected


def test_a_selector_that_a_new_label_cuts_off_is_named():
    monitor = obj(
        "monitoring.coreos.com/v1/ServiceMonitor",
        "m",
        spec={"selector": {"matchLabels": {"team": "a"}}},
    )
    manifest = mf.Manifest([monitor, obj("Service", "s", labels={"team": "b"})])
    owner, service = manifest
    cut_off = mf.analysis.cut_off_selectors
    assert list(cut_off(manifest, "team", [(service, {"team": "a"})])) == [(owner, service)]
    assert list(cut_off(manifest, "team", [(service, {"team": "c"})])) == []
