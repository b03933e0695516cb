from functools import partial

from zoo_bench.case import Case
from zoo_bench.embeddings import any_of, around, make_results, make_topics, require_close
from zoo_bench.zoo import Workload


def make_case(workload: Workload) -> Case:
    queries, rows, dim, k = workload.axes.values()
    topics = make_topics(1024, dim)
    query, base = (around(topics, any_of(topics, count)) for count in (queries, rows))
    tensors = {"query": query, "base": base} | make_results(workload)
    # The peer's scores are fp16, which halves what it writes and reads.
    peers = {"matmul and topk": lambda: (query @ base.T).topk(k).values}
    check = partial(require_close, tensors["score"], peers["matmul and topk"](), 1e-3)
    return Case(tensors, peers, check)
