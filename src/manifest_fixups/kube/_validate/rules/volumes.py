"""Rules for a pod's volumes, for claims, and for PersistentVolumes and StorageClasses."""

from manifest_fixups.kube._validate import common_rules as common, forms
from manifest_fixups.kube._validate.defaults import DATA_SOURCES
from manifest_fixups.kube._validate.field import Field, no_repeats
from manifest_fixups.kube._validate.rules import containers
from manifest_fixups.kube._validate.rules.volume_sources import volume_source

_ACCESS_MODES = ("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
_SECRETS_OF_A_DRIVER = tuple(
    f"{stage}SecretRef"
    for stage in ("controllerExpand", "controllerPublish", "nodeExpand", "nodePublish")
)
# These are the fields of a PersistentVolume that are not its source.
_NOT_A_SOURCE = {
    *("accessModes", "capacity", "claimRef", "mountOptions", "nodeAffinity", "storageClassName"),
    *("persistentVolumeReclaimPolicy", "volumeAttributesClassName", "volumeMode"),
}


def volume(field: Field) -> None:
    field["name"].required().fits(forms.DNS_LABEL)
    # A volume without any source is an emptyDir.
    field.at_most_one(*(str(entry.key) for entry in field.entries() if entry.key != "name"))
    volume_source(field)
    for source, name in (
        ("secret", "secretName"),
        ("configMap", "name"),
        ("persistentVolumeClaim", "claimName"),
    ):
        for given in field.given(source):
            given[name].required()
    for with_files in field.given("secret", "configMap", "downwardAPI", "projected"):
        with_files["defaultMode"].between(0, 0o777)
        _files(with_files)
    for projected in field.given("projected"):
        _projection(projected)
    if (field["emptyDir"]["sizeLimit"].amount or 0) < 0:
        field["emptyDir"]["sizeLimit"].fail("must not be negative")
    for ephemeral in field.given("ephemeral"):
        if template := ephemeral["volumeClaimTemplate"].required():
            common.labels(template["metadata"]["labels"])
            claim_spec(template["spec"])


def _files(source: Field) -> None:
    for item in source["items"]:
        item["path"].required().fits(forms.FILE_IN_VOLUME)
        item["mode"].between(0, 0o777)
        if source.key != "downwardAPI":
            item["key"].required()
            continue
        item.exactly_one("fieldRef", "resourceFieldRef")
        containers.field_reference(item["fieldRef"], in_a_file=True)
        containers.resource_reference(item["resourceFieldRef"])
        for reference in item.given("resourceFieldRef"):
            reference["containerName"].required()


def _projection(projected: Field) -> None:
    files: list[Field] = []
    for source in projected["sources"]:
        source.at_most_one(*(str(entry.key) for entry in source.entries()))
        for field in source.given("secret", "configMap"):
            field["name"].required()
        for with_files in source.given("secret", "configMap", "downwardAPI"):
            _files(with_files)
            files += with_files["items"]
        for token in source.given("serviceAccountToken"):
            token["path"].required().fits(forms.FILE_IN_VOLUME)
            token["expirationSeconds"].between(600, 2**32)
    no_repeats(files, lambda item: item["path"].text, "path")


def claim_spec(spec: Field) -> None:
    _access_modes(spec["accessModes"])
    common.label_selector(spec["selector"])
    _positive(spec["resources"]["requests"]["storage"].required())
    for field in spec.given("storageClassName", "volumeAttributesClassName"):
        field.fits(forms.DNS_NAME)
    spec["volumeMode"].one_of("Block", "Filesystem", even_empty=True)
    for source in spec.given("dataSourceRef"):
        source["name"].required()
        source["kind"].required()
        if not source["apiGroup"]:
            source["kind"].one_of("PersistentVolumeClaim")


def _access_modes(field: Field) -> None:
    modes = {mode.one_of(*_ACCESS_MODES, even_empty=True).text for mode in field.required()}
    if "ReadWriteOncePod" in modes and len(modes) > 1:
        field.fail("may have no other mode beside ReadWriteOncePod")


def _positive(size: Field) -> None:
    if size.amount is not None and size.amount <= 0:
        size.fail("must be more than 0")


def persistent_volume_claim(body: Field) -> None:
    spec, source = body["spec"], body["spec"]["dataSource"]
    claim_spec(spec)
    is_known = (source["apiGroup"].value or "", source["kind"].value) in DATA_SOURCES
    if not (is_known or spec["dataSourceRef"]):
        source.dropped("unless it names a claim or a snapshot; use dataSourceRef")


def persistent_volume(body: Field) -> None:
    spec = body["spec"]
    _access_modes(spec["accessModes"])
    _positive(spec["capacity"]["storage"].required())
    spec["capacity"].keys_fit(forms.matching("storage", "storage"))
    spec["storageClassName"].fits(forms.DNS_NAME)
    spec["volumeMode"].one_of("Block", "Filesystem", even_empty=True)
    if len([entry for entry in spec.entries() if entry and entry.key not in _NOT_A_SOURCE]) != 1:
        spec.fail("must have exactly one source, such as csi or nfs")
    volume_source(spec)
    for csi in spec.given("csi"):
        csi["volumeHandle"].required()
        for secret in csi.given(*_SECRETS_OF_A_DRIVER):
            secret["name"].required().fits(forms.DNS_NAME)
            secret["namespace"].required().fits(forms.DNS_LABEL)
    if spec["local"]:
        spec["nodeAffinity"].required("for a local volume")
    for affinity in spec.given("nodeAffinity"):
        for term in affinity["required"]["nodeSelectorTerms"].required():
            common.node_selector_term(term)


def storage_class(body: Field) -> None:
    lenient = forms.Form(lambda text: forms.LABEL_KEY.holds(text.lower()), forms.LABEL_KEY.words)
    body["provisioner"].required().fits(lenient)
    body["reclaimPolicy"].one_of("Delete", "Retain")
    body["volumeBindingMode"].one_of("Immediate", "WaitForFirstConsumer", even_empty=True)
    body["allowedTopologies"].unique()
    for topology in body["allowedTopologies"]:
        topology["matchLabelExpressions"].required().unique("key")
        for term in topology["matchLabelExpressions"]:
            term["key"].required().fits(forms.LABEL_KEY)
            term["values"].required().unique()


def csi_driver(body: Field) -> None:
    spec = body["spec"]
    spec["fsGroupPolicy"].one_of("ReadWriteOnceWithFSType", "File", "None", even_empty=True)
    spec["tokenRequests"].unique("audience")
    for mode in spec["volumeLifecycleModes"]:
        mode.one_of("Persistent", "Ephemeral", even_empty=True)
    for request in spec["tokenRequests"]:
        request["expirationSeconds"].between(600, 2**32)
