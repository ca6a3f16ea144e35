"""Checks an output before its time counts, with PyYAML's loader in place of our own reader."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

LABEL = "app.kubernetes.io/instance"
_CRD = "CustomResourceDefinition"


def objects(path: Path) -> list[dict[str, Any]]:
    return [each for each in yaml.load_all(path.read_bytes(), yaml.CBaseLoader) if each]


def require(condition: object, problem: str) -> None:
    if not condition:
        raise SystemExit(f"wrong output: {problem}")


def lines_survive(source: Path, output: Path) -> None:
    before, after = source.read_text(), output.read_text()
    lost = Counter(before.splitlines()) - Counter(after.splitlines())
    require(all(re.search(f"namespace|labels|{LABEL}", line) for line in lost), "lines were lost")
    to_stamp = len(re.findall(rf"(?m)^kind: (?!{_CRD}|Namespace$)", before))
    # An object that a selector needs may keep the label that it came with.
    kept = len(re.findall(r"(?m)^kind: (Service|Ingress|Pod)$", before))
    stamped = len(re.findall(rf"{LABEL}: .?demo", after))
    require(stamped >= to_stamp - kept, "labels are missing")


def main_job(source: Path, output: Path) -> None:
    lines_survive(source, output)
    fixed = objects(output)
    ranks = [{"Namespace": 0, _CRD: 1}.get(each["kind"], 2) for each in fixed]
    require(ranks == sorted(ranks) and ranks[0] == 0, "the order is not Namespaces, CRDs, the rest")
    rest = [each for each in objects(source) if each["kind"] not in ("Namespace", _CRD)]
    for old, new in zip(rest, fixed[ranks.index(2) :], strict=True):
        label = (new["metadata"].get("labels") or {}).get(LABEL)
        own = (old["metadata"].get("labels") or {}).get(LABEL)
        is_kept = new["kind"] in ("Service", "Ingress", "Pod") and own and label == own
        require(label == "demo" or is_kept, "an object has no label")
        if new["kind"] in ("ConfigMap", "Deployment", "Service", "ServiceAccount"):
            require(new["metadata"]["namespace"], "an object has no namespace")
            require({**old, "metadata": 0} == {**new, "metadata": 0}, "a body has changed")


def replicas(output: Path, expected: int) -> None:
    changed = [each for each in objects(output) if each.get("spec", {}).get("replicas") == "7"]
    require(len(changed) == expected, f"{len(changed)} Deployments were edited, not {expected}")
