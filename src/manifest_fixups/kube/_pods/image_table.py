"""Where well-known operators' kinds name images, outside any list of containers."""

_WORKFLOW_TEMPLATE = ("container/image", "script/image", "sidecars/*/image")
_TEKTON_TASK = ("steps/*/image", "sidecars/*/image", "stepTemplate/image")


def _below(prefixes: tuple[str, ...], paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{prefix}/{path}" for prefix in prefixes for path in paths)


def _workflow(spec: str) -> tuple[str, ...]:
    inline = ("templates/*/dag/tasks/*/inline", "templates/*/steps/*/*/inline")
    return _below(_below((spec,), ("templates/*", "templateDefaults", *inline)), _WORKFLOW_TEMPLATE)


def _pipeline(spec: str) -> tuple[str, ...]:
    return _below((f"{spec}/tasks/*/taskSpec", f"{spec}/finally/*/taskSpec"), _TEKTON_TASK)


def _each(group: str, kinds: str, *paths: str) -> dict[tuple[str, str], tuple[str, ...]]:
    return {(group, kind): paths for kind in kinds.split()}


# In a path, "*" is every item of a list.
IMAGE_PATHS = {
    **_each(
        "monitoring.coreos.com",
        "Alertmanager Prometheus PrometheusAgent ThanosRuler",
        *_below(("spec", "spec/thanos"), ("image", "baseImage")),
    ),
    **_each("argoproj.io", "ClusterWorkflowTemplate Workflow WorkflowTemplate", *_workflow("spec")),
    **_each("argoproj.io", "CronWorkflow", *_workflow("spec/workflowSpec")),
    **_each("argoproj.io", "EventSource Sensor", "spec/template/container/image"),
    **_each("tekton.dev", "ClusterTask Task", *_below(("spec",), _TEKTON_TASK)),
    **_each("tekton.dev", "TaskRun", *_below(("spec/taskSpec",), _TEKTON_TASK)),
    **_each("tekton.dev", "Pipeline", *_pipeline("spec")),
    **_each("tekton.dev", "PipelineRun", *_pipeline("spec/pipelineSpec")),
    **_each("tekton.dev", "StepAction", "spec/image"),
    **_each("postgresql.cnpg.io", "Cluster", "spec/imageName"),
    **_each("postgresql.cnpg.io", "ClusterImageCatalog ImageCatalog", "spec/images/*/image"),
    **_each("acid.zalan.do", "postgresql", "spec/dockerImage", "spec/sidecars/*/image"),
    **_each(
        "kafka.strimzi.io",
        "Kafka",
        *_below(("spec",), ("kafka/image", "zookeeper/image", "cruiseControl/image")),
        *_below(("spec",), ("kafkaExporter/image", "entityOperator/topicOperator/image")),
        "spec/entityOperator/userOperator/image",
    ),
    **_each("kafka.strimzi.io", "KafkaBridge KafkaConnect KafkaMirrorMaker2", "spec/image"),
    **_each("elasticsearch.k8s.elastic.co", "Elasticsearch", "spec/image"),
    **_each("kibana.k8s.elastic.co", "Kibana", "spec/image"),
    **_each("beat.k8s.elastic.co", "Beat", "spec/image"),
    **_each("agent.k8s.elastic.co", "Agent", "spec/image"),
    **_each("rabbitmq.com", "RabbitmqCluster", "spec/image"),
    **_each("k8s.keycloak.org", "Keycloak", "spec/image"),
    **_each("k8s.mariadb.com", "MariaDB MaxScale", "spec/image"),
    **_each("ceph.rook.io", "CephCluster", "spec/cephVersion/image"),
    **_each(
        "opentelemetry.io", "OpenTelemetryCollector", "spec/image", "spec/targetAllocator/image"
    ),
    **_each(
        "opentelemetry.io",
        "Instrumentation",
        *(f"spec/{language}/image" for language in ("java", "nodejs", "python", "dotnet", "go")),
    ),
    **_each("pkg.crossplane.io", "Configuration Function Provider", "spec/package"),
}
