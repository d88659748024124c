"""The table for tanh from its half angle: tanh(a / 2) = p / q, and tanh(a) = 2pq / (p^2 + q^2)."""

from collections.abc import Sequence
from functools import reduce

from header import F32, table
from minimax import Real, horner, minimax, nodes, round_to
from mpmath import mp

# It scales p and q. Just below a power of two, they and their squares round least for a small a.
# With p at least a, flush-to-zero cannot lose a normal input.
SCALE = mp.mpf(29) / 8
# Up to here, (q - p)^2 outweighs the rounding of p^2, so the quotient cannot pass 1.
REACH = mp.mpf(35) / 4


def polynomials(c: Sequence[Real]) -> tuple[list[Real], list[Real]]:
    """p / a and q, in a^2."""
    return [SCALE / 2, *c[:2]], [SCALE, *c[2:]]


def model(c: Sequence[Real], a: Real) -> tuple[Real, list[Real]]:
    of_p, of_q = polynomials(c)
    p, q = a * horner(of_p, a * a), horner(of_q, a * a)
    size = (p * p + q * q) * mp.tanh(a)
    slope = 2 * (q * q - p * p) / (p * p + q * q) / size
    gradient = [slope * q * a**k for k in (3, 5)] + [-slope * p * a**k for k in (2, 4, 6)]
    return 2 * p * q / size - 1, gradient


def gives_one(c: Sequence[Real], a: Real) -> bool:
    """With the kernel's roundings."""

    def rounded(value: Real) -> Real:
        return round_to(F32.bits, value)

    def evaluate(coefficients: Sequence[Real]) -> Real:
        return reduce(lambda sum_, k: rounded(sum_ * rounded(a * a) + k), reversed(coefficients))

    of_p, q = map(evaluate, polynomials(c))
    p = rounded(a * of_p)
    return bool(rounded(2 * p * q) == rounded(q * q + rounded(p * p)))


def tanh_halves_table() -> str:
    # The fit starts from the Pade approximant.
    terms = ((1260, 8), (21, 32), (4725, 4), (210, 16), (1, 64))
    start = [SCALE * above / 10395 / below for above, below in terms]
    fit = minimax(model, start, nodes(0, REACH), F32.bits)
    limits = (REACH - mp.ldexp(i, -8) for i in range(64))  # Their squares are exact.
    p, q = polynomials(fit.coefficients)
    members = [
        F32.constant("kLimit", next(a for a in limits if gives_one(fit.coefficients, a))),
        F32.polynomial("p", p),
        F32.polynomial("q", q),
    ]
    return table("TanhHalvesTable", F32, "precise", fit.worst_error, members)
