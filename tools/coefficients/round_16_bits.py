"""Prints detail/math/rounding_tables.h. `make rounding` runs this and formats it."""

import argparse
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from rounding import gpu, graph, intervals
from rounding.gpu import Array
from rounding.search import Search
from rounding.starts import STARTS
from rounding.table import Table

HERE = Path(__file__).parent

PREAMBLE = """\
// Written by tools/coefficients/round_16_bits.py. Do not edit.
//
// With these very numbers, and each formula's very steps, all 65,536 results round correctly.
#pragma once

#include <vecact/detail/math/lanes.h>

#include <array>

namespace vecact::detail {

"""


def starting_tables() -> list[Table]:
    keys = itertools.product(STARTS, ("f16", "bf16"), ("plain", "avx512", "gpu"))
    tables = [Table(*key) for key in keys]
    for table in tables:
        STARTS[table.formula](table)
    return tables


def header(tables: list[Table], values_of: Callable[[Table], Array]) -> str:
    declared = [f"template <Tier, Hardware> struct Rounded{name};" for name in STARTS]
    defined = [table.spelled(values_of(table)) for table in tables]
    return PREAMBLE + "\n".join((*declared, "", *defined, "}  // namespace vecact::detail\n"))


def trace(tables: list[Table]) -> dict[tuple[str, ...], graph.Graph]:
    marks = graph.FIRST_MARK + np.arange(graph.MOST_MARKS) * graph.MARK_STEP
    with tempfile.TemporaryDirectory() as directory:
        marked = Path(directory, "vecact/detail/math/rounding_tables.h")
        marked.parent.mkdir(parents=True)
        marked.write_text(header(tables, lambda _: marks))
        program, includes = Path(directory, "trace"), (directory, HERE.parent.parent / "include")
        flags = ["-std=c++17", *(f"-I{each}" for each in includes), f"-o{program}"]
        subprocess.run(["c++", *flags, HERE / "rounding/trace.cc"], check=True)
        return graph.parse(subprocess.check_output(program, text=True))


def solve(table: Table, steps: graph.Graph, device: gpu.Gpu) -> Array:
    behaviours = graph.behaviours(table.hardware, device)
    key = table.formula, table.tier
    goals = intervals.of_rounding(*key), intervals.of_accuracy(*key)
    constants = np.array(table.start)
    for free in filter(None, table.groups):
        constants = Search(steps, behaviours, goals, constants, free).run()
    for goal, operations in itertools.product(goals, behaviours):
        wrong = goal.x[~goal.hold(steps.run(goal.x, constants[None], operations)[0])]
        if len(wrong):
            raise ValueError(f"no constant mends the results at {wrong[:5]}")
    return constants


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, help="an .npz of a GPU; made with CuPy if absent")
    recording = parser.parse_args().recording
    if not recording.exists():
        gpu.record(recording)
    device, tables = gpu.Gpu(recording), starting_tables()
    graphs = trace(tables)

    def solved(table: Table) -> Array:
        key = table.formula, table.tier, table.hardware
        print(*key, file=sys.stderr)
        return solve(table, graphs[key], device)

    with np.errstate(all="ignore"):
        print(header(tables, solved), end="")


if __name__ == "__main__":
    main()
