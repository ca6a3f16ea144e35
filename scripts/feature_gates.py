"""What the table needs to know of feature gates, and no API server at hand can tell.

The facts are from Kubernetes' `pkg/features/kube_features.go` and the types of `k8s.io/api`.
"""

# Gates that change after the newest server: the release that brings each, and that turns it on.
NEWER_GATES: dict[str, tuple[int, int | None]] = {
    "AtomicWriteVolumeUserFields": (37, None),
    "CSIServiceAccountTokenSecrets": (35, 35),
    "ClusterTrustBundle": (29, 37),
    "ClusterTrustBundleProjection": (29, 37),
    "ContainerRestartRules": (34, 35),
    "DRAConsumableCapacity": (34, 36),
    "DRADeviceBindingConditions": (34, 36),
    "DRADeviceTaintRules": (35, 37),
    "DRADeviceTaints": (33, 36),
    "DRAExtendedResource": (34, 36),
    "DRAPartitionableDevices": (33, 36),
    "EmptyDirVolumeMode": (37, None),
    "EnvFiles": (34, 35),
    "EvictionRequestAPI": (37, None),
    "GRPCContainerProbeTLS": (37, None),
    "GenericWorkload": (35, None),
    "H2CContainerProbe": (37, None),
    "HPAConfigurableTolerance": (33, 35),
    "HPAScaleToZero": (29, 37),
    "HostnameOverride": (34, 35),
    "ImageVolume": (31, 35),
    "MaxUnavailableStatefulSet": (29, 37),
    "MutableCSINodeAllocatableCount": (33, 35),
    "MutablePVNodeAffinity": (35, None),
    "MutablePodResourcesForSuspendedJobs": (35, 36),
    "MutatingAdmissionPolicy": (32, 36),
    "PodCertificateRequest": (34, 37),
    "RelaxedServiceNameValidation": (34, 36),
    "RestartAllContainersOnContainerExits": (35, 36),
    "StatefulSetRecreateStrategy": (37, None),
    "StorageVersionMigrator": (30, 37),
    "StrictIPCIDRValidation": (33, 36),
    "TaintTolerationComparisonOperators": (35, None),
    "UserNamespacesHostNetworkSupport": (35, None),
    "VolumeBindMountOptions": (37, None),
    "VolumeLimitScaling": (35, 37),
    "WorkloadWithJob": (36, None),
}
_WITH_A_USER = (
    "KeyToPath DownwardAPIVolumeFile ServiceAccountTokenProjection ClusterTrustBundleProjection"
    " PodCertificateProjection"
)
# The server drops these fields while their gate is off.
_FIELDS_OF_GATES = {
    "AtomicWriteVolumeUserFields": " ".join(
        [f"{name}.user" for name in _WITH_A_USER.split()]
        + [
            f"{n}VolumeSource.defaultUser"
            for n in ("ConfigMap", "Secret", "DownwardAPI", "Projected")
        ]
    ),
    "CSIServiceAccountTokenSecrets": "CSIDriverSpec.serviceAccountTokenInSecrets",
    "ClusterTrustBundleProjection": "VolumeProjection.clusterTrustBundle",
    "ContainerRestartRules": "Container.restartPolicyRules",
    "ContainerStopSignals": "Lifecycle.stopSignal",
    "CoordinatedLeaderElection": "LeaseSpec.strategy LeaseSpec.preferredHolder",
    "CrossNamespaceVolumeDataSource": "TypedObjectReference.namespace",
    "CustomResourceFieldSelectors": "CustomResourceDefinitionVersion.selectableFields",
    "DRAAdminAccess": "ExactDeviceRequest.adminAccess",
    "DRAConsumableCapacity": (
        "ExactDeviceRequest.capacity DeviceSubRequest.capacity DeviceConstraint.distinctAttribute"
    ),
    "DRADeviceTaints": "ExactDeviceRequest.tolerations DeviceSubRequest.tolerations",
    "DRAExtendedResource": "DeviceClassSpec.extendedResourceName",
    "DRAPrioritizedList": "DeviceRequest.firstAvailable",
    "DynamicResourceAllocation": "PodSpec.resourceClaims ResourceRequirements.claims",
    "EmptyDirVolumeMode": "EmptyDirVolumeSource.mode",
    "EnvFiles": "EnvVarSource.fileKeyRef",
    "EvictionRequestAPI": "PodSpec.evictionResponders",
    "GRPCContainerProbeTLS": "GRPCAction.mode",
    "GenericWorkload": "PodSpec.workloadRef PodSpec.schedulingGroup",
    "H2CContainerProbe": "HTTPGetAction.protocol",
    "HPAConfigurableTolerance": "HPAScalingRules.tolerance",
    "HostnameOverride": "PodSpec.hostnameOverride",
    "ImageVolume": "Volume.image",
    "InPlacePodVerticalScaling": "Container.resizePolicy",
    "JobManagedBy": "JobSpec.managedBy",
    "JobSuccessPolicy": "JobSpec.successPolicy",
    "MatchLabelKeysInPodAffinity": (
        "PodAffinityTerm.matchLabelKeys PodAffinityTerm.mismatchLabelKeys"
    ),
    "MaxUnavailableStatefulSet": "RollingUpdateStatefulSetStrategy.maxUnavailable",
    "MutableCSINodeAllocatableCount": "CSIDriverSpec.nodeAllocatableUpdatePeriodSeconds",
    "PodCertificateRequest": "VolumeProjection.podCertificate",
    "PodLevelResources": "PodSpec.resources",
    "PodLifecycleSleepAction": "LifecycleHandler.sleep",
    "PreferSameTrafficDistribution": "EndpointHints.forNodes",
    "ProcMountType": "SecurityContext.procMount",
    "RecursiveReadOnlyMounts": "VolumeMount.recursiveReadOnly",
    "SELinuxChangePolicy": "PodSecurityContext.seLinuxChangePolicy",
    "ServiceTrafficDistribution": "ServiceSpec.trafficDistribution",
    "SupplementalGroupsPolicy": "PodSecurityContext.supplementalGroupsPolicy",
    "UserNamespacesSupport": "PodSpec.hostUsers",
    "VolumeAttributesClass": (
        "PersistentVolumeClaimSpec.volumeAttributesClassName"
        " PersistentVolumeSpec.volumeAttributesClassName"
    ),
    "VolumeBindMountOptions": "VolumeMount.bindMountOptions",
    "VolumeLimitScaling": "CSIDriverSpec.preventPodSchedulingIfMissing",
    "WorkloadWithJob": "JobSpec.scheduling",
}
GATES_OF_FIELDS = {
    field: gate for gate, fields in _FIELDS_OF_GATES.items() for field in fields.split()
}
