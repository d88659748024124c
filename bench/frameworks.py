"""vecact beside PyTorch and ONNX Runtime: f32, one thread, 16,384 elements.

Each contender's time on 64 elements is subtracted, so that Python's and the frameworks' cost per
call counts against nobody.
"""

import argparse
import importlib
import math
from collections.abc import Callable
from functools import partial

import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime
from binding import Floats, Library, add_library_flags, aligned_copy
from onnx_graphs import bind_graph
from timing import Call, Timing, frameworks_held_to, time_interleaved

Doubles = npt.NDArray[np.float64]

LARGE, SMALL = 16384, 64
ALPHA = np.array([1.3], np.float32)

REFERENCES: dict[str, Callable[[Doubles], Doubles]] = {
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "gelu": lambda x: x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2,
    "gelu_tanh": lambda x: x / (1 + np.exp(-math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))),
    "tanh": np.tanh,
    "silu": lambda x: x / (1 + np.exp(-x)),
    "exp": np.exp,
    "snake": lambda x: x + (1 / ALPHA) * np.sin(ALPHA * x) ** 2,
}


def torch_calls(op: str, x: Floats, y: Floats) -> dict[str, Call]:
    import torch  # noqa: PLC0415 - it reads its instruction set from the environment on import.

    torch.set_num_threads(1)
    name = f"PyTorch {torch.__version__.split('+')[0]}"
    source, out, alpha = (torch.from_numpy(array) for array in (x, y, ALPHA))
    kernel = getattr(torch.ops.aten, "add" if op == "snake" else op.removesuffix("_tanh")).out
    options = {"approximate": "tanh"} if op == "gelu_tanh" else {}

    def function(x: torch.Tensor, y: torch.Tensor) -> None:
        if op == "snake":
            kernel(x, alpha.reciprocal() * torch.sin(alpha * x) ** 2, out=y)
        else:
            kernel(x, **options, out=y)

    compiled = torch.compile(function, dynamic=False, fullgraph=True)
    return {
        name: partial(function, source, out),
        f"{name} compiled": partial(compiled, source, out),
    }


def onnx_call(op: str, x: Floats, y: Floats) -> Call:
    node = onnx.helper.make_node
    nodes = {
        "sigmoid": [node("Sigmoid", ["x"], ["y"])],
        "gelu": [node("Gelu", ["x"], ["y"])],
        "gelu_tanh": [node("Gelu", ["x"], ["y"], approximate="tanh")],
        "tanh": [node("Tanh", ["x"], ["y"])],
        "silu": [node("Sigmoid", ["x"], ["gate"]), node("Mul", ["x", "gate"], ["y"])],
        "exp": [node("Exp", ["x"], ["y"])],
        "snake": [
            node("Mul", ["a", "x"], ["angle"]),
            node("Sin", ["angle"], ["sine"]),
            node("Mul", ["sine", "sine"], ["square"]),
            node("Mul", ["g", "square"], ["wave"]),
            node("Add", ["x", "wave"], ["y"]),
        ],
    }[op]
    constants = {"a": ALPHA, "g": np.reciprocal(ALPHA)} if op == "snake" else {}
    return bind_graph(nodes, constants, ("x", "y"), x, y)


def contenders(library: Library, op: str, x: Floats, y: Floats) -> dict[str, Call]:
    own = partial(library.snake, ALPHA) if op == "snake" else partial(library.unary, op)
    return {
        "vecact precise": own(x, y, fast=False),
        "vecact fast": own(x, y, fast=True),
        **torch_calls(op, x, y),
        f"ONNX Runtime {onnxruntime.__version__}": onnx_call(op, x, y),
    }


def measure(library: Library, op: str) -> dict[str, Timing]:
    """Per element."""
    importlib.import_module("torch").compiler.reset()
    x = aligned_copy(np.random.default_rng(1).normal(0, 2, (1, 1, LARGE)).astype(np.float32))
    y = aligned_copy(x)
    large = contenders(library, op, x, y)
    small = contenders(library, op, x[..., :SMALL], y[..., :SMALL])
    overheads = {f"small {name}": call for name, call in small.items()}
    seconds = time_interleaved(large | overheads, rounds=41, repeats=100)
    net = {name: (seconds[name] - seconds[f"small {name}"]) / (LARGE - SMALL) for name in large}

    truth = REFERENCES[op](x.astype(np.float64))
    timings = {}
    for name, call in large.items():
        y.fill(np.nan)
        call()
        ulps = np.max(np.abs(y - truth) / np.spacing(np.abs(truth).astype(np.float32)))
        timings[name] = Timing(net[name] * 1e9, float(ulps))
    return timings


def report(library: Library, op: str) -> None:
    timings = measure(library, op)
    for name, (time, ulps) in timings.items():
        ratio = time / timings["vecact precise"].nanoseconds
        print(f"{op:10} {name:26} {time:10.3f} {ratio:6.2f}x {ulps:10.3g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_library_flags(parser)
    parser.add_argument("--op", nargs="+", choices=REFERENCES, default=list(REFERENCES))
    arguments = parser.parse_args()
    library = Library(arguments.library, arguments.backend)
    print(f"backend {library.backend}; ONNX Runtime always uses this CPU's best instructions")
    print(f"{'op':10} {'contender':26} {'ns/element':>10} {'time':>7} {'worst ULP':>10}")
    with frameworks_held_to(library.backend):
        for op in arguments.op:
            report(library, op)


if __name__ == "__main__":
    main()
