"""Tables for the functions that are one polynomial on a short range: tanh, logarithms, sines."""

from header import Format, table
from minimax import Fit, Real, fit_polynomial, nodes
from mpmath import mp


def fit_tanh(reach: Real, degree: int, bits: int) -> Fit:
    """tanh(u) = u + u^3 * p(u^2), relatively, for |u| up to `reach`."""

    def ratio(square: Real) -> Real:
        return mp.tanh(mp.sqrt(square)) / mp.sqrt(square)

    return fit_polynomial(
        lambda s: (ratio(s) - 1) / s, lambda s: s / ratio(s), degree, nodes(0, reach**2), bits
    )


def tanh_table(lane: Format, near_degree: int, wide_degree: int) -> str:
    """At kLimit, e^2x is too large for 1 to add to it."""
    near = fit_tanh(mp.ln2 / 4, near_degree, lane.bits)
    wide = fit_tanh(mp.one, wide_degree, lane.bits)
    members = [
        lane.constant("kLimit", (lane.bits + 3) * mp.ln2 / 2),
        lane.constant("kStep", -mp.ln2 / 2),
        lane.polynomial("near_zero", near.coefficients),
        lane.polynomial("up_to_one", wide.coefficients),
    ]
    return table("TanhTable", lane, "precise", max(near.worst_error, wide.worst_error), members)


def fit_log1p(low: Real, high: Real, degree: int, bits: int) -> Fit:
    """log(1 + f) = f + f^2 * p(f), relatively. `degree` is that of the whole."""
    return fit_polynomial(
        lambda f: (mp.log1p(f) - f) / f**2,
        lambda f: f**2 / abs(mp.log1p(f)),
        degree - 2,
        nodes(low, high),
        bits,
    )


def log_table(lane: Format, tier: str, degree: int) -> str:
    fit = fit_log1p(-0.25, 0.5, degree, lane.bits)
    members = [lane.constant("kLn2", mp.ln2), lane.polynomial("past_linear", fit.coefficients)]
    return table("LogTable", lane, tier, fit.worst_error, members)


def softplus_table(lane: Format, tier: str, degree: int) -> str:
    fit = fit_log1p(0, 1, degree, lane.bits)
    members = [lane.polynomial("q", fit.coefficients)]
    return table("SoftplusTable", lane, tier, fit.worst_error, members)


def sine_table(lane: Format, degree: int) -> str:
    """sin(pi r) / (pi r) and cos(pi r) in u = r^2, for |r| up to 1/2. Both are 1 at 0."""
    members, errors = [], []
    for name, function in (("sinc", mp.sinc), ("cosine", mp.cos)):

        def past_one(u: Real, function: Real = function) -> Real:
            return (function(mp.pi * mp.sqrt(u)) - 1) / u

        fit = fit_polynomial(past_one, lambda u: u, degree - 1, nodes(0, 0.25), lane.bits)
        members.append(lane.polynomial(name, [mp.one, *fit.coefficients]))
        errors.append(fit.worst_error)
    return table("SineTable", lane, "precise", max(errors), members)
