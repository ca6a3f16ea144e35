"""Takes the README's picture, of the report on a change to the example. Run `make picture`."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from browser import chromium, set_screen  # noqa: E402

CLAIM = """\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
"""
SERVICE = """\
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, protocol: %s}]
"""


def write_report(repository: Path, page: Path) -> None:
    shutil.copytree(ROOT / "examples/repository", repository)
    claim, service = (repository / f"chart/templates/{name}.yaml" for name in ("claim", "service"))
    claim.write_text(CLAIM)
    service.write_text(SERVICE % "TCP")
    git = ["git", "-C", repository, "-c", "user.name=you", "-c", "user.email=you@example.com"]
    remote = "remote add origin https://git.example/platform.git"
    for words in ("init -qb main", remote, "add .", "commit -qm Start"):
        subprocess.run([*git, *words.split()], check=True)
    claim.unlink()
    service.write_text(SERVICE % "tcp")
    values = repository / "chart/values.yaml"
    values.write_text(values.read_text().replace("1.27", "1.28"))
    review = ["review", "--base=main", "--environment=production", f"--output=html={page}"]
    subprocess.run(["manifest-fixups", *review], cwd=repository)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as driver:
        write_report(Path(folder, "platform"), page := Path(folder, "report.html"))
        set_screen(driver, 1180, 1010)
        driver.get(page.as_uri())
        driver.save_screenshot(ROOT / "docs/report.png")
