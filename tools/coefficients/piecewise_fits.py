"""Tables for hardware that can look 32 entries up in one instruction."""

import itertools

from exponential_fits import GELU_EMPHASIS, fit_exponential
from header import F32, table
from minimax import Fit, Real, fit_polynomial, horner, nodes, round_to
from mpmath import mp

PIECES = 32
HEADROOM = 8  # Keeps the stored value of the last piece normal.


def fit_piece(centre: Real, low: Real, high: Real, bits: int) -> Fit:
    """log2(Phi(-a) / Phi(-centre)) = d * p(d), d = a - centre, for a in [low, high]."""
    return fit_polynomial(
        lambda d: mp.log(mp.ncdf(-centre - d) / mp.ncdf(-centre), 2) / d,
        lambda d: abs(d) * mp.ln2,
        3,
        nodes(low - centre, high - centre, 24),
        bits,
    )


def best_piece(middle: Real, width: Real) -> tuple[Real, Fit]:
    """Moves the centre a little, to where Phi and its slope are nearly exact in f32 (Gal 1986)."""
    if middle == 0:
        return middle, fit_piece(middle, middle, width / 2, F32.bits)
    low, high = middle - width / 2, middle + width / 2
    slope, curve, *_ = fit_piece(middle, low, high, mp.prec).coefficients

    def rounding_errors(centre: Real) -> Real:
        value, moved_slope = mp.ncdf(-centre), slope + 2 * curve * (centre - middle)
        slope_error = abs(round_to(F32.bits, moved_slope) - moved_slope) * width / 4
        return abs(round_to(F32.bits, value) / value - 1) + slope_error

    # Not above the middle, so that a - centre is exact in the second piece too.
    unit = mp.ldexp(1, mp.mag(middle) - F32.bits)
    centre = min((round_to(F32.bits, middle) - i * unit for i in range(500)), key=rounding_errors)
    return centre, fit_piece(centre, low, high, F32.bits)


def gelu_pieces_table() -> str:
    """The last piece is all zeros: it starts where a * Phi(-a) has become subnormal."""
    density = round_to(F32.bits, (PIECES - 1.5) / 13.2)
    centres, fits = zip(
        *(best_piece(j / density, 1 / density) for j in range(PIECES - 1)), strict=True
    )
    # A kernel picks its power of two from the linear term alone, so r reaches a little lower.
    exponential = fit_exponential(mp.ln2, mp.mpf(0.5), 5, F32.bits, GELU_EMPHASIS, below=0.025)
    members = [
        f"static constexpr int kHeadroom = {HEADROOM};",
        F32.constant("kLimit", (PIECES - 1) / density),
        F32.constant("kDensity", density),
        F32.array("kCentre", [*centres, 0]),
        F32.array("kValue", [*(mp.ldexp(mp.ncdf(-c), HEADROOM) for c in centres), 0]),
        *(F32.array(f"kPower{i + 1}", [*(f.coefficients[i] for f in fits), 0]) for i in range(4)),
        F32.polynomial("q", exponential.coefficients),
    ]
    error = exponential.worst_error + max(fit.worst_error for fit in fits)
    return table("GeluPiecesTable", F32, "precise", error, members)


def widening_edges(end: Real) -> tuple[Real, list[Real]]:
    """The density and the edges of pieces that double in width after every eighth.

    A kernel reads the piece from the bits of 2 + a * density. The last one starts at `end`.
    """
    density = round_to(F32.bits, 28 / mp.mpf(end))
    return density, [(2 ** (j // 8 + 1) * (1 + j % 8 / 8) - 2) / density for j in range(PIECES + 1)]


def tanh_pieces_table(tier: str, end: float, degree: int) -> str:
    """A polynomial in a itself for each piece. The first has no constant term; the last is 1."""
    density, edges = widening_edges(end)

    def weight(a: Real) -> Real:
        return 1 / mp.tanh(a)

    def fit_first() -> Fit:
        fixed: list[Real] = [0, 1] if tier == "precise" else [0]  # A tiny a comes back as it is.
        fit = fit_polynomial(
            lambda a: (mp.tanh(a) - horner(fixed, a)) / a ** len(fixed),
            lambda a: weight(a) * a ** len(fixed),
            degree - len(fixed),
            nodes(0, edges[1], 24),
            F32.bits,
        )
        return Fit(fixed + fit.coefficients, fit.worst_error)

    fits = [fit_first()]
    for low, high in itertools.pairwise(edges[1:-1]):
        fits.append(fit_polynomial(mp.tanh, weight, degree, nodes(low, high, 24), F32.bits))
    fits.append(Fit([1] + [0] * degree, 1 - mp.tanh(end)))
    members = [
        F32.constant("kLimit", 29 / density),
        F32.constant("kDensity", density),
        F32.arrays("kTerms", list(zip(*(fit.coefficients for fit in fits), strict=True))),
    ]
    return table("TanhPiecesTable", F32, tier, max(fit.worst_error for fit in fits), members)
