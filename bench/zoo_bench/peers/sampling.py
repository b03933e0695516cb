import torch

from zoo_bench.case import Case, noise
from zoo_bench.native import Call
from zoo_bench.zoo import Workload


def draw(ranked: tuple[torch.Tensor, torch.Tensor], k: int, p: float) -> torch.Tensor:
    likeliest_first, tokens = ranked
    kept = likeliest_first.masked_fill(likeliest_first.cumsum(-1) - likeliest_first >= p, 0)
    kept[:, k:] = 0
    return tokens.gather(-1, torch.multinomial(kept, 1))


def make_case(workload: Workload) -> Case:
    batch, vocabulary = workload.axes.values()
    k, p = int(workload.scalars["usual_k"]), workload.scalars["usual_p"]
    # Rows from flat to peaked, as the operator's own generator makes them.
    sharpness = 0.5 + 4 * (torch.arange(batch, device="cuda")[:, None] + 0.5) / batch
    probability = (sharpness * noise(batch, vocabulary, dtype=torch.float32)).softmax(-1)
    token = torch.zeros(batch, dtype=torch.int32, device="cuda")
    seed = torch.arange(batch, device="cuda")
    tensors = {"probability": probability, "seed": seed, "token": token}
    tensors["top_k"] = torch.full_like(token, k)
    tensors["top_p"] = torch.full_like(token, p, dtype=torch.float32)

    peers: dict[str, Call] = {}
    peers["PyTorch, sorting"] = lambda: draw(probability.sort(descending=True), k, p)
    if k < vocabulary:
        peers["PyTorch, topk"] = lambda: draw(probability.topk(k), k, p)

    def check(call: Call) -> None:
        call()
        likelier = probability > probability.gather(-1, token.long()[:, None])
        mass = (probability * likelier).sum(-1)
        assert likelier.sum(-1).max() < k and mass.max() < p + 1e-4, "it drew a token not kept"

    return Case(tensors, peers, check, lambda: seed.add_(batch))
