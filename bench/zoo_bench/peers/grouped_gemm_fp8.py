import torch

from zoo_bench.case import Case, matches, replayed, uneven
from zoo_bench.native import Call
from zoo_bench.peers.gemm_fp8 import BLOCK, cublaslt, make_tensors
from zoo_bench.zoo import Workload


def make_case(workload: Workload) -> Case:
    axes = workload.axes
    experts, rows, n = axes["experts"], axes["rows"], axes["n"]
    tensors = make_tensors(rows, n, axes["k"], experts)
    starts = range(0, rows, rows // experts)
    counts = uneven(axes["tokens"], experts, 1, axes["max_tokens"])
    tensors["start"] = torch.tensor(starts, dtype=torch.int32, device="cuda")
    tensors["count"] = torch.tensor(counts, dtype=torch.int32, device="cuda")

    # The peer is told each count ahead, and gets each expert's scales in the layout that it needs.
    theirs = torch.empty_like(tensors["d"])
    calls = []
    for expert, (start, count) in enumerate(zip(starts, counts, strict=True)):
        own = slice(start, start + -(-count // 4) * 4)
        operands = {"a": tensors["a"][own], "a_scale": tensors["a_scale"][:, own].contiguous()}
        operands["b"] = tensors["b"].split(n)[expert]
        operands["b_scale"] = tensors["b_scale"].split(n // BLOCK)[expert]
        calls.append(cublaslt(operands | {"d": theirs[own]}))
    peer = replayed(lambda: [call() for call in calls])

    def check(call: Call) -> None:
        for start, count in zip(starts, counts, strict=True):
            own = slice(start, start + count)
            matches(tensors["d"][own], theirs[own].clone, 4e-3)(call)

    return Case(tensors, {"cuBLASLt per expert": peer}, check)
