"""Small ONNX Runtime sessions on one thread, for the benchmark scripts."""

from collections.abc import Mapping, Sequence

import onnx
import onnxruntime
from binding import Floats
from timing import Call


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
    model = onnx.helper.make_model(
        graph, opset_imports=[onnx.helper.make_opsetid("", 20)], ir_version=9
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )
    binding = session.io_binding()
    binding.bind_cpu_input(names[0], x)
    binding.bind_output(names[1], "cpu", 0, y.dtype, y.shape, y.ctypes.data)
    return lambda: session.run_with_iobinding(binding)
