import torch

from zoo_bench.case import Case, matches, noise
from zoo_bench.native import bind
from zoo_bench.zoo import Kernel, Workload


def make_case(workload: Workload) -> Case:
    m, n, k = (workload.axes[name] for name in "mnk")
    a, b, d = noise(m, k), noise(n, k), noise(m, n)
    tensors = {"a": a, "b": b, "d": d}
    peers = {
        "cuBLASLt": bind(Kernel("gemm_bf16", "baseline"), workload, tensors),
        "torch.matmul": lambda: torch.matmul(a, b.T),
    }
    return Case(tensors, peers, matches(d, peers["torch.matmul"], 4e-3))
