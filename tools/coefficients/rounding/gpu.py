"""A GPU's approximate instructions, bit for bit, from a recording of one binade of each."""

import importlib
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # NumPy's types would have to be narrowed at every step.

STEPS = 1 << 23


def record(path: Path) -> None:
    cupy = importlib.import_module("cupy")

    def run(instruction: str, x: Array) -> Array:
        code = f'asm("{instruction}.f32 %0, %1;" : "=f"(y) : "f"(x));'
        kernel = cupy.ElementwiseKernel("float32 x", "float32 y", code, instruction[:3])
        return kernel(cupy.asarray(x, np.float32)).get()

    fractions = np.arange(STEPS) / STEPS
    np.savez(
        path,
        exp2=run("ex2.approx.ftz", fractions),
        reciprocal=run("rcp.approx.ftz", 1 + fractions),
        log2_above_one=run("lg2.approx", 1 + fractions),
        log2_below_one=run("lg2.approx", (1 + fractions) / 2),
    )


def _split(x: Array) -> tuple[Array, Array]:
    """The exponent and the fraction field of a positive number."""
    fraction, exponent = np.frexp(np.abs(x))
    return exponent - 1, (fraction * 2 * STEPS).astype(np.int64) % STEPS


def _flushed(x: Array) -> Array:
    return np.where(x < 2.0**-126, 0, x)


class Gpu:
    """Operands and results are floats, held as doubles."""

    def __init__(self, path: Path) -> None:
        self._tables = {name: each.astype(np.float64) for name, each in np.load(path).items()}

    def exp2(self, x: Array) -> Array:
        """Its operand is cut to 23 bits after the point. A negative one inverts those bits."""
        fixed = (np.clip(x, -200, 200) * STEPS).astype(np.int64)
        exponent, step = np.divmod(fixed - ((fixed < 0) & (fixed % STEPS != 0)), STEPS)
        return _flushed(np.ldexp(self._tables["exp2"][step], exponent))

    def reciprocal(self, x: Array) -> Array:
        exponent, step = _split(x)
        return _flushed(np.ldexp(self._tables["reciprocal"][step], -exponent) * np.isfinite(x))

    def log2(self, x: Array) -> Array:
        """The sum with the exponent is rounded toward 0. A subnormal x is scaled first."""
        scaling = np.where(x < 2.0**-126, 24, 0)
        exponent, step = _split(np.ldexp(x, scaling))
        above = exponent + self._tables["log2_above_one"][step]
        below = exponent + 1 + self._tables["log2_below_one"][step]
        fraction, size = np.frexp(np.where(exponent < 0, below, above))
        return np.ldexp(np.trunc(fraction * 2**24), size - 24) - scaling
