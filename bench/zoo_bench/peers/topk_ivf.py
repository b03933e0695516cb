import torch
import torch.nn.functional as F

from zoo_bench.case import Case, device_copy
from zoo_bench.embeddings import Parts, any_of, around, make_results, make_topics, require_close
from zoo_bench.native import Call
from zoo_bench.zoo import Workload

CHECKED = 32


def make_case(workload: Workload) -> Case:
    queries, rows, dim, lists, max_rows, probes, k = workload.axes.values()
    parts, topics = Parts.draw(rows, lists, max_rows), make_topics(lists, dim)
    query, base = around(topics, any_of(topics, queries), 2), around(topics, parts.owner, 2)
    centroid = F.normalize(topics).half()
    tensors = {"query": query, "centroid": centroid, "start": parts.start, "base": base}
    tensors |= make_results(workload)

    coarse = query.float() @ centroid.float().T
    probed = coarse >= coarse.topk(probes).values[:, -1:]
    distinct_bytes = int(parts.sizes[probed.any(0)].sum()) * base[0].nbytes
    remarks: list[str] = []

    def check(call: Call) -> None:
        scores = query[:CHECKED] @ base.T
        within = scores.masked_fill(~probed[:CHECKED, parts.owner], -1).topk(k).values
        require_close(tensors["score"][:CHECKED], within, 1e-3, call)
        found = scores.topk(k).indices[:, :, None] == tensors["id"][:CHECKED, None]
        recall = float(torch.sum(found)) / (CHECKED * k)
        remarks.append(f"Recall of the exact best {k}: {recall:.2f}, over {CHECKED} queries.")

    return Case(
        tensors, {"copy of the probed lists": device_copy(distinct_bytes)}, check, remarks=remarks
    )
