"""Time per call, replayed in a CUDA graph."""

import statistics
from collections.abc import Iterator, Mapping

import torch
from binding import Library
from timing import Call
from torch_cases import BIGVGAN_SHAPES, Case, Problem


def cases() -> Iterator[Case]:
    for tokens in (1, 16):
        for d in (1408, 2880, 11008, 14336, 28672):
            yield Case("silu_and_mul", torch.bfloat16, tokens, d)
        yield Case("clamped_swiglu", torch.bfloat16, tokens, 2880)
        yield Case("gelu", torch.float16, tokens, 11008)
    for channels, time in ((1024, 16), (512, 128), (256, 1024), (128, 4096), (64, 8192)):
        yield Case("snake", torch.float32, channels, time)
    for dtype in (torch.float32, torch.bfloat16):
        for channels, time in (*BIGVGAN_SHAPES[::2], (768, 65536)):
            yield Case("snake_antialiased", dtype, channels, time)
        for channels, time in ((768, 16), (24, 1024)):
            yield Case("snake_antialiased_step", dtype, channels, time)
        for rows, cols in ((32768, 4096), (1024, 128256), (8, 128256)):
            yield Case("softmax", dtype, rows, cols)


def time_graphs(
    calls: Mapping[str, Call], stream: torch.cuda.Stream, count: int
) -> dict[str, float]:
    """Median microseconds per call. Each round replays every graph."""
    graphs = {name: torch.cuda.CUDAGraph() for name in calls}
    for name, call in calls.items():
        with torch.cuda.graph(graphs[name], stream=stream):
            for _ in range(count):
                call()
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(15):
        for name, graph in graphs.items():
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            graph.replay()
            start.record()
            graph.replay()
            end.record()
            end.synchronize()
            times[name].append(start.elapsed_time(end) * 1000 / count)
    return {name: statistics.median(values) for name, values in times.items()}


def measure(
    library: Library, case: Case, *, compiled: bool
) -> tuple[dict[str, float], dict[str, float]]:
    """Microseconds, and the contenders' worst errors."""
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        problem = Problem(case, "cuda")
        calls = {
            "vecact": problem.vecact(library, stream=stream.cuda_stream),
            "PyTorch": problem.pytorch(compiled=False),
        }
        if compiled:
            calls["compiled"] = problem.pytorch(compiled=True)
        errors = {name: problem.worst_ulps(call) for name, call in calls.items()}

        # vecact's kernels start early, which gains most when they follow one another. So each call
        # is also timed between kernels of PyTorch's, whose own time is subtracted.
        counter = torch.zeros(1, device="cuda")

        def after_another(call: Call) -> Call:
            return lambda: (counter.add_(1), call())

        extras = {f"{name} between": after_another(call) for name, call in calls.items()}
        extras["other"] = after_another(lambda: None)
        if case.op == "softmax":
            extras["copy"] = lambda: problem.y.copy_(problem.x)
        micros = time_graphs(calls | extras, stream, 200 if problem.y.numel() < 1e7 else 4)
    return micros, errors


def report(library: Library, case: Case, *, compiled: bool) -> None:
    micros, errors = measure(library, case, compiled=compiled)
    cells = [
        f"{name} {micros[name]:.2f} us, between others "
        f"{micros[f'{name} between'] - micros['other']:.2f} ({errors[name]:.3g} ULP)"
        for name in errors
    ]
    if "copy" in micros:
        cells.append(f"copy {micros['copy']:.2f} us")
    print(case, "; ".join(cells), flush=True)
