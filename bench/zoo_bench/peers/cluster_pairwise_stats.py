from functools import partial

import torch

from zoo_bench.case import Case
from zoo_bench.embeddings import empty, make_clusters, require_close
from zoo_bench.zoo import Workload

BINS = 256


def make_case(workload: Workload) -> Case:
    _, dim, clusters, size = workload.axes.values()
    _, tensors = make_clusters(workload)
    x = tensors["x"].view(clusters, size, dim)
    tensors |= {"stats": empty(clusters, 4), "median": empty(clusters)}
    tensors["duplicates"] = empty(clusters, dtype=torch.int64)
    first, second = torch.triu_indices(size, size, 1, device="cuda")
    pairs = first * size + second

    def in_pytorch() -> torch.Tensor:
        distance = (1 - torch.bmm(x, x.mT).flatten(1)[:, pairs].float()).clamp_(0, 2)
        (distance < workload.scalars["duplicate_distance"]).sum(1)
        bins = torch.stack([torch.histc(each, BINS, 0, 2) for each in distance])
        (bins.cumsum(1) < (len(pairs) + 1) // 2).sum(1)
        deviation, mean = torch.std_mean(distance, 1, correction=0)
        return torch.stack((mean, deviation, *distance.aminmax(dim=1)), -1)

    peers = {"PyTorch": in_pytorch, "torch.bmm alone": lambda: torch.bmm(x, x.mT)}
    return Case(tensors, peers, partial(require_close, tensors["stats"], in_pytorch(), 1e-3))
