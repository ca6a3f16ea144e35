"""Rules for where a volume's data comes from, in a pod or in a PersistentVolume."""

from manifest_fixups.kube._validate import forms
from manifest_fixups.kube._validate.field import Field

_HOST_PATH_TYPES = ("DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket")
_DRIVER = forms.Form(
    lambda text: len(text) <= 63 and forms.DNS_NAME.holds(text.lower()),
    "a DNS name of at most 63 characters",
)
_ISCSI_NAME = forms.matching("(iqn|eui|naa).*", "a name that starts with iqn, eui or naa")
_REGISTRIES = forms.matching(r"[^,]*:[^,]*(,[^,]*:[^,]*)*", "HOST:PORT, or several with commas")
_MANAGED_DISK = forms.matching("/subscriptions/.*", "a path that starts with /subscriptions/")
_BLOB = forms.matching("https://.*", "an https URL, unless kind is Managed")


def volume_source(field: Field) -> None:
    for source in field.given("hostPath", "local"):
        source["path"].required().fits(forms.NO_STEP_UP)
        source["type"].one_of(*_HOST_PATH_TYPES, "CharDevice", "BlockDevice")
    for nfs in field.given("nfs"):
        nfs["server"].required()
        nfs["path"].required().fits(forms.ABSOLUTE_PATH)
    for csi in field.given("csi"):
        csi["driver"].required().fits(_DRIVER)
        for secret in csi.given("nodePublishSecretRef"):
            secret["name"].required().fits(forms.DNS_NAME)
    for iscsi in field.given("iscsi"):
        _iscsi(iscsi)
    for channel in field.given("fc"):
        channel.exactly_one("targetWWNs", "wwids")
        if channel["targetWWNs"]:
            channel["lun"].required("beside targetWWNs").between(0, 255)
    for disk in field.given("azureDisk"):
        disk["diskURI"].fits(_MANAGED_DISK if disk["kind"].value == "Managed" else _BLOB)
    _deprecated_sources(field)


def _iscsi(iscsi: Field) -> None:
    for name in iscsi.given("iqn", "initiatorName"):
        name.fits(_ISCSI_NAME)
    iscsi["lun"].between(0, 255)
    if any(use.value is True for use in iscsi.given("chapAuthDiscovery", "chapAuthSession")):
        iscsi["secretRef"].required("for CHAP")


def _deprecated_sources(field: Field) -> None:
    for flocker in field.given("flocker"):
        flocker.exactly_one("datasetName", "datasetUUID")
    for quobyte in field.given("quobyte"):
        quobyte["registry"].fits(_REGISTRIES)
    for source in field.given("scaleIO", "storageos"):
        source["volumeName"].required()
    for source in field.given("cinder", "storageos"):
        for secret in source.given("secretRef"):
            secret["name"].required()
