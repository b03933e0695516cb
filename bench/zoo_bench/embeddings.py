"""Clustered unit vectors, for the cluster statistics and the searches."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F

from zoo_bench.case import noise, uneven
from zoo_bench.native import Call, Tensors
from zoo_bench.zoo import Workload

CHUNK_ROWS = 1 << 20


def empty(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.empty(*shape, device="cuda", dtype=dtype)


def around(topics: torch.Tensor, topic_of_row: torch.Tensor, spread: float = 1) -> torch.Tensor:
    """Unit rows in fp16, each its topic plus noise."""
    parts = (topics[part] for part in topic_of_row.split(CHUNK_ROWS))
    return torch.cat([F.normalize(x + spread * torch.randn_like(x)).half() for x in parts])


def make_topics(count: int, dim: int) -> torch.Tensor:
    return noise(count, dim, dtype=torch.float32)


def any_of(topics: torch.Tensor, count: int) -> torch.Tensor:
    return torch.randint(len(topics), (count,), device="cuda")


@dataclass
class Parts:
    sizes: torch.Tensor
    start: torch.Tensor
    owner: torch.Tensor  # of each row

    @staticmethod
    def draw(rows: int, parts: int, most: int) -> "Parts":
        """Sizes near their mean; or, where `most` is far above it, falling from that by a power."""
        if most < 8 * rows // parts:
            sizes = torch.tensor(uneven(rows, parts, 1, most), device="cuda")
        else:
            sizes = most // torch.arange(1, parts + 1, device="cuda")
            missing = rows - int(sizes.sum())
            sizes[1:] += (missing + torch.arange(parts - 1, device="cuda")) // (parts - 1)
        start = F.pad(sizes.cumsum(0), (1, 0)).int()
        return Parts(sizes, start, torch.repeat_interleave(sizes))


def make_clusters(workload: Workload) -> tuple[Parts, Tensors]:
    """Every other cluster has two topics."""
    rows, dim, clusters, max_rows = workload.axes.values()
    parts = Parts.draw(rows, clusters, max_rows)
    topic = 2 * parts.owner + parts.owner % 2 * torch.randint_like(parts.owner, 2)
    x = around(make_topics(2 * clusters, dim), topic)
    return parts, {"x": x, "start": parts.start, "degenerate": empty(clusters, dtype=torch.int32)}


def make_results(workload: Workload) -> Tensors:
    shape = workload.axes["queries"], workload.axes["k"]
    return {"score": empty(*shape), "id": empty(*shape, dtype=torch.int32)}


def require_close(ours: torch.Tensor, theirs: torch.Tensor, error: float, call: Call) -> None:
    call()
    found = float((ours - theirs).abs().mean())
    assert found <= error, f"the kernel differs from its peer by {found:.3g}"
