import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right

from zoo_bench.case import Case, matches, noise
from zoo_bench.native import Call
from zoo_bench.zoo import Workload

HEAD_DIM = 128


def attend(
    backend: SDPBackend, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, **mask: object
) -> torch.Tensor:
    """Takes and gives tensors of [batch, tokens, heads, channels]."""
    heads_first = (each.transpose(1, 2) for each in (q, k, v))
    with sdpa_kernel(backend):
        return F.scaled_dot_product_attention(*heads_first, enable_gqa=True, **mask).transpose(1, 2)


def make_case(workload: Workload) -> Case:
    batch, queries, keys, kv_heads, group = workload.axes.values()
    q, o = (noise(batch, queries, kv_heads * group, HEAD_DIM) for _ in range(2))
    k, v = (noise(batch, keys, kv_heads, HEAD_DIM) for _ in range(2))
    lse = noise(batch, kv_heads * group, queries, dtype=torch.float32)

    mask = causal_lower_right(queries, keys)
    peers: dict[str, Call] = {
        "FlashAttention-2": lambda: attend(SDPBackend.FLASH_ATTENTION, q, k, v, attn_mask=mask)
    }

    # PyTorch gives cuDNN only a mask anchored at the first key. So it takes the keys that all the
    # queries see in one call and the causal square in another, and is not charged for the merge.
    def cudnn() -> None:
        shared = keys - queries
        if shared > 0:
            attend(SDPBackend.CUDNN_ATTENTION, q, k[:, :shared], v[:, :shared])
        attend(SDPBackend.CUDNN_ATTENTION, q, k[:, shared:], v[:, shared:], is_causal=True)

    tensors = {"q": q, "k": k, "v": v, "o": o, "lse": lse}
    return Case(tensors, {"cuDNN": cudnn} | peers, matches(o, peers["FlashAttention-2"], 5e-3))
