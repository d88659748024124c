"""Whole models, end to end: eager, after vecact.torch.patch, and under torch.compile.

A difference is the largest from eager's output, over that output's largest value. Weights are
downloaded where they can be, and seeded otherwise.
"""

import argparse
import copy
from collections.abc import Callable
from functools import partial
from statistics import mean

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


def warm_output(module: Forward, x: Tensor) -> Tensor:
    for _ in range(3):
        torch.manual_seed(2)
        y = run(module, x)
    return y.double()


def time_copies(copies: dict[str, list[Forward]], x: Tensor, rounds: int) -> dict[str, list[float]]:
    calls = {
        f"{key} {index}": partial(run, module, x)
        for key, modules in copies.items()
        for index, module in enumerate(modules)
    }
    seconds = time_interleaved(calls, rounds=rounds, repeats=1)
    return {
        key: [seconds[f"{key} {index}"] for index in range(len(modules))]
        for key, modules in copies.items()
    }


def report(name: str, arguments: argparse.Namespace) -> None:
    torch.manual_seed(1)
    torch.compiler.reset()
    model = MODELS[name]()
    dtype = getattr(torch, arguments.dtype)
    original = model.module.to(arguments.device, dtype).eval()
    x = model.x.to(arguments.device, dtype if model.x.is_floating_point() else None)
    x = torch.cat([x] * arguments.batch)
    # Eager ones are copies too, since Python lays out a copied object differently.
    copies: dict[str, list[Forward]] = {"eager": [], "patched": []}
    for _ in range(arguments.copies):
        eager, patched = copy.deepcopy(original), copy.deepcopy(original)
        swaps = vecact.torch.patch(patched)
        copies["eager"].append(eager)
        copies["patched"].append(patched)
    for key in arguments.compile:
        # SNAC adds noise, which must be eager's for the outputs to compare.
        compiled = torch.compile(
            copies[key][0], options={"fallback_random": True}, fullgraph=key == "patched"
        )
        copies[f"{key}, compiled"] = [compiled]

    outputs = {key: warm_output(modules[0], x) for key, modules in copies.items()}
    seconds = time_copies(copies, x, arguments.rounds)
    print(f"\n{name}, {'trained' if model.is_trained else 'seeded'} weights\n{swaps}")
    for key, y in outputs.items():
        difference = float((y - outputs["eager"]).abs().max() / outputs["eager"].abs().max())
        times = seconds[key]
        spread = f"   copies {min(times) * 1e3:.2f} to {max(times) * 1e3:.2f} ms"
        print(
            f"  {key:18} {mean(times) * 1e3:9.2f} ms {mean(seconds['eager']) / mean(times):7.3f}x"
            f"   difference {difference:.1e}{spread if len(times) > 1 else ''}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--dtype", choices=("float32", "float16", "bfloat16"), default="float32")
    parser.add_argument("--batch", type=int, default=1, help="inputs in a call (default: 1)")
    parser.add_argument("--rounds", type=int, default=9, help="timings of each (default: 9)")
    parser.add_argument(
        "--copies",
        type=int,
        default=1,
        help="eager and patched copies to average, since they differ by 1%% (default: 1)",
    )
    parser.add_argument(
        "--compile",
        nargs="*",
        choices=("eager", "patched"),
        default=["eager"],
        help="which to compile as well (default: eager)",
    )
    arguments = parser.parse_args()
    if min(arguments.batch, arguments.rounds, arguments.copies) < 1:
        parser.error("--batch, --rounds and --copies must be at least 1")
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
