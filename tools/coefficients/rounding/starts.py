"""What each 16-bit formula's table holds, and the minimax fits that the search starts from."""

from collections.abc import Callable
from functools import cache, partial

import piecewise_fits as piecewise
from exponential_fits import CUBIC, QUICK_RATE, SHIFT
from header import F32
from minimax import Real, fit_polynomial, nodes
from mpmath import mp
from series_fits import fit_tanh

from .table import Table

Function = Callable[[Real], Real]

LOG2_E = 1 / mp.ln2

# exp2_with gives 0 below this.
VANISHING = {"plain": -126.5, "avx512": -126.125, "gpu": -126}

# f16 needs no headroom. With this offset, a sum of two exponentials is just under a power of two,
# where its rounding costs least.
F16_OFFSET = -0.05


def degree(table: Table, f16: int, bf16: int) -> int:
    return f16 if table.tier == "f16" else bf16


@cache
def _power(low: float, degree: int) -> list[Real]:
    xs = nodes(low, low + 1, 40)
    return fit_polynomial(lambda r: 2**r, lambda r: 2**-r, degree, xs, F32.bits).coefficients


def add_power(table: Table, factor: Real = 1) -> None:
    if table.hardware != "gpu":
        fit = _power(0 if table.hardware == "avx512" else -0.5, degree(table, 5, 4))
        table.vary(power=[factor * each for each in fit])


def add_raised_power(table: Table, offset: Real) -> Real:
    """Keeps 2^(t + offset) normal until it vanishes. Returns what then multiplies 2^t."""
    factor = 1 if table.hardware == "gpu" else 2
    add_power(table, factor)
    return factor * mp.power(2, offset)


def offset_and_limit(table: Table, exponent: Function, tail: Function) -> tuple[Real, Real]:
    """For a formula whose left tail has the size tail(a), and comes from 2^(exponent(a) + offset).

    In bf16 that vanishes between the last normal result and the next input.
    """

    def solve(function: Function, value: Real) -> Real:
        return mp.findroot(lambda a: function(a) - value, (5, 100), solver="anderson")

    vanishing, offset = VANISHING[table.hardware], F16_OFFSET
    if table.tier == "bf16":
        last = solve(lambda a: mp.log(tail(a), 2), -126)
        spacing = mp.ldexp(1, mp.mag(last) - 8)
        offset = vanishing - exponent((last + mp.ceil(last / spacing) * spacing) / 2)
    return offset, solve(exponent, vanishing - 0.4 - offset)


def exp(table: Table) -> None:
    offset = F16_OFFSET if table.tier == "f16" else 2**-11 - (table.hardware == "plain") / 2
    if table.hardware == "plain":
        table.fix(kLowest=(-127 - offset) * mp.ln2, kHighest=(128 - offset) * mp.ln2)
    table.vary(kSlope=LOG2_E, kOffset=offset)
    if table.hardware == "gpu":
        table.vary(kFactor=2**-offset)
    add_power(table, 2**-offset)


def fit_ratio(function: Function, low: Real, high: Real, degree: int) -> list[Real]:
    """Of function(x) / x."""
    xs = nodes(low, high, 40)
    fit = fit_polynomial(lambda x: function(x) / x, lambda x: x / function(x), degree, xs, F32.bits)
    return fit.coefficients


def expm1(table: Table) -> None:
    ratio = fit_ratio(mp.expm1, -mp.ln2 / 2, mp.ln2 / 2, degree(table, 5, 4))
    table.vary(kStep=-mp.ln2, ratio=ratio)


def add_decay(table: Table, rate: Real, tail: Function) -> Real:
    """A multiple of e^(-rate * a). Returns its factor."""
    offset, limit = offset_and_limit(table, lambda a: -rate * LOG2_E * a, tail)
    table.fix(kLimit=limit)
    table.vary(kSlope=-rate * LOG2_E, kOffset=offset)
    return add_raised_power(table, offset)


def sigmoid(table: Table) -> None:
    table.vary(kUnit=add_decay(table, 1, lambda a: mp.exp(-a)))


def add_floor(table: Table, rate: Real) -> None:
    """It takes the least off 1/2 that still shows in half of the least subnormal number."""
    table.fix(kFloor=(2**-19 if table.tier == "f16" else 1.25 * 2**-15) / rate)


def swish(rate: Real, table: Table) -> None:
    add_floor(table, rate)
    table.vary(kUnit=add_decay(table, rate, lambda a: a * mp.exp(-rate * a)))


def gelu_tanh(table: Table) -> None:
    def exponent(a: Real) -> Real:
        return -CUBIC * LOG2_E * a * (SHIFT + a * a)

    offset, limit = offset_and_limit(table, exponent, lambda a: a * 2 ** exponent(a))
    add_floor(table, CUBIC * SHIFT)
    table.fix(kLimit=limit)
    table.vary(kOffset=offset, slope=[-CUBIC * LOG2_E * SHIFT, -CUBIC * LOG2_E])
    table.vary(kUnit=add_raised_power(table, offset))


def gelu(table: Table) -> None:
    if (table.tier, table.hardware) != ("bf16", "avx512"):
        add_floor(table, mp.sqrt(8 / mp.pi))
    if table.hardware == "avx512":
        fitter = piecewise.gelu_equal_pieces if table.tier == "f16" else piecewise.gelu_log_pieces
        constants, fits = fitter()
        table.fix(**constants)
        table.vary_pieces([fit.coefficients for fit in fits])
        return

    def exponent(a: Real) -> Real:
        return mp.log(mp.ncdf(-a), 2)

    def tail(a: Real) -> Real:
        return a * mp.ncdf(-a)

    # A subnormal f16 result has fewer bits to get right, and at the limit it rounds to 0.
    offset, limit = (0, 5.75) if table.tier == "f16" else offset_and_limit(table, exponent, tail)
    floor = 2**-14 if table.tier == "f16" else 0
    fit = fit_polynomial(
        lambda a: exponent(a) + offset,
        lambda a: 1 if a < 1 else tail(a) / max(tail(a), floor),
        degree(table, 9 + (table.hardware == "gpu"), 10),
        nodes(0, limit, 60),
        F32.bits,
    )
    table.fix(kLimit=limit)
    table.vary(exponent=fit.coefficients)
    if table.tier == "bf16":
        table.vary(kFactor=1 / add_raised_power(table, offset))
    else:
        add_power(table)


def logarithm(f16_degree: int, table: Table) -> None:
    reach = 0.25 if table.hardware == "gpu" else 0.5
    terms = degree(table, 6, 4) if table.hardware == "gpu" else degree(table, f16_degree, 5)
    _, *higher = fit_ratio(mp.log1p, -0.25, reach, terms)
    table.vary(kLn2=mp.ln2, excess=[2**-26, *higher])
    if (table.tier, table.hardware) == ("f16", "gpu"):
        table.vary(kFactor=0.9, kOffset=-mp.log(0.9))


def mish(table: Table) -> None:
    offset, limit = offset_and_limit(table, lambda a: -LOG2_E * a, lambda a: a * mp.exp(-a))
    table.fix(kLowest=-limit, kHighest=20)
    table.vary(kSlope=LOG2_E, kOffset=offset, kFactor=1 / add_raised_power(table, offset))


def softplus(table: Table) -> None:
    unit = add_decay(table, 1, lambda a: mp.exp(-a))
    table.vary(ratio=fit_ratio(lambda e: mp.log1p(e / unit), 0, unit, degree(table, 7, 5)))


def tanh(table: Table) -> None:
    if table.hardware == "avx512":
        constants, fits = piecewise.tanh_pieces(end=6.7, degree=3)
        table.fix(**constants)
        table.vary_pieces([fit.coefficients for fit in fits])
    elif table.hardware == "gpu":
        unit = 2**F16_OFFSET
        table.vary(kSlope=2 * LOG2_E, kOffset=F16_OFFSET, kUnit=unit, kTwoUnits=2 * unit)
        table.vary(near_zero=fit_tanh(mp.mpf(0.5), degree(table, 3, 2), F32.bits).coefficients)
    else:
        table.fix(kLimit=9)
        table.vary(kStep=-mp.ln2 / 2, near_zero=fit_tanh(mp.ln2 / 4, 1, F32.bits).coefficients)


STARTS: dict[str, Callable[[Table], None]] = {
    "Exp": exp,
    "Expm1": expm1,
    "Gelu": gelu,
    "GeluQuick": partial(swish, QUICK_RATE),
    "GeluTanh": gelu_tanh,
    "Log": partial(logarithm, 7),
    "Log1p": partial(logarithm, 8),
    "Mish": mish,
    "Sigmoid": sigmoid,
    "Silu": partial(swish, 1),
    "Softplus": softplus,
    "Tanh": tanh,
}
