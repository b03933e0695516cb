import torch
import torch.nn.functional as F

from zoo_bench.case import Case, compiled, device_copy, matches, noise
from zoo_bench.zoo import Workload


def formula(x: torch.Tensor, weight: torch.Tensor, eps: float) -> torch.Tensor:
    wide = x.float()
    return (wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + eps) * weight).to(x.dtype)


def make_case(workload: Workload) -> Case:
    rows, hidden, eps = workload.axes["rows"], workload.axes["hidden"], workload.scalars["eps"]
    x, weight, y = noise(rows, hidden), noise(hidden), noise(rows, hidden)
    fused = compiled(formula)
    peers = {
        "device copy": device_copy(x.nbytes + y.nbytes),
        "PyTorch eager": lambda: F.rms_norm(x, (hidden,), weight, eps),
        "torch.compile": lambda: fused(x, weight, eps),
    }
    return Case({"x": x, "weight": weight, "y": y}, peers, matches(y, peers["PyTorch eager"], 2e-3))
