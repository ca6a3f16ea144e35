import json

from support import cli, deployment, obj, output_of, stream, write_tree

import manifest_fixups as mf

CONTAINER = {
    "name": "main",
    "image": "nginx:1.27",
    "args": ["--reloader=quay.io/team/reloader:v1", "--cache=redis:6379"],
    "env": [
        {"name": "HELPER", "value": "quay.io/team/helper:v2"},
        {"name": "URL", "value": "https://quay.io/team/page:v2"},
    ],
}
STEPS = [{"name": "a", "image": "$(params.image)"}, {"name": "b", "image": "quay.io/team/step:3"}]
TEXT = stream(
    deployment(containers=[CONTAINER, {"name": "istio-proxy", "image": "auto"}]),
    obj("tekton.dev/v1/Task", "build", spec={"steps": STEPS}),
    obj("monitoring.coreos.com/v1/Prometheus", "main", spec={"image": "quay.io/team/prom:4"}),
    obj("shop.example/v1/Product", "hat", spec={"image": "hat.png"}),
    obj("ConfigMap", "notes", data={"config": "sidecar: quay.io/team/inside:5\n"}),
)
OURS = ["helper:v2", "inside:5", "prom:4", "reloader:v1", "step:3"]


def test_the_list_has_each_image_once_by_its_full_name():
    listed = output_of(cli("images", stdin=TEXT + TEXT)).split()
    assert listed == ["docker.io/library/nginx:1.27", *(f"quay.io/team/{each}" for each in OURS)]
    places = json.loads(output_of(cli("images", "--format=json", stdin=TEXT)))
    assert "/containers/0/args/0" in json.dumps(places)


def test_a_mirror_rewrites_what_the_list_has(tmp_path):
    step = {"images": {"registries": {"quay.io": "m.example", "docker.io": "m.example"}}}
    write_tree(tmp_path, {"fixups.yaml": {"transforms": [step]}})
    done = cli("--config", tmp_path / "fixups.yaml", stdin=TEXT)
    listed = output_of(cli("images", stdin=output_of(done))).split()
    assert listed == ["m.example/library/nginx:1.27", *(f"m.example/team/{each}" for each in OURS)]
    assert done.stderr == ""
    assert "--reloader=m.example/team/reloader:v1" in done.stdout
    assert "auto" in mf.kube.containers(mf.loads(done.stdout).one(name="web").read())[1].values()
