"""Which field of which kind points at which other object, by its name or by its labels."""

from manifest_fixups.kube._references.built_in_kinds import BUILT_IN_KINDS
from manifest_fixups.kube._references.custom_kinds import CERTS, CUSTOM_KINDS
from manifest_fixups.kube._references.finders import Name, below

BY_KIND = BUILT_IN_KINDS | CUSTOM_KINDS

_QUALIFIED = "{namespace}/{name}"
# Any object may have these annotations.
IN_ANNOTATIONS = below(
    "metadata/annotations",
    Name(f"{CERTS}~1inject-ca-from", f"Certificate.{CERTS}", spelling=_QUALIFIED),
    Name(f"{CERTS}~1inject-ca-from-secret", "Secret", spelling=_QUALIFIED),
    Name(f"{CERTS}~1issuer", f"Issuer.{CERTS}", "optional"),
    Name(f"{CERTS}~1cluster-issuer", f"ClusterIssuer.{CERTS}"),
    Name("kubernetes.io~1service-account.name", "ServiceAccount"),
    Name("service.beta.openshift.io~1serving-cert-secret-name", "Secret", "made"),
    *(
        Name(f"nginx.ingress.kubernetes.io~1{key}", "Secret", spelling=spelling)
        for key in ("auth-secret", "auth-tls-secret", "proxy-ssl-secret")
        for spelling in (_QUALIFIED, "{name}")
    ),
)
