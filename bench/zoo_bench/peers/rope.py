import math

import torch

from zoo_bench.case import Case, compiled, device_copy, matches, noise
from zoo_bench.zoo import Workload


def rotate(
    x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor, interleaved: bool
) -> torch.Tensor:
    rotary_dim = 2 * cos.shape[-1]
    part = x[..., :rotary_dim].float()
    u, v = (part[..., 0::2], part[..., 1::2]) if interleaved else part.chunk(2, -1)
    turned = torch.stack((u * cos - v * sin, u * sin + v * cos), -1 if interleaved else -2)
    return torch.cat((turned.flatten(-2).to(x.dtype), x[..., rotary_dim:]), -1)


def make_case(workload: Workload) -> Case:
    tokens, q_heads, k_heads, head_dim, rotary_dim = workload.axes.values()
    s = workload.scalars
    q, q_out = (noise(tokens, q_heads, head_dim) for _ in range(2))
    k, k_out = (noise(tokens, k_heads, head_dim) for _ in range(2))
    position = torch.randint(131072, (tokens,), dtype=torch.int32, device="cuda")

    # The peer is given its sines and cosines ready made.
    plain = s["base"] ** (torch.arange(0, rotary_dim, 2, device="cuda").double() / -rotary_dim)
    turns = s["original_context"] * plain / math.tau
    kept = ((turns - s["low"]) / (s["high"] - s["low"])).clamp(0, 1)
    angle = position[:, None, None] * (kept * plain + (1 - kept) * plain / s["factor"])
    table = (angle.cos().float(), angle.sin().float(), bool(s["interleaved"]))
    fused = compiled(lambda q, k, *table: (rotate(q, *table), rotate(k, *table)))
    peers = {
        "device copy": device_copy(2 * (q.nbytes + k.nbytes)),
        "torch.compile": lambda: fused(q, k, *table),
    }
    tensors = {"q": q, "k": k, "position": position, "q_out": q_out, "k_out": k_out}
    return Case(tensors, peers, matches(k_out, lambda: rotate(k, *table), 1e-3))
