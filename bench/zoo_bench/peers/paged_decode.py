from functools import partial

import torch
from torch.nn.attention import SDPBackend

from zoo_bench.case import Case, device_copy, matches, noise, uneven
from zoo_bench.peers.attention_forward import HEAD_DIM, attend
from zoo_bench.zoo import Workload

PAGE_TOKENS = 16


def make_case(workload: Workload) -> Case:
    batch, pages, max_pages, kv_heads, group = workload.axes.values()
    lengths = uneven(pages, batch, int(workload.scalars["min_pages"]), max_pages)
    q, o = (noise(batch, kv_heads * group, HEAD_DIM) for _ in range(2))
    k_pool, v_pool = (noise(pages, PAGE_TOKENS, kv_heads, HEAD_DIM) for _ in range(2))
    page = torch.randperm(pages, device="cuda")
    tensors = {"q": q, "k_pool": k_pool, "v_pool": v_pool, "o": o, "page": page.int()}
    tensors["start"] = torch.tensor([0, *lengths], device="cuda").cumsum(0).int()
    tensors["tail"] = torch.full((batch,), PAGE_TOKENS, dtype=torch.int32, device="cuda")

    # The peers read a contiguous copy of the cache, which is made outside their time.
    k, v = k_pool[page].flatten(0, 1), v_pool[page].flatten(0, 1)
    peers = {"device copy": device_copy(k.nbytes + v.nbytes)}
    if pages == batch * max_pages:
        dense = (q[:, None], k.unflatten(0, (batch, -1)), v.unflatten(0, (batch, -1)))
        peers["cuDNN, contiguous"] = partial(attend, SDPBackend.CUDNN_ATTENTION, *dense)
        peers["FlashAttention-2, contiguous"] = partial(attend, SDPBackend.FLASH_ATTENTION, *dense)

    def expected() -> torch.Tensor:
        tokens = [PAGE_TOKENS * length for length in lengths]
        requests = zip(q.split(1), k.split(tokens), v.split(tokens), strict=True)
        flash = SDPBackend.FLASH_ATTENTION
        return torch.cat([attend(flash, *(x[None] for x in each))[0] for each in requests])

    return Case(tensors, peers, matches(o, expected, 8e-3))
