import torch

from zoo_bench.case import Case
from zoo_bench.embeddings import CHUNK_ROWS, any_of, around, make_results, make_topics
from zoo_bench.native import Call, bind
from zoo_bench.zoo import Kernel, Workload

PATTERNS = [(3, 1, 0, 0, 0, 0, 0, 0), (2, 2, 1, 1, 0, 0, 0, 0), (2, 1, 1, 1, 1, 1, 1, 0)]
WANTED = 10


class Codec:
    def __init__(self, sample: torch.Tensor):
        cube = torch.cartesian_prod(*[torch.arange(-3, 4, device="cuda")] * 8)
        on_sphere = cube.square().sum(1) == 10
        self.rank_in_cube = on_sphere.cumsum(0) - 1
        self.points = ((cube[on_sphere] + 8) << 4 * torch.arange(8, device="cuda")).sum(1).int()
        self.patterns = torch.tensor(PATTERNS, device="cuda", dtype=torch.float32)
        self.lengths = self.nearest(sample)[1].sort().values.view(4, -1).mean(1).half()

    def nearest(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For each eight values, the best point's rank and its best length."""
        x = rows.view(-1, 8).float()
        sizes, order = x.abs().sort(descending=True)
        product, pattern = (sizes @ self.patterns.T).max(1)
        point = torch.empty_like(x).scatter_(1, order, self.patterns[pattern]).copysign(x).long()
        in_cube = ((point + 3) * 7 ** torch.arange(7, -1, -1, device="cuda")).sum(1)
        return self.rank_in_cube[in_cube], product / 10

    def encode(self, rows: torch.Tensor) -> torch.Tensor:
        rank, length = self.nearest(rows)
        level = (length[:, None] - self.lengths).abs().argmin(1)
        return (level << 14 | rank).to(torch.int16)


def make_case(workload: Workload) -> Case:
    queries, rows, dim, k = workload.axes.values()
    topics = make_topics(4096, dim)
    query, base = (around(topics, any_of(topics, count)) for count in (queries, rows))
    codec = Codec(base[:4096])
    code = torch.cat([codec.encode(part) for part in base.split(CHUNK_ROWS // 4)])
    tensors = {"query": query, "code": code, "points": codec.points, "lengths": codec.lengths}
    tensors |= make_results(workload)

    # The peer finds only the ten that the caller wants in the end.
    exact_workload = Workload("", workload.axes | {"k": WANTED})
    exact = {"query": query, "base": base} | make_results(exact_workload)
    peer = bind(Kernel("topk_exact", "fused_select"), exact_workload, exact)
    remarks: list[str] = []

    def check(call: Call) -> None:
        call()
        peer()
        found = exact["id"][:, :, None] == tensors["id"][:, None]
        recall = float(found.sum()) / (queries * WANTED)
        assert recall > 0.3, f"its recall is only {recall}"
        remarks.append(
            f"Recall of the exact best {WANTED} among these {k}, which re-ranking would return: "
            f"{recall:.2f}, over {queries} queries on {len(topics)} clusters."
        )

    return Case(tensors, {"topk_exact": peer}, check, remarks=remarks)
