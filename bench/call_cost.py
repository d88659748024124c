"""What a call from Python costs on 16 floats, result included, beside PyTorch's own."""

import argparse
from functools import partial
from typing import Any

import torch
from timing import Call, time_interleaved
from torch.nn import functional

import vecact
import vecact.torch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    x = torch.randn(16, device=parser.parse_args().device)
    theirs: dict[str, tuple[Any, ...]] = {
        "relu": (torch.relu, x),
        "neg": (torch.neg, x),
        "sigmoid": (torch.sigmoid, x),
        "tanh": (torch.tanh, x),
        "silu": (functional.silu, x),
        "gelu": (functional.gelu, x),
        "add": (torch.add, x, x),
        "softmax": (torch.softmax, x, -1),
        "sum": (torch.sum, x),
    }
    print(f"Nanoseconds per call on {x.device}, with PyTorch {torch.__version__}")
    for op, (function, *arguments) in theirs.items():
        calls: dict[str, Call] = {
            "PyTorch": partial(function, *arguments),
            "vecact": partial(getattr(vecact, op), *arguments),
        }
        if not x.is_cuda:
            arrays = (each.numpy() if each is x else each for each in arguments)
            calls["vecact on NumPy"] = partial(getattr(vecact, op), *arrays)
        if hasattr(vecact.torch, op):
            calls["vecact.torch"] = partial(getattr(vecact.torch, op), *arguments)
        seconds = time_interleaved(calls, rounds=21, repeats=1000)
        print(f"{op:8}", "; ".join(f"{name} {each * 1e9:.0f}" for name, each in seconds.items()))


if __name__ == "__main__":
    main()
