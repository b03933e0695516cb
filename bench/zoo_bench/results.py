"""Keeps rows of measurements in bench/results."""

import json
from typing import Any

from zoo_bench.zoo import ROOT

Row = dict[str, Any]

RESULTS = ROOT / "bench" / "results"


def read(name: str) -> list[Row]:
    path = RESULTS / f"{name}.json"
    return list(json.loads(path.read_text())) if path.exists() else []


def merge(name: str, rows: list[Row]) -> None:
    """Replaces the rows of each operator that was measured, on the GPU that it was measured on."""
    measured = {(row["operator"], row["gpu"]) for row in rows}
    kept = [row for row in read(name) if (row["operator"], row["gpu"]) not in measured]
    merged = sorted(kept + rows, key=lambda row: (row["gpu"], row["operator"]))
    RESULTS.mkdir(exist_ok=True)
    lines = ",\n".join(json.dumps(row) for row in merged)
    (RESULTS / f"{name}.json").write_text(f"[\n{lines}\n]\n")
