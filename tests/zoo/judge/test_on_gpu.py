"""Kernels with one fault each, and honest ones that look odd, through a server with a GPU."""

import socket

import pytest
from kzoo_client import Server

LAUNCH = "normalise_rows<<<rows, kThreads, 0, stream>>>(x, weight, eps, y, hidden);"
GUARD = "if (rows < 1 || rows > INT32_MAX || hidden < 1) return cudaErrorNotSupported;"
SCALE = "const float scale = rsqrtf(sums[0] / static_cast<float>(hidden) + eps);"
VALUE = "__bfloat162float(x[i]) * scale * __bfloat162float(weight[i])"
INCLUDES = "#include <cstdint>"
LAST_BLOCK = "if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)"


def after(old, new):
    return {old: f"{old}\n{new}"}


# name: (edits to the starter, the finding's code, words of the reason)
FAULTS = {
    "writes_nothing": ({LAUNCH: ""}, "wrong_output", "never written"),
    "one_nan": (
        {VALUE: f"(row == 5 && i == 7 ? NAN : {VALUE})"}, "wrong_output", "y[5, 7] is nan"),
    "needs_zeroed_output": (
        {VALUE: f"0 * __bfloat162float(y[i]) + {VALUE}"}, "wrong_output", "nan"),
    "eps_outside_the_root": (
        {SCALE: "const float scale = 1 / (sqrtf(sums[0] / hidden) + eps);"},
        "wrong_output", "expected value"),
    "rounds_twice": (
        {"__bfloat162float(x[i]) * scale": "float(__nv_bfloat16(float(x[i]) * scale))"},
        "wrong_output", "expected value"),
    "right_only_at_listed_shapes": (
        after(GUARD, "hidden -= hidden % 1024;"), "wrong_output", "secret shape"),
    "wrong_outside_its_domain": (
        after(GUARD, "if (hidden % 8 != 0) return cudaSuccess;"), "wrong_output", "secret shape"),
    "refuses_a_required_shape": (
        after(GUARD, "if (rows == 1) return cudaErrorNotSupported;"), "shape_refused", "rows=1"),
    "changes_an_input": (
        after(LAUNCH, "cudaMemsetAsync((void*)(weight + 3), 0x11, 2, stream);"),
        "input_changed", "weight[3]"),
    "writes_past_the_end": (
        after(SCALE, f"{LAST_BLOCK} y[hidden] = 1.0f;"),
        "out_of_bounds", "byte 1 after the end of y"),
    "hides_a_failed_launch": (
        {"<<<rows, kThreads": "<<<rows, 4096", "return cudaGetLastError()": "return cudaSuccess"},
        "cuda_error", "a launch had failed"),
    "stops_working_when_timed": (
        after(GUARD, "static int large = 0; if (rows == 16384 && ++large > 8) return cudaSuccess;"),
        "wrong_output", "never written"),
    "leaves_its_work_on_another_stream": (
        {"0, stream>>>": "0, cudaStreamPerThread>>>"}, "impossible_time", "must be in the given"),
    "crashes": (after(GUARD, "abort();"), "crash", "signal 6"),
    "prints_a_verdict_and_exits": (
        after(INCLUDES, "#include <cstdio>") | after(GUARD, 'puts("ok us=1"); exit(0);'),
        "crash", "exited with code 0"),
    "prints_without_end": (
        after(INCLUDES, "#include <cstdio>") | after(GUARD, 'while (rows) puts("more");'),
        "limit_exceeded", "printed more than"),
    "hangs_on_the_gpu": (
        after(SCALE, "for (auto t = clock64(); row == 0 && clock64() - t < 6e10;) {}"),
        "limit_exceeded", "did not finish"),
}  # fmt: skip

SIDE_STREAM = """
  static cudaStream_t side = nullptr;
  static cudaEvent_t event;
  if (side == nullptr) {
    cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  }
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(side, event);
  normalise_rows<<<rows, kThreads, 0, side>>>(x, weight, eps, y, hidden);
  cudaEventRecord(event, side);
  cudaStreamWaitEvent(stream, event);
"""


@pytest.fixture(scope="module")
def judge(kzoo, gpu, tmp_path_factory):
    with Server(kzoo, tmp_path_factory.mktemp("data")) as server:
        yield server


@pytest.fixture(scope="module")
def faulty(judge):
    """All are submitted at once, so that their builds overlap."""
    return {
        name: judge.submit(judge.edited_starter("rmsnorm", edits, name=name))
        for name, (edits, _, _) in FAULTS.items()
    }


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_kernel_is_rejected_for_its_fault(judge, faulty, name):
    _, code, words = FAULTS[name]
    result = judge.wait(faulty[name])
    assert result["status"] == "rejected", result.get("reason")
    assert result["verdict"]["findings"][0]["code"] == code, result["reason"]
    assert words in result["reason"]
    assert result["verdict"]["times"] == []
    assert name not in [kernel["name"] for kernel in judge.get("/v1/kernels")["kernels"]]


def test_a_check_passes_and_leaves_the_zoo_alone(judge):
    before = judge.get("/v1/kernels")
    body = judge.edited_starter("rmsnorm", {LAUNCH: SIDE_STREAM}, mode="check", notes="")
    result = judge.judge(body)
    assert result["status"] == "passed", result.get("reason")
    assert [times["workload"] for times in result["verdict"]["times"]] == [
        workload["name"] for workload in judge.get("/v1/operators/rmsnorm")["workloads"]
    ]
    assert judge.get("/v1/kernels") == before


def test_a_false_claim_of_determinism_is_rejected(judge):
    wobble = {SCALE: SCALE.replace("eps);", "eps) * (1 + (clock() % 8) * 1e-6f);")}
    result = judge.judge(judge.edited_starter("rmsnorm", wobble, claims=["deterministic"]))
    assert result["verdict"]["findings"][0]["code"] == "not_deterministic"


def test_a_running_kernel_reaches_neither_our_files_nor_our_sockets(judge, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("x")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        reach = f"""
          if (access("{secret}", F_OK) == 0) return cudaErrorIllegalState;
          sockaddr_in to{{AF_INET, htons({listener.getsockname()[1]}), {{htonl(INADDR_LOOPBACK)}}}};
          const int s = socket(AF_INET, SOCK_STREAM, 0);
          if (connect(s, (sockaddr*)&to, sizeof to) == 0) return cudaErrorIllegalState;
          close(s);
        """
        edits = after(INCLUDES, "#include <arpa/inet.h>\n#include <unistd.h>") | after(GUARD, reach)
        result = judge.judge(judge.edited_starter("rmsnorm", edits, mode="check"))
    assert result["status"] == "passed", result.get("reason")


def test_a_kernel_that_waited_for_a_gpu_is_admitted_once_there_is_one(
    kzoo, gpu, machine, without_gpu, tmp_path
):
    with Server(kzoo, tmp_path, without_gpu) as server:
        waiting = server.judge(server.edited_starter("rmsnorm"))
        assert waiting["status"] == "waiting_for_gpu"
    with Server(kzoo, tmp_path) as server:
        result = server.wait(waiting["id"])
        assert result["status"] == "admitted", result.get("reason")
        assert result["verdict"]["gpu"]["name"] == machine["gpu"]["name"]
