"""How the scripts time a call, and the conditions under which the frameworks run."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

Call = Callable[[], object]


class Timing(NamedTuple):
    nanoseconds: float
    worst_ulp: float


@contextmanager
def frameworks_held_to(backend: str) -> Iterator[None]:
    """Holds PyTorch and its libraries to a backend's instructions. Import it inside this."""
    if backend == "avx2":
        os.environ.update(
            ATEN_CPU_CAPABILITY="avx2", ONEDNN_MAX_CPU_ISA="AVX2", MKL_ENABLE_INSTRUCTIONS="AVX2"
        )
    # A shared cache would hand one instruction set the code that was compiled for another.
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(TORCHINDUCTOR_CACHE_DIR=cache)
        yield


def typical_seconds(seconds: Mapping[str, list[float]]) -> dict[str, float]:
    """Each call's median, once every round is scaled to the usual pace. rounds.h says why."""
    logs = np.log(list(seconds.values()))
    for _ in range(4):
        logs -= np.median(logs - np.median(logs, axis=1, keepdims=True), axis=0)
    return dict(zip(seconds, np.exp(np.median(logs, axis=1)).tolist(), strict=True))


def time_interleaved(calls: Mapping[str, Call], rounds: int, repeats: int) -> dict[str, float]:
    """Typical seconds per call. Each round visits every call, so that noise reaches them alike."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            # A core that has just taken up wide vectors runs them slowly for up to a millisecond.
            warm = time.perf_counter() + 0.002
            while time.perf_counter() < warm:
                call()
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            seconds[name].append((time.perf_counter() - start) / repeats)
    return typical_seconds(seconds)
