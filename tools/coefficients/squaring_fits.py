"""Tables for the formulas that square their way to the result: Snake and the fast tier.

A chain is a short polynomial followed by steps of z = z * z + k. Each step costs one fused
multiply-add, as a step of Horner's rule does, but doubles the degree.
"""

from collections.abc import Callable, Sequence

from exponential_fits import CUBIC, SHIFT
from header import F32, Format, table
from minimax import Fit, Real, fit_polynomial, minimax, nodes, round_to
from mpmath import mp

# A chain's error has many local minima. These starting points are the best that least squares
# reached from random ones; `minimax` refines them.
SIGMOID_START = (7.7827e-4, -0.0290844, 0.816839, 0.648867, -0.733483, 3.6748e-3, -1.81752e-3)
SILU_START = (7.686385e-4, -0.03313009, 0.6258352, 1.102842, -1.22506, -0.01710037, 3.985236e-5)
TANH_START = (0.1129979, 0.5559142, 0.3647096, 1.016272, -1.157146, -8.767949e-3)
GELU_START = (3.81255e-3, -0.016829, -0.137004, 0.77325, -0.992504, -0.998231, -2.76985e-3)
GELU_TANH_START = (3.32411e-3, -0.0231024, -0.11067, 0.813641, -1.3395e-3, -1.02826, -1.05728)


def snake_table(lane: Format, tier: str, degree: int) -> str:
    """sin^2(pi r / 2) = u * p(u), u = r^2, weighted as it counts in sin^2(pi r) / (pi r).

    Here pi is the reciprocal of the rounded 1 / pi. That cancels the constant's error in the first
    period, which is where the bound is tightest.
    """
    inverse_pi = round_to(lane.bits, 1 / mp.pi)

    def angle(u: Real) -> Real:
        return mp.sqrt(u) / inverse_pi

    fit = fit_polynomial(
        lambda u: mp.sin(angle(u) / 2) ** 2 / u,
        lambda u: 4 * u * (mp.cos(angle(u)) + 0.001) / angle(u),
        degree,
        nodes(0, 0.25),
        lane.bits,
    )
    members = [lane.constant("kInversePi", inverse_pi)] if tier == "precise" else []
    members.append(lane.polynomial("p", fit.coefficients))
    return table("SnakeTable", lane, tier, fit.worst_error, members)


def chain(c: Sequence[Real], degree: int, x: Real) -> tuple[Real, list[Real]]:
    """A chain's value and gradient. `c` is in the order of evaluation."""
    z, gradient = c[0], [mp.one]
    for i, constant in enumerate(c[1:]):
        factor = x if i < degree else 2 * z
        gradient = [g * factor for g in gradient] + [mp.one]
        z = z * (x if i < degree else z) + constant
    return z, gradient


def rounded_chain(c: Sequence[Real], degree: int, x: Real) -> Real:
    """A chain's value as a kernel computes it."""
    z = c[0]
    for i, constant in enumerate(c[1:]):
        z = round_to(F32.bits, z * (x if i < degree else z) + constant)
    return z


def chain_members(c: Sequence[Real], degree: int, limit: Real | None) -> list[str]:
    return [
        *([] if limit is None else [F32.constant("kLimit", limit)]),
        F32.polynomial("seed", c[degree::-1]),
        F32.function("square", "square_and_add", c[degree + 1 :]),
    ]


def fit_logistic(
    start: Sequence[float], low: Real, limit: Real, weight: Callable[[Real], Real]
) -> Fit:
    """sigmoid(x) = 1 / (1 + z^2). z has a root at the limit, where the result must reach 1."""

    def model(c: Sequence[Real], x: Real) -> tuple[Real, list[Real]]:
        z, gradient = chain(c, 2, x)
        if x == limit:
            return z, gradient
        y = 1 / (1 + z * z)
        error = y - 1 / (1 + mp.exp(-x))
        return weight(x) * error, [-2 * weight(x) * z * y * y * g for g in gradient]

    return minimax(model, [mp.mpf(c) for c in start], [*nodes(low, limit, 200), limit], F32.bits)


def fast_sigmoid_table() -> str:
    limit = mp.mpf(14)
    fit = fit_logistic(SIGMOID_START, -13, limit, lambda _: 1)
    members = chain_members(fit.coefficients, 2, limit)
    return table("SigmoidTable", F32, "fast", fit.worst_error, members)


def fast_swish_table(name: str, rate: Real) -> str:
    """x * sigmoid(rate * x): silu's chain, with the rate folded into its seed."""
    limit = mp.mpf(16)
    fit = fit_logistic(SILU_START, -16, limit, lambda x: max(-x, 1))
    square, linear, *rest = fit.coefficients
    members = chain_members([square * rate**2, linear * rate, *rest], 2, limit / rate)
    return table(name, F32, "fast", fit.worst_error, members)


def fast_tanh_table() -> str:
    """tanh(a) = 1 - 2 / (1 + z^2). z is exactly 1 at 0, and grows without bound."""
    degree = 1

    def model(c: Sequence[Real], a: Real) -> tuple[Real, list[Real]]:
        z, gradient = chain(c, degree, a)
        weight = 100 if a == 0 else 1
        y = 2 / (1 + z * z)
        return weight * (1 - y - mp.tanh(a)), [weight * z * y * y * g for g in gradient]

    fit = minimax(model, [mp.mpf(c) for c in TANH_START], [0, *nodes(0, 8)], F32.bits)
    c = fit.coefficients[:-1]
    c.append(round_to(F32.bits, 1 - rounded_chain(c, degree, 0) ** 2))
    return table("TanhTable", F32, "fast", fit.worst_error, chain_members(c, degree, None))


def fast_tail_table(name: str, tail: Callable[[Real], Real], start: Sequence[float]) -> str:
    """tail(a) = z^2, with z exactly 0 at the limit so that -inf gives 0.

    The last step is w * w - k, which cancels exactly if w is a 12-bit number at the limit.
    """
    degree, limit = 3, mp.mpf(5.25)

    def fit_with(root: Real | None, c: Sequence[Real]) -> tuple[list[Real], Real]:
        fixed = [] if root is None else [-root * root]

        def model(k: Sequence[Real], a: Real) -> tuple[Real, list[Real]]:
            z, gradient = chain([*k, *fixed], degree, a)
            if a == limit:
                return 100 * z, [100 * g for g in gradient]
            weight = max(a, 0.25)  # Keeps the slope at 0 close to 1/2.
            return weight * (z * z - tail(a)), [2 * weight * z * g for g in gradient]

        fit = minimax(model, c, [*nodes(0, limit), limit], F32.bits)
        return fit.coefficients + fixed, fit.worst_error

    c, _ = fit_with(None, [mp.mpf(k) for k in start])
    root = round_to(12, mp.sqrt(-c[-1]))
    c, error = fit_with(root, c[:-1])
    w = root * mp.sign(chain(c[:-1], degree, limit)[0])
    for units in sorted(range(-9999, 9999), key=abs):
        end = limit + mp.ldexp(units, mp.mag(limit) - F32.bits)
        before = rounded_chain(c[:-2], degree, end)
        exact = [*c[:-2], round_to(F32.bits, w - before * before), c[-1]]
        if rounded_chain(exact, degree, end) == 0 and abs(exact[-2] - c[-2]) < error / 8:
            return table(name, F32, "fast", error, chain_members(exact, degree, end))
    raise ArithmeticError(f"{name}: no chain near the fit has an exact root")


def fast_gelu_table() -> str:
    return fast_tail_table("GeluTable", lambda a: mp.ncdf(-a), GELU_START)


def fast_gelu_tanh_table() -> str:
    return fast_tail_table(
        "GeluTanhTable", lambda a: 1 / (1 + mp.exp(CUBIC * a * (SHIFT + a * a))), GELU_TANH_START
    )
