import torch

from zoo_bench.case import Case, compiled, device_copy, matches, noise
from zoo_bench.native import bind
from zoo_bench.zoo import Kernel, Workload


def both_stages(x: torch.Tensor, mixes: int, partial: torch.dtype) -> list[torch.Tensor]:
    a, b, c, d = ((part * part.abs()).to(partial).float() for part in x.float())
    rows = [(a + b) + (c + d), (a - b) + (c - d), (a + b) - (c + d), (a - b) - (c - d)]
    return [row.to(x.dtype) for row in rows[:mixes]]


def make_case(workload: Workload) -> Case:
    length, mixes = workload.axes["length"], workload.axes["mixes"]
    partial = torch.bfloat16 if workload.axes["partial_bytes"] == 2 else torch.float32
    tensors = {"x": noise(4, length), "y": noise(mixes, length)}
    fused = compiled(both_stages)
    peers = {
        "two passes": bind(Kernel("l2_tile_exchange", "starter"), workload, tensors),
        "fully fused": lambda: fused(tensors["x"], mixes, partial),
        "device copy": device_copy(tensors["x"].nbytes + tensors["y"].nbytes),
    }
    exact = matches(tensors["y"], lambda: torch.stack(both_stages(tensors["x"], mixes, partial)), 0)
    return Case(tensors, peers, exact)
