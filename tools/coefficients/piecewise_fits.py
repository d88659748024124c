"""Tables for hardware that can look 32 entries up in one instruction."""

import itertools
import math

from header import F32, table
from minimax import Fit, Real, fit_polynomial, horner, nodes, round_to
from mpmath import mp

PIECES = 32

Pieces = tuple[dict[str, Real], list[Fit]]  # With the constants that select one.


def terms_of(fits: list[Fit]) -> str:
    """A row for each power, with an entry for each piece."""
    return F32.arrays("kTerms", list(zip(*(fit.coefficients for fit in fits), strict=True)))


def widening_edges(end: Real) -> tuple[Real, list[Real]]:
    """The density and the edges of pieces that double in width after every eighth.

    A kernel reads the piece from the bits of 2 + a * density. The last one starts at `end`.
    """
    density = round_to(F32.bits, 28 / mp.mpf(end))
    return density, [(2 ** (j // 8 + 1) * (1 + j % 8 / 8) - 2) / density for j in range(PIECES + 1)]


def tanh_pieces(end: float, degree: int, keeps_tiny: bool = False) -> Pieces:
    """A polynomial in a itself for each piece. The first has no constant term; the last is 1."""
    density, edges = widening_edges(end)

    def weight(a: Real) -> Real:
        return 1 / mp.tanh(a)

    def fit_first() -> Fit:
        fixed: list[Real] = [0, 1] if keeps_tiny else [0]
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
    return {"kLimit": 29 / density, "kDensity": density}, fits


def tanh_pieces_table(tier: str, end: float, degree: int) -> str:
    constants, fits = tanh_pieces(end, degree, keeps_tiny=tier == "precise")
    members = [*itertools.starmap(F32.constant, constants.items()), terms_of(fits)]
    return table("TanhPiecesTable", F32, tier, max(fit.worst_error for fit in fits), members)


def swish_pieces_table(name: str, rate: Real) -> str:
    """sigmoid(-rate * a) as a cubic in a. The piece is a * density, rounded, and the last is 0."""
    end = 16 / mp.mpf(rate)
    density = round_to(F32.bits, (PIECES - 1.5) / end)

    def tail(a: Real) -> Real:
        return 1 / (1 + mp.exp(rate * a))

    def fit_around(piece: int) -> Fit:
        xs = nodes(max(piece - 0.5, 0) / density, (piece + 0.5) / density, 24)
        return fit_polynomial(tail, lambda a: a if piece else 1, 3, xs, F32.bits)

    fits = [*map(fit_around, range(PIECES - 1)), Fit([0] * 4, end * tail(end))]
    members = [
        F32.constant("kLimit", (PIECES - 1) / density),
        F32.constant("kDensity", density),
        terms_of(fits),
    ]
    return table(name, F32, "fast", max(fit.worst_error for fit in fits), members)


def fit_gelu_piece(low: Real, high: Real) -> tuple[Real, Fit]:
    """Phi(-a) on [low, high], around a centre so near that a - centre is exact."""
    middle = round_to(F32.bits, min((low + high) / 2, 2 * low))
    unit = mp.ldexp(1, mp.mag(middle) - F32.bits) if middle else 0
    # The centre moves a little, to where Phi is nearly exact in f32 (Gal 1986).
    centre = min(
        (middle - i * unit for i in range(50)),
        key=lambda c: abs(round_to(F32.bits, mp.ncdf(-c)) / mp.ncdf(-c) - 1),
    )

    def tail(d: Real) -> Real:
        return mp.ncdf(-centre - d)

    ds = nodes(low - centre, high - centre, 24)
    return centre, fit_polynomial(tail, lambda d: 1 / tail(d), 6, ds, F32.bits)


def gelu_pieces_table(limit: float) -> str:
    """The piece is a * (density + growth * a), rounded, so Phi falls by a like factor in each."""
    density = mp.mpf(0.875)
    growth = round_to(F32.bits, (PIECES - 0.51 - density * limit) / limit**2)

    def edge(piece: float) -> Real:
        return (mp.sqrt(density**2 + 4 * growth * max(piece, 0)) - density) / (2 * growth)

    centres, fits = zip(
        *(fit_gelu_piece(edge(j - 0.5), edge(j + 0.5)) for j in range(PIECES)), strict=True
    )
    members = [
        F32.constant("kLimit", limit),
        F32.constant("kDensity", density),
        F32.constant("kGrowth", growth),
        F32.array("kCentre", centres),
        terms_of(list(fits)),
    ]
    return table("GeluPiecesTable", F32, "precise", max(fit.worst_error for fit in fits), members)


def gelu_equal_pieces() -> Pieces:
    """Phi(-a) as a quartic in d = a * density - piece. In the last piece the result rounds to 0."""
    density = round_to(F32.bits, (PIECES - 1.5) / 5.76)

    def fit_around(piece: int) -> Fit:
        def tail(d: Real) -> Real:
            return mp.ncdf(-(piece + d) / density)

        def weight(d: Real) -> Real:
            # A subnormal result has fewer bits to get right.
            return 1 / max(tail(d), mp.ldexp(1, -14) / max((piece + d) / density, 1))

        return fit_polynomial(tail, weight, 4, nodes(-0.5 if piece else 0, 0.5, 24), F32.bits)

    fits = [*map(fit_around, range(PIECES - 1)), Fit([0] * 5, 0)]
    return {"kLimit": (PIECES - 1) / density, "kDensity": density}, fits


def gelu_log_pieces() -> Pieces:
    """log2(Phi(x)) as a cubic in x, from where the result is subnormal to where it is x."""
    piece_of_zero = 23
    density = round_to(F32.bits, piece_of_zero / mp.mpf(13.167))

    def edge(piece: float) -> Real:
        return (piece - piece_of_zero) / density

    def fit_below(piece: int) -> Fit:
        xs = nodes(edge(piece - 1), edge(piece), 24)
        return fit_polynomial(lambda x: mp.log(mp.ncdf(x), 2), lambda _: mp.ln2, 3, xs, F32.bits)

    fits = [Fit([-math.inf, 0, 0, 0], 0), *map(fit_below, range(1, PIECES - 1)), Fit([0] * 4, 0)]
    fits[piece_of_zero].coefficients[0] = -1 - 2**-22
    fits[piece_of_zero + 1].coefficients[0] = -1 + 2**-22
    ends = {"kLowest": edge(-0.5), "kHighest": edge(PIECES - 1.5)}
    return {"kPieceOfZero": piece_of_zero, **ends, "kDensity": density}, fits
