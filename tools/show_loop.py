#!/usr/bin/env python3
"""Shows kzoo's whole loop over HTTP, on a machine with a GPU. Fails if a step does not hold."""

import argparse
import tempfile
from pathlib import Path

from kzoo_client import Json, Server

GOAL = "avoid writing dead temporary tiles back to HBM"
RARE_WORD = "quokka"

NEW_KERNEL = """\
#include <cuda_bf16.h>

__global__ void warp_per_row(const __nv_bfloat162* x, const __nv_bfloat162* weight, float eps,
                             __nv_bfloat162* y, int64_t rows, int64_t pairs) {
  const int64_t row = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  float squares = 0;
  for (int64_t i = threadIdx.x; i < pairs; i += 32) {
    const float2 v = __bfloat1622float2(x[row * pairs + i]);
    squares += v.x * v.x + v.y * v.y;
  }
  // begin: butterfly
  for (int step = 16; step > 0; step /= 2) squares += __shfl_xor_sync(~0u, squares, step);
  // end: butterfly
  const float scale = rsqrtf(squares / (2 * pairs) + eps);
  for (int64_t i = threadIdx.x; i < pairs; i += 32) {
    const float2 v = __bfloat1622float2(x[row * pairs + i]), w = __bfloat1622float2(weight[i]);
    y[row * pairs + i] = __floats2bfloat162_rn(v.x * scale * w.x, v.y * scale * w.y);
  }
}

extern "C" cudaError_t rmsnorm(const __nv_bfloat16* x, const __nv_bfloat16* weight, float eps,
                               __nv_bfloat16* y, int64_t rows, int64_t hidden, void* workspace,
                               cudaStream_t stream) {
  if (hidden % 2 != 0) return cudaErrorNotSupported;
  warp_per_row<<<(rows + 3) / 4, dim3(32, 4), 0, stream>>>(
      (const __nv_bfloat162*)x, (const __nv_bfloat162*)weight, eps, (__nv_bfloat162*)y, rows,
      hidden / 2);
  return cudaGetLastError();
}
"""

NOTES = f"""\
The {RARE_WORD} kernel gives each row to one warp.

## Sum by shuffles alone
- Lines: `butterfly`
- Threads: warp

A row within one warp needs no shared memory and no barrier.
"""


def require(holds: object, what: str, evidence: object) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {what}\n{evidence}")
    print(f"   {what}")


def submission(name: str, source: str) -> Json:
    sources = [{"path": "kernel.cu", "content": source}]
    return {"operator": "rmsnorm", "name": name, "notes": NOTES, "sources": sources}


def find_discard(server: Server) -> None:
    hits = server.get("/v1/search", q=GOAL, target="sm_90a", limit=3)["hits"]
    guide: Json = next((hit for hit in hits if "discard.global.L2" in hit["title"]), {})
    require(guide, f"found: {guide.get('title')}", hits)
    condition = " ".join(guide["conditions"].split("\n- ")[0].split())
    require("after its last read" in condition, f"condition: {condition}", guide)

    users = [user["kernel"] for user in guide["used_by"]]
    require(users, f"used by {', '.join(user['id'] for user in users)}", guide)
    files = server.get(f"/v1/kernels/{users[0]['id']}")["sources"]
    lines = {file["path"]: file["content"].splitlines() for file in files}
    places = [
        f"{part['path']}:{number}: {lines[part['path']][number - 1].strip()}"
        for part in users[0]["lines"]
        for number in range(part["first"], part["last"] + 1)
    ]
    instruction = next((place for place in places if "discard.global.L2 [" in place), None)
    require(instruction, f"at {instruction}", places)


def find_by_notes(server: Server, kernel_id: str) -> None:
    hits = server.get("/v1/search", q=RARE_WORD)["hits"]
    require(kernel_id in [hit["id"] for hit in hits], f"a search for {RARE_WORD} finds it", hits)


def admit(server: Server, name: str) -> Json:
    result = server.judge(submission(name, NEW_KERNEL))
    require(result["status"] == "admitted", f"admitted as {result.get('kernel')}", result)
    verdict = result["verdict"]
    require(verdict["times"], f"timed on {verdict['gpu']['name']}:", verdict)
    for times in verdict["times"]:
        ours, baseline = times["kernel"]["median_us"], times["baseline"]["median_us"]
        require(ours > 0, f"  {times['workload']}: {ours} us, baseline {baseline} us", times)
    find_by_notes(server, result["kernel"])
    return result


def reject(server: Server, name: str, old: str, new: str, code: str) -> Json:
    result = server.judge(submission(name, NEW_KERNEL.replace(old, new)))
    codes = [finding["code"] for finding in result["verdict"]["findings"]]
    require(
        result["status"] == "rejected" and codes == [code],
        f"rejected: {result.get('reason')}",
        result,
    )
    return result


def show_loop(program: Path, data: Path) -> None:
    with Server(program, data) as server:
        print(f"1. Search: {GOAL}")
        find_discard(server)

        print("2. Submit a new RMSNorm kernel")
        first = admit(server, "warp_per_row")

        print("3. Submit one that skips the last row")
        skips = reject(server, "skips", "row >= rows", "row >= rows - 1", "wrong_output")
        finding = skips["verdict"]["findings"][0]
        wrong, last_row = finding["mismatch"], finding["shape"]["rows"] - 1
        said = f"index {wrong['index']}, expected {wrong['expected']}, gave {wrong['actual']}"
        require(wrong["index"] == [last_row, 0], said, finding)

        print("4. Submit one that faults, then a good one")
        faults = reject(server, "faults", "y[row * pairs + i]", "y[(row + 1) << 40]", "cuda_error")
        second = admit(server, "warp_per_row_again")

    print("5. Restart the server")
    with Server(program, data) as server:
        find_discard(server)
        for before in (first, skips, faults, second):
            now = server.get(f"/v1/submissions/{before['id']}")
            require(now == before, f"{now['name']} is still {now['status']}, with its verdict", now)
        for admitted in (first, second):
            find_by_notes(server, admitted["kernel"])
    print("The loop holds.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kzoo", type=Path, help="the program, such as kzoo-bundle/bin/kzoo")
    program = parser.parse_args().kzoo.resolve()
    with tempfile.TemporaryDirectory() as data:
        show_loop(program, Path(data))


if __name__ == "__main__":
    main()
