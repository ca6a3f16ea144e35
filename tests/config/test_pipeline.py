from support import (
    EXAMPLES,
    FIXTURES,
    HEAD,
    cli,
    names,
    obj,
    output_of,
    refusal_of,
    stream,
    write_tree,
)

import manifest_fixups as mf

RENDERED = EXAMPLES / "rendered.yaml"
EVERY_KEY = FIXTURES / "config-v1" / "fixups.yaml"


def run(tmp_path, config, *flags, stdin=HEAD, **options):
    write_tree(tmp_path, {"fixups.yaml": config})
    return cli("--config", "fixups.yaml", *flags, stdin=stdin, cwd=tmp_path, **options)


def test_steps_that_leave_nothing_are_refused(tmp_path):
    config = "createNamespaces: true\nnamespace: a\ntransforms: [drop: {target: all}]\n"
    assert "--allow-empty" in refusal_of(run(tmp_path, config))
    assert output_of(run(tmp_path, config, "--allow-empty")) == ""


def test_drop_tests_flag():
    text = stream(obj("Pod", "t", annotations={"helm.sh/hook": "test"}), obj("Pod", "p"))
    assert names(mf.loads(output_of(cli("--drop-tests", stdin=text)))) == ["Pod/p"]


def test_a_later_step_sees_the_namespace_of_what_was_added():
    fixed = mf.load(RENDERED).apply(*mf.load_config(EVERY_KEY))
    annotations = fixed.one(kind="Deployment").get("spec", "template", "metadata", "annotations")
    assert list(annotations) == ["checksum/manifest-fixups"]


def test_a_collision_that_a_step_resolves_is_no_warning(tmp_path):
    text = stream(obj("Pod", "p", labels={"old": "x"}), obj("Pod", "p"))
    config = "namespace: a\ntransforms: [drop: {target: {labels: old}}]\n"
    assert len(mf.loads(output_of(run(tmp_path, config, "--strict", stdin=text)))) == 1


def test_an_added_binding_follows_an_account_that_was_moved(tmp_path):
    subjects = [{"kind": "ServiceAccount", "name": "a", "namespace": "old"}]
    write_tree(
        tmp_path,
        {"b.yaml": obj("rbac.authorization.k8s.io/v1/ClusterRoleBinding", "b", subjects=subjects)},
    )
    config = "namespace: new\noverrideNamespace: true\ntransforms: [add: {files: [b.yaml]}]\n"
    output = output_of(run(tmp_path, config, stdin=stream(obj("ServiceAccount", "a", "old"))))
    assert mf.loads(output).one(name="b").get("subjects", 0, "namespace") == "new"
