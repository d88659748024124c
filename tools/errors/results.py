"""Reads what `vecact_test --error_report` wrote."""

import json
from dataclasses import dataclass
from pathlib import Path

VARIANTS = ("f32 precise", "f32 fast", "f16", "bf16")


@dataclass(frozen=True)
class Result:
    """One kernel's errors. Each is an input and the share of the bound that it uses."""

    backend: str
    processor: str
    op: str
    variant: str
    inputs: int
    bound_in_ulps: float  # 0 for a bound of another kind.
    worst: tuple[float, float]
    profile: list[tuple[float, float]]

    @property
    def has_every_input(self) -> bool:
        return self.inputs == 1 << (32 if self.variant.startswith("f32") else 16)


Results = dict[str, dict[str, Result]]  # By op and variant.


def read(path: Path) -> dict[str, Results]:
    """By backend, for the ops whose f32 sweep took every input."""
    found: dict[str, Results] = {}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        try:
            result = Result(**json.loads(line))
        except (TypeError, ValueError) as error:
            raise ValueError(f"line {number} is not from --error_report: {error}") from None
        if not result.worst[1] <= 1:
            raise ValueError(f"{result.op} {result.variant} on {result.backend} breaks its bound")
        if result.has_every_input:
            found.setdefault(result.backend, {}).setdefault(result.op, {})[result.variant] = result
    swept = {
        backend: {op: variants for op, variants in ops.items() if VARIANTS[0] in variants}
        for backend, ops in found.items()
    }
    if not any(swept.values()):
        raise ValueError("no op was swept with --sweep_stride=1")
    return {backend: ops for backend, ops in swept.items() if ops}
