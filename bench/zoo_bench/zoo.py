"""Reads operators and kernels from the kernels folder."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "kernels"

Macros = dict[str, int | str]


@dataclass(frozen=True)
class Workload:
    name: str
    axes: dict[str, int]
    scalars: dict[str, float] = field(default_factory=dict)  # and the generator's options


@dataclass(frozen=True)
class Operator:
    name: str
    definition: dict[str, Any]

    @staticmethod
    def read(name: str) -> "Operator":
        return Operator(name, json.loads((KERNELS / name / "operator.json").read_text()))

    @property
    def workloads(self) -> list[Workload]:
        axes = self.definition["axes"]
        constants = {name: axis["value"] for name, axis in axes.items() if "value" in axis}
        return [
            Workload(
                each["name"],
                constants | each["axes"],
                each.get("scalars", {}) | each.get("options", {}),
            )
            for each in self.definition["workloads"]
        ]

    @property
    def variable_axes(self) -> list[str]:
        return [name for name, axis in self.definition["axes"].items() if "value" not in axis]


@dataclass(frozen=True)
class Kernel:
    operator: str
    name: str
    macros: Macros = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return KERNELS / self.operator / self.name

    @property
    def settings(self) -> dict[str, Any]:
        """Its kernel.json."""
        path = self.folder / "kernel.json"
        return dict(json.loads(path.read_text())) if path.exists() else {}


def operator_names() -> list[str]:
    return sorted(path.parent.name for path in KERNELS.glob("*/operator.json"))


def kernels_of(operator: str) -> list[Kernel]:
    return [
        Kernel(operator, notes.parent.name)
        for notes in sorted(KERNELS.glob(f"{operator}/*/NOTES.md"))
    ]
