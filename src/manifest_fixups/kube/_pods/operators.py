"""What the shape of an operator's object does not tell about its pods and images."""

from manifest_fixups.kube._api.kinds import Kind


def _kinds(group: str, names: str) -> list[Kind]:
    return [(group, name) for name in names.split()]


# An operator makes pods from each of these, even where the object shows no sign of that.
MAKE_PODS = frozenset(
    (
        *_kinds("monitoring.coreos.com", "Alertmanager Prometheus PrometheusAgent ThanosRuler"),
        *_kinds("argoproj.io", "ClusterWorkflowTemplate CronWorkflow Workflow WorkflowTemplate"),
        *_kinds("argoproj.io", "EventSource Sensor"),
        *_kinds("tekton.dev", "ClusterTask Pipeline PipelineRun StepAction Task TaskRun"),
        *_kinds("kafka.strimzi.io", "Kafka KafkaBridge KafkaConnect KafkaMirrorMaker2"),
        *_kinds("k8s.mariadb.com", "MariaDB MaxScale"),
        *_kinds("opentelemetry.io", "Instrumentation OpenTelemetryCollector"),
        *_kinds("pkg.crossplane.io", "Configuration Function Provider"),
        ("postgresql.cnpg.io", "Cluster"),
        ("acid.zalan.do", "postgresql"),
        ("elasticsearch.k8s.elastic.co", "Elasticsearch"),
        ("kibana.k8s.elastic.co", "Kibana"),
        ("beat.k8s.elastic.co", "Beat"),
        ("agent.k8s.elastic.co", "Agent"),
        ("rabbitmq.com", "RabbitmqCluster"),
        ("k8s.keycloak.org", "Keycloak"),
        ("ceph.rook.io", "CephCluster"),
    )
)
# The pods in these groups' objects are patterns to compare pods with, and nothing runs them.
POLICY_GROUPS = ("kyverno.io", "gatekeeper.sh")
# These hold a chart's values, whose fields mean whatever that chart says.
WITH_VALUES = (
    *_kinds("argoproj.io", "Application ApplicationSet"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
)
# In these groups an image is a machine's disk, or a repository to watch.
OTHER_IMAGES = (
    *("cluster.x-k8s.io", "upbound.io", "crossplane.io", "cnrm.cloud.google.com", "k8s.aws"),
    *("metal3.io", "machine.openshift.io", "image.toolkit.fluxcd.io"),
)
# The key of these images does not say what they are.
ODD_IMAGES = dict.fromkeys(
    _kinds("pkg.crossplane.io", "Configuration Function Provider"), ("spec", "package")
)
