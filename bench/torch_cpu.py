"""One thread. Each contender's time on a tiny tensor is subtracted from it."""

from collections.abc import Iterator

import torch
from binding import Library
from timing import Call, Timing, time_interleaved
from torch_cases import BIGVGAN_SHAPES, Case, Problem

GATED = ("silu", "gelu", "gelu_tanh", "relu", "sigmoid")


def cases() -> Iterator[Case]:
    for dtype in (torch.float16, torch.bfloat16):
        for op in ("sigmoid", "tanh", "gelu", "gelu_tanh", "silu", "exp", "snake"):
            yield Case(op, dtype, 4, 4096)
    for dtype in (torch.float32, torch.bfloat16):
        for op in (*(f"{name}_and_mul" for name in GATED), "clamped_swiglu"):
            yield Case(op, dtype, 4, 4096)
        for cols in (3, 16, 32, 128, 4096):
            yield Case("softmax", dtype, 16384 // cols, cols)
        yield Case("softmax", dtype, 1, 262144)
        yield Case("log_softmax", dtype, 4, 4096)
        for channels, time in ((4, 4096), *BIGVGAN_SHAPES[::5]):
            yield Case("snake_antialiased", dtype, channels, time)


def contenders(library: Library, problem: Problem, *, compiled: bool) -> dict[str, Call]:
    calls = {"vecact": problem.vecact(library)}
    if problem.case.dtype == torch.float32:
        calls["vecact fast"] = problem.vecact(library, fast=True)
    calls["PyTorch"] = problem.pytorch(compiled=False)
    if compiled:
        calls["compiled"] = problem.pytorch(compiled=True)
    return calls


def measure(library: Library, case: Case, *, compiled: bool) -> dict[str, Timing]:
    """Per element."""
    problem, tiny = Problem(case, "cpu"), Problem(case.tiny(), "cpu")
    calls = contenders(library, problem, compiled=compiled)
    overheads = contenders(library, tiny, compiled=compiled)
    size = problem.y.numel() - tiny.y.numel()
    seconds = time_interleaved(
        calls | {f"tiny {name}": call for name, call in overheads.items()},
        rounds=41,
        repeats=1 + 500000 // size,
    )
    net = {name: (seconds[name] - seconds[f"tiny {name}"]) / size for name in calls}
    return {name: Timing(net[name] * 1e9, problem.worst_ulps(call)) for name, call in calls.items()}


def report(library: Library, case: Case, *, compiled: bool) -> None:
    timings = measure(library, case, compiled=compiled)
    cells = (
        f"{name} {time:.3f} ns, {time / timings['vecact'].nanoseconds:.2f}x ({ulps:.3g} ULP)"
        for name, (time, ulps) in timings.items()
    )
    print(case, "; ".join(cells), flush=True)
