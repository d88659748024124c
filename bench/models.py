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
from torch import Tensor, nn

import vecact.torch

Forward = Callable[[Tensor], Tensor]


class Switchable:
    """One model that runs with its own modules or with vecact's.

    Two copies would lie differently in memory, which can outweigh a small model's activations.
    """

    def __init__(self, model: nn.Module) -> None:
        originals = dict(model.named_modules(remove_duplicate=False))
        self.report = vecact.torch.patch(model)
        self._model = model
        self._is_patched = True
        swapped = {originals[each.name] for each in self.report.swapped}
        self._set_aside = {name: each for name, each in originals.items() if each in swapped}

    def model(self, *, patched: bool) -> nn.Module:
        if patched != self._is_patched:
            self._is_patched = patched
            for name, module in self._set_aside.items():
                self._set_aside[name] = self._model.get_submodule(name)
                self._model.set_submodule(name, module)
        return self._model

    def forward(self, x: Tensor, *, patched: bool) -> Tensor:
        y: Tensor = self.model(patched=patched)(x)
        return y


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
    both = Switchable(model.module.to(arguments.device, dtype).eval())
    x = model.x.to(arguments.device, dtype if model.x.is_floating_point() else None)

    # The switch is not timed: it falls in the call that warms each round up.
    modules: dict[str, Forward] = {
        key: partial(both.forward, patched=key == "patched") for key in ("eager", "patched")
    }
    for key in arguments.compile:
        own_copy = copy.deepcopy(both.model(patched=key == "patched"))
        # SNAC adds noise, which must be eager's for the outputs to compare.
        modules[f"{key}, compiled"] = torch.compile(
            own_copy, options={"fallback_random": True}, fullgraph=key == "patched"
        )
    outputs = {}
    for key, module in modules.items():
        for _ in range(3):
            torch.manual_seed(2)
            outputs[key] = run(module, x).double()
    calls = {key: partial(run, module, x) for key, module in modules.items()}
    seconds = time_interleaved(calls, rounds=arguments.rounds, repeats=1)

    print(f"\n{name}, {'trained' if model.is_trained else 'seeded'} weights\n{both.report}")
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
