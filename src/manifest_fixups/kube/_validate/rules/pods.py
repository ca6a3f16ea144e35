"""Rules for a pod spec."""

from collections.abc import Hashable

from manifest_fixups.kube._validate import common_rules as common, forms
from manifest_fixups.kube._validate.field import INT32_MAX, Field, no_repeats
from manifest_fixups.kube._validate.rules import containers, volumes

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_SYSCTL = forms.matching(
    r"(?:[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?[./]?)+(?<![./])", "a name such as net.core.somaxconn"
)


def pod_spec(pod: Field, claims: tuple[object, ...] = ()) -> None:
    """Check a pod spec. A StatefulSet adds a volume for each of its `claims`."""
    ordinary, first = list(pod["containers"].required()), list(pod["initContainers"])
    no_repeats([*ordinary, *first], lambda container: container["name"].text, "name")
    for member in ordinary:
        containers.container(member, pod, claims, is_init=False)
    for member in first:
        containers.container(member, pod, claims, is_init=True)
    no_repeats(
        (port for container in ordinary for port in container["ports"]), _host_port, "host port"
    )
    pod["ephemeralContainers"].forbidden("when a pod is created")
    # A claim takes the place of a volume of its name, which the server then does not look at.
    own_volumes = [volume for volume in pod["volumes"] if volume["name"].value not in claims]
    no_repeats(own_volumes, lambda volume: volume["name"].text or None, "name")
    for field in own_volumes:
        volumes.volume(field)
    pod["restartPolicy"].one_of("Always", "OnFailure", "Never")
    pod["activeDeadlineSeconds"].between(1, INT32_MAX)
    pod["preemptionPolicy"].one_of("PreemptLowerPriority", "Never", even_empty=True)
    # The older field counts only where the newer is not set.
    for account in pod.given("serviceAccountName", "serviceAccount")[:1]:
        account.fits(forms.DNS_NAME)
    for named in pod.given("nodeName", "priorityClassName"):
        named.fits(forms.DNS_NAME)
    pod["runtimeClassName"].fits(forms.DNS_NAME, even_empty=True)
    for system in pod.given("os"):
        system["name"].required().one_of("linux", "windows")
    for gate in pod["readinessGates"]:
        gate["conditionType"].required().fits(forms.LABEL_KEY)
    pod["resourceClaims"].unique("name")
    for claim in pod["resourceClaims"]:
        claim["name"].required().fits(forms.DNS_LABEL)
        # Up to 1.30 these two are below `source`.
        (claim["source"] or claim).exactly_one("resourceClaimName", "resourceClaimTemplateName")
    pod["resources"]["claims"].forbidden("for a whole pod")
    _apparmor_annotations(pod)
    _network(pod)
    _security(pod)
    _scheduling(pod)


def _apparmor_annotations(pod: Field) -> None:
    if not pod.parent:
        return
    for annotation in pod.parent["metadata"]["annotations"].entries():
        prefix, _, name = str(annotation.key).partition("/")
        is_known = name in pod["containers"].names() or name in pod["initContainers"].names()
        if prefix == "container.apparmor.security.beta.kubernetes.io" and not is_known:
            annotation.fail("must end in the name of a container")


def _host_port(port: Field) -> Hashable:
    number = port["hostPort"].number
    return (number, port["protocol"].text or "TCP", port["hostIP"].text or "") if number else None


def _network(pod: Field) -> None:
    for field in pod.given("hostname", "subdomain"):
        field.fits(forms.DNS_LABEL)
    config = pod["dnsConfig"]
    if (
        pod["dnsPolicy"].one_of("ClusterFirstWithHostNet", "ClusterFirst", "Default", "None").value
        == "None"
    ):
        config["nameservers"].required("with dnsPolicy: None")
    for server in config["nameservers"].at_most(3):
        common.ip_address(server)
    for search in config["searches"]:
        search.fits(_SEARCH_DOMAIN, even_empty=True)
        search.fits_unless("RelaxedDNSSearchValidation", _PLAIN_SEARCH_DOMAIN)
    for option in config["options"]:
        option["name"].required()
    for alias in pod["hostAliases"]:
        common.ip_address(alias["ip"].required())
        for name in alias["hostnames"]:
            name.fits(forms.DNS_NAME, even_empty=True)


_PLAIN_SEARCH_DOMAIN = forms.Form(
    lambda text: forms.DNS_NAME.holds(text.removesuffix(".")), forms.DNS_NAME.words
)
_SEARCH_DOMAIN = forms.Form(
    lambda text: text == "." or forms.DNS_NAME.holds(text.removesuffix(".").replace("_", "a")),
    forms.DNS_NAME.words,
)


def _security(pod: Field) -> None:
    if pod["shareProcessNamespace"].value is True and pod["hostPID"].value is True:
        pod["shareProcessNamespace"].fail("cannot be true together with hostPID")
    for field in pod.given("hostNetwork", "hostPID", "hostIPC"):
        if field.value is True and pod["hostUsers"].value is False:
            if field.key == "hostNetwork" and pod.cluster.has_gate(
                "UserNamespacesHostNetworkSupport"
            ):
                continue
            field.fail("cannot be true when hostUsers is false")
    if not (context := pod["securityContext"]):
        return
    containers.identity_and_profiles(context)
    containers.only_for_its_os(
        context, pod, "fsGroup", "fsGroupChangePolicy", "sysctls", "supplementalGroups"
    )
    context["fsGroupChangePolicy"].one_of("OnRootMismatch", "Always", even_empty=True)
    context["supplementalGroupsPolicy"].one_of("Merge", "Strict", even_empty=True)
    context["seLinuxChangePolicy"].one_of("Recursive", "MountOption", even_empty=True)
    for group in context["supplementalGroups"]:
        group.between(0, INT32_MAX)
    context["sysctls"].unique("name")
    for sysctl in context["sysctls"]:
        name = sysctl["name"].required().fits(_SYSCTL)
        if (name.text or "").startswith(("net.", "net/")) and pod["hostNetwork"].value is True:
            name.fail("cannot be a network setting when hostNetwork is true")


def _scheduling(pod: Field) -> None:
    common.labels(pod["nodeSelector"])
    for entry in pod["tolerations"]:
        toleration(entry)
    pod["schedulingGates"].unique("name")
    for gate in pod["schedulingGates"]:
        gate["name"].required().fits(forms.LABEL_KEY)
    if affinity := pod["affinity"]:
        _affinity(affinity)
    pod["topologySpreadConstraints"].unique("topologyKey", "whenUnsatisfiable")
    for spread in pod["topologySpreadConstraints"]:
        spread["maxSkew"].required().between(1)
        spread["topologyKey"].required()
        action = spread["whenUnsatisfiable"].required().one_of("DoNotSchedule", "ScheduleAnyway")
        if spread["minDomains"].between(1) and action.value == "ScheduleAnyway":
            spread["minDomains"].forbidden("unless whenUnsatisfiable is DoNotSchedule")
        for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            spread[policy].one_of("Honor", "Ignore", even_empty=True)
        _selects_pods(spread)


def toleration(field: Field) -> None:
    operator = field["operator"].one_of("Exists", "Equal", "Gt", "Lt")
    operator.needs_gate("TaintTolerationComparisonOperators", "Gt", "Lt")
    if not field["key"].fits(forms.LABEL_KEY) and operator.value != "Exists":
        operator.fail("must be Exists when there is no key")
    if operator.value == "Exists":
        field["value"].forbidden("when operator is Exists")
    field["value"].fits(forms.LABEL_VALUE)
    effect = field["effect"].one_of("NoSchedule", "PreferNoSchedule", "NoExecute")
    if field["tolerationSeconds"] and effect.value != "NoExecute":
        effect.fail("must be NoExecute when tolerationSeconds is set")


def _affinity(affinity: Field) -> None:
    for required in affinity["nodeAffinity"].given(_REQUIRED):
        for term in required["nodeSelectorTerms"].required():
            common.node_selector_term(term, any_values=term.cluster.minor < 33)
    for preferred in affinity["nodeAffinity"][_PREFERRED]:
        preferred["weight"].required().between(1, 100)
        common.node_selector_term(preferred["preference"], any_values=True)
    for field in affinity.given("podAffinity", "podAntiAffinity"):
        for preferred in field[_PREFERRED]:
            preferred["weight"].required().between(1, 100)
        for term in (*field[_REQUIRED], *(p["podAffinityTerm"] for p in field[_PREFERRED])):
            term["topologyKey"].required().fits(forms.LABEL_KEY)
            common.label_selector(term["namespaceSelector"])
            _selects_pods(term)
            for name in term["namespaces"]:
                name.fits(forms.DNS_LABEL, even_empty=True)


def _selects_pods(term: Field) -> None:
    common.label_selector(term["labelSelector"])
    for keys in term.given("matchLabelKeys", "mismatchLabelKeys"):
        term["labelSelector"].required(f"beside {keys.key}")
        for key in keys:
            key.fits(forms.LABEL_KEY, even_empty=True)
