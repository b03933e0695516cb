"""The one timer of all benchmarks."""

import ctypes
import functools
import statistics
import time

import torch

from zoo_bench.native import Call

FLUSHES_OF_L2 = 16
LEAST_ROUNDS = 5
MOST_ROUNDS = 50
SECONDS_PER_CALL = 0.15

_DRIVER = ctypes.CDLL("libcuda.so.1")


@functools.cache
def _flush_buffer() -> torch.Tensor:
    l2_bytes = torch.cuda.get_device_properties().L2_cache_size
    return torch.empty(FLUSHES_OF_L2 * l2_bytes // 4, dtype=torch.int32, device="cuda")


def flush_l2() -> None:
    """Evicts everything. It also keeps the GPU busy while Python enqueues the next call."""
    _DRIVER.cuCtxResetPersistingL2Cache()  # or lines marked evict_last could outlast the flush
    _flush_buffer().zero_()


def _time_once(call: Call) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    flush_l2()
    start.record()
    call()
    stop.record()
    stop.synchronize()
    return float(1000 * start.elapsed_time(stop))


def median_microseconds(calls: dict[str, Call], before_round: Call) -> dict[str, float]:
    """Times the calls in turn, round after round, so that all meet the same clocks and heat."""
    for call in calls.values():
        _time_once(call)
    times: dict[str, list[float]] = {name: [] for name in calls}
    deadline = time.monotonic() + SECONDS_PER_CALL * len(calls)
    for finished in range(MOST_ROUNDS):
        if finished >= LEAST_ROUNDS and time.monotonic() > deadline:
            break
        before_round()
        for name, call in calls.items():
            times[name].append(_time_once(call))
    return {name: round(statistics.median(each), 2) for name, each in times.items()}
