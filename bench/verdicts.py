"""What the scripts of the speed targets share: vecact_bench's results, and a row's verdict."""

import json
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from timing import Timing

Timings = dict[str, Timing]  # By contender.

# Deviations of inputs: out to 20 and beyond, with subnormal squares, and subnormal themselves.
UNUSUAL_INPUTS = {"wide": 10, "tiny": 1e-20, "subnormal": 3e-39}


def listed_ops(kinds: str) -> str:
    """The rows of the op list whose macro matches, such as UNARY|GATED, as --op takes them."""
    text = (Path(__file__).parent.parent / "include/vecact/op_list.h").read_text()
    return ",".join(re.findall(rf"^VECACT_(?:{kinds})_OP\w*\((\w+),", text, re.MULTILINE))


@dataclass(frozen=True)
class Row:
    target: str
    case: str
    ratio: float
    limit: float
    is_speed_up: bool  # Otherwise the ratio is a cost.
    against: str

    @property
    def is_met(self) -> bool:
        return self.ratio >= self.limit if self.is_speed_up else self.ratio <= self.limit

    def __str__(self) -> str:
        goal = f"{'>=' if self.is_speed_up else '<='} {self.limit:g}"
        verdict = "met" if self.is_met else "MISSED"
        return f"{self.target:4}{self.case:58}{self.ratio:7.2f}  {goal:8}{verdict:8}{self.against}"


def speed_up(target: str, case: str, limit: float, timings: Timings, own: str, peer: str) -> Row:
    """Over the fastest contender whose name starts with `peer`. "" is any but vecact's own."""
    rivals = [n for n in timings if n.startswith(peer) and not n.startswith(("vecact", "memcpy"))]
    if not rivals:
        raise SystemExit(f"{target} needs {peer or 'the peers'}, which `make targets` installs")
    best = min(rivals, key=lambda name: timings[name].nanoseconds)
    against = f"{best}, {timings[best].worst_ulp:.2g} ULP to vecact's {timings[own].worst_ulp:.2g}"
    return Row(
        target, case, timings[best].nanoseconds / timings[own].nanoseconds, limit, True, against
    )


def cost(
    target: str, case: str, limit: float, timings: Timings, yardstick: str, own: str = ""
) -> Row:
    """Of `own`, or else of the first contender."""
    time = timings[own or next(iter(timings))].nanoseconds
    return Row(target, case, time / timings[yardstick].nanoseconds, limit, False, yardstick)


@dataclass(frozen=True)
class Bench:
    build: Path
    backend: str

    def __post_init__(self) -> None:
        if not (self.build / "vecact_bench").is_file():
            raise SystemExit(f"{self.build} has no vecact_bench; run `make peers`, or pass --build")

    def __call__(self, ops: str, *flags: str) -> dict[str, Timings]:
        """By "op type shape"."""
        program = self.build / "vecact_bench"
        command = [str(program), "--json", f"--backend={self.backend}", f"--op={ops}", *flags]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        groups: dict[str, Timings] = defaultdict(dict)
        for each in json.loads(output)[0]["results"]:
            timing = Timing(each["ns_per_element"], each.get("worst_ulp", 0))
            groups[f"{each['op']} {each['type']} {each['shape']}"][each["contender"]] = timing
        return groups
