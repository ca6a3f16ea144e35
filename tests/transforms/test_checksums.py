from support import deployment, fixed, obj

import manifest_fixups as mf


def test_checksums_follow_content_and_not_formatting():
    def checksum(*configs):
        env = [{"name": "main", "envFrom": [{"secretRef": {"name": "s"}}]}]
        workload = deployment(containers=env, volumes=[{"configMap": {"name": "c"}}])
        annotations = (
            fixed([workload, *configs], mf.Checksums())
            .one(name="web")
            .get("spec", "template", "metadata", "annotations")
        )
        return annotations and annotations["checksum/manifest-fixups"]

    config, secret = (
        obj("ConfigMap", "c", data={"a": "1", "b": "2"}),
        obj("Secret", "s", stringData={"k": "v"}),
    )
    respelled = (
        obj("ConfigMap", "c", labels={"x": "y"}, data={"b": "2", "a": "1"}),
        obj("Secret", "s", data={"k": "dg=="}),
    )
    assert checksum(config, secret) == checksum(*respelled, obj("Secret", "unused"))
    assert checksum(config, secret) != checksum(config, obj("Secret", "s", stringData={"k": "w"}))
    assert checksum(config, secret) != checksum(obj("ConfigMap", "c"), secret)
    assert checksum(obj("ConfigMap", "c", "elsewhere")) is None
