"""Tables for the formulas that are built on an exponential: the precise and coarse tiers."""

from collections.abc import Callable, Sequence

from header import F32, Format, table
from minimax import Fit, Real, fit_polynomial, horner, least_squares_step, minimax, nodes, round_to
from mpmath import mp

# gelu_tanh(x) = x * sigmoid(CUBIC * x * (SHIFT + x^2)).
SHIFT = 1 / mp.mpf("0.044715")
CUBIC = 2 * mp.sqrt(2 / mp.pi) / SHIFT

# gelu's rounding errors grow with |r|. With its exponential weighted evenly it reaches 4.14 ULP.
GELU_EMPHASIS = (1, -0.2, 0.5)
GELU_TANH_EMPHASIS = (1, 0.2, 0.7)  # Likewise, from 4.00 ULP.

QUICK_RATE = mp.mpf("1.702")

# 2^26 exceeds every x whose x * sigmoid(-rate * x) is normal, down to a rate of 2^-16.
SWISH_HEADROOM = 26


def fit_exponential(
    rate: Real,
    reach: Real,
    degree: int,
    bits: int,
    emphasis: Sequence[float] = (1,),
    below: float = 0,
) -> Fit:
    """q such that 1 + r * q(r) approximates exp(rate * r), relatively, on [-reach - below, reach].

    `emphasis` is a polynomial in r / reach that weights the error.
    """
    return fit_polynomial(
        lambda r: mp.expm1(rate * r) / r,
        lambda r: abs(r) * mp.exp(-rate * r) * horner(emphasis, r / reach),
        degree - 1,
        nodes(-reach - below, reach),
        bits,
    )


def fit_from_floor(rate: Real, step: Real, degree: int, bits: int) -> Fit:
    """fit_exponential on [0, step]."""
    return fit_exponential(rate, step, degree, bits, below=-float(step))


def exp2_table(tier: str) -> str:
    nearest = fit_exponential(mp.ln2, mp.mpf(0.5), 4, F32.bits)
    floor = fit_from_floor(mp.ln2, mp.one, 4, F32.bits)
    members = [
        F32.polynomial("q", nearest.coefficients),
        F32.polynomial("from_floor", floor.coefficients),
    ]
    return table("Exp2Table", F32, tier, max(nearest.worst_error, floor.worst_error), members)


def exp_table(lane: Format, degree: int) -> str:
    """e^r is 1 + r * q(r) around 0, and 1 + r * from_floor(r) up to ln 2.

    e^r - 1 is r + r^2 * past_linear(r), relatively.
    """
    nearest = fit_exponential(mp.one, mp.ln2 / 2, degree, lane.bits)
    floor = fit_from_floor(mp.one, mp.ln2, degree, lane.bits)
    excess = fit_polynomial(
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r**2 / abs(mp.expm1(r)),
        degree - 1,
        nodes(-mp.ln2 / 2, mp.ln2 / 2),
        lane.bits,
    )
    members = [
        lane.constant("kLog2E", 1 / mp.ln2),
        lane.constant("kLn2High", mp.ln2),
        lane.constant("kLn2Low", mp.ln2 - round_to(lane.bits, mp.ln2)),
        lane.constant("kLowest", -lane.bias * mp.ln2),
        lane.constant("kHighest", (lane.bias + 1.25) * mp.ln2),
        lane.polynomial("q", nearest.coefficients),
        lane.polynomial("from_floor", floor.coefficients),
        lane.polynomial("past_linear", excess.coefficients),
    ]
    error = max(fit.worst_error for fit in (nearest, floor, excess))
    return table("ExpTable", lane, "precise", error, members)


def sigmoid_table(lane: Format) -> str:
    members = [
        lane.constant("kLowest", -(lane.bias + 1) * mp.ln2),
        lane.constant("kHighest", 64),
    ]
    return table("SigmoidTable", lane, "precise", None, members)


def swish_ends(lane: Format, argument: Callable[[Real], Real], highest: Real) -> list[str]:
    """Of x * sigmoid(argument(x)): the last x whose result is normal, and one whose result is x."""
    last = mp.findroot(
        lambda a: argument(a) - mp.log(a) - (lane.bias - 1) * mp.ln2,
        (2, 1000),
        solver="bisect",
        maxsteps=400,
    )
    unit = mp.ldexp(1, mp.mag(last) - lane.bits)
    lowest = -mp.floor(last / unit) * unit
    return [lane.constant("kLowest", lowest), lane.constant("kHighest", highest)]


def swish_table(name: str, rate: Real, lane: Format, degree: int) -> str:
    """x * sigmoid(rate * x). A step of x halves the exponential; its high part is short."""
    step = mp.ln2 / rate
    high = round_to(lane.bits - lane.exponent_bits, step)
    fit = fit_exponential(rate, step / 2, degree, lane.bits)
    members = [
        f"static constexpr int kHeadroom = {SWISH_HEADROOM};",
        lane.constant("kLimit", (lane.bias + SWISH_HEADROOM) * step),
        *swish_ends(lane, lambda a: rate * a, 64 * step),
        lane.constant("kSlope", -1 / step),
        lane.constant("kStepHigh", high),
        lane.constant("kStepLow", step - high),
        lane.polynomial("q", [mp.ldexp(c, SWISH_HEADROOM) for c in fit.coefficients]),
    ]
    return table(name, lane, "precise", fit.worst_error, members)


def mish_table(lane: Format) -> str:
    headroom = lane.exponent_bits
    members = [
        f"static constexpr int kHeadroom = {headroom};",
        lane.constant("kLowest", -(lane.bias + headroom) * mp.ln2),
        lane.constant("kHighest", 20),
    ]
    return table("MishTable", lane, "precise", None, members)


def fit_mills_ratio(step: Real, limit: Real, degree: int, bits: int) -> Fit:
    """Fits a * Phi(-a) * 2^(a^2 / step) as n / (c * n + m), relatively.

    c comes first; n = a + a^2 * (the next `degree` coefficients) and m = 2 + a * (the rest).
    """
    xs = [limit * t * t for t in nodes(0, 1, 100)]
    targets = {a: a * mp.ncdf(-a) * mp.power(2, a * a / step) for a in xs}

    # The start: n - target * d is linear in n and d, so fit that, weighted by the previous d.
    def multiplied_out(k: Sequence[Real], a: Real) -> tuple[Real, list[Real]]:
        gradient = [a ** (i + 2) / targets[a] for i in range(degree)]
        gradient += [-(a ** (i + 1)) for i in range(degree + 1)]
        return a / targets[a] - 2 + mp.fdot(k, gradient), gradient

    start = [mp.zero] * (2 * degree + 1)
    weights = [(1 + a / 3) ** (-2 * degree) for a in xs]
    for _ in range(6):
        start = least_squares_step(multiplied_out, start, xs, weights, range(len(start)))
        weights = [horner([2, *start[degree:]], a) ** -2 for a in xs]
    numerator, denominator = [1, *start[:degree]], start[degree:]
    slope = round_to(bits, denominator[-1] / numerator[-1])

    def model(k: Sequence[Real], a: Real) -> tuple[Real, list[Real]]:
        n = a + a * a * horner(k[1 : degree + 1], a)
        d = k[0] * n + 2 + a * horner(k[degree + 1 :], a)
        scale = 1 / (targets[a] * d * d)
        gradient = [-n * n] + [(d - k[0] * n) * a ** (i + 2) for i in range(degree)]
        gradient += [-n * a ** (i + 1) for i in range(degree - 1)]
        return n / (d * targets[a]) - 1, [scale * g for g in gradient]

    rest = [denominator[i] - slope * numerator[i] for i in range(degree - 1)]
    return minimax(model, [slope, *numerator[1:], *rest], xs, bits)


def gelu_table(lane: Format, exp_degree: int, ratio_degree: int) -> str:
    step = round_to(lane.bits, 2 * mp.ln2)
    limit = mp.sqrt(lane.bias * step)
    exponential = fit_exponential(-mp.ln2 / step, step / 2, exp_degree, lane.bits, GELU_EMPHASIS)
    ratio = fit_mills_ratio(step, limit, ratio_degree, lane.bits)
    members = [
        lane.constant("kLimit", limit),
        lane.constant("kStep", step),
        lane.constant("kSlope", ratio.coefficients[0]),
        lane.polynomial("q", exponential.coefficients),
        lane.polynomial("n", ratio.coefficients[1 : ratio_degree + 1]),
        lane.polynomial("m", ratio.coefficients[ratio_degree + 1 :]),
    ]
    return table("GeluTable", lane, "precise", exponential.worst_error + ratio.worst_error, members)


def gelu_tail_table(start: float) -> str:
    """-x * Phi(x) = 2^(k + headroom) * q(r) below -start, where r = x^2 + k * step + d * p(d).

    d is x - centre. step is short, so k * step is exact. The offset puts q in [1, 2) at the far
    end, so the power becomes 0 just where the result would be subnormal. The headroom keeps r
    near 0.
    """
    headroom = -2
    step = round_to(F32.bits - F32.exponent_bits, 2 * mp.ln2)
    rate = -mp.ln2 / step

    def exponent(x: Real) -> Real:
        return mp.log(-x * mp.ncdf(x)) / rate

    # A little past the last normal result, where anything near 0 will do.
    end = mp.findroot(lambda x: exponent(x) - (F32.bias - 1) * step, -13) - 1e-5
    offset = (F32.bias + headroom - 0.5) * step - end**2
    centre = mp.nint((end - start) / 2)
    ds = nodes(end - centre, -start - centre, 40)
    excess = fit_polynomial(
        lambda d: exponent(centre + d) - (centre + d) ** 2, lambda _: -rate, 6, ds, F32.bits
    )
    constant, *p = excess.coefficients
    drifts = [d * horner(p, d) - offset for d in ds]

    def factor(r: Real) -> Real:
        return mp.ldexp(mp.exp(rate * (r + constant)), -headroom)

    power = fit_polynomial(
        factor,
        lambda r: 1 / factor(r),
        5,
        nodes(min(drifts) - step / 2, max(drifts) + step / 2),
        F32.bits,
    )
    members = [
        f"static constexpr int kHeadroom = {headroom};",
        F32.constant("kLowest", end - 0.01),
        F32.constant("kCentre", centre),
        F32.constant("kOffset", offset),
        F32.constant("kStep", step),
        F32.polynomial("p", p),
        F32.polynomial("q", power.coefficients),
    ]
    return table("GeluTailTable", F32, "precise", excess.worst_error + power.worst_error, members)


def cubic_limit(exponent: Real) -> Real:
    """The a at which gelu_tanh's exponential reaches 2^-exponent."""
    return mp.findroot(lambda a: CUBIC * a * (SHIFT + a * a) - exponent * mp.ln2, 15)


def gelu_tanh_table(lane: Format, degree: int, headroom: int, search: int) -> str:
    """The argument is a * (shift + (1 + stretch) * a^2) / step, in powers of two.

    step and shift must be short numbers. Of the 2 * search steps nearest the true one, this takes
    the one whose shift is closest to being short; stretch takes up the rest.
    """
    limit = cubic_limit(lane.bias + headroom)
    true_step = mp.ln2 / CUBIC
    step_unit = mp.ldexp(1, mp.mag(true_step) - lane.bits + lane.exponent_bits)
    shift_unit = mp.ldexp(1, mp.mag(SHIFT + limit**2) - lane.bits)

    def shift_in_units(step: Real) -> Real:
        return SHIFT * step / true_step / shift_unit

    nearest = mp.nint(true_step / step_unit)
    steps = ((nearest + i) * step_unit for i in range(-search, search))
    step = min(steps, key=lambda s: abs(shift_in_units(s) - mp.nint(shift_in_units(s))))
    shift = mp.nint(shift_in_units(step)) * shift_unit
    shift_error = SHIFT * step / true_step - shift
    stretch = step / true_step - 1 + shift_error / (limit * 0.87) ** 2
    reach = step / 2 + abs(stretch) * limit**3
    fit = fit_exponential(mp.ln2 / step, reach, degree, lane.bits, GELU_TANH_EMPHASIS)
    members = [
        f"static constexpr int kHeadroom = {headroom};",
        *swish_ends(lane, lambda a: CUBIC * a * (SHIFT + a * a), cubic_limit(116)),
        lane.constant("kStep", step),
        lane.constant("kShift", shift),
        lane.constant("kStretch", stretch),
        lane.polynomial("q", [mp.ldexp(c, headroom) for c in fit.coefficients]),
    ]
    argument_error = abs(shift_error) * limit * CUBIC / 3
    return table("GeluTanhTable", lane, "precise", fit.worst_error + argument_error, members)
