from functools import partial

import torch

from zoo_bench.case import Case
from zoo_bench.embeddings import empty, make_clusters, require_close
from zoo_bench.zoo import Workload

ROUNDS = 10


def make_case(workload: Workload) -> Case:
    rows, dim, clusters, _ = workload.axes.values()
    parts, tensors = make_clusters(workload)
    x, owner = tensors["x"], parts.owner
    wide = x.float()  # for the sums, and made outside the peer's time
    tensors |= {"label": empty(rows, dtype=torch.int32), "centres": empty(clusters, 2, dim)}
    tensors |= {"sizes": empty(clusters, 2, dtype=torch.int32), "ratio": empty(clusters)}
    reduce = partial(torch.segment_reduce, lengths=parts.sizes, unsafe=True)

    def products(vectors: torch.Tensor) -> torch.Tensor:
        return torch.linalg.vecdot(x, vectors.half()[owner]).float()

    def farthest_from(centre: torch.Tensor) -> torch.Tensor:
        product = products(centre)
        found = torch.where(product == reduce(product, "min")[owner], row_numbers, rows)
        return wide[reduce(found, "min").long()]

    def in_pytorch() -> torch.Tensor:
        mean = reduce(wide, "mean")
        first = farthest_from(mean)
        second = farthest_from(first)
        label = torch.full_like(owner, -1)
        for _ in range(ROUNDS):
            bar = (second.square().sum(1) - first.square().sum(1)) / 2
            previous, label = label, (products(second - first) > bar[owner]).long()
            if torch.equal(label, previous):
                break
            sums = wide.new_zeros(2 * clusters, dim).index_add_(0, 2 * owner + label, wide)
            ones = reduce(label.float(), "sum")
            first, second = sums[0::2] / (parts.sizes - ones)[:, None], sums[1::2] / ones[:, None]
        share = ones / parts.sizes
        between = share * (1 - share) * (second - first).square().sum(1)
        return 1 - between / (1 - mean.square().sum(1))

    row_numbers = torch.arange(rows, device="cuda", dtype=torch.float32)
    check = partial(require_close, tensors["ratio"], in_pytorch(), 1e-2)
    return Case(tensors, {"PyTorch": in_pytorch}, check)
