"""Each entry of the lists by which a preview decides, with the words that it gives."""

import pytest
from lifecycle import RBAC
from support import deployment, fixed, obj
from sync_stories import with_container

import manifest_fixups as mf
from manifest_fixups.transforms.preview import homes, hosts, identities, left_out

STEP = mf.Preview("pr-7")
SAFE = """argoproj.io AnalysisTemplate Rollout; autoscaling.k8s.io VerticalPodAutoscaler;
cert-manager.io Certificate Issuer; cilium.io CiliumNetworkPolicy; gateway.networking.k8s.io BackendTLSPolicy
GRPCRoute Gateway GatewayClass HTTPRoute ListenerSet ReferenceGrant TCPRoute TLSRoute UDPRoute;
getambassador.io Mapping; keda.sh ScaledJob ScaledObject TriggerAuthentication; monitoring.coreos.com
Alertmanager AlertmanagerConfig PodMonitor Probe Prometheus PrometheusAgent PrometheusRule ScrapeConfig
ServiceMonitor ThanosRuler; networking.istio.io DestinationRule Gateway Sidecar VirtualService;
operator.victoriametrics.com VMPodScrape VMRule VMServiceScrape; postgresql.cnpg.io Cluster Pooler;
projectcontour.io HTTPProxy; route.openshift.io Route; security.istio.io AuthorizationPolicy
PeerAuthentication RequestAuthentication; serving.knative.dev DomainMapping Service; traefik.io IngressRoute
IngressRouteTCP Middleware ServersTransport TraefikService"""


def reasons(*objects):
    try:
        mf.Manifest(objects).apply(STEP)
    except mf.TransformError as error:
        return [line.partition("  # ")[2] for line in str(error).splitlines()[2:]]
    return []


def test_the_custom_kinds_that_are_copied_without_a_question():
    for group, *kinds in map(str.split, SAFE.split(";")):
        assert not reasons(*(obj(f"{group}/v1/{kind}", "a", "prod") for kind in kinds))
    shared = {"parentRefs": [{"namespace": "infra"}]}
    assert reasons(obj("gateway.networking.k8s.io/v1/UDPRoute", "a", "prod", spec=shared)) == [
        "a UDPRoute.gateway.networking.k8s.io may own something of the original's"
    ]


def test_the_cluster_wide_kinds_that_a_preview_has_its_own_of():
    kinds = """/Namespace rbac.authorization.k8s.io/ClusterRole rbac.authorization.k8s.io/ClusterRoleBinding
    policy/PodSecurityPolicy scheduling.k8s.io/PriorityClass storage.k8s.io/StorageClass
    storage.k8s.io/VolumeAttributesClass networking.k8s.io/IngressClass node.k8s.io/RuntimeClass
    resource.k8s.io/DeviceClass flowcontrol.apiserver.k8s.io/FlowSchema
    flowcontrol.apiserver.k8s.io/PriorityLevelConfiguration"""
    assert not any(left_out.exists_once(tuple(kind.split("/")), True) for kind in kinds.split())
    preview = fixed(
        [obj("Node", "a"), obj("Namespace", "kube-system"), obj("Secret", "a", "prod")], STEP
    )
    assert [warning.message for warning in preview.warnings] == [
        "is left out of the preview, since the original has to keep it"
    ] * 2


def rule(groups, resources, verbs):
    return {"apiGroups": groups.split(), "resources": resources.split(), "verbs": verbs.split()}


_SHARED = """customresourcedefinitions/status apiservices mutatingwebhookconfigurations
validatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings"""


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (
            rule("*", f"pods {_SHARED}", "*"),
            [rule("*", "pods", "*"), rule("*", _SHARED, "get list watch")],
        ),
        (rule("*", "apiservices", "list patch"), [rule("*", "apiservices", "list")]),
        (rule("*", "apiservices", "get list watch"), [rule("*", "apiservices", "get list watch")]),
        (
            rule(
                "admissionregistration.k8s.io apiextensions.k8s.io apiregistration.k8s.io",
                "*",
                "patch",
            ),
            [],
        ),
        (
            rule("apps apiextensions.k8s.io", "things", "patch"),
            [rule("apps apiextensions.k8s.io", "things", "patch")],
        ),
    ],
)
def test_the_rights_that_are_withdrawn(given, kept):
    other = rule("apps", "deployments", "patch")
    left_out.withdraw_rights(role := {"rules": [other, given]})
    assert role["rules"] == [other, *kept]


@pytest.mark.parametrize(
    ("right", "is_asked"),
    [
        (rule("apiextensions.k8s.io", "customresourcedefinitions", "create"), True),
        (rule("apiextensions.k8s.io", "*", "get list watch"), False),
        (rule("apps", "*", "create"), False),
        (rule("*", "pods", "create"), False),
    ],
)
def test_a_job_is_asked_about_only_if_it_may_write_crds(right, is_asked):
    binding = {
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "a"},
        "subjects": [{"kind": "ServiceAccount", "name": "a", "namespace": "prod"}],
    }
    template = {"spec": {"serviceAccountName": "a", "containers": [{"name": "a", "image": "a"}]}}
    assert (
        reasons(
            obj(f"{RBAC}/v1/ClusterRole", "a", rules=[right]),
            obj(f"{RBAC}/v1/ClusterRoleBinding", "a", **binding),
            obj("ServiceAccount", "a", "prod"),
            obj("batch/v1/Job", "a", "prod", spec={"template": template}),
        )
        == ["its account may change the cluster's CRDs"] * is_asked
    )


def with_variable(name, value):
    return with_container(deployment("app", "prod"), env=[{"name": name, "value": value}])


def mounting(source, key="volumeMounts", **mount):
    return with_container(
        deployment("app", "prod", volumes=[{"name": "a", **source}]),
        **{key: [{"name": "a", **mount}]},
    )


BUCKET, DATABASE, SERVER = (
    "names the original's bucket",
    "is the original's database",
    "leads to a server of the original's",
)
VOLUME = "is a writable volume of the original's"
_OWN_VOLUMES = (
    "configMap secret projected downwardAPI emptyDir ephemeral persistentVolumeClaim image gitRepo"
)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (mounting({"nfs": {}}), VOLUME),
        (mounting({"iscsi": {}}, "volumeDevices"), VOLUME),
        (mounting({"nfs": {"readOnly": True}}), None),
        (mounting({"nfs": {}}, readOnly=True), None),
        (mounting({"nfs": {}}, name="other"), None),
        *((mounting({key: {}}), None) for key in _OWN_VOLUMES.split()),
        (with_variable("S3_BUCKET", "files"), BUCKET),
        (with_variable("BUCKET_NAME", "files"), BUCKET),
        (with_variable("S3_BUCKET", " "), None),
        (with_variable("A", "gs://files"), BUCKET),
        (with_variable("A", "postgres://a.b:c@db.example.com/a"), DATABASE),
        (with_variable("A", "opensearch://one,db.example.com"), DATABASE),
        (with_variable("REDIS_HOST", "db.example.com"), DATABASE),
        (with_variable("DB_DSN", "tcp://db.example.com:1"), DATABASE),
        *(
            (with_variable("A", f"redis://{host}:6379"), None)
            for host in ("127.0.0.1", "0.0.0.0", "db", "db.$(NS).svc", "db.pr-7.svc")
        ),
        (with_variable("A", "https://api.example.com"), None),
        (
            obj("Service", "a", "prod", annotations={"cloud.google.com/neg": '{"name": "a"}'}),
            "names the original's endpoint group",
        ),
        (obj("Service", "a", "prod", annotations={"cloud.google.com/neg": "{}"}), None),
        (obj("Service", "a", "prod", spec={"externalName": "a.example.com"}), SERVER),
        (obj("Endpoints", "a", "prod", subsets=[{"addresses": [{"ip": "10.0.0.1"}]}]), SERVER),
        (
            obj(
                "discovery.k8s.io/v1/EndpointSlice",
                "a",
                "prod",
                endpoints=[{"addresses": ["10.0.0.1"]}],
            ),
            SERVER,
        ),
    ],
)
def test_what_would_be_shared_with_the_original(body, reason):
    assert reasons(body) == [reason] * bool(reason)


HOST = "shop.example.com"


def custom(kind, **spec):
    return obj(f"a.example/v1/{kind}", "a", spec=spec)


@pytest.mark.parametrize(
    ("body", "is_claimed"),
    [
        *(
            (custom("Route", **{key: HOST}), True)
            for key in ("host", "hosts", "hostname", "hostnames", "fqdn", "dnsName")
        ),
        *(
            (custom(kind, host=HOST), True)
            for kind in ("Gateway", "ListenerSet", "HTTPProxy", "DNSEndpoint", "Mapping")
        ),
        *(
            (custom("Route", **{key: {"host": HOST}}), False)
            for key in ("destination", "filters", "redirect", "rewrite", "mirror", "upstreams")
        ),
        *(
            (obj("Service", "a", annotations={f"a.example/{key}": HOST}), True)
            for key in ("hostname", "internal-hostname", "server-alias")
        ),
        (obj("Pod", "a", annotations={"a.example/hostname": HOST}), False),
        (obj("serving.knative.dev/v1/DomainMapping", HOST), True),
        (custom("Certificate", commonName=HOST), True),
        (
            custom(
                "Certificate",
                dnsNames=[HOST, "*.example.com", "a.b.svc", "localhost", "10.0.0.1", "short"],
            ),
            True,
        ),
        (custom("Certificate", host=HOST), False),
        (custom("Gateway", hosts=["*.example.com", f"prod/{HOST}", "*"]), True),
        (custom("ListenerSet", hostname="*.example.com"), False),
        (custom("Ingress", tls=[{"hosts": ["*.example.com"]}]), False),
        (
            custom(
                "IngressRouteTCP", routes=[{"match": f"HostSNI(`{HOST}`) && Path(`a.example.com`)"}]
            ),
            True,
        ),
        (custom("Keycloak", hostname={"hostname": HOST}), True),
        (custom("Grafana", ingress={"host": HOST}), True),
        (custom("Grafana", host=HOST, hostname="a"), False),
        (custom("VirtualService", hosts=[HOST], gateways=["public"]), True),
        (custom("VirtualService", hosts=[HOST], gateways=["mesh"]), False),
    ],
)
def test_where_a_host_is_claimed(body, is_claimed):
    may_claim = hosts.may_claim_hosts(mf.Resource.from_dict(body))
    assert list(hosts.claimed_hosts(body) if may_claim else ()) == [HOST] * is_claimed


@pytest.mark.parametrize(
    ("key", "value", "is_called"),
    [
        ("a", HOST, True),
        ("a", f'peer = "{HOST}"', True),
        ("a", f"peer = '{HOST}'", True),
        ("a", f"see {HOST} first", False),
        ("bucket", HOST, False),
        ("a", f'Bucket = "{HOST}"', False),
        ("name", HOST, False),
        ("secretName", HOST, False),
        ("sideImage", f"{HOST}:5000/a", False),
        ("imageUrl", f"https://{HOST}/a", True),
    ],
)
def test_where_a_claimed_host_is_called(key, value, is_called):
    body = obj("a.example/v1/A", "a", labels={"a": HOST}, spec={key: value})
    hosts.rename_hosts(body, {HOST}, "pr-7")
    renamed = value.replace(HOST, f"pr-7-{HOST}") if is_called else value
    assert body == obj("a.example/v1/A", "a", labels={"a": HOST}, spec={key: renamed})


SHARED = {"parentRefs": [{"namespace": "infra"}]}


@pytest.mark.parametrize(
    ("kind", "spec", "change"),
    [
        *((kind, SHARED, {"hostnames": ["h"]}) for kind in ("HTTPRoute", "GRPCRoute", "TLSRoute")),
        ("HTTPRoute", SHARED | {"hostnames": [HOST]}, {}),
        ("HTTPRoute", {"parentRefs": [{"namespace": "prod"}, {}]}, {}),
        ("VirtualService", {"gateways": ["a"], "hosts": ["*"]}, {"hosts": ["h"]}),
        ("VirtualService", {"hosts": ["*"]}, {}),
        ("Mapping", {"service": "a"}, {"hostname": "h"}),
        ("Mapping", {"service": "a", "hostname": "*"}, {"hostname": "h"}),
        ("Mapping", {"service": "a", "hostname": HOST}, {}),
        ("Mapping", {"service": "a", "host": HOST}, {}),
        ("Mapping", {}, {}),
        (
            "IngressRouteTCP",
            {"routes": [{"match": "ALPN(`a`) || HostSNI(`*`)"}]},
            {"routes": [{"match": "HostSNI(`h`) && ALPN(`a`) || HostSNI(`h`)"}]},
        ),
        (
            "IngressRoute",
            {"routes": [{"match": "(A(`||`) || B()) && !Host(`a`)"}]},
            {"routes": [{"match": "Host(`h`) && (A(`||`) || B()) && !Host(`a`)"}]},
        ),
    ],
)
def test_which_rules_answer_for_every_host(kind, spec, change):
    body = mf.plain_data(obj(f"a.example/v1/{kind}", "a", "prod", spec=spec))
    assert (hosts.confine_catch_all(body, "h"), body["spec"]) == (bool(change), spec | change)


_UNIQUE = """a/loadBalancerIPs a/load-balancer-ipv4 a/load-balancer-name lbipam.cilium.io/ips a/azure-pip-name
a/eip-allocations a/private-ipv4-addresses a/global-static-ip-name a/ip-addresses a/dns-label-name
a/is-default-class load-balancer.hetzner.cloud/name tailscale.com/hostname"""
_ADDRESSES = {
    "healthCheckNodePort": 1,
    "loadBalancerIP": "a",
    "externalIPs": ["a"],
    "clusterIP": "a",
    "clusterIPs": ["a"],
}


@pytest.mark.parametrize(
    ("kind", "fields", "kept"),
    [
        ("Service", {"spec": _ADDRESSES | {"ports": [{"nodePort": 1}]}}, {"spec": {"ports": [{}]}}),
        (
            "Service",
            {"spec": {"clusterIP": "None", "clusterIPs": ["None"], "nodePort": {"a": 1}}},
            None,
        ),
        (
            "Service",
            {"metadata": {"annotations": dict.fromkeys([*_UNIQUE.split(), "a"], "")}},
            {"metadata": {"annotations": {"a": ""}}},
        ),
        *((kind, {"data": {"nodePort": "1"}}, None) for kind in ("ConfigMap", "Secret")),
        (
            "PersistentVolumeClaim",
            {"spec": {"volumeName": "a", "storageClassName": ""}},
            {"spec": {}},
        ),
        ("PersistentVolumeClaim", {"spec": {"storageClassName": ""}}, None),
        (
            "StatefulSet",
            {
                "spec": {
                    "volumeClaimTemplates": [{"spec": {"selector": {}, "storageClassName": "a"}}]
                }
            },
            {"spec": {"volumeClaimTemplates": [{"spec": {"storageClassName": "a"}}]}},
        ),
        ("Route", {"spec": {"subdomain": "a", "addresses": ["a"]}}, {"spec": {"addresses": ["a"]}}),
        ("Gateway", {"spec": {"subdomain": "a", "addresses": ["a"]}}, {"spec": {"subdomain": "a"}}),
        ("PriorityClass", {"globalDefault": True}, {}),
        *((kind, {"spec": {}}, None) for kind in ("Route", "Gateway", "PriorityClass")),
    ],
)
def test_the_fields_that_only_one_object_can_have(kind, fields, kept):
    identities.drop_unique_fields(body := mf.plain_data({"kind": kind, **fields}))
    assert body == {"kind": kind, **(fields if kept is None else kept)}


def test_a_gateway_class_gets_a_controller_of_its_own():
    name = "a.example/gateway"
    objects = [obj("gateway.networking.k8s.io/v1/GatewayClass", "a", spec={"controllerName": name})]
    preview = fixed([*objects, with_variable("CONTROLLER", name)], STEP)
    assert preview.one(kind="GatewayClass")["spec.controllerName"] == f"{name}-pr-7"
    assert (
        preview.one(kind="Deployment")["spec.template.spec.containers[0].env[0].value"]
        == f"{name}-pr-7"
    )


def test_a_selector_with_expressions_follows_a_namespaces_label():
    def policy(value):
        terms = [
            {"key": key, "operator": "In", "values": [text]}
            for key, text in (("a.example/namespace", value), ("tier", "prod"))
        ]
        return {"ingress": [{"from": [{"namespaceSelector": {"matchExpressions": terms}}]}]}

    space = obj("Namespace", "prod", labels={"a.example/namespace": "prod", "tier": "prod"})
    step = mf.Preview("pr-7", mentions=mf.Mentions("keep"))
    preview = fixed(
        [space, obj("networking.k8s.io/v1/NetworkPolicy", "a", "prod", spec=policy("prod"))], step
    )
    assert preview.one(kind="Namespace").labels == {"a.example/namespace": "pr-7", "tier": "prod"}
    assert preview.one(kind="NetworkPolicy")["spec"] == policy("pr-7")


@pytest.mark.parametrize(
    ("type_", "home", "length"),
    [
        ("batch/v1/CronJob", "kube-system", 52),
        ("ConfigMap", "kube-system", 63),
        (f"{RBAC}/v1/ClusterRole", None, 253),
    ],
)
def test_a_prefixed_name_fits_its_kind(type_, home, length):
    for given in (length - 5, length - 4):
        [name] = [found.name for found in fixed([obj(type_, "a" * given, home)], STEP)]
        assert len(name) == length and (name == "pr-7-" + "a" * given) == (given == length - 5)


def test_the_hosts_of_a_preview():
    given = ["*.example.com", "example.com", HOST, "short", "a" * 48 + ".-" + "b" * 20]
    assert [homes.host_in("pr-7", host) for host in given[:4]] == [
        "*.pr-7.example.com",
        "pr-7.example.com",
        f"pr-7-{HOST}",
        "pr-7-short",
    ]
    assert homes.prefixed("pr-7", given[4])[:-8] == "pr-7-" + "a" * 48 + "-"


def test_what_a_preview_says_and_creates():
    catching = obj("networking.k8s.io/v1/Ingress", "a", "prod", spec={"rules": [{}]})
    step = mf.Preview(
        "pr-7", copy=["Thing"], namespace_labels={"a": "b"}, namespace_annotations={"c": "d"}
    )
    preview = mf.Manifest([catching, obj("a.example/v1/Thing", "a")]).apply(step)
    mark = {"manifest-fixups/preview": "pr-7"}
    assert next(iter(preview)).read() == obj(
        "Namespace", "pr-7", labels={"a": "b"}, annotations={"c": "d"} | mark
    )
    assert {warning.message for warning in preview.warnings} >= {
        "gets a prefix, in case it is cluster-wide; pass --namespaced Thing.a.example if it is not",
        "answered for every host, and now does for pr-7.invalid alone; give it a host with a patch",
    }
