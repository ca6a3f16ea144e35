"""Rules for a container."""

import re

from manifest_fixups.kube._validate import common_rules as common, forms
from manifest_fixups.kube._validate.field import INT32_MAX, Field

_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
_IN_FILES = ("metadata.name", "metadata.namespace", "metadata.uid")
_IN_VARIABLES = (
    *(*_IN_FILES, "spec.nodeName", "spec.serviceAccountName", "spec.host"),
    *("status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"),
)
RESOURCE_NAME = forms.Form(
    lambda text: (
        forms.LABEL_KEY.holds(text)
        and ("/" in text or re.fullmatch("cpu|memory|ephemeral-storage|hugepages-.+", text))
    ),
    "cpu, memory, ephemeral-storage, hugepages-SIZE or a name such as example.com/gpu",
)
_RESOURCE_FIELD = forms.matching(
    r"(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)",
    "a resource such as limits.cpu",
)


def container(field: Field, pod: Field, claims: tuple[object, ...], is_init: bool) -> None:
    field["name"].required().fits(forms.DNS_LABEL)
    field["image"].required()
    field["imagePullPolicy"].one_of("Always", "IfNotPresent", "Never")
    field["terminationMessagePolicy"].one_of("File", "FallbackToLogsOnError")
    _restarts(field, is_init)
    _ports(field["ports"], pod)
    for variable in field["env"]:
        _variable(variable)
    for source in field["envFrom"]:
        _variable_name(source["prefix"])
        source.exactly_one("configMapRef", "secretRef")
        for reference in source.given("configMapRef", "secretRef"):
            reference["name"].required().fits(_NAME_OR_PREFIX)
    _mounts(field, pod, claims)
    resources(field["resources"], pod)
    _security_context(field["securityContext"], pod)
    for action in field.given(*_PROBES, "lifecycle"):
        if is_init and field["restartPolicy"].value != "Always":
            action.forbidden("on an init container without restartPolicy: Always")
        elif action.key != "lifecycle":
            _probe(action)
    for handler in field["lifecycle"].given("postStart", "preStop"):
        _handler(handler, "sleep")
        grace = pod["terminationGracePeriodSeconds"]
        for sleep in handler.given("sleep"):
            sleep["seconds"].needs_gate("PodLifecycleSleepActionAllowZero", 0, None)
        if not grace.is_unknown:
            handler["sleep"]["seconds"].between(0, 30 if grace.number is None else grace.number)
    field["resizePolicy"].unique("resourceName")
    for policy in field["resizePolicy"]:
        policy["resourceName"].required().one_of("cpu", "memory")
        policy["restartPolicy"].required().one_of("NotRequired", "RestartContainer")


_NAME_OR_PREFIX = forms.Form(
    lambda text: forms.DNS_NAME.holds(re.sub(".-$", "a", text)), forms.DNS_NAME.words
)


def _ports(ports: Field, pod: Field) -> None:
    ports.unique("name")
    for port in ports:
        port["name"].fits(forms.PORT_NAME)
        number = common.port_number(port["containerPort"].required()).number
        common.protocol(port["protocol"])
        on_host = port["hostPort"].between(0, 65535).number
        if pod["hostNetwork"].value is True and on_host and number and on_host != number:
            port["hostPort"].fail("must equal containerPort when hostNetwork is true")


def _restarts(field: Field, is_init: bool) -> None:
    policy = field["restartPolicy"]
    if policy.value is None or field.cluster.has_gate("ContainerRestartRules"):
        policy.one_of("Always", "Never", "OnFailure", even_empty=True)
    elif not (is_init and policy.value == "Always"):
        if field.cluster.minor >= 34:
            policy.dropped("unless the feature gate ContainerRestartRules is on")
        else:
            policy.fail("may only be Always, in an init container")
    for rule in field["restartPolicyRules"].at_most(20):
        policy.required("beside restartPolicyRules")
        action = rule["action"].one_of("Restart", "RestartAllContainers")
        action.needs_gate("RestartAllContainersOnContainerExits", "RestartAllContainers")
        rule["exitCodes"].required()["operator"].one_of("In", "NotIn")


def _variable_name(name: Field) -> None:
    name.fits(forms.VARIABLE).fits_unless(
        "RelaxedEnvironmentVariableValidation", forms.PLAIN_VARIABLE
    )


def _variable(variable: Field) -> None:
    _variable_name(variable["name"].required())
    if not (source := variable["valueFrom"]):
        return
    variable.at_most_one("value", "valueFrom")
    source.exactly_one(
        "fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"
    )
    field_reference(source["fieldRef"], in_a_file=False)
    resource_reference(source["resourceFieldRef"])
    for reference in source.given("configMapKeyRef", "secretKeyRef"):
        reference["name"].required().fits(forms.DNS_NAME)
        reference["key"].required().fits(forms.CONFIG_KEY)


def field_reference(reference: Field, in_a_file: bool) -> None:
    if not reference:
        return
    reference["apiVersion"].one_of("v1")
    path = reference["fieldPath"].required()
    if keyed := re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", path.text or ""):
        if not forms.LABEL_KEY.holds(keyed[2] if keyed[1] == "labels" else keyed[2].lower()):
            path.fail(f"must name a key of {forms.LABEL_KEY.words}")
    elif in_a_file:
        path.one_of(*_IN_FILES, "metadata.labels", "metadata.annotations")
    else:
        path.one_of(*_IN_VARIABLES)


def resource_reference(reference: Field) -> None:
    if not reference:
        return
    resource = reference["resource"].required().fits(_RESOURCE_FIELD).text or ""
    divisor = reference["divisor"].amount
    units = [base**power for base in (1000, 1024) for power in range(7)]
    if divisor and not (
        divisor * 1000 in (1, 1000) if resource.endswith(".cpu") else divisor in units
    ):
        reference["divisor"].fail("must be one unit, such as 1, 1m for CPU or 1Mi for memory")


def _mounts(field: Field, pod: Field, claims: tuple[object, ...]) -> None:
    if not field.given("volumeMounts", "volumeDevices"):
        return
    volumes, devices = pod["volumes"].names(), field["volumeDevices"]
    field["volumeMounts"].unique("mountPath")
    devices.unique("name")
    devices.unique("devicePath")
    for use in (*field["volumeMounts"], *devices):
        if (name := use["name"].required().text) and name not in volumes and name not in claims:
            use["name"].fail("names no volume of the pod")
    for mount in field["volumeMounts"]:
        mount["mountPath"].required()
        mount.at_most_one("subPath", "subPathExpr")
        for path in mount.given("subPath", "subPathExpr"):
            path.fits(forms.RELATIVE_PATH)
        spread = mount["mountPropagation"].one_of(
            "None", "HostToContainer", "Bidirectional", even_empty=True
        )
        if spread.value == "Bidirectional" and not field["securityContext"]["privileged"].value:
            spread.fail("may be Bidirectional only in a privileged container")
        recursive = mount["recursiveReadOnly"].one_of(
            "Disabled", "IfPossible", "Enabled", even_empty=True
        )
        if recursive.value in ("IfPossible", "Enabled") and not mount["readOnly"].value:
            recursive.fail("needs readOnly: true")
    for device in devices:
        device["devicePath"].required().fits(forms.NO_STEP_UP)


def resources(field: Field, pod: Field) -> None:
    limits = field["limits"]
    for amounts in field.given("limits", "requests"):
        amounts.keys_fit(RESOURCE_NAME)
        common.not_negative(amounts)
        for amount in amounts.entries():
            if _is_extended(str(amount.key)) and (amount.amount or 0) != int(amount.amount or 0):
                amount.fail("must be a whole number")
    for request in field["requests"].entries():
        name, wanted = str(request.key), request.amount
        limit = limits[name]
        if _is_extended(name) or name.startswith("hugepages-"):
            # A Pod's missing request is filled in from its limit, but nothing fills in a limit.
            limit.required("beside its request")
            if None not in (wanted, limit.amount) and wanted != limit.amount:
                request.fail("must equal its limit")
        elif wanted is not None and (most := limit.amount) is not None and wanted > most:
            request.fail("must not be above its limit")
    for claim in field["claims"]:
        if (name := claim["name"].required().text or "") and name not in pod[
            "resourceClaims"
        ].names():
            claim["name"].fail("names no resource claim of the pod")


def _is_extended(resource: str) -> bool:
    return "/" in resource and "kubernetes.io/" not in resource


def _probe(probe: Field) -> None:
    _handler(probe, "grpc")
    timings = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "failureThreshold")
    for timing in probe.given(*timings, "successThreshold"):
        timing.between(0)
    if probe.key == "readinessProbe":
        probe["terminationGracePeriodSeconds"].forbidden("on a readiness probe")
    else:
        probe["successThreshold"].between(0, 1)
        probe["terminationGracePeriodSeconds"].between(1)


def _handler(handler: Field, further: str) -> None:
    handler.exactly_one("exec", "httpGet", "tcpSocket", further)
    for command in handler.given("exec"):
        command["command"].required()
    for call in handler.given("httpGet", "tcpSocket"):
        common.port_number_or_name(call["port"].required())
        call["scheme"].one_of("HTTP", "HTTPS")
        for header in call["httpHeaders"]:
            header["name"].required().fits(forms.HEADER_NAME)
    for call in handler.given("grpc"):
        common.port_number(call["port"].required())


def _security_context(context: Field, pod: Field) -> None:
    if not context:
        return
    identity_and_profiles(context)
    context["procMount"].one_of("Default", "Unmasked", even_empty=True)
    if context["procMount"].value == "Unmasked" and pod["hostUsers"].value is not False:
        context["procMount"].fail("may be Unmasked only with hostUsers: false")
    added = [capability.value for capability in context["capabilities"]["add"]]
    escalation = context["allowPrivilegeEscalation"]
    if escalation.value is False and (
        context["privileged"].value is True or "CAP_SYS_ADMIN" in added
    ):
        escalation.fail("cannot be false in a container that is privileged or has CAP_SYS_ADMIN")
    linux_only = (
        "capabilities",
        "readOnlyRootFilesystem",
        "privileged",
        "allowPrivilegeEscalation",
    )
    only_for_its_os(context, pod, *linux_only, "procMount")


def identity_and_profiles(context: Field) -> None:
    """Check the part of a security context that pods and containers share."""
    for field in context.given("runAsUser", "runAsGroup", "fsGroup"):
        field.between(0, INT32_MAX)
    for profile in context.given("seccompProfile", "appArmorProfile"):
        sort = profile["type"].required().one_of("Localhost", "RuntimeDefault", "Unconfined")
        if sort.value == "Localhost":
            if profile["localhostProfile"].value is None:
                profile["localhostProfile"].required("with type Localhost")
        elif sort.text:
            profile["localhostProfile"].forbidden("unless type is Localhost")
    context["seccompProfile"]["localhostProfile"].fits(forms.RELATIVE_PATH)


def only_for_its_os(context: Field, pod: Field, *further_linux_fields: str) -> None:
    system, on_host = pod["os"]["name"].value, context["windowsOptions"]["hostProcess"]
    if on_host.value is True and pod["hostNetwork"].value in (None, False):
        on_host.fail("needs hostNetwork: true")
    shared = ("seLinuxOptions", "seccompProfile", "appArmorProfile", "runAsUser", "runAsGroup")
    if system == "windows":
        for field in context.given(*shared, *further_linux_fields):
            field.forbidden("in a Windows pod")
    if system == "linux":
        context["windowsOptions"].forbidden("in a Linux pod")
