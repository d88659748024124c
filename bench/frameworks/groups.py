"""The part `frameworks`."""

from collections.abc import Callable, Iterator
from functools import partial

import onnxruntime
import torch

from ..run import Groups, Run
from . import call_cost, cpu, cuda, fused, sweep, training


def groups(run: Run) -> Groups:
    torch.set_num_threads(1)
    device = cuda if run.options.backend == "cuda" else cpu
    run.gpu = torch.cuda.get_device_name() if device is cuda else ""
    run.versions |= {"PyTorch": str(torch.__version__), "ONNX Runtime": onnxruntime.__version__}
    planned = device.SIZES | fused.sizes(device is cuda)
    if device is cuda:
        planned["training"] = training.SIZES
    known = {size.op for sizes in planned.values() for size in sizes} | {*call_cost.OPS}
    known |= set(sweep.OPS if device is cpu else ())
    ops = set(run.options.op.split(",")) if run.options.op else known
    if not ops <= known:
        raise ValueError(f"for frameworks, --op has {', '.join(sorted(known))}")

    def beside_pytorch(group: str, run: Run) -> None:
        for size in planned[group]:
            if size.op in ops:
                torch.compiler.reset()
                part = training if group == "training" else fused
                (device if group in device.SIZES else part).measure(run, size)

    def calls(run: Run) -> None:
        for op in call_cost.OPS:
            if op in ops:
                call_cost.measure(run, op)

    def visit(points: Callable[[], Iterator[sweep.Point]], run: Run) -> None:
        for point in points():
            if point.op in ops:
                sweep.measure(run, point)

    found: Groups = {name: partial(beside_pytorch, name) for name in planned}
    if device is cpu:
        found |= {"layouts": partial(visit, sweep.layouts), "values": partial(visit, sweep.values)}
    return found | {"calls": calls}
