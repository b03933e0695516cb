#!/usr/bin/env python3
"""Measures what each technique gains, and merges the rows into results/variants.json.

A kernel's kernel.json lists its variants: builds with a technique switched on or off by a macro.
Needs a GPU, nvcc, PyTorch and Nsight Compute. Run report.py afterwards to update the notes.
"""

import argparse
import csv
import subprocess
import sys
import tempfile

import torch
from zoo_bench import results
from zoo_bench.case import Case, make_case
from zoo_bench.native import Call, bind, build_all
from zoo_bench.timer import flush_l2, median_microseconds
from zoo_bench.zoo import Kernel, Operator, Workload, kernels_of, operator_names


def builds_of(kernel: Kernel) -> dict[str, Kernel]:
    builds = kernel.settings["variants"]["builds"]
    return {name: Kernel(kernel.operator, kernel.name, macros) for name, macros in builds.items()}


def bind_builds(kernel: Kernel, workload: Workload) -> tuple[Case, dict[str, Call]]:
    case = make_case(kernel.operator, workload)
    return case, {name: bind(b, workload, case.tensors) for name, b in builds_of(kernel).items()}


def workloads_of(kernel: Kernel) -> list[Workload]:
    wanted = kernel.settings["variants"]["workloads"]
    return [each for each in Operator.read(kernel.operator).workloads if each.name in wanted]


def launch_for_profiler(kernel: Kernel) -> None:
    """Runs each build once, as a range of its own."""
    for workload in workloads_of(kernel):
        _case, calls = bind_builds(kernel, workload)
        for call in calls.values():
            call()
            flush_l2()
            torch.cuda.synchronize()
            with torch.cuda.profiler.profile():
                call()
                torch.cuda.synchronize()


def count_dram_writes(kernel: Kernel) -> list[int]:
    """The bytes that each build writes to DRAM on each workload, by Nsight Compute."""
    with tempfile.NamedTemporaryFile("r") as log:
        # Profiling launch by launch would keep kernels from overlapping.
        profiler = ["ncu", "--replay-mode=app-range", "--clock-control=none", "--csv"]
        profiler += ["--metrics=dram__bytes_write.sum", "--print-units=base"]
        program = [sys.executable, __file__, "--profiled", kernel.name, kernel.operator]
        failed = subprocess.run([*profiler, "--log-file", log.name, *program]).returncode
        lines = log.readlines()
    if failed:
        raise RuntimeError(f"Nsight Compute failed: {''.join(lines)}")
    ranges = csv.DictReader(line for line in lines if line.startswith('"'))
    return [int(each["Metric Value"].replace(",", "")) for each in ranges]


def measure(kernel: Kernel) -> list[results.Row]:
    rows: list[results.Row] = []
    for workload in workloads_of(kernel):
        case, calls = bind_builds(kernel, workload)
        for call in calls.values():
            case.check(call)
        place = {"operator": kernel.operator, "kernel": kernel.name, "workload": workload.name}
        place["gpu"] = torch.cuda.get_device_name()
        for name, microseconds in median_microseconds(calls, case.renew).items():
            rows.append(place | {"variant": name, "us": microseconds})
    if kernel.settings["variants"].get("dram_writes"):
        for row, written in zip(rows, count_dram_writes(kernel), strict=True):
            row["dram_bytes_written"] = written
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="*", metavar="OPERATOR", help="default: all")
    parser.add_argument("--profiled", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    operators = arguments.operators or operator_names()
    if unknown := set(operators) - set(operator_names()):
        parser.error(f"no operator {min(unknown)}; choose from {', '.join(operator_names())}")
    if arguments.profiled:
        launch_for_profiler(Kernel(operators[0], arguments.profiled))
        return

    kernels = [k for name in operators for k in kernels_of(name) if "variants" in k.settings]
    build_all([build for kernel in kernels for build in builds_of(kernel).values()])
    for operator in operators:
        rows = [row for kernel in kernels if kernel.operator == operator for row in measure(kernel)]
        results.merge("variants", rows)
        for row in rows:
            print(*(value for key, value in row.items() if key != "gpu"), sep="  ", flush=True)


if __name__ == "__main__":
    main()
