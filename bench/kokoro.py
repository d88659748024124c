"""Every Snake layer of the Kokoro vocoder, through vecact and through ONNX Runtime.

Runs the whole model once to get each layer's real input and ONNX Runtime's result. Then compares
and times each layer alone, on one thread. Exits with 1 if vecact breaks its bound.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from binding import Floats, Library, add_library_flags, aligned_copy
from huggingface_hub import hf_hub_download
from onnx_graphs import bind_graph
from timing import time_interleaved

REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"


@dataclass(frozen=True)
class Layer:
    name: str
    nodes: list[onnx.NodeProto]
    constants: dict[str, Floats]
    alpha: Floats
    x_name: str
    y_name: str


@dataclass(frozen=True)
class Row:
    """Errors are shares of the precise tier's bound; times are seconds."""

    difference: float
    own_error: float
    their_error: float
    own_time: float
    their_time: float

    def __str__(self) -> str:
        return (
            f"{self.difference:11.2e} {self.own_error:7.2f} {self.their_error:7.2f} "
            f"{self.own_time * 1e3:9.3f} {self.their_time * 1e3:9.3f} "
            f"{self.their_time / self.own_time:7.1f}x"
        )


def find_layers(graph: onnx.GraphProto) -> Iterator[Layer]:
    """The exporter wrote each Snake as Mul, Sin, Pow, Mul, Add."""
    initializers = {tensor.name: tensor for tensor in graph.initializer}
    consumer = {name: node for node in graph.node for name in node.input}
    for first in graph.node:
        nodes = [first]
        while len(nodes) < 5 and nodes[-1].output[0] in consumer:
            nodes.append(consumer[nodes[-1].output[0]])
        if [node.op_type for node in nodes] != ["Mul", "Sin", "Pow", "Mul", "Add"]:
            continue
        used = (name for node in nodes for name in node.input if name in initializers)
        constants = {name: onnx.numpy_helper.to_array(initializers[name]) for name in used}
        alpha_name, x_name = first.input
        name = alpha_name.split("generator.")[-1]
        yield Layer(
            name, nodes, constants, constants[alpha_name].ravel(), x_name, nodes[-1].output[0]
        )


def run_model(model: onnx.ModelProto, names: list[str], tokens: int) -> dict[str, Floats]:
    """The named tensors, for seeded tokens and a seeded style."""
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), None, ["CPUExecutionProvider"]
    )
    random = np.random.default_rng(1)
    inputs = {
        "input_ids": np.pad(random.integers(43, 69, tokens), 1)[None],  # Letters, padded with 0.
        "style": random.normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }
    return dict(zip(names, session.run(names, inputs), strict=True))


def share_of_bound(y: Floats, x: Floats, alpha: Floats) -> float:
    a = alpha[:, None].astype(np.float64)
    g = (1 / alpha)[:, None].astype(np.float64)
    allowed = 5 * 2.0**-24 * np.abs(x) * (1 + np.abs(g * a)) + 2.0**-126
    return float(np.max(np.abs(y - (x + g * np.sin(a * x) ** 2)) / allowed))


def compare(library: Library, layer: Layer, tensors: dict[str, Floats]) -> Row:
    x, theirs = aligned_copy(tensors[layer.x_name]), tensors[layer.y_name]
    own, scratch = aligned_copy(np.full_like(x, np.nan)), aligned_copy(x)
    calls = {
        "own": library.snake(layer.alpha, x, own, fast=False),
        "theirs": bind_graph(
            layer.nodes, layer.constants, (layer.x_name, layer.y_name), x, scratch
        ),
    }
    seconds = time_interleaved(calls, rounds=7, repeats=3)
    return Row(
        float(np.max(np.abs(own - theirs))),
        share_of_bound(own, x, layer.alpha),
        share_of_bound(theirs, x, layer.alpha),
        seconds["own"],
        seconds["theirs"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_library_flags(parser)
    parser.add_argument("--model", type=Path, help=f"a copy of onnx/model.onnx from {REPOSITORY}")
    parser.add_argument("--tokens", type=int, default=20, help="1 to 510 (default: 20)")
    arguments = parser.parse_args()
    if not 1 <= arguments.tokens <= 510:
        parser.error("--tokens must be from 1 to 510")
    if arguments.model and not arguments.model.is_file():
        parser.error(f"{arguments.model} does not exist")
    library = Library(arguments.library, arguments.backend)

    model = onnx.load(arguments.model or hf_hub_download(REPOSITORY, "onnx/model.onnx"))
    layers = list(find_layers(model.graph))
    if not layers:
        raise SystemExit("the model has no Snake layers in the form that Kokoro's export has")
    names = [name for layer in layers for name in (layer.x_name, layer.y_name)]
    tensors = run_model(model, names, arguments.tokens)

    print(f"vecact on {library.backend} against ONNX Runtime (ORT) {onnxruntime.__version__}")
    print(f"{'':46} {'of bound':>15} {'milliseconds':>19}")
    print(
        f"{'layer':23} {'shape':10} {'difference':>11} {'vecact':>7} {'ORT':>7} "
        f"{'vecact':>9} {'ORT':>9} {'speed-up':>8}"
    )
    rows = []
    for layer in layers:
        rows.append(compare(library, layer, tensors))
        _, channels, time = tensors[layer.x_name].shape
        print(f"{layer.name:23} {f'{channels}x{time}':10} {rows[-1]}")
    # np.max keeps a NaN, which Python's max can drop.
    worst = np.max([(row.difference, row.own_error, row.their_error) for row in rows], axis=0)
    total = Row(
        worst[0],
        worst[1],
        worst[2],
        sum(row.own_time for row in rows),
        sum(row.their_time for row in rows),
    )
    print(f"{f'all {len(rows)} layers':34} {total}")
    if not total.own_error <= 1:
        raise SystemExit("vecact broke its bound")


if __name__ == "__main__":
    main()
