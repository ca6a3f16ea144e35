import pytest
from previews import HOST, production, role, unique_things
from support import (
    EXAMPLES,
    cli,
    crd,
    deployment,
    fixed,
    obj,
    output_of,
    refusal_of,
    stream,
    write_tree,
)
from sync_stories import with_container

import manifest_fixups as mf
from manifest_fixups import testing

STEP = mf.Preview("pr-7")
COPYING = mf.Preview("pr-7", copy=["*"], share=["*"], mentions=mf.Mentions("keep"))


@pytest.fixture(scope="module")
def preview():
    return fixed(production(), STEP)


def test_it_shares_nothing_and_names_what_it_leaves_out(preview):
    assert not unique_things(preview) & unique_things(mf.Manifest(production()))
    assert {each.resource.partition("/")[0] for each in preview.warnings} == {
        *("CustomResourceDefinition", "ValidatingWebhookConfiguration", "PersistentVolume", "Job")
    }
    assert [each for each in mf.check(preview) if each.severity != "hint"] == []


def test_references_follow_the_prefix(preview):
    binding = preview.one(kind="ClusterRoleBinding")
    assert (binding.name, binding.get("roleRef", "name")) == ("pr-7-shop", "pr-7-shop")
    assert binding.get("subjects", 0, "namespace") == "pr-7"
    assert (
        preview.one(kind="Deployment", name="web").get(
            "spec", "template", "spec", "priorityClassName"
        )
        == "pr-7-shop"
    )
    assert preview.one(namespace="kube-system").name == "pr-7-shop-dns"


def test_it_is_no_default_and_joins_no_role_of_the_cluster(preview):
    text = mf.dumps(preview)
    assert not any(
        word in text for word in ("globalDefault", "is-default-class", "aggregate-to", "Prune")
    )
    selector = preview.one(kind="ClusterRole", name="pr-7-shop").get(
        "aggregationRule", "clusterRoleSelectors", 0
    )
    part = preview.one(name="pr-7-shop-part")
    assert selector["matchLabels"] == part.labels == {"pr-7.shop.example/part": "yes"}
    assert [(each["resources"], each["verbs"]) for each in part.get("rules")] == [
        (["pods"], ["get", "patch"]),
        (["apiservices"], ["get"]),
    ]


def test_it_has_its_own_hosts_addresses_and_volume(preview):
    assert preview.one(kind="Ingress").get("spec", "tls", 0, "hosts") == [
        f"pr-7-{HOST}",
        "*.example.com",
    ]
    assert preview.one(name="urls").get("data") == {
        "self": f"https://pr-7-{HOST}/a",
        "in": "http://web.pr-7/a",
    }
    assert preview.one(kind="Service", name="web").get("spec") == {
        "type": "NodePort",
        "ports": [{"port": 80}],
    }
    assert preview.one(kind="PersistentVolumeClaim").get("spec").keys() == {
        "accessModes",
        "resources",
    }


@pytest.mark.parametrize(
    ("type_", "spec_for", "old", "new"),
    [
        (
            "gateway.networking.k8s.io/v1/HTTPRoute",
            lambda h: {"hostnames": [h]},
            "*.a.example",
            "*.pr-7.a.example",
        ),
        ("route.openshift.io/v1/Route", lambda h: {"host": h}, "example.com", "pr-7.example.com"),
        (
            "traefik.io/v1alpha1/IngressRoute",
            lambda h: {"routes": [{"match": f"Host(`{h}`) && Path(`/a.b`)"}]},
            HOST,
            f"pr-7-{HOST}",
        ),
        (
            "cert-manager.io/v1/Certificate",
            lambda h: {"dnsNames": [h, "a.b.svc"], "secretName": HOST},
            HOST,
            f"pr-7-{HOST}",
        ),
        *(
            ("route.openshift.io/v1/Route", lambda h: {"host": h}, host, f"pr-7.{host}")
            for host in ("shop.co.uk", "shop.me.uk", "shop.gouv.fr", "shop.github.io")
        ),
        (
            "grafana.example/v1/Grafana",
            lambda h: {
                "ingress": {"spec": {"rules": [{"host": h}]}},
                "smtp": {"host": "a.b.example"},
            },
            HOST,
            f"pr-7-{HOST}",
        ),
        (
            "login.example/v1/Keycloak",
            lambda h: {"hostname": {"hostname": h}},
            HOST,
            f"pr-7-{HOST}",
        ),
        (
            "externaldns.k8s.io/v1alpha1/DNSEndpoint",
            lambda h: {"endpoints": [{"dnsName": h}]},
            "_dmarc.example.com",
            "pr-7-_dmarc.example.com",
        ),
        ("networking.k8s.io/v1/Ingress", lambda h: {"rules": [{"host": h}]}, "", "pr-7.invalid"),
    ],
)
def test_hosts_of_other_kinds(type_, spec_for, old, new):
    result = fixed([obj(type_, "a", "prod", spec=spec_for(old))], COPYING)
    assert result.one(name="a").get("spec") == spec_for(new)


@pytest.mark.parametrize(
    ("homes", "new"),
    [
        (["a", None], ["pr-7", "pr-7"]),
        (["a", "pr-7"], ["pr-7", "pr-7"]),
        (["a", "default"], ["pr-7-a", "pr-7-default"]),
    ],
)
def test_namespaces(homes, new):
    result = fixed([obj("Secret", f"s{n}", home) for n, home in enumerate(homes)], STEP)
    assert [each.namespace for each in result.select(kind="Secret")] == new
    assert {each.name for each in result.select(kind="Namespace")} == set(new)


@pytest.mark.parametrize("home", [None, "pr-7"])
def test_an_address_of_production_follows_in_a_chart_that_was_rendered_elsewhere(home):
    objects = [obj("Service", "db", home), obj("ConfigMap", "a", home, data={"a": "db.prod.svc"})]
    assert fixed(objects, STEP).one(name="a").get("data", "a") == "db.pr-7.svc"


def test_a_name_that_has_the_prefix_already_still_changes():
    assert (
        fixed([obj("scheduling.k8s.io/v1/PriorityClass", "pr-7-a")], STEP).one().name
        == "pr-7-pr-7-a"
    )


def test_what_is_ambiguous_or_unsafe_is_refused():
    text = stream(*(obj("Secret", "s", home) for home in ("a", "b", None)))
    assert "-n" in refusal_of(cli("--preview", "pr-7", stdin=text))
    assert "cannot be default" in refusal_of(cli("--preview", "default", stdin=text), 2)
    assert "no object" in refusal_of(cli("--preview", "pr-7", stdin=stream(crd("Pot"))))


def test_the_flag_the_key_and_the_parameter_agree(tmp_path):
    write_tree(tmp_path, {"app/all.yaml": stream(*production()), "f.yaml": {"preview": "pr-7"}})
    flag, key = (
        output_of(cli(*given, "-f", "app", cwd=tmp_path))
        for given in (["--preview=pr-7"], ["--config=f.yaml"])
    )
    plugin = testing.run_cmp(
        EXAMPLES / "argocd/plugin.yaml",
        tmp_path / "app",
        namespace="pr-7",
        parameters={"preview": "pr-7"},
    )
    assert flag == key and unique_things(plugin.manifest) == unique_things(mf.loads(flag))


def test_no_public_chart_shares_anything_with_its_preview(corpus):
    for path in corpus:
        original = mf.load(path).apply(mf.InjectNamespace("apps"))
        assert not unique_things(original) & unique_things(original.apply(COPYING)), path.name


def spec_in_preview(type_, spec):
    result = fixed([obj(type_, "a", "prod", spec=spec)], STEP)
    return result.one(name="a").get("spec"), [each.message for each in result.warnings]


BACKEND = {"service": {"name": "web", "port": {"number": 80}}}
SHARED = {"parentRefs": [{"name": "public", "namespace": "infra"}]}
EVERY_PATH = {"paths": [{"path": "/", "pathType": "Prefix", "backend": BACKEND}]}


@pytest.mark.parametrize(
    ("type_", "old", "new"),
    [
        (
            "networking.k8s.io/v1/Ingress",
            {"defaultBackend": BACKEND},
            {"rules": [{"host": "pr-7.invalid", "http": EVERY_PATH}]},
        ),
        (
            "networking.istio.io/v1/VirtualService",
            {"gateways": ["infra/public"], "hosts": ["*"]},
            {"gateways": ["infra/public"], "hosts": ["pr-7.invalid"]},
        ),
        ("gateway.networking.k8s.io/v1/TLSRoute", SHARED, SHARED | {"hostnames": ["pr-7.invalid"]}),
        (
            "getambassador.io/v3alpha1/Mapping",
            {"hostname": "*", "service": "web"},
            {"hostname": "pr-7.invalid", "service": "web"},
        ),
        *(
            (f"traefik.io/v1alpha1/{kind}", {"routes": [{"match": a}]}, {"routes": [{"match": b}]})
            for kind, a, b in (
                ("IngressRouteTCP", "HostSNI(`*`)", "HostSNI(`pr-7.invalid`)"),
                (
                    "IngressRoute",
                    "HostRegexp(`a||b`)",
                    "Host(`pr-7.invalid`) && HostRegexp(`a||b`)",
                ),
                (
                    "IngressRoute",
                    f"Host(`{HOST}`) && (Path(`/a`) || Path(`/b`)) || Path(`/c`)",
                    f"Host(`pr-7-{HOST}`) && (Path(`/a`) || Path(`/b`))"
                    " || Host(`pr-7.invalid`) && Path(`/c`)",
                ),
            )
        ),
    ],
)
def test_a_rule_for_every_host_is_confined(type_, old, new):
    spec, warnings = spec_in_preview(type_, old)
    assert spec == new and any("answered for every host" in each for each in warnings)


def test_a_gateway_loses_its_fixed_address():
    spec = {"gatewayClassName": "a", "addresses": [{"value": "192.0.2.4"}]}
    assert spec_in_preview("gateway.networking.k8s.io/v1/Gateway", spec)[0] == {
        "gatewayClassName": "a"
    }


def test_a_wildcard_for_the_resources_of_a_shared_group_is_withdrawn():
    rule = {"apiGroups": ["apiextensions.k8s.io"], "resources": ["*"], "verbs": ["*"]}
    [left] = fixed([role("a", rules=[rule])], STEP).one().get("rules")
    assert left == rule | {"verbs": ["get", "list", "watch"]}


def test_no_selector_in_kube_system_reaches_the_other_copy():
    def service(name, app):
        return obj("Service", name, "kube-system", spec={"selector": {"app": app}})

    objects = [deployment("agent", "kube-system"), service("own", "agent"), service("dns", "dns")]
    workload, own, other = fixed(objects, STEP)
    assert workload.get("spec") == deployment("pr-7-agent")["spec"]
    assert [each.get("spec", "selector", "app") for each in (own, other)] == ["pr-7-agent", "dns"]


def test_a_label_that_names_the_namespace_changes_with_its_selectors():
    def objects(home):
        labels = {"name": home, "istio.io/rev": "prod"}
        peer = {
            "namespaceSelector": {"matchLabels": labels},
            "podSelector": {"matchLabels": {"name": "prod"}},
        }
        policy = obj(
            "networking.k8s.io/v1/NetworkPolicy", "a", home, spec={"ingress": [{"from": [peer]}]}
        )
        return [obj("Namespace", home, labels=labels), policy]

    (namespace, policy), expected = fixed(objects("prod"), COPYING), objects("pr-7")
    assert namespace.labels == expected[0]["metadata"]["labels"]
    assert policy.get("spec") == expected[1]["spec"]


def test_a_controller_of_the_preview_serves_its_own_class_alone():
    def class_of(name):
        return obj(
            "networking.k8s.io/v1/IngressClass", name, spec={"controller": f"a.example/{name}"}
        )

    controller = with_container(
        deployment("web", "prod"), args=["--controller-class=a.example/own"]
    )
    result = fixed([controller, class_of("own"), class_of("other")], STEP)
    assert result.one(name="web")["spec.template.spec.containers[0].args"] == [
        "--controller-class=a.example/own-pr-7"
    ]
    assert [each["spec.controller"] for each in result.select(kind="IngressClass")] == [
        "a.example/own-pr-7",
        "a.example/other",
    ]


def test_a_claimed_host_changes_in_any_settings():
    def settings(host):
        return {
            "IMAGE_BASE_URL": f"https://{host}/img",
            "nginx.conf": f"server_name {host}; root /srv/{HOST};",
            "cors.json": f'{{"origins": ["{host}"], "from": "info@{HOST}"}}',
            "image": f"{HOST}/web:1",
            "run.sh": f"cat {HOST}; java -Ds3.bucket={HOST}",
        }

    mapping = obj("serving.knative.dev/v1beta1/DomainMapping", HOST, "prod")
    result = fixed([mapping, obj("ConfigMap", "a", "prod", data=settings(HOST))], STEP)
    assert result.one(kind="DomainMapping").name == f"pr-7-{HOST}"
    assert result.one(name="a").get("data") == settings(f"pr-7-{HOST}")


def test_the_previews_own_selectors_follow_its_pods_in_kube_system():
    def selectors(app):
        by_term = {"matchExpressions": [{"key": "app", "operator": "In", "values": [app]}]}
        system = {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}
        peers = [
            {"namespaceSelector": system, "podSelector": {"matchLabels": {"app": app}}},
            {"podSelector": {"matchLabels": {"app": "agent"}}},
        ]
        return [
            obj("policy/v1/PodDisruptionBudget", "a", "kube-system", spec={"selector": by_term}),
            obj(
                "networking.k8s.io/v1/NetworkPolicy", "a", "prod", spec={"egress": [{"to": peers}]}
            ),
        ]

    result = list(fixed([deployment("agent", "kube-system"), *selectors("agent")], STEP))[-2:]
    assert [each.get("spec") for each in result] == [e["spec"] for e in selectors("pr-7-agent")]


def test_a_policy_claims_no_host():
    spec = {"ingress": [{"toPorts": [{"rules": {"http": [{"host": "api.partner.example"}]}}]}]}
    assert spec_in_preview("cilium.io/v2/CiliumNetworkPolicy", spec) == (spec, [])


def copied(*bodies):
    return fixed([deployment(namespace="prod"), *bodies], COPYING)


def test_its_namespace_is_declared():
    assert copied().one(kind="Namespace").api_version == "v1"


@pytest.mark.parametrize(
    ("kind", "fields", "path"),
    [
        (
            "scheduling.k8s.io/v1/PriorityClass",
            {"value": 1, "globalDefault": True},
            "globalDefault",
        ),
        ("route.openshift.io/v1/Route", {"spec": {"subdomain": "a"}}, "spec.subdomain"),
        ("gateway.networking.k8s.io/v1/Gateway", {"spec": {"addresses": [{}]}}, "spec.addresses"),
        ("PersistentVolumeClaim", {"spec": {"volumeName": "a"}}, "spec.volumeName"),
        ("PersistentVolumeClaim", {"spec": {"selector": {"a": "b"}}}, "spec.selector"),
        (
            "PersistentVolumeClaim",
            {"spec": {"volumeName": "a", "storageClassName": ""}},
            "spec.storageClassName",
        ),
        ("Service", {"spec": {"clusterIP": "10.0.0.1"}}, "spec.clusterIP"),
        ("Service", {"spec": {"clusterIPs": ["10.0.0.1"]}}, "spec.clusterIPs"),
    ],
)
def test_what_only_one_object_can_have_is_dropped(kind, fields, path):
    original = obj(kind, "a", None if "Class" in kind else "prod", **fields)
    copy = copied(original).one(kind=original["kind"]).read()
    *parents, key = path.split(".")
    assert key in mf.kube.mapping_at(original, *parents)
    assert key not in mf.kube.mapping_at(copy, *parents)


@pytest.mark.parametrize(
    ("key", "renamed"), [("a.example/to", "pr-7.a.example/to"), ("to", "pr-7/to")]
)
def test_its_roles_aggregate_only_among_themselves(key, renamed):
    kind = "rbac.authorization.k8s.io/v1/ClusterRole"
    selectors = [
        {"matchLabels": {key: "a"}},
        {"matchExpressions": [{"key": key, "operator": "Exists"}]},
    ]
    whole = obj(kind, "whole", aggregationRule={"clusterRoleSelectors": selectors})
    labels = {key: "a", "rbac.authorization.k8s.io/aggregate-to-view": "true", "team": "a"}
    preview = copied(whole, obj(kind, "part", labels=labels))
    assert preview.one(name="pr-7-part").labels == {renamed: "a", "team": "a"}
    assert preview.one(name="pr-7-whole").get("aggregationRule", "clusterRoleSelectors") == [
        {"matchLabels": {renamed: "a"}},
        {"matchExpressions": [{"key": renamed, "operator": "Exists"}]},
    ]


@pytest.mark.parametrize(
    "key", ["destination", "filters", "redirect", "rewrite", "mirror", "upstreams"]
)
def test_a_host_that_requests_go_to_is_not_claimed(key):
    spec = {
        "hosts": ["shop.example.com"],
        "gateways": ["a"],
        "http": [{key: {"host": "api.example.org"}}],
    }
    route = copied(obj("networking.istio.io/v1/VirtualService", "a", "prod", spec=spec)).one(
        name="a"
    )
    assert route.get("spec", "http") == spec["http"] and route.get("spec", "hosts") != spec["hosts"]


@pytest.mark.parametrize(
    ("host", "is_foreign"),
    [("web", False), ("web.prod.svc", False), ("api.example.org", True), ("*", True)],
)
def test_a_route_of_the_mesh_for_anothers_host_stays_in_the_preview(host, is_foreign):
    route = obj("networking.istio.io/v1/VirtualService", "a", "prod", spec={"hosts": [host]})
    preview = fixed([obj("Service", "web", "prod"), route], STEP)
    assert preview.one(name="a").get("spec", "exportTo") == (["."] if is_foreign else None)
