"""How long Chromium takes to open and to filter the HTML report of a large review."""

import statistics
import sys
from pathlib import Path

import verify
from measure import measure
from repository import commit_apps

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser import chromium, set_screen

APPS, OBJECTS_EACH = 100, 50
_DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: %(name)s}
spec:
  replicas: %(version)d
  selector: {matchLabels: {app: %(name)s}}
  template:
    metadata: {labels: {app: %(name)s}}
    spec:
      containers:
        - name: main
          image: registry.example/%(name)s:%(version)d
          env: [{name: RELEASE, value: %(name)s-v%(version)d}]
"""
# The second callback runs once the browser has painted.
_WHEN_PAINTED = (
    "requestAnimationFrame(() => setTimeout(() => arguments[1](performance.now() - start)));"
)
_OPEN = f"const start = 0; {_WHEN_PAINTED}"
_FIRST_PAINT = 'return performance.getEntriesByName("first-contentful-paint")[0].startTime'
_FILTER = f"""const start = performance.now(), input = document.getElementById("filter");
input.value = arguments[0]; input.dispatchEvent(new Event("input")); {_WHEN_PAINTED}"""
_TYPED = {"first letter": "w", "one object": "web-42-7:", "one app": "app-42", "clear": ""}


def _files(version: int) -> dict[str, str]:
    return {
        f"app-{app}/all.yaml": "---\n".join(
            _DEPLOYMENT % {"name": f"web-{app}-{number}", "version": version}
            for number in range(OBJECTS_EACH)
        )
        for app in range(APPS)
    }


def measure_page(scratch: Path, runs: int) -> None:
    commit_apps(folder := scratch / "page", _files(1))
    for name, text in _files(2).items():
        (folder / name).write_text(text)
    script = 'cd "$0" && exec manifest-fixups review --base main --no-cache --format "$1"'
    commands = {form: ["sh", "-c", script, folder, form] for form in ("json", "html")}
    results = measure(commands, 1, scratch)
    page = results["html"].output.rename(scratch / "report.html")
    print(f"\nthe page for {APPS * OBJECTS_EACH} objects: {page.stat().st_size / 1e6:.1f} MB")
    for form, result in results.items():
        print(f"  {form:18} {result.seconds:8.3f} s {result.mebibytes:6.0f} MiB")
    times = {name: [] for name in ("first paint", "open", *_TYPED)}
    with chromium() as driver:
        set_screen(driver, 1360)
        for _ in range(runs):
            driver.get("about:blank")
            driver.get(page.as_uri())
            times["open"].append(driver.execute_async_script(_OPEN, None))
            times["first paint"].append(driver.execute_script(_FIRST_PAINT))
            counts = []
            for name, typed in _TYPED.items():
                times[name].append(driver.execute_async_script(_FILTER, typed))
                counts.append(driver.find_element("id", "matches").text.partition(" ")[0])
            verify.require(counts == ["5000", "1", "50", ""], f"the filter gives {counts}")
    for name, milliseconds in times.items():
        print(f"  {name:18} {statistics.median(milliseconds) / 1000:8.3f} s", flush=True)
