from functools import partial

import torch
import torch.nn.functional as F

from zoo_bench.case import Case, device_copy
from zoo_bench.embeddings import empty, make_clusters, require_close
from zoo_bench.zoo import Workload


def make_case(workload: Workload) -> Case:
    rows, dim, clusters, _ = workload.axes.values()
    parts, tensors = make_clusters(workload)
    x = tensors["x"]
    tensors |= {"centroid": empty(clusters, dim), "distance": empty(rows)}
    tensors |= {"stats": empty(clusters, 3), "counts": empty(clusters, 2, dtype=torch.int32)}
    reduce = partial(torch.segment_reduce, lengths=parts.sizes, unsafe=True)

    def in_pytorch() -> torch.Tensor:
        direction = F.normalize(reduce(x.float(), "mean")).half()
        r = 1 - torch.linalg.vecdot(x, direction[parts.owner]).float()
        mean = reduce(r, "mean")
        deviation = reduce((r - mean[parts.owner]).square(), "mean").sqrt()
        for bound in ((mean + 2 * deviation)[parts.owner], workload.scalars["threshold"]):
            reduce((r > bound).float(), "sum")
        return torch.stack((mean, deviation, reduce(r, "max")), -1)

    peers = {"copy of two reads": device_copy(2 * x.nbytes), "PyTorch": in_pytorch}
    return Case(tensors, peers, partial(require_close, tensors["stats"], in_pytorch(), 1e-3))
