"""The constants of one formula, for one type on one kind of hardware."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from header import F32
from minimax import Real
from mpmath import mp

from .gpu import Array

# A number, a polynomial or rows of pieces. An int stands for that entry of the table's `start`.
Member: TypeAlias = Any


@dataclass
class Table:
    formula: str
    tier: str
    hardware: str
    members: dict[str, Member] = field(default_factory=dict)
    start: list[float] = field(default_factory=list)
    groups: list[list[int]] = field(default_factory=lambda: [[]])
    """Entries of `start`. No result depends on two groups."""

    def fix(self, **numbers: Real) -> None:
        self.members |= {name: float(value) for name, value in numbers.items()}

    def vary(self, **members: Real | list[Real]) -> None:
        for name, value in members.items():
            is_list = isinstance(value, list)
            self.members[name] = list(map(self._entry, value)) if is_list else self._entry(value)

    def vary_pieces(self, pieces: Sequence[Sequence[Real]]) -> None:
        """Only coefficients that were fitted vary."""
        columns = []
        for piece in pieces:
            self.groups.append([])
            columns.append([self._entry(c) if isinstance(c, mp.mpf) else float(c) for c in piece])
        self.members["kTerms"] = list(zip(*columns, strict=True))

    def _entry(self, value: Real) -> int:
        self.groups[-1].append(len(self.start))
        self.start.append(float(np.float32(float(value))))
        return len(self.start) - 1

    def spelled(self, values: Array) -> str:
        def filled(member: Member) -> Member:
            if isinstance(member, list | tuple):
                return [filled(each) for each in member]
            return float(values[member]) if isinstance(member, int) else member

        def line(name: str, member: Member) -> str:
            if name == "kTerms":
                return F32.arrays(name, member)
            return (F32.polynomial if isinstance(member, list) else F32.constant)(name, member)

        body = "\n".join(line(name, filled(each)) for name, each in self.members.items())
        arguments = f"Tier::{self.tier}, Hardware::{self.hardware}"
        return f"template <> struct Rounded{self.formula}<{arguments}> {{\n{body}\n}};\n"
