"""Runs the steps that trace.cc prints, on many inputs and many choices of constants at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from .gpu import Array, Gpu

ROUNDER = 1.5 * 2**23

# The tracer sees tables in which the nth constant to be found is FIRST_MARK + n * MARK_STEP.
FIRST_MARK, MARK_STEP, MOST_MARKS = 2.0**100, 2.0**90, 1000

# How far below 1 / x AVX-512's estimate can be after its Newton step, whichever CPU made it.
SHORTFALLS = (-(2.0**-37), 2.0**-27.9)

Operations = dict[str, Callable[..., Array]]


def to_float(x: Array) -> Array:
    return np.asarray(x).astype(np.float32).astype(np.float64)


def _up_to_float(x: Array) -> Array:
    nearest = x.astype(np.float32)
    return np.where(nearest < x, np.nextafter(nearest, np.float32(np.inf)), nearest)


def _bits(x: Array) -> Array:
    return np.asarray(x).astype(np.float32).view(np.uint32)


def _from_bits(bits: Array) -> Array:
    return np.asarray(bits).view(np.float32).astype(np.float64)


def _exponent_near(x: Array) -> Array:
    return np.frexp(x / 0.75)[1] - 1


def _scale(x: Array, n: Array) -> Array:
    return x * np.exp2(np.floor(n))


def _lookup(index: Array, *entries: Array) -> Array:
    rows = np.hstack(np.broadcast_arrays(*map(np.atleast_2d, entries)))
    return np.take_along_axis(rows, _bits(index) % 32, axis=1)


# Each as detail/math/lanes.h defines it, before its result is rounded.
EXACT: Operations = {
    "abs": np.abs,
    "above_floor": lambda x: np.nan_to_num(x - np.floor(x)),
    "add": np.add,
    "at_least": np.maximum,
    "at_most": np.minimum,
    "clamped_abs": lambda x, bound: np.minimum(np.abs(x), bound),
    "divide": np.divide,
    "eighth_of_binade": lambda x: _from_bits(_bits(x) >> 20),
    "exponent_near": _exponent_near,
    "fraction_near": lambda x: np.ldexp(x, -_exponent_near(x)),
    "lookup": _lookup,
    "mul": np.multiply,
    "mul_add": lambda a, b, c: a * b + c,
    "mul_add_up": lambda a, b, rounder: np.ceil(a * b) + rounder if rounder else a * b,
    "mul_sub": lambda a, b, c: a * b - c,
    "native_exp2": lambda x: np.where(x < -126, 0, np.exp2(x)),
    "native_log2": np.log2,
    "neg_mul_add": lambda a, b, c: c - a * b,
    "reciprocal": lambda x: 1 / x,
    "result": lambda y: y,
    "scale_or_zero": lambda x, n: np.where(n <= -126.125, 0, _scale(x, n)),
    "scale_up": _scale,
    "select_less": lambda a, b, x, y: np.where(a < b, x, y),
    "shift_into_exponent": lambda x: _from_bits(_bits(x) << 23),
    "sub": np.subtract,
    "with_sign_of": np.copysign,
}


ON_AVX512: Operations = {
    "above_floor": lambda x: -_up_to_float(-EXACT["above_floor"](x)),
    "mul_add_up": lambda a, b, c: _up_to_float(EXACT["mul_add_up"](a, b, c)),
    "scale_up": lambda x, n: _up_to_float(_scale(x, n)),
}


def behaviours(hardware: str, gpu: Gpu) -> list[Operations]:
    """Results that are right with each of these are right on any such machine."""
    if hardware == "gpu":  # No 16-bit formula divides there.
        own = {"native_exp2": gpu.exp2, "native_log2": gpu.log2, "reciprocal": gpu.reciprocal}
        return [EXACT | own]
    if hardware == "avx512":
        return [EXACT | ON_AVX512 | {"reciprocal": partial(np.divide, 1 - by)} for by in SHORTFALLS]
    return [EXACT]


@dataclass
class Graph:
    steps: list[list[str]]

    def run(self, x: Array, constants: Array, operations: Operations | None = None) -> Array:
        """A row of results for each row of constants.

        With no operations the result is smooth: it has only the roundings to integers.
        """
        values: list[Array] = []
        rounders = set()
        for name, *operands in self.steps:
            if name == "input":
                value = x[None]
            elif name == "constant":
                value = float.fromhex(operands[0])
                if 0 <= (mark := (value - FIRST_MARK) / MARK_STEP) < MOST_MARKS:
                    value = constants[:, int(mark), None]
                elif abs(value - ROUNDER) < 256:
                    rounders.add(str(len(values)))
            else:
                value = (operations or EXACT)[name](*(values[int(each)] for each in operands))
                if operations or rounders.intersection(operands):
                    value = to_float(value)
            values.append(value)
        return np.broadcast_to(values[-1], (len(constants), len(x)))


def parse(text: str) -> dict[tuple[str, ...], Graph]:
    """By formula, tier and hardware."""
    sections = ([line.split() for line in each.splitlines()] for each in text.split("# ")[1:])
    return {tuple(title): Graph(steps) for title, *steps in sections}
