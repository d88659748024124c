"""Finds constants that put every result into its interval, as RLIBM does.

A result is a smooth function of the constants, plus the noise of its roundings. Newton's method
finds where the smooth part makes it likeliest that no result is outside. Any small move from there
draws the noise anew, so random moves are tried until one has no wrong result.
"""

from dataclasses import dataclass

import numpy as np

from .gpu import Array
from .graph import Graph, Operations, to_float
from .intervals import Intervals

# Sizes are in ULP of a float.
REACH = 1024  # Of one step. That far, results are linear in the constants.
LEAST_NOISE = 0.15
DRAWS, MOST_ATTEMPTS = 100_000, 100


def _ulp(y: Array) -> Array:
    return np.spacing(np.abs(y).astype(np.float32)).astype(np.float64)


@dataclass
class Margins:
    """How far each result is inside each of its ends, as multiples of its noise."""

    at_start: Array
    slopes: Array

    def curvature(self, step: Array, blur: float) -> tuple[Array, Array]:
        """The triangular root of the loss's Hessian, and Newton's step."""
        risk = 1 / (1 + np.exp((self.at_start + self.slopes @ step) / blur))
        near = risk > 1e-9
        slopes, risk = self.slopes[near] / blur, risk[near]
        rows = slopes * np.sqrt(risk * (1 - risk))[:, None]
        root: Array = np.linalg.qr(np.vstack([rows, np.eye(len(step)) / REACH]), mode="r")
        downhill = slopes.T @ risk - step / REACH**2
        return root, np.linalg.solve(root, np.linalg.solve(root.T, downhill))

    def loss(self, step: Array, blur: float) -> float:
        """About the number of wrong results, if the noise were `blur` times as large."""
        margins = (self.at_start + self.slopes @ step) / blur
        return float(np.logaddexp(0, -margins).sum() + step @ step / REACH**2 / 2)

    def best_step(self, blur: float) -> Array:
        step = np.zeros(self.slopes.shape[1])
        for _ in range(30):
            loss, move = self.loss(step, blur), self.curvature(step, blur)[1]
            while (gain := loss - self.loss(step + move, blur)) < 0 and np.abs(move).max() > 1e-6:
                move /= 2
            step += move
            if gain < 1e-3:
                break
        return step


class Search:
    """Varies the constants that `free` lists, for the results that depend on them."""

    def __init__(
        self,
        graph: Graph,
        behaviours: list[Operations],
        goals: tuple[Intervals, Intervals],
        constants: Array,
        free: list[int],
    ) -> None:
        self._graph, self._behaviours, self._free = graph, behaviours, free
        self._constants, self._random = constants, np.random.default_rng(1)
        self._units = np.abs(constants[free]) * 2.0**-18
        self._rounding, self._accuracy = (g[self._slopes(g.x)[1].any(axis=1)] for g in goals)
        # A unit of any constant moves some result by one ULP.
        self._units /= np.abs(self._slopes(self._rounding.x)[1]).max(axis=0, initial=1e-9)

    def run(self) -> Array:
        if len(self._rounding.x) == 0:
            return self._constants
        root = np.eye(len(self._free)) / 16
        for attempt in range(MOST_ATTEMPTS):
            blur = max(64 >> 2 * attempt, 1)
            margins, hardest = self._margins(self._draw(root, 16))
            step = margins.best_step(blur)
            self._constants = self._moved(step[None])[0]
            root = margins.curvature(step, 1.5 * blur)[0]
            count = min(10**attempt, DRAWS)
            if found := self._first_to_pass(self._draw(root, count), hardest):
                return np.array(found)
        raise ValueError(f"about {margins.loss(step, 1):.0f} results stay wrong; raise a degree")

    def _first_to_pass(self, draws: Array, hardest: Intervals) -> list[float] | None:
        for begin, end in ((0, 8), (8, 24), (24, 64), (64, 256), (256, 1024)):
            draws = draws[self._pass(draws, hardest[begin:end])][: DRAWS * 8 // end]
        whole = self._rounding + self._accuracy
        return next((list(each) for each in draws[:8] if self._pass(each[None], whole)[0]), None)

    def _moved(self, steps: Array) -> Array:
        rows = np.tile(self._constants, (len(steps), 1))
        rows[:, self._free] += steps * self._units
        return rows

    def _slopes(self, x: Array) -> tuple[Array, Array]:
        """The smooth results, and their ULPs for a unit of each constant."""
        y, *others = self._graph.run(x, self._moved(np.eye(len(self._free) + 1)[:, 1:] / 64))
        return y, np.nan_to_num((np.array(others) - y) / _ulp(y), posinf=0, neginf=0).T * 64

    def _margins(self, shaken: Array) -> tuple[Margins, Intervals]:
        """Also the intervals, from the likeliest to be missed. `shaken` shows the noise."""
        goal = self._rounding + self._accuracy[:: 1 + len(self._accuracy.x) // 8000]
        smooth, slopes = self._slopes(goal.x)
        errors = self._graph.run(goal.x, shaken, self._behaviours[0])
        errors = np.nan_to_num((errors - self._graph.run(goal.x, shaken)) / _ulp(smooth))
        # The scale of a logistic distribution with that deviation.
        noise = np.hypot(errors.std(axis=0), LEAST_NOISE) * np.sqrt(3) / np.pi
        inside = (np.array([smooth - goal.low, goal.high - smooth]) / _ulp(smooth)) + 0.5
        inside += np.array([[1], [-1]]) * errors.mean(axis=0)
        inside = np.nan_to_num(inside / noise, nan=1e9, posinf=1e9)
        slopes = np.array([slopes, -slopes]) / noise[:, None]
        near = inside < 8 * REACH
        return Margins(inside[near], slopes[near]), goal[np.argsort(inside.min(axis=0))]

    def _draw(self, root: Array, count: int) -> Array:
        """Rounds one constant at a time to a float, and lets the rest make up for it."""
        rows = np.tile(self._constants, (count, 1))
        spread = self._random.normal(size=(count, len(root))) * np.linspace(0, 1.5, count)[:, None]
        steps = np.zeros_like(spread)
        for i in reversed(range(len(root))):
            wanted = (spread[:, i] - steps @ root[i]) / root[i, i]
            column = self._free[i]
            rows[:, column] = to_float(self._constants[column] + wanted * self._units[i])
            steps[:, i] = (rows[:, column] - self._constants[column]) / self._units[i]
        return rows

    def _pass(self, draws: Array, goal: Intervals) -> Array:
        results = (self._graph.run(goal.x, draws, each) for each in self._behaviours)
        return np.all([goal.hold(y).all(axis=1) for y in results], axis=0)
