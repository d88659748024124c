"""Measures every speed target of one backend, and prints each ratio with its verdict.

A missed target is no error: times depend on the machine and on its neighbours.
"""

import argparse
import importlib
from pathlib import Path

from binding import Library, add_library_flags
from timing import frameworks_held_to
from verdicts import Bench


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_library_flags(parser)
    built = Path(__file__).parent.parent / "build"
    parser.add_argument("--build", type=Path, default=built, help="where vecact_bench is")
    parser.add_argument("--suite", nargs="+", help="only these groups of targets")
    arguments = parser.parse_args()
    library = Library(arguments.library, arguments.backend, takes_cuda=True)
    if library.backend not in ("avx2", "avx512", "cuda"):
        parser.error(f"the backend {library.backend} has no speed targets")
    bench = Bench(arguments.build, library.backend)

    with frameworks_held_to(library.backend):
        importlib.import_module("torch").set_num_threads(1)
        targets = importlib.import_module(
            "cuda_targets" if library.backend == "cuda" else "cpu_targets"
        )
        suites = {suite.__name__: suite for suite in targets.SUITES}
        if unknown := set(arguments.suite or ()) - set(suites):
            parser.error(
                f"--suite has no {', '.join(unknown)}; the choices are {', '.join(suites)}"
            )
        print(f"{'':4}{library.backend:58}{'ratio':>7}  {'target':8}{'':8}against")
        rows = []
        for name in arguments.suite or suites:
            for row in suites[name](bench, library):
                print(row, flush=True)
                rows.append(row)
    missed = [row for row in rows if not row.is_met]
    print(f"\n{len(rows) - len(missed)} of {len(rows)} met", *missed, sep="\n")


if __name__ == "__main__":
    main()
