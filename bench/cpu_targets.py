"""The speed targets of AVX2 and AVX-512."""

import os
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from statistics import geometric_mean

import frameworks
import torch_cpu
from binding import Library
from verdicts import UNUSUAL_INPUTS, Bench, Row, Timings, cost, listed_ops, speed_up

ACTIVATIONS = ("sigmoid", "tanh", "gelu", "gelu_tanh", "silu")
PRECISE, FAST = "vecact precise", "vecact fast"
# Within a short round, a shared core's speed seldom changes.
ROUNDS = ("--rounds=81", "--seconds=0.001")
FEWER_ROUNDS = ("--rounds=21", "--seconds=0.001")


def _worst(*rows: Row) -> Row:
    return min(rows, key=lambda row: row.ratio)


def _with_their_mean(rows: list[Row], case: str, limit: float) -> Iterator[Row]:
    yield from rows
    mean = geometric_mean(row.ratio for row in rows)
    yield replace(rows[0], case=case, ratio=mean, limit=limit, against="the same")


def beside_peers(bench: Bench, library: Library, op: str) -> tuple[Timings, Timings]:
    """A run beside the C++ peers, and one beside the frameworks."""
    (native,) = bench(op, *ROUNDS).values()
    python = frameworks.measure(library, op)
    if library.backend != "avx512":  # ONNX Runtime cannot be held to AVX2.
        python = {name: each for name, each in python.items() if not name.startswith("ONNX")}
    return native, python


def _peer_rows(op: str, case: str, native: Timings, *python: Timings) -> Iterator[Row]:
    """Those of C1 to C3 that cover an op."""
    runs = (native, *python)
    if op == "snake":
        yield _worst(*(speed_up("C1", case, 2, each, PRECISE, "") for each in runs))
        return
    if op != "exp":
        yield _worst(*(speed_up("C2", case, 1.2, each, FAST, "") for each in runs))
    yield _worst(
        speed_up("C3", case, 1, native, PRECISE, "oneDNN"),
        *(speed_up("C3", case, 1, each, PRECISE, "PyTorch") for each in python),
    )


def against_peers(bench: Bench, library: Library) -> Iterator[Row]:
    precise = []
    for op in ("snake", *ACTIVATIONS, "exp"):
        for row in _peer_rows(op, op, *beside_peers(bench, library, op)):
            if row.target == "C3":
                precise.append(row)
            else:
                yield row
    yield from _with_their_mean(precise, "geometric mean", 1.5)


def against_pytorch(_: Bench, library: Library) -> Iterator[Row]:
    narrow = []
    for case in torch_cpu.cases():
        timings = torch_cpu.measure(library, case, compiled=False)
        if case.is_gated or "softmax" in case.op:
            yield speed_up("C8", str(case), 2 if case.is_gated else 1.5, timings, "vecact", "")
        elif case.op == "snake_antialiased":
            yield speed_up("C9", str(case), 10, timings, "vecact", "")
        else:
            narrow.append(speed_up("C4", str(case), 1.5, timings, "vecact", ""))
    yield from _with_their_mean(narrow, "geometric mean", 2.5)


def sizes(bench: Bench, _: Library) -> Iterator[Row]:
    for case, timings in bench(",".join(ACTIVATIONS), "--shape=16", *ROUNDS).items():
        yield speed_up("C5", case, 15, timings, PRECISE, "oneDNN")
    large = ("--shape=33554432", "--peers=false", "--rounds=5")
    for case, timings in bench(",".join(("snake", *ACTIVATIONS)), *large).items():
        yield cost("C6", case, 1.15, timings, "memcpy", PRECISE if "snake" in case else FAST)


def layouts(bench: Bench, _: Library) -> Iterator[Row]:
    flags = ("--shape=1024x16,128x128:last", "--beside_shape=4x4096", "--peers=false", *ROUNDS)
    for (case, timings), limit in zip(bench("snake", *flags).items(), (1.5, 1.2), strict=True):
        yield cost("C7", case, limit, timings, f"{PRECISE}, 4x4096")
    shapes = "--shape=4x4096,128x128:last,bigvgan"
    for case, timings in bench("snake_antialiased", shapes, *ROUNDS).items():
        yield cost("C9", case, 6, timings, "plain Snake")


def threads(bench: Bench, _: Library) -> Iterator[Row]:
    if len(os.sched_getaffinity(0)) < 2:
        print("C10 skipped: there is one core")
        return
    flags = ("--shape=262144,65536", "--threads=2", "--beside_one_thread", "--peers=false", *ROUNDS)
    for (case, both), limit in zip(bench("gelu", *flags).items(), (1.8, 1), strict=True):
        timings = {PRECISE: both[PRECISE], "one thread": both[f"{PRECISE}, 1 thread"]}
        yield speed_up("C10", case, limit, timings, PRECISE, "")


def unusual_inputs(bench: Bench, _: Library) -> Iterator[Row]:
    """C1 to C3 again, against the C++ peers."""
    for kind, deviation in UNUSUAL_INPUTS.items():
        for op in ("snake", *ACTIVATIONS, "exp"):
            (timings,) = bench(op, f"--deviation={deviation}", *FEWER_ROUNDS).values()
            yield from _peer_rows(op, f"{op}, {kind} inputs", timings)


def slow_cases(bench: Bench, _: Library) -> Iterator[Row]:
    """These have no target. It prints each op that unusual inputs slow by over a quarter."""
    ops = f"{listed_ops('UNARY|GATED')},snake,softmax"
    flags = ("--beside_usual", "--peers=false", *FEWER_ROUNDS)
    for kind, deviation in UNUSUAL_INPUTS.items():
        ratios = {
            case.split()[0]: max(
                timings[tier].nanoseconds / timings[f"{tier}, usual"].nanoseconds
                for tier in (PRECISE, FAST)
            )
            for case, timings in bench(ops, f"--deviation={deviation}", *flags).items()
        }
        slow = ", ".join(f"{op} {ratio:.1f}x" for op, ratio in ratios.items() if ratio > 1.25)
        print(textwrap.fill(f"Slower on {kind} inputs: {slow or 'none'}", 100), flush=True)
    yield from ()


SUITES = (against_peers, against_pytorch, sizes, layouts, threads, unusual_inputs, slow_cases)
