from support import crd, fixed, obj

import manifest_fixups as mf

MIXED = [
    obj("admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration", "0"),
    obj("serving.knative.dev/v1/Service", "1"),
    obj("apps/v1/Deployment", "2"),
    crd("Tree"),
    obj("Secret", "4"),
    obj("Secret", "3"),
    obj("Namespace", "5"),
]


def test_orders_and_stages():
    def order(manifest):
        return "".join(resource.name[0] for resource in manifest)

    assert order(fixed(MIXED, mf.DefinitionsFirst())) == "5t01243"
    assert order(fixed(MIXED, mf.InstallOrder())) == "5t43210"
    assert [order(half) for half in fixed(MIXED, mf.DefinitionsFirst()).stages()] == ["5t", "01243"]
