"""Spells fitted numbers as C++."""

from collections.abc import Sequence
from dataclasses import dataclass

from minimax import Real
from mpmath import mp


@dataclass(frozen=True)
class Format:
    """A lane type."""

    name: str
    bits: int  # Of the significand.
    exponent_bits: int

    @property
    def bias(self) -> int:
        return (1 << (self.exponent_bits - 1)) - 1

    def literal(self, value: Real) -> str:
        if value == -mp.inf:
            return f"-Format<{self.name}>::kInfinity"
        with mp.workprec(self.bits):
            significand, exponent = float(+mp.mpf(value)).hex().split("p")
        suffix = "f" if self.name == "float" else ""
        return f"{significand.rstrip('0').rstrip('.')}p{int(exponent)}{suffix}"

    def constant(self, name: str, value: Real) -> str:
        return f"static constexpr {self.name} {name} = {self.literal(value)};"

    def array(self, name: str, values: Sequence[Real]) -> str:
        literals = ", ".join(self.literal(value) for value in values)
        kind = f"std::array<{self.name}, {len(values)}>"
        return f"alignas(64) static constexpr {kind} {name} = {{{literals}}};"

    def arrays(self, name: str, rows: Sequence[Sequence[Real]]) -> str:
        literals = ", ".join("{" + ", ".join(map(self.literal, row)) + "}" for row in rows)
        kind = f"std::array<std::array<{self.name}, {len(rows[0])}>, {len(rows)}>"
        return f"alignas(64) static constexpr {kind} {name} = {{{{{literals}}}}};"

    def function(self, name: str, evaluator: str, coefficients: Sequence[Real]) -> str:
        arguments = ", ".join(self.literal(c) for c in coefficients)
        return (
            f"template <class V> static VECACT_INLINE V {name}(V x) "
            f"{{ return {evaluator}(x, {arguments}); }}"
        )

    def polynomial(self, name: str, coefficients: Sequence[Real]) -> str:
        return self.function(name, "horner", coefficients)


F32 = Format("float", 24, 8)
F64 = Format("double", 53, 11)


def table(name: str, lane: Format, tier: str, error: Real | None, members: Sequence[str]) -> str:
    """One specialisation of a table template, headed by the error of its fit if it has one."""
    heading = "" if error is None else f"// Fitted to 2^{float(mp.log(error, 2)):.1f}.\n"
    body = "\n".join(members)
    return f"{heading}template <> struct {name}<{lane.name}, Tier::{tier}> {{\n{body}\n}};\n"
