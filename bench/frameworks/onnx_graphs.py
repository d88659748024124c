"""Small ONNX Runtime sessions on one thread."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime

from ..timing import Call

Floats = npt.NDArray[np.float32]


def bind_graph(
    nodes: Sequence[onnx.NodeProto],
    constants: Mapping[str, Floats],
    names: tuple[str, str],
    x: Floats,
    y: Floats,
) -> Call:
    """A call that runs `nodes` from x to y, whose names in the graph are `names`, with no copy."""
    inputs, outputs = (
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, x.shape)]
        for name in names
    )
    initializers = [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = onnx.helper.make_graph(nodes, "op", inputs, outputs, initializers)
    versions = [onnx.helper.make_opsetid(*each) for each in (("", 20), ("com.microsoft", 1))]
    model = onnx.helper.make_model(graph, opset_imports=versions, ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )
    binding = session.io_binding()
    binding.bind_cpu_input(names[0], x)
    binding.bind_output(names[1], "cpu", 0, y.dtype, y.shape, y.ctypes.data)
    return lambda: session.run_with_iobinding(binding)


def bind_op(op: str, a: Floats, g: Floats, x: Floats, y: Floats) -> Call:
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
    return bind_graph(nodes, {"a": a, "g": g} if op == "snake" else {}, ("x", "y"), x, y)


def bind_chain(op: str, x: Floats, other: Floats, w: Floats, y: Floats) -> Call | None:
    """One of fused.py's, unless ONNX Runtime has no node for a part of it on a CPU."""
    node = onnx.helper.make_node
    skip = partial(node, outputs=["y", "", "", "h"], domain="com.microsoft")
    snake = [
        node("Mul", ["alpha", "h"], ["angle"]),
        node("Sin", ["angle"], ["sine"]),
        node("Mul", ["sine", "sine"], ["square"]),
        node("Mul", ["alpha", "square"], ["wave"]),
        node("Add", ["h", "wave"], ["y"]),
    ]
    biased = node("Add", ["x", "alpha"], ["biased"])
    nodes = {
        "add_rms_norm": [skip("SkipSimplifiedLayerNormalization", ["x", "r", "w"], epsilon=1e-6)],
        "add_layer_norm": [skip("SkipLayerNormalization", ["x", "r", "w", "w"], epsilon=1e-5)],
        "adain_snake": [node("InstanceNormalization", ["x", "w", "w"], ["h"]), *snake],
        "bias_add_snake": [biased, node("Add", ["biased", "r"], ["h"]), *snake],
    }.get(op)
    if nodes is None:
        return None
    read = {name for each in nodes for name in each.input}
    given = {"r": other, "w": w, "alpha": w[:, None]}
    return bind_graph(nodes, {k: v for k, v in given.items() if k in read}, ("x", "y"), x, y)
