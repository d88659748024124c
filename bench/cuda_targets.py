"""The speed targets of a Hopper GPU. Large arrays have about 512 MB."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import replace

import torch
import torch_cuda
from binding import Library
from verdicts import UNUSUAL_INPUTS, Bench, Row, cost, listed_ops

COPY = "device copy"


def _large(
    bench: Bench, target: str, limit: float, ops: str, cols: str, *flags: str
) -> Iterator[Row]:
    length = int(cols.removesuffix(":last"))
    for types, size in (("f32", 4), ("f16,bf16", 2)):
        rows = 2**29 // size // length
        shape = f"{length}x{rows}:last" if cols.endswith(":last") else f"{rows}x{length}"
        found = bench(
            ops, f"--type={types}", f"--shape={shape}", "--rounds=3", "--seconds=0.002", *flags
        )
        for case, timings in found.items():
            yield cost(target, " ".join((case, *flags)), limit, timings, COPY)


def elementwise(bench: Bench, _: Library) -> Iterator[Row]:
    yield from _large(
        bench, "G1", 1.05, listed_ops("UNARY|BINARY") + ",snake,snake_affine", "14336"
    )
    yield from _large(bench, "G1", 1.05, "snake", "768:last")
    yield from _large(bench, "G1", 1.05, listed_ops("GATED"), "14336", "--packing=halves")
    awkward = "relu,gelu,mish,snake,silu_and_mul,gelu_and_mul"
    yield from _large(bench, "G2", 1.15, awkward, "3421", "--row_gap=1")
    yield from _large(bench, "G2", 1.15, awkward, "14336", "--input_offset=1")
    for deviation in UNUSUAL_INPUTS.values():
        yield from _large(bench, "G1", 1.05, awkward, "14336", f"--deviation={deviation}")


def vocoders_and_reductions(bench: Bench, _: Library) -> Iterator[Row]:
    for cols in ("24064", "376", "768:last"):
        for row in _large(bench, "G4", 2, "snake_antialiased", cols):
            yield replace(row, limit=1.35) if " f32 " in row.case else row
    yield from _large(bench, "G5", 1.15, "softmax", "4096")
    yield from _large(bench, "G6", 1.11, "sum,max,dot", "14336")


def against_pytorch(_: Bench, library: Library) -> Iterator[Row]:
    for case in torch_cuda.cases():
        is_softmax = case.op == "softmax"
        if case.cols == 4096 if is_softmax else case.rows * case.cols > 1e7:
            continue  # These are timed against a copy.
        torch.compiler.reset()
        micros, errors = torch_cuda.measure(library, case, compiled=not is_softmax)
        target, limit, peer = ("G5", 1.5, "PyTorch") if is_softmax else ("G3", 1, "compiled")
        against = f"{peer}, {errors[peer]:.2g} ULP to vecact's {errors['vecact']:.2g}"
        yield Row(target, str(case), micros[peer] / micros["vecact"], limit, True, against)


def gemms(bench: Bench, _: Library) -> Iterator[Row]:
    programs = list(bench.build.glob("**/vecact_gemm_bench"))
    if not programs:
        print("G7  skipped: `make cutlass` builds its benchmark")
        return
    output = subprocess.run(programs[:1], check=True, stdout=subprocess.PIPE, text=True).stdout
    for size, lines in re.findall(r"^(\d.*?):.*\n((?:  .*\n)+)", output, re.MULTILINE):
        tiles = re.findall(r"(\S+ by \d).*: (\S+) of plain, (\S+) of", lines)
        tile, of_plain, of_two_steps = min(tiles, key=lambda each: float(each[2]))
        yield Row("G7", f"{size}, {tile}", float(of_plain), 1.1, False, "the same GEMM alone")
        yield Row("G7", f"{size}, {tile}", float(of_two_steps), 1, False, "cuBLAS and Snake")


SUITES = (elementwise, vocoders_and_reductions, against_pytorch, gemms)
