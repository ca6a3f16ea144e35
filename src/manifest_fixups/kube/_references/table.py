"""Which field of which kind points at which other object, by its name or by its labels."""

from manifest_fixups.kube._references.built_in_links import BUILT_IN_LINKS
from manifest_fixups.kube._references.custom_links import CERTS, CUSTOM_LINKS
from manifest_fixups.kube._references.links import Link, below

LINKS = BUILT_IN_LINKS | CUSTOM_LINKS

_QUALIFIED = "{namespace}/{name}"
# Any object may have these annotations.
ANNOTATION_LINKS = below(
    "metadata/annotations",
    Link(f"{CERTS}~1inject-ca-from", f"Certificate.{CERTS}", spelling=_QUALIFIED),
    Link(f"{CERTS}~1inject-ca-from-secret", "Secret", spelling=_QUALIFIED),
    Link(f"{CERTS}~1issuer", f"Issuer.{CERTS}", optional=True),
    Link(f"{CERTS}~1cluster-issuer", f"ClusterIssuer.{CERTS}"),
    Link("kubernetes.io~1service-account.name", "ServiceAccount"),
    Link("service.beta.openshift.io~1serving-cert-secret-name", "Secret", makes=True),
    *(
        Link(f"nginx.ingress.kubernetes.io~1{key}", "Secret", spelling=spelling)
        for key in ("auth-secret", "auth-tls-secret", "proxy-ssl-secret")
        for spelling in (_QUALIFIED, "{name}")
    ),
)
