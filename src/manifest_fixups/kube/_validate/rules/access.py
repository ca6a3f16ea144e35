"""Rules for roles and their bindings."""

from manifest_fixups.kube._validate import common_rules as common, forms
from manifest_fixups.kube._validate.field import Field

_RBAC = "rbac.authorization.k8s.io"


def role(body: Field) -> None:
    for rule in body["rules"]:
        rule["verbs"].required()
        if not (urls := rule["nonResourceURLs"]):
            rule["apiGroups"].required()
            rule["resources"].required()
        elif body["kind"].value == "Role":
            urls.forbidden("in a Role")
        else:
            for each in rule.given("apiGroups", "resources", "resourceNames"):
                each.forbidden("beside nonResourceURLs")
    for aggregation in body.given("aggregationRule"):
        for selector in aggregation["clusterRoleSelectors"].required():
            common.label_selector(selector)


def binding(body: Field) -> None:
    reference = body["roleRef"]
    reference["apiGroup"].one_of(_RBAC)
    kinds = ("ClusterRole", "Role") if body["kind"].value == "RoleBinding" else ("ClusterRole",)
    reference["kind"].one_of(*kinds)
    reference["name"].fits(forms.PATH_SEGMENT)
    for subject in body["subjects"]:
        kind = subject["kind"].one_of("ServiceAccount", "User", "Group")
        if kind.value == "ServiceAccount":
            subject["name"].fits(forms.DNS_NAME)
            subject["apiGroup"].forbidden("for a ServiceAccount")
        elif kind.text:
            subject["apiGroup"].one_of(_RBAC)
