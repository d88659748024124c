"""The timing method, for calls from Python. native/timing.h gives its reasons."""

import math
import random
import time
from collections.abc import Callable, Mapping
from statistics import median

Call = Callable[[], object]
Timer = Callable[[int], float]  # Makes so many calls, and returns the seconds that they took.
Rounds = dict[str, list[float]]  # For each contender, its seconds per call in each round.

WARMS_ITSELF = 0.08  # Seconds, beside which cold caches are lost.


def host_timer(call: Call) -> Timer:
    taken = 0.0

    def timer(calls: int) -> float:
        nonlocal taken
        for _ in range(calls if taken < WARMS_ITSELF else 0):
            call()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        taken = time.perf_counter() - start
        return taken

    return timer


def calls_to_fill(timer: Timer, seconds: float) -> int:
    calls = 1
    while (taken := timer(calls)) <= seconds / 4:
        calls *= 2
    return math.ceil(calls * seconds / taken)


def time_rounds(timers: Mapping[str, Timer], rounds: int, seconds: float) -> Rounds:
    calls = {name: calls_to_fill(timer, seconds) for name, timer in timers.items()}
    taken: Rounds = {name: [] for name in timers}
    shuffler = random.Random(1)
    for _ in range(rounds):
        for name in shuffler.sample(list(timers), len(timers)):
            taken[name].append(timers[name](calls[name]) / calls[name])
    return taken


def typical_seconds(rounds: Rounds) -> dict[str, float]:
    """Each contender's median, once every round is scaled to the usual pace."""
    logs = [[math.log(seconds) for seconds in row] for row in rounds.values()]
    for _ in range(4):
        slowdowns = [[each - median(row) for each in row] for row in logs]
        paces = [median(column) for column in zip(*slowdowns, strict=True)]
        logs = [[each - pace for each, pace in zip(row, paces, strict=True)] for row in logs]
    return {name: math.exp(median(row)) for name, row in zip(rounds, logs, strict=True)}
