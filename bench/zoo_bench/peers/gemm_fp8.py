import torch

from zoo_bench.case import Case, matches, noise
from zoo_bench.native import Call, Tensors, bind
from zoo_bench.zoo import Kernel, Workload

BLOCK = 128


def quantise(rows: int, k: int, block_rows: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Noise as E4M3 codes, with a scale for each block_rows x 128 of them."""
    blocks = noise(rows // block_rows, block_rows, k // BLOCK, BLOCK, dtype=torch.float32)
    scales = blocks.abs().amax((1, 3), keepdim=True) / 448
    return (blocks / scales).to(torch.float8_e4m3fn).view(rows, k), scales[:, 0, :, 0].contiguous()


def make_tensors(m: int, n: int, k: int, groups: int = 1) -> Tensors:
    (a, a_scale), (b, b_scale) = quantise(m, k, 1), quantise(groups * n, k, BLOCK)
    return {"a": a, "a_scale": a_scale.T.contiguous(), "b": b, "b_scale": b_scale, "d": noise(m, n)}


def cublaslt(tensors: Tensors) -> Call:
    (m, k), n = tensors["a"].shape, len(tensors["b"])
    return bind(Kernel("gemm_fp8", "baseline"), Workload("", {"m": m, "n": n, "k": k}), tensors)


def make_case(workload: Workload) -> Case:
    tensors = make_tensors(*(workload.axes[name] for name in "mnk"))
    theirs = torch.empty_like(tensors["d"])
    peer = cublaslt(tensors | {"d": theirs})
    peer()
    return Case(tensors, {"cuBLASLt": peer}, matches(tensors["d"], lambda: theirs, 4e-3))
