"""Drives the commands of the shipped plugin.yaml files as Argo CD does."""

import json
import os
import shutil
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import (
    EXAMPLES,
    INSTANCE,
    ROOT,
    crd,
    eventually,
    execute,
    has_ended,
    names,
    need,
    obj,
    output_of,
    refusal_of,
    stream,
    write_tree,
)

import manifest_fixups as mf
from manifest_fixups.argocd._options import NAMES
from manifest_fixups.testing import run_cmp

PLUGIN = EXAMPLES / "argocd/plugin.yaml"
HELMFILE_PLUGIN = EXAMPLES / "argocd/plugin-helmfile.yaml"
HELMFILE = EXAMPLES / "helmfile"
APP = HELMFILE / "charts/app"
PLAIN = {"a.yaml": stream(obj("Secret", "a"))}
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
PROBE_CHART = {
    "c/Chart.yaml": {"apiVersion": "v2", "name": "c", "version": "1.0.0"},
    "c/templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}\n"
    "data: {kube: {{ .Capabilities.KubeVersion.Version }}, values: {{ toJson .Values }},\n"
    '  api: {{ .Capabilities.APIVersions.Has "x/v1/Tree" }}}\n',
}


@pytest.fixture(autouse=True)
def _programs():
    need("helm", "helmfile", "kustomize")


def homes(result):
    return {r.name: r.namespace for r in result.manifest.select(kind="Deployment")}


def test_discovery_takes_helmfiles_and_no_native_app(tmp_path):
    command = ["manifest-fixups", "cmp", "discover"]
    for folder, expected in ((HELMFILE, True), (APP, False), (tmp_path, False)):
        assert not run_cmp(PLUGIN, folder, phase="discover").matched
        assert run_cmp(HELMFILE_PLUGIN, folder, phase="discover").matched == expected
        answer = run_cmp(command, folder, phase="discover")
        assert (answer.returncode, bool(answer.stdout), answer.stderr) == (0, expected, "")
    for options, expected in (("-e my-feature", False), ("-f other.yaml", True)):
        env = {"HELMFILE_GLOBAL_OPTIONS": options}
        assert run_cmp(command, tmp_path, phase="discover", env=env).matched == expected


def test_discovery_loads_no_yaml_library_and_nothing_to_start_a_process():
    code = "import sys, manifest_fixups.cli as c; c.main(['cmp', 'discover']); print(*sys.modules)"
    loaded = set(output_of(execute(sys.executable, "-c", code)).split())
    assert "manifest_fixups.argocd" in loaded
    assert not loaded & {"yaml", "ruamel.yaml", "pydantic", "subprocess", "argparse"}


def test_a_multi_namespace_helmfile_gets_namespaces_crds_and_labels():
    result = run_cmp(PLUGIN, HELMFILE, app_name="team_shop")
    assert homes(result) == {"web": "storefront", "worker": "backoffice"}
    assert names(result.manifest)[:4] == [
        *(f"Namespace/{name}" for name in ("backoffice", "pricing", "storefront")),
        "CustomResourceDefinition/pricebooks.shop.example",
    ]
    assert len(result.manifest.select(labels={INSTANCE: "team_shop"})) == len(result.manifest) - 4


def test_by_default_no_namespace_is_created_that_a_release_only_visits(tmp_path):
    state = {"releases": [{"name": "a", "namespace": "own", "chart": "./c"}]}
    visitor = {"c/templates/b.yaml": obj("ConfigMap", "dashboard", "monitoring")}
    write_tree(tmp_path, {**PROBE_CHART, **visitor, "helmfile.yaml": state})
    for parameters, config, created in (
        ({}, {}, ["own"]),
        ({"create-namespaces": "true"}, {}, ["own"]),
        ({}, {"ownNamespaces": ["mon*"]}, ["monitoring", "own"]),
    ):
        write_tree(tmp_path, {"fixups.yaml": config})
        manifest = run_cmp(PLUGIN, tmp_path, parameters=parameters).manifest
        assert [each.name for each in manifest.select(kind="Namespace")] == created


def test_the_example_applications_render():
    rendered = {}
    for application in mf.load(EXAMPLES / "argocd/applications.yaml"):
        source = application.get("spec", "source")
        result = run_cmp(
            {"manifest-fixups": PLUGIN, "helmfile": HELMFILE_PLUGIN}[source["plugin"]["name"]],
            EXAMPLES,
            path=source["path"].removeprefix("examples/"),
            app_name=application.name,
            namespace=application.get("spec", "destination", "namespace") or "",
            parameters={p["name"]: p["string"] for p in source["plugin"].get("parameters", ())},
            env={e["name"]: e["value"] for e in source["plugin"].get("env", ())},
        )
        rendered[application.name] = list(homes(result).values())
    assert rendered == {
        "shop": ["storefront", "backoffice"],
        "web": ["outlet"],
        "backoffice": ["backoffice"],
    }


def test_switching_never_moves_a_workload():
    message = refusal_of(run_cmp(PLUGIN, HELMFILE, namespace="storefront"), 2)
    assert "worker in backoffice" in message and "true keeps" in message and "false puts" in message
    kept = run_cmp(PLUGIN, HELMFILE, namespace="x", parameters={"keep-release-namespaces": "true"})
    moved = run_cmp(
        PLUGIN, HELMFILE, namespace="x", parameters={"keep-release-namespaces": "false"}
    )
    agreed = run_cmp(
        PLUGIN, HELMFILE, namespace="storefront", env={"HELMFILE_GLOBAL_OPTIONS": "-l tier=web"}
    )
    assert homes(kept) == {"web": "storefront", "worker": "backoffice"}
    assert homes(moved) == {"web": "x", "worker": "x"}
    assert moved.manifest.one(name="web-settings").get("data", "home") == "x"
    assert homes(agreed) == {"web": "storefront"}
    assert not kept.manifest.select(kind="Namespace")


def test_an_app_from_argo_cd_helmfile_is_asked_before_an_object_moves():
    def generate(destination, **parameters):
        env = {"HELMFILE_USE_CONTEXT_NAMESPACE": "Yes", "HELMFILE_GLOBAL_OPTIONS": "-l tier=web"}
        return run_cmp(PLUGIN, HELMFILE, namespace=destination, env=env, parameters=parameters)

    assert "under argo-cd-helmfile it lands in x" in refusal_of(generate("x"), 2)
    assert homes(generate("storefront")) == {"web": "storefront"}
    assert homes(generate("x", **{"inject-namespace": "false"})) == {"web": None}
    assert homes(generate("x", **{"keep-release-namespaces": "true"})) == {"web": "storefront"}


@pytest.mark.parametrize(
    ("chart", "top", "parameters", "expected"),
    [
        ({"namespace": "storage"}, {}, {}, "storage"),
        ({"namespace": "storage"}, {"namePrefix": "blue-"}, {}, "storage"),
        ({}, {"namespace": "storage"}, {}, "storage"),
        ({}, {}, {}, "shop"),
        ({"namespace": "storage"}, {}, {"keep-release-namespaces": "false"}, "shop"),
    ],
)
def test_a_kustomizations_chart_lands_where_it_was_told(tmp_path, chart, top, parameters, expected):
    kustomization = {
        "helmGlobals": {"chartHome": "."},
        "helmCharts": [{"name": "c", "releaseName": "a", **chart}],
        **top,
    }
    write_tree(
        tmp_path, {**PROBE_CHART, "c/values.yaml": "{}", "kustomization.yaml": kustomization}
    )
    env = {"MANIFEST_FIXUPS_KUSTOMIZE_OPTIONS": "--enable-helm"}
    done = run_cmp(PLUGIN, tmp_path, namespace="shop", parameters=parameters, sidecar_env=env)
    assert done.manifest.one().namespace == expected
    assert "annotations" not in done.stdout


@pytest.mark.parametrize(
    ("patterns", "winner"),
    [
        (["env/*.yaml"], "env/b.yaml"),
        (["env/**/*.yaml"], "env/a/z.yaml"),
        (["env/b.yaml", "env/?.yaml"], "env/a.yaml"),
        (["/c/env/[a].{yaml,yml}"], "env/a.yaml"),
        (["env/none*.yaml"], None),
    ],
)
def test_values_files_may_be_globs(tmp_path, patterns, winner):
    files = {f"c/{name}": {"last": name} for name in ("env/a.yaml", "env/b.yaml", "env/a/z.yaml")}
    write_tree(tmp_path, PROBE_CHART | files)
    done = run_cmp(PLUGIN, tmp_path, path="c", namespace="a", parameters={"values-files": patterns})
    if winner:
        assert done.manifest.one().get("data", "values") == {"last": winner}
    else:
        assert "matches no file" in refusal_of(done, 2)


def test_a_chart_gets_the_bare_app_name_values_and_capabilities(tmp_path):
    write_tree(tmp_path, {**PROBE_CHART, "shared.yaml": "a: file\n"})
    parameters = {"values-files": ["../shared.yaml"], "values": "b: inline"}
    options = {"path": "c", "kube_version": "1.31+", "api_versions": ["x/v1", "x/v1/Tree"]}
    [resource] = run_cmp(
        PLUGIN, tmp_path, app_name="team_shop", namespace="n1", parameters=parameters, **options
    ).manifest
    assert (resource.name, resource.namespace) == ("shop", "n1")
    assert resource.get("data", "kube").startswith("v1.31")
    assert (resource.get("data", "api"), resource.get("data", "values")) == (
        True,
        {"a": "file", "b": "inline"},
    )
    outside = run_cmp(PLUGIN, tmp_path, path="c", parameters={"values-files": ["../../x.yaml"]})
    assert "out of the repository" in refusal_of(outside, 2)


def test_the_renderer_goes_by_the_folder_unless_a_parameter_says(tmp_path):
    write_tree(tmp_path, {**PLAIN, "Kustomization": "namePrefix: k-\nresources: [a.yaml]\n"})
    assert names(run_cmp(PLUGIN, tmp_path).manifest) == ["Secret/k-a"]
    assert names(run_cmp(PLUGIN, tmp_path, parameters={"renderer": "directory"}).manifest) == [
        "Secret/a"
    ]


def test_stamping_defaults_and_their_parameters(tmp_path):
    big = crd("Tree", description="x" * 270_000)
    big["metadata"]["annotations"] = {SYNC_OPTIONS: "Prune=false"}
    write_tree(
        tmp_path,
        {"a.yaml": stream(obj("Secret", "a"), obj("Secret", "b", labels={INSTANCE: "own"}), big)},
    )
    definition, *secrets = run_cmp(
        PLUGIN, tmp_path, app_name="a" * 62 + "-long", namespace="n1"
    ).manifest
    assert [(r.namespace, r.labels[INSTANCE]) for r in secrets] == [("n1", "a" * 62), ("n1", "own")]
    assert definition.annotations[SYNC_OPTIONS] == "Prune=false,ServerSideApply=true"
    off = dict.fromkeys(("stamp-instance", "server-side-large", "inject-namespace"), "false")
    assert run_cmp(PLUGIN, tmp_path, namespace="n1", parameters=off).manifest == mf.load(
        tmp_path
    ).apply(mf.DefinitionsFirst())


def test_an_empty_render_is_an_error(tmp_path):
    assert "allow-empty" in refusal_of(run_cmp(PLUGIN, tmp_path))
    assert not run_cmp(PLUGIN, tmp_path, parameters={"allow-empty": "true"}).manifest


def test_parameters_are_announced_as_strings(tmp_path):
    announced = {
        p["name"]: p for p in json.loads(output_of(run_cmp(PLUGIN, tmp_path, phase="parameters")))
    }
    assert announced.keys() == NAMES.keys()
    assert (announced["stamp-instance"]["string"], announced["stamp-instance"]["itemType"]) == (
        "true",
        "boolean",
    )
    assert announced["values-files"]["collectionType"] == "array"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"parameters": {"renderer": "jsonnet"}}, "renderer must be one of auto, helmfile"),
        ({"parameters": {"allow-empty": "maybe"}}, "allow-empty must be true or false"),
        ({"parameters": {"create-namespace": "true"}}, "did you mean 'create-namespaces'"),
        ({"parameters": {"release-name": "x"}}, "does not apply"),
        ({"parameters": {"default-namespace": "$(id)"}}, "no valid namespace"),
        ({"parameters": {"path": "/x"}}, "may not set 'PATH'"),
        *(
            ({"env": {name: "x"}}, f"may not set '{name}'")
            for name in (
                "HELM_BINARY",
                "HELM_DATA_HOME",
                "GIT_SSH",
                "BASH_ENV",
                "LD_PRELOAD",
                "PYTHONPATH",
                "MANIFEST_FIXUPS_FILTERS",
            )
        ),
        ({"env": {"HELMFILE_GLOBAL_OPTIONS": "-qb ./x"}}, "may not pass -qb"),
        ({"env": {"HELM_TEMPLATE_OPTIONS": "--post-renderer=./x"}}, "may not pass --post-renderer"),
        (
            {"env": {"X": "a -k ./x"}, "sidecar_env": {"HELMFILE_GLOBAL_OPTIONS": "-e $X"}},
            "may not pass -k",
        ),
        ({"env": {"HELMFILE_HELMFILE": "releases: []"}}, "ALLOW_INLINE_HELMFILE"),
        ({"env": {"HELMFILE_INIT_SCRIPT_FILE": "x.sh"}}, "ALLOW_INIT_SCRIPT"),
        (
            {"sidecar_env": {"MANIFEST_FIXUPS_FILTER": "[]"}},
            "did you mean 'MANIFEST_FIXUPS_FILTERS'",
        ),
        ({"env": {"HELMFILE_REPO_CACHE_TIMEOUT": "60"}}, "not supported"),
        ({"sidecar_env": {"MANIFEST_FIXUPS_FILTERS": "avp generate -"}}, "argument lists"),
    ],
)
def test_wrong_or_forbidden_settings_are_errors(settings, message):
    assert message in refusal_of(run_cmp(PLUGIN, HELMFILE, **settings), 2)


def test_an_argo_cd_helmfile_application_keeps_working(tmp_path):
    state = (
        'environments: {prod: {}}\n---\nreleases:\n- name: own\n  chart: {{ requiredEnv "CHART" }}\n  values:\n'
        '  - {stage: {{ .Environment.Name }}, size: {{ requiredEnv "MY_SIZE" }},\n'
        '     init: {{ exec "sh" (list "-c" "cat $HOME/note") | trim }}}\n'
    )
    write_tree(
        tmp_path, {**PROBE_CHART, "helmfile.yaml.gotmpl": state, "init.sh": "echo ran > ~/note\n"}
    )
    env = {
        "CHART": "../c",
        "STAGE": "prod",
        "HELMFILE_GLOBAL_OPTIONS": "-e $${STAGE}",
        "HELMFILE_TEMPLATE_OPTIONS": "--set app=$ARGOCD_APP_NAME",
        "HELM_TEMPLATE_OPTIONS": "--set=extra=one",
        "HELMFILE_INIT_SCRIPT_FILE": "init.sh",
        "HELMFILE_HELMFILE": "environments: {prod: {}}\n---\nreleases: [{name: inline, chart: ../c}]",
        "HELMFILE_HELMFILE_STRATEGY": "INCLUDE",
    }
    allowed = {
        f"MANIFEST_FIXUPS_ALLOW_{what}": "true" for what in ("INLINE_HELMFILE", "INIT_SCRIPT")
    }
    options = {
        "namespace": "n1",
        "sidecar_env": allowed,
        "kube_version": "1.30.2",
        "api_versions": ["x/v1/Tree"],
    }
    own, inline = run_cmp(
        HELMFILE_PLUGIN, tmp_path, env=env, parameters={"my-size": "big"}, **options
    ).manifest
    values = {"stage": "prod", "size": "big", "init": "ran", "app": "app", "extra": "one"}
    assert own.get("data") == {"kube": "v1.30.2", "api": True, "values": values}
    assert (inline.name, inline.namespace) == ("inline", "n1")


def test_filters_get_placeholders_unchanged_and_their_stdout_is_never_shown(tmp_path):
    body = obj(
        "apps/v1/Deployment", "a", "<path:a#ns>", {"k": "<v>"}, spec={"replicas": "<path:a#n>"}
    )
    write_tree(tmp_path, {"a.yaml": stream(body)})

    def through(*argv):
        return run_cmp(
            PLUGIN, tmp_path, sidecar_env={"MANIFEST_FIXUPS_FILTERS": json.dumps([["cat"], argv])}
        )

    filtered = through("sed", "s/<path:a#n>/3/; s/<path:a#ns>/barn/").manifest
    assert (names(filtered), filtered.one(name="a").get("spec", "replicas")) == (
        ["Namespace/barn", "Deployment/a"],
        3,
    )
    failed = refusal_of(through("sh", "-c", "cat; echo s3cret; echo vault is sealed >&2; exit 3"))
    garbled = refusal_of(through("echo", "s3cret"))
    assert "the filter sh failed with exit status 3:\nvault is sealed" in failed
    assert "the filter echo printed no valid stream" in garbled
    assert "s3cret" not in failed + garbled
    assert "the filter true gave no object" in refusal_of(through("true"))


def test_fixups_yaml_is_picked_up_and_kept_inside_the_repository(tmp_path):
    steps = [
        {"add": {"files": ["../common"]}},
        {"patch": {"target": {"name": "a"}, "file": "p.yaml"}},
    ]
    files = {
        "app/a.yaml": PLAIN["a.yaml"],
        "app/p.yaml": "type: x\n",
        "common/b.yaml": stream(obj("Secret", "b")),
    }
    repository = write_tree(tmp_path / "repo", {**files, "app/fixups.yaml": {"transforms": steps}})
    manifest = run_cmp(PLUGIN, repository, path="app", namespace="n1").manifest
    assert [(r.name, r.namespace, r.get("type")) for r in manifest] == [
        ("a", "n1", "x"),
        ("b", "n1", None),
    ]
    write_tree(tmp_path, {"outside.yaml": PLAIN["a.yaml"]})
    for link in ("common/link.yaml", "app/link.yaml"):
        (repository / link).symlink_to(tmp_path / "outside.yaml")
        assert "out of the repository" in refusal_of(run_cmp(PLUGIN, repository, path="app"), 2)
        (repository / link).unlink()


def test_concurrent_runs_agree_and_each_app_has_its_own_home(tmp_path):
    def generate(app):
        return output_of(run_cmp(PLUGIN, HELMFILE, app_name=app, sidecar_env={"TMPDIR": tmp_path}))

    with ThreadPoolExecutor(4) as pool:
        first, again, *_ = pool.map(generate, ["one", "one", "two", "two"])
    [apps] = tmp_path.iterdir()
    assert first == again and len(os.listdir(apps)) == 2


def test_children_stay_in_the_group_and_end_with_it(tmp_path):
    script = f"echo $$ > {tmp_path}/pid; echo $(ps -o pgid=,sid= -p $$) > {tmp_path}/ids; sleep 600"
    filters = {"MANIFEST_FIXUPS_FILTERS": json.dumps([["sh", "-c", script]])}
    result = run_cmp(PLUGIN, write_tree(tmp_path / "r", PLAIN), sidecar_env=filters, timeout=6)
    assert (result.returncode, result.stdout) == (-signal.SIGKILL, "")
    group, session = (tmp_path / "ids").read_text().split()
    assert group == session != (tmp_path / "pid").read_text().strip()
    eventually(lambda: has_ended(tmp_path / "pid"))


def test_it_runs_as_uid_999_with_only_a_temporary_folder_to_write_in(tmp_path):
    if os.geteuid() or not shutil.which("setpriv"):
        pytest.skip("changing the user needs root and setpriv")
    # The one capability lets that user read this installation, and write nowhere.
    reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    as_sidecar = ["setpriv", "--reuid=999", "--regid=999", "--clear-groups", *reading]
    if execute(*as_sidecar, "true").returncode:
        pytest.skip("this container cannot pass capabilities on")
    with tempfile.TemporaryDirectory() as scratch:
        checkout = shutil.copytree(HELMFILE, f"{scratch}/repository")
        programs = {
            f"{n.upper()}_BINARY": shutil.copy(shutil.which(n), scratch)
            for n in ("helm", "helmfile")
        }
        output_of(execute("chown", "-R", "999", scratch))
        env = [
            f"{name}={value}"
            for name, value in {**programs, "TMPDIR": scratch, "HOME": ROOT}.items()
        ]
        done = execute(
            *as_sidecar,
            "env",
            "-i",
            "PATH=/usr/bin:/bin",
            *env,
            shutil.which("manifest-fixups"),
            "cmp",
            "generate",
            cwd=checkout,
        )
    assert "Namespace/storefront" in names(mf.loads(output_of(done)))


def test_the_example_plugin_on_the_kit(tmp_path):
    write_tree(tmp_path, {**PLAIN, "kustomization.yaml": "resources: [a.yaml]\n", "team.yaml": ""})

    def run(phase, **options):
        return run_cmp(
            [sys.executable, EXAMPLES / "team_plugin.py", phase], tmp_path, phase=phase, **options
        )

    assert run("discover").matched
    assert [(p["name"], p["required"]) for p in json.loads(run("parameters").stdout)] == [
        ("team", True)
    ]
    [secret] = run("generate", parameters={"team": "blue"}).manifest
    assert (secret.namespace, secret.labels) == ("blue", {"example.com/team": "blue"})
    assert "team is required" in refusal_of(run("generate"), 2)


@pytest.mark.parametrize(
    "ending", ["raise KeyError('s3cret')", "return mf.Manifest()", "exit(0)", "return"]
)
def test_the_kit_writes_all_or_nothing(tmp_path, ending):
    code = "import os, manifest_fixups as mf\nfrom manifest_fixups import argocd\ndef build(app):\n"
    code += f"  print('chatter'); os.system('echo more'); {ending}\nexit(argocd.generate(build))"
    assert "s3cret" not in refusal_of(run_cmp([sys.executable, "-c", code], tmp_path))


def test_a_mistyped_environment_or_file_name_is_not_taken_for_nothing(tmp_path):
    done = run_cmp(PLUGIN, HELMFILE, env={"HELMFILE_GLOBAL_OPTIONS": "-e prdo"})
    assert "prdo" in refusal_of(done) and "allow-empty" not in done.stderr
    write_tree(tmp_path, {**PLAIN, "fixups.yml": "order: keep\n"})
    assert "rename it" in refusal_of(run_cmp(PLUGIN, tmp_path), 2)


def test_the_plugins_own_timeout_fires_first_and_names_the_slow_program(tmp_path):
    hook = {"events": ["prepare"], "command": "sleep", "args": ["600"]}
    state = {"releases": [{"name": "a", "chart": str(APP), "hooks": [hook]}]}
    # Its clock runs at ten times the speed.
    code = "import time; now = time.monotonic; time.monotonic = lambda: now() * 10\n"
    code += "from manifest_fixups.cli import main; exit(main(['cmp', 'generate']))"
    done = run_cmp([sys.executable, "-c", code], write_tree(tmp_path, {"helmfile.yaml": state}))
    said = refusal_of(done)
    assert "helmfile template did not finish within the plugin's timeout of 50 s" in said
    assert "sleep was still running" in said


def test_a_kill_leaves_nothing_of_what_a_renderer_wrote(tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    script = f"trap '' TERM; echo s3cret > $TMPDIR/values; echo > {tmp_path}/wrote; sleep 600"
    env = {"MANIFEST_FIXUPS_FILTERS": json.dumps([["sh", "-c", script]]), "TMPDIR": scratch}
    result = run_cmp(PLUGIN, write_tree(tmp_path / "r", PLAIN), sidecar_env=env, timeout=6)
    assert result.returncode == -signal.SIGKILL and (tmp_path / "wrote").exists()
    eventually(lambda: os.listdir(scratch) == [])


def test_the_stock_plugin_plus_one_step(tmp_path):
    write_tree(tmp_path, {"a.yaml": obj("Secret", "a", stringData={"k": "<v>"})})
    done = run_cmp(
        [sys.executable, EXAMPLES / "stock_plugin_plus.py", "generate"],
        tmp_path,
        parameters={"default-namespace": "barn"},
        sidecar_env={"MANIFEST_FIXUPS_FILTERS": '[["sed", "s/<v>/filled/"]]'},
    )
    secret = done.manifest.one(kind="Secret", namespace="barn")
    assert secret.labels == {"example.com/team": "blue", INSTANCE: "app"}
    assert secret.get("stringData") == {"k": "filled"}
