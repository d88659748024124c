"""Whole models, end to end: eager, after vecact.torch.patch, and under torch.compile.

A difference is the largest from eager's output, over that output's largest value. Weights are
downloaded where they can be, and seeded otherwise.
"""

import argparse
import copy
from collections.abc import Callable
from functools import partial

import torch
from model_zoo import MODELS
from timing import time_interleaved
from torch import Tensor

import vecact.torch

Forward = Callable[[Tensor], Tensor]


def run(module: Forward, x: Tensor) -> Tensor:
    y = module(x)
    if x.is_cuda:
        torch.cuda.synchronize()
    return y


def report(name: str, arguments: argparse.Namespace) -> None:
    torch.manual_seed(1)
    torch.compiler.reset()
    model = MODELS[name]()
    dtype = getattr(torch, arguments.dtype)
    # Both are copies, since Python lays out a copied object differently.
    eager, patched = (
        copy.deepcopy(model.module.to(arguments.device, dtype).eval()) for _ in range(2)
    )
    x = model.x.to(arguments.device, dtype if model.x.is_floating_point() else None)
    swaps = vecact.torch.patch(patched)

    modules: dict[str, Forward] = {"eager": eager, "patched": patched}
    for key in arguments.compile:
        # SNAC adds noise, which must be eager's for the outputs to compare.
        modules[f"{key}, compiled"] = torch.compile(
            modules[key], options={"fallback_random": True}, fullgraph=key == "patched"
        )
    outputs = {}
    for key, module in modules.items():
        for _ in range(3):
            torch.manual_seed(2)
            outputs[key] = run(module, x).double()
    calls = {key: partial(run, module, x) for key, module in modules.items()}
    seconds = time_interleaved(calls, rounds=arguments.rounds, repeats=1)

    print(f"\n{name}, {'trained' if model.is_trained else 'seeded'} weights\n{swaps}")
    for key, y in outputs.items():
        difference = float((y - outputs["eager"]).abs().max() / outputs["eager"].abs().max())
        print(
            f"  {key:18} {seconds[key] * 1e3:9.2f} ms {seconds['eager'] / seconds[key]:6.2f}x"
            f"   difference {difference:.1e}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--dtype", choices=("float32", "float16", "bfloat16"), default="float32")
    parser.add_argument("--rounds", type=int, default=9, help="timings of each (default: 9)")
    parser.add_argument(
        "--compile",
        nargs="*",
        choices=("eager", "patched"),
        default=["eager"],
        help="which to compile as well (default: eager)",
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.device == "cuda" and "cuda" not in vecact.backends():
        parser.error("vecact finds no GPU")
    threads = torch.get_num_threads()
    print(
        f"PyTorch {torch.__version__}, {arguments.dtype} on {arguments.device}, {threads} threads"
    )
    with torch.no_grad():
        for name in arguments.model:
            report(name, arguments)


if __name__ == "__main__":
    main()
