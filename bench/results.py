"""The result format: a file for each run, with a line of JSON for each case."""

import json
from dataclasses import dataclass, field
from pathlib import Path

PRECISE, FAST = "vecact precise", "vecact fast"
USUAL_CASE = f"{PRECISE}, on the usual input"


@dataclass
class Contender:
    name: str
    time: float  # In the case's unit.
    worst_ulp: float | None = None
    share_of_bound: float | None = None  # The worst error over what is allowed.
    peak_megabytes: float | None = None
    first_call_seconds: float | None = None

    @property
    def is_peer(self) -> bool:
        """The others are vecact's, or yardsticks such as a copy, which have no error."""
        return self.share_of_bound is not None and not self.name.startswith("vecact")

    @property
    def is_wrong(self) -> bool:
        return self.share_of_bound is not None and not self.share_of_bound <= 1


@dataclass
class Case:
    """Contenders that were timed in turns. Only these can be compared with each other."""

    op: str
    type: str = ""
    shape: str = ""
    conditions: str = ""
    unit: str = "ns per element"
    contenders: list[Contender] = field(default_factory=list)
    rounds: dict[str, list[float]] = field(default_factory=dict)  # In seconds.
    skipped: str = ""
    failed: str = ""
    note: str = ""
    group: str = ""
    backend: str = ""
    cpu: str = ""
    gpu: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    method: str = ""
    date: str = ""

    @staticmethod
    def from_json(line: str) -> "Case":
        case = Case(**json.loads(line))
        case.contenders = [Contender(**each) for each in json.loads(line).get("contenders", ())]
        return case

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.op, self.type, self.shape, self.conditions)))

    @property
    def is_sound(self) -> bool:
        """Some peers break down on unusual inputs, which is no fault of the benchmark."""
        is_usual = "deviation" not in self.conditions
        wrong = [c for c in self.contenders if c.is_wrong and (is_usual or not c.is_peer)]
        return not self.failed and not wrong

    def find(self, *prefixes: str) -> Contender | None:
        """The contender with the first name, or else the fastest peer that starts with any."""
        named = [each for each in self.contenders if each.name == prefixes[0]]
        peers = [c for c in self.contenders if c.is_peer and c.name.startswith(prefixes)]
        return min(named or peers, key=lambda each: each.time, default=None)

    def ratio(self, numerator: str, denominator: str) -> float | None:
        above, below = self.find(numerator), self.find(denominator)
        return above.time / below.time if above and below else None

    def __str__(self) -> str:
        if not self.contenders:
            outcome = f"FAILED: {self.failed}" if self.failed else f"skipped: {self.skipped}"
            return f"{self.title} on {self.backend} {outcome}"
        lines = [f"{self.title} on {self.backend}, in {self.unit}", *self.note.splitlines()]
        for each in self.contenders:
            line = f"{each.name:40}{each.time:10.4g}{each.time / self.contenders[0].time:8.2f}x"
            line += "" if each.worst_ulp is None else f"{each.worst_ulp:10.3g} ULP"
            line += "" if each.share_of_bound is None else f"{each.share_of_bound:10.2g} of bound"
            line += "" if each.peak_megabytes is None else f"{each.peak_megabytes:10.0f} MB"
            if each.first_call_seconds is not None:
                line += f"{each.first_call_seconds:8.1f} s at first"
            lines.append(f"{line}  WRONG" if each.is_wrong else line)
        return "\n  ".join(lines)


def read(path: Path) -> list[Case]:
    """The cases that were measured and right. Of one that was measured twice, the later."""
    cases = {}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        try:
            case = Case.from_json(line)
        except (ValueError, TypeError) as error:
            raise ValueError(f"line {number} of {path} is not a result: {error}") from None
        if case.contenders and case.is_sound:
            cases[case.backend, case.group, case.title] = case
        else:
            print(f"Left out: {case}")
    return list(cases.values())
