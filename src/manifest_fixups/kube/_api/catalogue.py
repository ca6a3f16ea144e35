"""The scopes of well-known custom kinds, for streams that hold an object without its CRD."""

CLUSTER = {
    # Argo
    "argoproj.io": "ClusterAnalysisTemplate ClusterWorkflowTemplate",
    # Calico
    "crd.projectcalico.org": "BGPConfiguration BGPFilter BGPPeer BlockAffinity CalicoNodeStatus"
    " ClusterInformation FelixConfiguration GlobalNetworkPolicy GlobalNetworkSet HostEndpoint"
    " IPAMBlock IPAMConfig IPAMHandle IPPool IPReservation KubeControllersConfiguration"
    " StagedGlobalNetworkPolicy Tier",
    "projectcalico.org": "BGPConfiguration BGPFilter BGPPeer BlockAffinity CalicoNodeStatus"
    " ClusterInformation FelixConfiguration GlobalNetworkPolicy GlobalNetworkSet HostEndpoint"
    " IPAMConfiguration IPPool IPReservation KubeControllersConfiguration Profile"
    " StagedGlobalNetworkPolicy Tier",
    "operator.tigera.io": "APIServer GatewayAPI Goldmane ImageSet Installation TigeraStatus"
    " Whisker",
    # cert-manager
    "cert-manager.io": "ClusterIssuer",
    "policy.cert-manager.io": "CertificateRequestPolicy",
    "trust.cert-manager.io": "Bundle",
    "trust-manager.io": "ClusterBundle",
    # Cilium
    "cilium.io": "CiliumBGPAdvertisement CiliumBGPClusterConfig CiliumBGPNodeConfig"
    " CiliumBGPNodeConfigOverride CiliumBGPPeerConfig CiliumBGPPeeringPolicy CiliumCIDRGroup"
    " CiliumClusterwideEnvoyConfig CiliumClusterwideNetworkPolicy CiliumEgressGatewayPolicy"
    " CiliumEndpointSlice CiliumExternalWorkload CiliumIdentity CiliumL2AnnouncementPolicy"
    " CiliumLoadBalancerIPPool CiliumNode CiliumPodIPPool TracingPolicy",
    # Crossplane
    "apiextensions.crossplane.io": "CompositeResourceDefinition Composition CompositionRevision"
    " EnvironmentConfig ManagedResourceActivationPolicy ManagedResourceDefinition Usage",
    "pkg.crossplane.io": "Configuration ConfigurationRevision ControllerConfig"
    " DeploymentRuntimeConfig Function FunctionRevision ImageConfig Lock Provider ProviderRevision",
    "ops.crossplane.io": "CronOperation Operation WatchOperation",
    "protection.crossplane.io": "ClusterUsage",
    "secrets.crossplane.io": "StoreConfig",
    "helm.crossplane.io": "ProviderConfig ProviderConfigUsage Release",
    "kubernetes.crossplane.io": "Object ObservedObjectCollection ProviderConfig"
    " ProviderConfigUsage",
    "aws.m.upbound.io": "ClusterProviderConfig",
    "azure.m.upbound.io": "ClusterProviderConfig",
    "azuread.m.upbound.io": "ClusterProviderConfig",
    "gcp.m.upbound.io": "ClusterProviderConfig",
    "helm.m.crossplane.io": "ClusterProviderConfig",
    "kubernetes.m.crossplane.io": "ClusterProviderConfig",
    # External Secrets
    "external-secrets.io": "ClusterExternalSecret ClusterPushSecret ClusterSecretStore",
    "generators.external-secrets.io": "ClusterGenerator",
    # Gatekeeper
    "templates.gatekeeper.sh": "ConstraintTemplate",
    "mutations.gatekeeper.sh": "Assign AssignImage AssignMetadata ModifySet",
    "expansion.gatekeeper.sh": "ExpansionTemplate",
    "externaldata.gatekeeper.sh": "Provider",
    "syncset.gatekeeper.sh": "SyncSet",
    # Gateway API and network policy API
    "gateway.networking.k8s.io": "GatewayClass",
    "gateway.networking.x-k8s.io": "XMesh",
    "policy.networking.k8s.io": "AdminNetworkPolicy BaselineAdminNetworkPolicy"
    " ClusterNetworkPolicy",
    # Karpenter
    "karpenter.sh": "Machine NodeClaim NodeOverlay NodePool Provisioner",
    "karpenter.k8s.aws": "AWSNodeTemplate EC2NodeClass",
    "karpenter.azure.com": "AKSNodeClass",
    # KEDA
    "keda.sh": "ClusterTriggerAuthentication",
    "eventing.keda.sh": "ClusterCloudEventSource",
    # Kyverno
    "kyverno.io": "ClusterAdmissionReport ClusterBackgroundScanReport ClusterCleanupPolicy"
    " ClusterPolicy GlobalContextEntry",
    "policies.kyverno.io": "DeletingPolicy GeneratingPolicy ImageValidatingPolicy MutatingPolicy"
    " ValidatingPolicy",
    "reports.kyverno.io": "ClusterEphemeralReport",
    "wgpolicyk8s.io": "ClusterPolicyReport",
    # OpenShift
    "authorization.openshift.io": "ClusterRole ClusterRoleBinding",
    "config.openshift.io": "APIServer Authentication Build ClusterImagePolicy ClusterOperator"
    " ClusterVersion Console DNS FeatureGate Image ImageContentPolicy ImageDigestMirrorSet"
    " ImageTagMirrorSet Infrastructure Ingress Network Node OAuth OperatorHub Project Proxy"
    " Scheduler",
    "console.openshift.io": "ConsoleCLIDownload ConsoleExternalLogLink ConsoleLink"
    " ConsoleNotification ConsolePlugin ConsoleQuickStart ConsoleSample ConsoleYAMLSample",
    "helm.openshift.io": "HelmChartRepository",
    "image.openshift.io": "Image ImageSignature",
    "imageregistry.operator.openshift.io": "Config ImagePruner",
    "machineconfiguration.openshift.io": "ContainerRuntimeConfig ControllerConfig KubeletConfig"
    " MachineConfig MachineConfigNode MachineConfigPool MachineOSBuild MachineOSConfig"
    " PinnedImageSet",
    "oauth.openshift.io": "OAuthAccessToken OAuthAuthorizeToken OAuthClient"
    " OAuthClientAuthorization UserOAuthAccessToken",
    "operator.openshift.io": "Authentication CSISnapshotController CloudCredential"
    " ClusterCSIDriver Config Console DNS Etcd ImageContentSourcePolicy InsightsOperator"
    " KubeAPIServer KubeControllerManager KubeScheduler KubeStorageVersionMigrator"
    " MachineConfiguration Network OpenShiftAPIServer OpenShiftControllerManager ServiceCA Storage",
    "operators.coreos.com": "OLMConfig Operator",
    "performance.openshift.io": "PerformanceProfile",
    "project.openshift.io": "Project ProjectRequest",
    "quota.openshift.io": "ClusterResourceQuota",
    "samples.operator.openshift.io": "Config",
    "security.openshift.io": "RangeAllocation SecurityContextConstraints",
    "template.openshift.io": "BrokerTemplateInstance",
    "user.openshift.io": "Group Identity User UserIdentityMapping",
    # Tekton
    "tekton.dev": "ClusterTask",
    "triggers.tekton.dev": "ClusterInterceptor ClusterTriggerBinding",
    "operator.tekton.dev": "ManualApprovalGate OpenShiftPipelinesAsCode TektonAddon TektonChain"
    " TektonConfig TektonDashboard TektonHub TektonInstallerSet TektonPipeline TektonPruner"
    " TektonResult TektonTrigger",
    # Volume snapshots
    "snapshot.storage.k8s.io": "VolumeSnapshotClass VolumeSnapshotContent",
    "groupsnapshot.storage.k8s.io": "VolumeGroupSnapshotClass VolumeGroupSnapshotContent",
    # Others, by the alphabet
    "aquasecurity.github.io": "ClusterComplianceReport ClusterConfigAuditReport",
    "autopilot.k0sproject.io": "ControlNode Plan UpdateConfig",
    "capsule.clastix.io": "CapsuleConfiguration GlobalTenantResource Tenant",
    "cdi.kubevirt.io": "CDI CDIConfig StorageProfile",
    "configuration.konghq.com": "KongClusterPlugin KongLicense KongVault",
    "elbv2.k8s.aws": "IngressClassParams",
    "fluentbit.fluent.io": "ClusterFilter ClusterFluentBitConfig ClusterInput"
    " ClusterMultilineParser ClusterOutput ClusterParser",
    "kueue.x-k8s.io": "AdmissionCheck ClusterQueue Cohort ResourceFlavor Topology"
    " WorkloadPriorityClass",
    "logging.banzaicloud.io": "FluentbitAgent Logging LoggingRoute",
    "nfd.k8s-sigs.io": "NodeFeatureRule",
    "nmstate.io": "NMState NodeNetworkConfigurationPolicy",
    "nvidia.com": "ClusterPolicy NVIDIADriver",
    "postgresql.cnpg.io": "ClusterImageCatalog",
    "tailscale.com": "Connector DNSConfig ProxyClass ProxyGroup Recorder",
    "crd.k8s.amazonaws.com": "ENIConfig",
}

# An unknown kind counts as namespaced anyway. These are here so that they are not unknown.
NAMESPACED = {
    "argoproj.io": "AnalysisRun AnalysisTemplate AppProject Application ApplicationSet"
    " CronWorkflow EventBus EventSource Experiment Rollout Sensor Workflow WorkflowTemplate",
    "cert-manager.io": "Certificate CertificateRequest Issuer",
    "cilium.io": "CiliumEnvoyConfig CiliumLocalRedirectPolicy CiliumNetworkPolicy",
    "crd.projectcalico.org": "NetworkPolicy NetworkSet",
    "projectcalico.org": "NetworkPolicy NetworkSet",
    "config.gatekeeper.sh": "Config",
    "external-secrets.io": "ExternalSecret PushSecret SecretStore",
    "gateway.networking.k8s.io": "BackendTLSPolicy GRPCRoute Gateway HTTPRoute ReferenceGrant"
    " TCPRoute TLSRoute UDPRoute",
    "keda.sh": "ScaledJob ScaledObject TriggerAuthentication",
    "kyverno.io": "CleanupPolicy Policy PolicyException",
    "monitoring.coreos.com": "Alertmanager AlertmanagerConfig PodMonitor Probe Prometheus"
    " PrometheusAgent PrometheusRule ScrapeConfig ServiceMonitor ThanosRuler",
    "logging.banzaicloud.io": "ClusterFlow ClusterOutput Flow Output",
    "route.openshift.io": "Route",
    "snapshot.storage.k8s.io": "VolumeSnapshot",
    "tekton.dev": "Pipeline PipelineRun StepAction Task TaskRun",
    "triggers.tekton.dev": "EventListener Trigger TriggerBinding TriggerTemplate",
}

# Every kind of these groups has a namespace, unless it is listed above.
_OTHERWISE_NAMESPACED = """
    acid.zalan.do acme.cert-manager.io actions.github.com actions.summerwind.dev
    agent.k8s.elastic.co apm.k8s.elastic.co autoscaling.k8s.io barmancloud.cnpg.io
    beat.k8s.elastic.co bitnami.com ceph.rook.io cluster.x-k8s.io
    configuration.konghq.com dragonflydb.io elasticsearch.k8s.elastic.co elbv2.k8s.aws
    extensions.istio.io externaldns.k8s.io flagger.app fluentbit.fluent.io gateway.envoyproxy.io
    generators.external-secrets.io getambassador.io grafana.integreatly.org helm.cattle.io
    helm.toolkit.fluxcd.io image.toolkit.fluxcd.io install.istio.io jaegertracing.io
    k8s.cni.cncf.io k8s.keycloak.org k8s.mariadb.com k8s.nginx.org k8up.io kafka.strimzi.io
    kibana.k8s.elastic.co kubevirt.io kustomize.toolkit.fluxcd.io linkerd.io longhorn.io
    metallb.io minio.min.io mongodbcommunity.mongodb.com monitoring.grafana.com
    notification.toolkit.fluxcd.io onepassword.com opentelemetry.io operator.victoriametrics.com
    operators.coreos.com policy.linkerd.io postgres-operator.crunchydata.com postgresql.cnpg.io
    projectcontour.io psmdb.percona.com pxc.percona.com rabbitmq.com redis.redis.opstreelabs.in
    secrets-store.csi.x-k8s.io secrets.hashicorp.com security.istio.io serving.knative.dev
    eventing.knative.dev source.toolkit.fluxcd.io sparkoperator.k8s.io telemetry.istio.io
    networking.istio.io traefik.containo.us traefik.io upgrade.cattle.io velero.io volsync.backube
"""
OTHERWISE_NAMESPACED = frozenset(_OTHERWISE_NAMESPACED.split())

# Groups whose kinds are generated, by how the group's name ends; true means cluster-scoped.
WHOLE_GROUPS = (
    (".constraints.gatekeeper.sh", True),
    (".m.upbound.io", False),
    (".services.k8s.aws", False),
    (".aws.upbound.io", True),
    (".azure.upbound.io", True),
    (".gcp.upbound.io", True),
    (".aws.crossplane.io", True),
)
