"""Measures manifest-fixups beside yq, kustomize, ruamel.yaml and the floor. Run `make bench`."""

import argparse
import compileall
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import growth
import streams
import verify
import yaml
from measure import Result, measure
from page import measure_page
from repository import measure_growth, measure_repository

import manifest_fixups

CASES = (
    "crds",
    "small",
    "chart",
    "tenfold",
    "edit",
    "tenfold_edit",
    "config",
    "pods",
    "check",
    "diff",
    "growth",
    "moves",
    "helmfile",
    "templated",
    "discover",
    "repository",
    "teams",
    "typed",
    "suite",
    "page",
)
JOB = ["manifest-fixups", "-n", "apps", "--create-namespaces", "--instance", "demo", "-f"]
PYTHON = [sys.executable, "-c"]
YQ = '.metadata.namespace = (.metadata.namespace // "apps")'
YQ += f' | .metadata.labels["{verify.LABEL}"] = "demo"'
FLOOR = """
import sys, yaml
text = open(sys.argv[1], "rb").read()
yaml.cyaml.CParser(text).raw_parse()
sys.stdout.buffer.write(text)
"""
RUAMEL = """
import sys, ruamel.yaml
yaml = ruamel.yaml.YAML()
yaml.allow_duplicate_keys = True
yaml.dump_all(list(yaml.load_all(open(sys.argv[1], "rb"))), sys.stdout)
"""
EDIT = """
import sys, manifest_fixups as mf
def scale(manifest):
    for deployment in manifest.select(kind="Deployment"):
        with deployment.edit() as body:
            body["spec"]["replicas"] = 7
mf.dump(mf.load(sys.argv[1]).apply(scale), sys.stdout.buffer)
"""
TYPED = """
import sys, manifest_fixups as mf
print(mf.load(sys.argv[1]).one(kind="Prometheus").typed().spec.replicas)
"""
# `namespace:` would also move objects, and then refuse those that collide.
NAMESPACE_TRANSFORMER = {
    "apiVersion": "builtin",
    "kind": "NamespaceTransformer",
    "metadata": {"name": "fill", "namespace": "apps"},
    "unsetOnly": True,
}
HOUSE_RULES = [
    {"pods": {"containers": {"defaults": {"resources": {"requests": {"cpu": "10m"}}}}}},
    {"images": {"registries": dict.fromkeys(("quay.io", "registry.example"), "mirror.example")}},
]
YQ_HOUSE_RULES = """(select(.kind == "Deployment") | .spec.template.spec.containers[]) |= (
  .resources.requests.cpu = (.resources.requests.cpu // "10m")
  | .image |= sub("^(quay.io|registry.example)/", "mirror.example/"))"""


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        charts = [p.read_text() for p in options.small if p.stat().st_size < 30_000] or [
            streams.chart()
        ]
        self.charts = charts
        self.texts = {
            "crds": options.crds.read_text() if options.crds else streams.crds(),
            "small": streams.repeated(charts, 2000),
            "chart": options.chart.read_text() if options.chart else streams.repeated(charts, 20),
        }

    def write(self, name: str, content: object) -> Path:
        path = self.folder / name
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return path

    def measure(self, commands: dict[str, list[object]], times: int = 1) -> dict[str, Result]:
        return measure(commands, self.options.runs * times, self.folder)

    def stream(self, name: str) -> None:
        source = self.write("in.yaml", self.texts[name])
        commands = {
            "ours": [*JOB, source],
            "yq": ["yq", YQ, source],
            "floor": [*PYTHON, FLOOR, source],
        }
        if name == "chart":
            commands["python -c pass"] = [*PYTHON, "pass"]
        if not self.options.quick:
            labels = [{"pairs": {verify.LABEL: "demo"}}]
            self.write("namespace.yaml", NAMESPACE_TRANSFORMER)
            plan = {"resources": ["in.yaml"], "transformers": ["namespace.yaml"], "labels": labels}
            self.write("kustomization.yaml", plan)
            commands |= {"kustomize": ["kustomize", "build"], "ruamel": [*PYTHON, RUAMEL, source]}
        results = self.measure(commands, 5 if name == "chart" else 1)
        verify.main_job(source, results["ours"].output)
        report(f"{name}: {describe(source)}", results)

    def tenfold(self) -> None:
        crds = "".join(streams.renamed(self.texts["crds"], f"r{n}") for n in range(10))
        for name, text in (("crds", crds), ("small", streams.repeated(self.charts, 20_000))):
            once, source = self.write("once.yaml", self.texts[name]), self.write("in.yaml", text)
            results = self.measure({"ours": [*JOB, source], "ours on a tenth": [*JOB, once]})
            verify.lines_survive(source, results["ours"].output)
            verify.lines_survive(once, results["ours on a tenth"].output)
            report(f"ten times {name}: {describe(source)}", results)

    def edit(self) -> None:
        source = self.write("in.yaml", self.texts["small"])
        names = deployments_in(source)
        scale = '(select(.kind == "Deployment"{}) | .spec.replicas) = 7'
        results = self.measure(
            {"ours": [*PYTHON, EDIT, source], "yq": ["yq", scale.format(""), source]}
        )
        verify.replicas(results["ours"].output, len(names))
        report(f"edit() on {len(names)} Deployments: {describe(source)}", results)

        # One expression for all fifty is the fastest way to say it in yq.
        among = f' and (.metadata.name | test("^({"|".join(names[:50])})$"))'
        ours = self.patching(source, names[:50])
        results = self.measure({"ours": ours, "yq": ["yq", scale.format(among), source]})
        verify.replicas(results["ours"].output, 50)
        report(f"50 targeted patches: {describe(source)}", results)

    def tenfold_edit(self) -> None:
        """Time that grew with the product of objects and steps would be a hundredfold."""
        once = self.write("once.yaml", self.texts["small"])
        source = self.write("in.yaml", streams.repeated(self.charts, 20_000))
        names = deployments_in(source)
        results = self.measure(
            {"ours": [*PYTHON, EDIT, source], "ours on a tenth": [*PYTHON, EDIT, once]}
        )
        verify.replicas(results["ours on a tenth"].output, len(deployments_in(once)))
        verify.replicas(results["ours"].output, len(names))
        report(f"edit() on {len(names)} Deployments: {describe(source)}", results)

        all_of_it, tenth = self.patching(source, names[:500]), self.patching(once, names[:50])
        results = self.measure({"ours": all_of_it, "ours on a tenth": tenth})
        verify.replicas(results["ours"].output, 500)
        verify.replicas(results["ours on a tenth"].output, 50)
        report(f"500 targeted patches: {describe(source)}", results)

    def patching(self, source: Path, names: list[str]) -> list[object]:
        merge = {"spec": {"replicas": 7}}
        steps = [
            {"patch": {"target": {"kind": "Deployment", "name": name}, "merge": merge}}
            for name in names
        ]
        config = self.write(f"fixups-{len(names)}.yaml", {"transforms": steps})
        return ["manifest-fixups", "--config", config, "-f", source]

    def config(self) -> None:
        source = self.write("in.yaml", self.texts["crds"])
        patch = {"target": {"kind": "Deployment"}, "merge": {"spec": {"replicas": 7}}}
        mirror = {"registries": dict.fromkeys(("quay.io", "registry.example"), "mirror.example")}
        config = self.write("fixups.yaml", {"transforms": [{"patch": patch}, {"images": mirror}]})
        results = self.measure(
            {"ours": [*JOB, source, "--config", config], "yq": ["yq", YQ, source]}
        )
        verify.replicas(results["ours"].output, self.texts["crds"].count("\nkind: Deployment\n"))
        verify.require(
            "mirror.example/" in results["ours"].output.read_text(), "no image is mirrored"
        )
        report(
            f"a patch and a mirror, against yq's namespace and label: {describe(source)}", results
        )

    def pods(self) -> None:
        source = self.write("in.yaml", self.texts["small"])
        config = self.write("fixups.yaml", {"transforms": HOUSE_RULES})
        ours = ["manifest-fixups", "--config", config, "-f", source]
        results = self.measure({"ours": ours, "yq": ["yq", YQ_HOUSE_RULES, source]})
        ours_has, yq_has = (each.output.read_text().count("cpu: 10m") for each in results.values())
        verify.require(ours_has >= yq_has > 0, "defaults are missing")
        report(f"a pods step and a mirror: {describe(source)}", results)

    def check(self) -> None:
        whole = "\n---\n".join(path.read_text() for path in self.options.small)
        for text in filter(None, (self.texts["small"], self.texts["chart"], whole)):
            source = self.write("in.yaml", text)
            # Some renamed copies are faulty, and exit status 1 must not end the benchmark.
            script = '"$0" check -n apps -f "$1" 2>&1; [ $? -le 1 ]'
            programs = {"ours": "manifest-fixups", "earlier": self.options.earlier}
            results = self.measure(
                {n: ["sh", "-c", script, p, source] for n, p in programs.items() if p}
            )
            verify.require("objects: " in results["ours"].output.read_text(), "no summary")
            report(f"check: {describe(source)}", results)

    def diff(self) -> None:
        old = self.write("old.yaml", self.texts["crds"])
        new = self.write(
            "new.yaml", self.texts["crds"].replace("\n  replicas: 1\n", "\n  replicas: 7\n", 1)
        )
        results = self.measure(
            {"ours": ["manifest-fixups", "diff", old, new], "the main job": [*JOB, old]}
        )
        verify.require(results["ours"].output.read_text().count(": changed") == 1, "no change")
        report(f"diff of two renders that differ in one object: {describe(old)}", results)

    def repository(self) -> None:
        for count in (100, 1000):
            report(f"apps: {count} apps", measure_repository(self.folder, count, self.options.runs))

    def page(self) -> None:
        measure_page(self.folder, self.options.runs)

    def teams(self) -> None:
        for sort in ("teams", "plugin apps"):
            results = measure_growth(self.folder, sort, self.options.runs)
            report(f"apps: ten times the {sort}", results)
            many, few = (result.cpu_seconds for result in results.values())
            print(f"  CPU time: {many:.1f} s, which is {many / few:.1f} times as much")

    def typed(self) -> None:
        """The generated stream has no Prometheus, so pass kube-prometheus-stack as --crds."""
        stream = manifest_fixups.loads(self.texts["crds"])
        names = [*stream.select(kind="Prometheus"), *stream.select(name="prometheuses.*")]
        if names:
            source = self.write("in.yaml", manifest_fixups.dumps(names))
            client = [*PYTHON, "from kubernetes.client import V1Deployment"]
            results = self.measure(
                {"ours": [*PYTHON, TYPED, source], "import V1Deployment": client}
            )
            verify.require(results["ours"].output.read_text().strip().isdigit(), "no replicas")
            report(f"the first typed Prometheus: {describe(source)}", results)
        job = [sys.executable, "-X", "importtime", "-m", "manifest_fixups", *JOB[1:]]
        said = subprocess.run(
            [*job, self.write("in.yaml", self.texts["crds"])], capture_output=True, check=True
        )
        heavy = re.findall(rb"(?m)\| +(pydantic|kubernetes)$", said.stderr)
        verify.require(b"manifest_fixups" in said.stderr and not heavy, f"it imports {heavy}")
        print("\nthe main job imports neither pydantic nor the client")

    def growth(self) -> None:
        print(f"\nten times the input: {growth.TENTH} objects, and {10 * growth.TENTH}")
        small, large = (dict(growth.jobs(self.folder / f"n{n}", n * growth.TENTH)) for n in (1, 10))
        for name in small:
            results = measure({"small": small[name], "large": large[name]}, 1, self.folder)
            once, tenfold = results.values()
            sizes = [each.output.stat().st_size for each in (once, tenfold)]
            verify.require(
                sizes[1] > 8 * sizes[0] or name.startswith(("--output", "images (")), name
            )
            cost = f"{tenfold.seconds:6.2f} s {tenfold.mebibytes:4.0f} MiB"
            print(
                f"  {name:36} {cost} {tenfold.seconds / once.seconds:5.1f} times",
                flush=True,
            )

    def moves(self) -> None:
        """Each copy of the charts has a namespace of its own, and all of them move."""
        charts = [path.read_text() for path in self.options.small] or [streams.chart()]
        once, tenfold = (self.write(f"{n}.yaml", streams.in_namespaces(charts, n)) for n in (1, 10))
        preview = ["--preview=pr-7", "--preview-copy=*", "--preview-share=*"]

        def command(name: str, source: Path, copies: int) -> list[object]:
            mapped = [f"--map-namespace=n{n}=moved-{n}" for n in range(copies * len(charts))]
            flags = mapped if name == "a move" else preview
            return ["manifest-fixups", *flags, "--mentions=keep", "-f", source]

        for name in ("a move", "a preview"):
            results = self.measure(
                {"ours": command(name, tenfold, 10), "ours on a tenth": command(name, once, 1)}
            )
            homes = {o["metadata"].get("namespace") for o in verify.objects(results["ours"].output)}
            verify.require("n0" not in homes and len(homes) > 9, "the objects have not moved")
            report(f"{name}: {describe(tenfold)}", results)

    def helmfile(self) -> None:
        for n in range(20):
            (self.folder / f"c{n}/templates").mkdir(parents=True)
            for name, text in streams.heavy_chart(f"c{n}").items():
                self.write(f"c{n}/{name}", text)
        releases = [
            {"name": f"r{n}", "namespace": f"n{n}", "chart": f"./c{n}", "values": [{"n": n}]}
            for n in range(20)
        ]
        self.write("helmfile.yaml", {"releases": releases})
        ours = ["manifest-fixups", "helmfile"]
        commands = {
            "helmfile template": ["helmfile", "template", "--include-crds"],
            "one job": [*ours, "--jobs=1"],
            "side by side": ours,
            "nothing changed": [*ours, "--cache", self.folder / "cache"],
            "Helm, one chart": ["helm", "template", "r0", "./c0"],
        }
        results = self.measure(commands)
        homes = {o["metadata"]["namespace"] for o in verify.objects(results["one job"].output)}
        verify.require(len(homes) == 20, "the releases are not in their own namespaces")
        outputs = {results[name].output.read_bytes() for name in list(commands)[1:4]}
        verify.require(len(outputs) == 1, "the outputs differ")
        print("\nhelmfile: 20 releases")
        for name, result in results.items():
            share = result.seconds / results["helmfile template"].seconds
            print(f"  {name:18} {result.seconds:8.3f} s   {share:.3f} of helmfile template")

    def templated(self) -> None:
        """Here helmfile's own templates take most of the time, and they decide its settings."""
        for name, text in streams.templated_helmfile().items():
            (self.folder / "templated" / name).parent.mkdir(parents=True, exist_ok=True)
            self.write(f"templated/{name}", text)
        state = "--file=templated/helmfile.yaml.gotmpl"
        ours, theirs = self.measure(
            {
                "ours": ["manifest-fixups", "helmfile", "--create-namespaces", "--", state],
                "helmfile template": ["helmfile", state, "template", "--include-crds"],
            }
        ).values()
        made = [o for o in verify.objects(ours.output) if o["kind"] != "Namespace"]
        verify.require(len(made) == len(verify.objects(theirs.output)) > 0, "objects are missing")
        print(f"\na templated helmfile: {len(made)} releases")
        print(f"  CPU time: {ours.cpu_seconds:.1f} s, helmfile's {theirs.cpu_seconds:.1f} s")
        print(f"  {ours.cpu_seconds / theirs.cpu_seconds:.3f} of its CPU time, and", end=" ")
        print(f"{ours.seconds / theirs.seconds:.3f} of its time")

    def suite(self) -> None:
        """Each test of the suite has other values, and so needs a render of its own."""
        files, count = streams.heavy_chart("tested"), 60
        tests = [
            {
                "it": f"sets {n}",
                "set": {"part0.key0": f"v{n}"},
                "asserts": [{"equal": {"path": "data.key0", "value": f"v{n} RELEASE-NAME"}}],
                "template": "part0.yaml",
            }
            for n in range(count)
        ]
        for name, content in (files | {"tests/a_test.yaml": {"tests": tests}}).items():
            (self.folder / "tested" / name).parent.mkdir(parents=True, exist_ok=True)
            self.write(f"tested/{name}", content)
        loop = 'for n in $(seq "$0"); do helm template tested --set "part0.key0=v$n" || exit; done'
        ours, theirs = self.measure(
            {
                "ours": ["pytest", "-q", "--helm-unittest", "tested"],
                "helm template": ["sh", "-c", loop, count],
            }
        ).values()
        verify.require(f"{count} passed" in ours.output.read_text(), "tests have failed")
        print(f"\na suite of helm-unittest: {count} renders")
        print(f"  CPU time: {ours.cpu_seconds:.1f} s, Helm's {theirs.cpu_seconds:.1f} s,", end=" ")
        print(f"which is {ours.cpu_seconds / theirs.cpu_seconds:.3f} of it")

    def discover(self) -> None:
        self.write("helmfile.yaml", {})
        commands = {
            "ours": ["manifest-fixups", "cmp", "discover"],
            "python -c pass": [*PYTHON, "pass"],
        }
        results = self.measure(commands, 5)
        verify.require(results["ours"].output.read_text(), "the helmfile was not discovered")
        report("cmp discover", results)


def deployments_in(path: Path) -> list[str]:
    return [o["metadata"]["name"] for o in verify.objects(path) if o["kind"] == "Deployment"]


def describe(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.2f} MB, {streams.count(path.read_text())} objects"


def report(title: str, results: dict[str, Result]) -> None:
    print(f"\n{title}")
    for name, result in results.items():
        ratio = (
            ""
            if name == "ours"
            else f"   ours takes {results['ours'].seconds / result.seconds:.3f} of it"
        )
        print(f"  {name:18} {result.seconds:8.3f} s {result.mebibytes:6.0f} MiB{ratio}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--crds", type=Path, help="a large stream, in place of the generated one")
    parser.add_argument("--chart", type=Path, help="one ordinary chart's output")
    parser.add_argument(
        "--small", type=Path, nargs="+", default=[], help="those under 30 kB are repeated"
    )
    parser.add_argument(
        "--earlier", type=Path, help="another build of the command, to time its check"
    )
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--quick", action="store_true", help="leave out kustomize and ruamel.yaml")
    options = parser.parse_args()
    # An installed package has its bytecode, and a checkout may not.
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        for case in options.only:
            if case in bench.texts:
                bench.stream(case)
            else:
                getattr(bench, case)()


if __name__ == "__main__":
    main()
