"""Time per call, replayed in a CUDA graph."""

import torch

from ..results import PRECISE, Contender
from ..run import Run
from ..timing import Call, Timer
from .problem import BIGVGAN_SHAPES, COMPILED, EAGER, Problem, Size

SNAC_SHAPES = ((1024, 16), (512, 128), (256, 1024), (128, 4096), (64, 8192))
TYPES = ("f32", "bf16")
DECODE_WIDTHS = (
    *(("silu_and_mul", "bf16", d) for d in (1408, 2880, 11008, 14336, 28672)),
    ("clamped_swiglu", "bf16", 2880),
    ("gelu", "f16", 11008),
)

SIZES = {
    "softmax": [Size("softmax", kind, rows, 128256) for kind in TYPES for rows in (1024, 8)],
    "odd_rows": [
        Size("softmax", kind, 2**26 // cols, cols) for kind in TYPES for cols in (3, 7, 77, 50257)
    ],
    "decode": [Size(op, kind, tokens, d) for tokens in (1, 16) for op, kind, d in DECODE_WIDTHS],
    "streaming": [
        *(Size("snake", "f32", *shape) for shape in SNAC_SHAPES),
        *(Size("snake_antialiased", k, *shape) for k in TYPES for shape in BIGVGAN_SHAPES[::2]),
        *(Size("snake_antialiased_step", k, *s) for k in TYPES for s in ((768, 16), (24, 1024))),
    ],
    "large": [
        *(Size("snake_antialiased", kind, 768, 65536) for kind in TYPES),
        *(Size("softmax", kind, 32768, 4096) for kind in TYPES),
    ],
}


def graph_timer(call: Call, stream: torch.cuda.Stream, count: int) -> Timer:
    """Of a graph with `count` calls. A replay is already in flight when the clock starts."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        for _ in range(count):
            call()

    def timer(replays: int) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()
        start.record()
        for _ in range(replays):
            graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1000

    return timer


def measure(run: Run, size: Size) -> None:
    stream = torch.cuda.Stream()
    with run.measuring(size.case("µs per call")) as case, torch.cuda.stream(stream):
        problem = Problem(size, "cuda")
        calls = {PRECISE: problem.vecact("precise"), EAGER: problem.pytorch(compiled=False)}
        if run.options.compile:
            calls[COMPILED] = problem.pytorch(compiled=True)
        errors = {name: problem.errors(call) for name, call in calls.items()}

        # vecact's kernels start early, which gains most when they follow one another. So each call
        # is also timed between kernels of PyTorch's, whose own time is subtracted.
        counter = torch.zeros(1, device="cuda")

        def after_another(call: Call) -> Call:
            return lambda: (counter.add_(1), call())

        calls |= {f"{name}, between others": after_another(call) for name, call in calls.items()}
        calls["other"] = after_another(lambda: None)
        if size.op == "softmax":
            calls["copy"] = lambda: problem.y.copy_(problem.x)
        count = 200 if problem.y.numel() < 1e7 else 4
        timers = {name: graph_timer(call, stream, count) for name, call in calls.items()}
        seconds = run.time(case, timers, 15)
        other = seconds.pop("other")
        for name, taken in seconds.items():
            micros = (taken - (other if name.endswith("others") else 0)) * 1e6 / count
            case.contenders.append(Contender(name, micros, *errors.get(name, ())))
