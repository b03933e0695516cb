import ctypes
from pathlib import Path

import torch

from zoo_bench.case import Case, compiled, noise
from zoo_bench.native import Call, build, current_stream
from zoo_bench.zoo import Workload


def formula(a: torch.Tensor, b: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    return a.float() @ b.T, a.float().square().sum(-1)


def plain_read(tensor: torch.Tensor, evict_first: bool) -> Call:
    read = ctypes.CDLL(str(build([Path(__file__).with_name("plain_read.cu")], []))).plain_read
    data, size = ctypes.c_void_p(tensor.data_ptr()), ctypes.c_int64(tensor.nbytes)
    return lambda: read(data, size, ctypes.c_bool(evict_first), current_stream())


def make_case(workload: Workload) -> Case:
    m, n, k, splits = (workload.axes[name] for name in ("m", "n", "k", "splits"))
    a, b = noise(m, k), noise(n, k, dtype=torch.float32)
    d, squares = noise(splits, m, n, dtype=torch.float32), noise(splits, m, dtype=torch.float32)
    torch.backends.cuda.matmul.allow_tf32 = True
    fused = compiled(formula)
    peers = {
        "plain read": plain_read(a, evict_first=False),
        "read with evict_first": plain_read(a, evict_first=True),
        "PyTorch eager": lambda: formula(a, b),
        "torch.compile": lambda: fused(a, b),
    }

    def check(call: Call) -> None:
        call()
        for ours, theirs in zip((d, squares), formula(a, b), strict=True):
            assert (ours.sum(0) - theirs).norm() < 2e-3 * theirs.norm(), "it differs from its peer"

    return Case({"a": a, "b": b, "d": d, "squares": squares}, peers, check)
