import base64
import json
import re
from base64 import b64encode

import pytest
from comments import text_of
from lifecycle import job
from support import cli, crd, deployment, obj, output_of, stream, write_tree

import manifest_fixups as mf


def run(tmp_path, old, new, *flags):
    write_tree(tmp_path, {"old.yaml": stream(*old), "new/all.yaml": stream(*new)})
    return cli("diff", "old.yaml", "new", *flags, cwd=tmp_path)


def web(env=(), **fields):
    variables = [{"name": name, "value": value} for name, value in env]
    return deployment(containers=[{"name": "main", "image": "web:1", "env": variables, **fields}])


def labels(old, new):
    return [
        f.label for each in mf.diff(mf.Manifest([old]), mf.Manifest([new])) for f in each.fields
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (web(["A1", "B2"]), web(["B2", "A1"])),
        (web(resources={"limits": {"cpu": 1}}), web(resources={"limits": {"cpu": "1000m"}})),
        (web(args=None, resources={}), web(args=[])),
        (obj("Secret", "s", data={"a": "Yg=="}), obj("Secret", "s", stringData={"a": "b"})),
    ],
)
def test_another_spelling_is_no_change(old, new):
    assert labels(old, new) == []


def test_an_item_shows_by_its_key_and_an_order_that_matters_shows():
    place = "spec.template.spec.containers[name=main]"
    assert labels(web(["A1", "B2"]), web(["C3", "A1", "B9"])) == [
        f"{place}.env[name=C]",
        f"{place}.env[name=B].value",
    ]
    assert labels(web(args=["a", "b"]), web(args=["b", "a"]))


@pytest.mark.parametrize("form", ["text", "markdown", "json", "html", "ignore-differences"])
def test_no_format_shows_a_secret(tmp_path, form):
    def side(value):
        secret = obj("Secret", "s", annotations={"copy": value}, stringData={"k": value})
        return [secret, web([("URL", f"db://u:{value}@db")])]

    shown = output_of(run(tmp_path, side("hunter2-old"), side("hunter2-new"), "--format", form))
    assert "hunter2" not in shown and "aHVudGVy" not in shown and "Secret" in shown


def test_hooks_and_protected_objects_are_neither_pruned_nor_immutable(tmp_path):
    kept = obj("ConfigMap", "kept", annotations={mf.kube.SYNC_OPTIONS: "Prune=false"})
    old, new = (
        [kept, job("a", "pre-install"), job("b", "test")],
        [job("a", "pre-install", args=["x"])],
    )
    done = run(tmp_path, old, new, "--fail-on=prune", "--fail-on=immutable", "--format=json")
    assert [each["action"] for each in json.loads(output_of(done))] == [
        "removed",
        "changed",
        "removed",
    ]


def test_markdown_stays_small_and_names_stay_text(tmp_path):
    def side(word):
        big = crd("Big", fields={f"f{n}": f"``` {word} {n}" for n in range(5000)})
        return [
            big,
            *(obj("ConfigMap", f"<b>@{n}", "shop", data={"a": word * 90}) for n in range(400)),
        ]

    shown = output_of(run(tmp_path, [*side("old"), deployment()], side("new"), "--format=markdown"))
    assert len(shown) < 65_536 and "<b>@0" in text_of(shown) and "````diff" in shown
    assert shown.splitlines()[4] == "- `Deployment/web`: removed, and so pruned"


@pytest.mark.parametrize(
    ("value", "repeated"),
    [
        ("hunter2", "u:hunter2@"),
        ("hunter&2", "u:hunter%262@"),
        ('hunter&"2', 'hunter\\u0026\\"2'),
        ("user: bob\npassword: hunter22\n", "hunter22"),
        ("hunter'22", "'hunter''22'"),
        ("pass: hunter22\n", "hunter22"),
        ("password: my long hunter\n", "my long hunter"),
        ("global:\n  slack_api_url: https://chat.example/hunter\n", "https://chat.example/hunter"),
        ('{"user":"bob","pwd":"hunter22"}', "hunter22"),
        ("Server=db;Password=hunter22;Pooling=true", "hunter22"),
        ("port 6379\nrequirepass hunter22\n", "hunter22"),
        ("db:5432:shop:bob:hunter22\n", "hunter22"),
        ("<user><password>hunter22</password></user>", "hunter22"),
        ("postgres://bob:hunter22@db/shop", "hunter22"),
    ],
)
def test_a_value_is_masked_however_another_object_repeats_it(tmp_path, value, repeated):
    def side(host):
        return [obj("Secret", "s", stringData={"k": value}), web([("A", f"{repeated} {host}")])]

    shown = output_of(run(tmp_path, side("db1"), side("db2")))
    assert "db2" in shown and "hunter" not in shown


def test_a_repeated_object_gets_a_warning(tmp_path):
    assert "same identity" in run(tmp_path, [web()], [web(["A1"]), web()]).stderr


def test_random_names_are_not_passed_over_in_silence(tmp_path):
    old, new = ([obj("ConfigMap", name)] for name in ("a-x7", "a-k2"))
    done = run(tmp_path, old, new, "--format=ignore-differences")
    assert done.stdout == "" and "on one side only: 2" in done.stderr


def test_a_stray_namespace_does_not_make_another_object():
    old, new = (obj("rbac.authorization.k8s.io/v1/ClusterRole", "r", ns) for ns in ("shop", None))
    assert mf.diff(mf.Manifest([old]), mf.Manifest([new])) == []


def holding(value, form):
    secret = obj("Secret", "s", stringData={"pin": value})
    steps = {"mapping": secret, "list": [{"name": "a"}, secret], "text": json.dumps(secret)}
    return obj("example.com/v1/Object", "o", spec={"manifest": steps[form], "note": len(value)})


@pytest.mark.parametrize("form", ["mapping", "list", "text"])
def test_a_secret_inside_another_object_is_masked(tmp_path, form):
    old, new = holding("zq1", form), holding("zq22", form)
    shown = output_of(run(tmp_path, [old], [new]))
    assert "zq" not in shown and "(masked, changed)" in shown and "+ note: 4" in shown
    whole = output_of(run(tmp_path, [{**old, "spec": {}}], [new]))
    assert "zq" not in whole and "masked" in whole
    write_tree(tmp_path, {"new.yaml": new})
    config = {"version": 1, "transforms": [{"add": {"files": ["new.yaml"]}}]}
    write_tree(tmp_path, {"fixups.yaml": config})
    added = output_of(cli("--config=fixups.yaml", "--diff", stdin=stream(web()), cwd=tmp_path))
    assert "zq" not in added and "masked" in added


def test_an_item_that_moved_shows_its_own_old_value():
    (found,) = mf.diff(mf.Manifest([web(["A1", "B2"])]), mf.Manifest([web(["C3", "A1", "B9"])]))
    assert [(each.old, each.new) for each in found.fields][1:] == [("2", "9")]


@pytest.mark.parametrize("prefix", ["", "u:", "bob:", "a:b"])
def test_a_value_is_masked_at_any_place_in_base64(tmp_path, prefix):
    header = b64encode(f"{prefix}hunter22!".encode()).decode()

    def side(host):
        secret = obj("Secret", "s", stringData={"k": "hunter22"})
        return [secret, web([("A", f"Basic {header} {host}")])]

    shown = output_of(run(tmp_path, side("db1"), side("db2")))
    assert "db2" in shown and header[4:12] not in shown


def test_a_value_is_masked_where_it_is_repeated_as_a_number(tmp_path):
    def side(**spec):
        secret = obj("Secret", "s", stringData={"pin": "84726153"})
        return [secret, obj("example.com/v1/Lock", "l", spec=spec)]

    shown = output_of(run(tmp_path, side(tries=3), side(tries=4, pin=84726153)))
    assert "tries: 4" in shown and "8472" not in shown


@pytest.mark.parametrize("gone", ["prod/web.yaml", "a/web.yaml", "staging/zone.yaml"])
def test_equal_identities_in_different_files_are_each_compared(tmp_path, gone):
    files = dict.fromkeys(("old/staging/web.yaml", f"old/{gone}", "new/staging/web.yaml"), web())
    write_tree(tmp_path, files | {f"old/{gone}": web([("A", "b")])})
    done = cli("diff", "old", "new", "--fail-on=prune", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "- Deployment/web: removed, and so pruned\n")


@pytest.mark.parametrize("changed", ["pre-install", "pre-upgrade"])
def test_twin_hooks_are_each_compared(changed):
    def hooks(image, *events):
        return mf.Manifest(
            obj("Pod", "a", annotations={"helm.sh/hook": each}, image=image * (each == changed))
            for each in events
        )

    events = "pre-install", "pre-upgrade"
    [found] = mf.diff(hooks("1", *events), hooks("2", *reversed(events)))
    assert [(field.old, field.new) for field in found.fields] == [("1", "2")]


def test_twins_on_the_old_side_are_warned_of(tmp_path):
    assert "old.yaml" in run(tmp_path, [web([("A", "b")]), web()], [web()]).stderr


def tree(**spec):
    return obj("shop.example/v1/Tree", "a", spec=spec)


def defining(**properties):
    spec = {"type": "object", "properties": properties}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return [crd("Tree", versions=[{"name": "v1", "schema": schema}])]


FREE = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
POLICY = "networking.k8s.io/v1/NetworkPolicy"


@pytest.mark.parametrize(
    ("old", "new", "crds", "counts"),
    [
        (obj(POLICY, "a", spec={}), obj(POLICY, "a", spec={"ingress": [None]}), [], True),
        (obj(POLICY, "a", spec={}), obj(POLICY, "a", spec={"ingress": None}), [], False),
        (obj("ConfigMap", "a", data={}), obj("ConfigMap", "a", data={"k": None}), [], True),
        (tree(values={}), tree(values={"k": None}), [], True),
        (tree(values={}), tree(values={"resources": {}}), [], True),
        (tree(values={"k": None}), tree(values={}), defining(values=FREE), True),
        (tree(), tree(size=None), defining(size={"type": "string", "nullable": True}), True),
        (tree(), tree(size=None), defining(size={"type": "string"}), False),
    ],
)
def test_a_null_is_a_change_where_the_server_stores_it(tmp_path, old, new, crds, counts):
    said = output_of(run(tmp_path, [*crds, old], [*crds, new]))
    assert bool(re.search(r"(?m)^    [-+] .*(null|\{\})$", said)) == counts == bool(said)


def test_ignore_differences_names_string_data_where_that_is_rendered(tmp_path):
    old, new = ([obj("Secret", "s", stringData={"a": v}, data={"b": v * 4})] for v in "xy")
    [block] = mf.loads_data(output_of(run(tmp_path, old, new, "--format=ignore-differences")))
    [entry] = block["ignoreDifferences"]
    assert sorted(entry["jsonPointers"]) == ["/data/a", "/data/b", "/stringData/a"]


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: "u:" + text.replace("@", "%40"),
        lambda text: "".join(f"%{ord(each):02x}" for each in text),
        lambda text: text.replace("$", "$$"),
        lambda text: text.replace("$", "\\$"),
        lambda text: text.encode().hex(),
        lambda text: base64.b32encode(text.encode()).decode(),
        lambda text: base64.urlsafe_b64encode(f"u{text}".encode()).decode(),
        lambda text: "/a/" + base64.b64encode(f"u:{text}".encode()).decode(),
    ],
)
def test_a_secrets_value_is_masked_in_any_encoding(encode):
    value = "horse$bat???tery@9"
    objects = [obj("Secret", "s", stringData={"k": value}), web([("A", f"x {encode(value)} y")])]
    added, _ = mf.diff([], mf.Manifest(objects))
    [variable] = mf.kube.containers(added.body)[0]["env"]
    assert variable["value"] in ("x (masked) y", "x /a/(masked) y")


def with_args(*args):
    return deployment(containers=[{"name": "main", "image": "a:1", "args": list(args)}])


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
@pytest.mark.parametrize(
    "holder_of",
    [
        *(lambda v, name=name: web([(name, v)]) for name in ("DB_PASSWORD", "PGPASS", "apiKey")),
        lambda v: web([("URL", f"postgres://bob:{v}@db/shop")]),
        lambda v: web([("URL", f"https://a.example/?a=1&access_token={v}&b=2")]),
        lambda v: web([("HOOK", f"https://hooks.slack.com/services/T0/B0/{v}")]),
        lambda v: web([("JAVA_OPTS", f"-Xmx1g -Ddb.password={v} -Da=b")]),
        lambda v: with_args("--client-secret", v),
        lambda v: with_args("sh", "-c", f"login --token {v}"),
        lambda v: obj("ConfigMap", "a", data={"SMTP_PWD": v}),
        lambda v: obj("ConfigMap", "a", data={"a.yaml": f"a: 1\ndb:\n  password: my {v}\n"}),
        lambda v: obj("ConfigMap", "a", data={"a.yaml": f"privateKey: |\n  one\n  {v}\nb: 1\n"}),
        lambda v: obj("ConfigMap", "a", data={"a.json": json.dumps({"credential": v})}),
        lambda v: obj("ConfigMap", "a", annotations={"a.example/auth-token": v}),
        lambda v: obj("db.example/v1/Database", "a", spec={"users": [{"rootPassword": v}]}),
    ],
)
def test_a_credential_that_is_in_no_secret_is_masked(tmp_path, holder_of, form):
    for old in ([obj("Namespace", "a")], [holder_of("olden")]):
        shown = output_of(run(tmp_path, old, [holder_of("newer")], f"--format={form}"))
        assert "masked" in shown and "olden" not in shown and "newer" not in shown


@pytest.mark.parametrize(
    "holder_of",
    [
        *(
            lambda v, name=name: web([(name, v)])
            for name in ("PASSWORD_FILE", "TOKEN_TTL", "AUTH_URL", "KEYCLOAK_REALM", "AUTHOR")
        ),
        lambda v: web([("TLS_KEY", f"/etc/{v}.key")]),
        lambda v: deployment(volumes=[{"name": "a", "secret": {"secretName": v}}]),
        lambda v: deployment(tolerations=[{"key": v}]),
        lambda v: obj("a.example/v1/Set", "a", spec={"goTemplateOptions": [f"missingkey={v}"]}),
        lambda v: obj("a.example/v1/A", "a", spec={"existingSecret": v, "ref": {"key": v}}),
    ],
)
def test_what_only_names_a_credential_is_shown(tmp_path, holder_of):
    assert "masked" not in output_of(run(tmp_path, [holder_of("olden")], [holder_of("newer")]))
