"""Measures vecact, and reports on the results.

kernels     The C++ kernels beside other libraries and a copy; on cuda, also the CUTLASS GEMM.
            With --op or other flags of vecact_bench, such as --shape=dac, it measures just
            those. `vecact_bench --helpon=options` lists them.
frameworks  The Python package beside PyTorch and ONNX Runtime, and the cost of a call.
models      Whole PyTorch models: eager, patched, compiled, and under vecact's backend.
onnx        Whole models in ONNX Runtime, before and after they are rewritten.
verdicts    Each speed target's ratio in the results, and whether it is met.
docs        Writes the results into the manual's tables and the README's chart.

The first four add to the results. PART:GROUP,GROUP measures only some groups of cases, which
PART:help lists. The exit status is 1 if a case fails or a result is wrong, but not for a missed
target: times depend on the machine.
"""

import argparse
import importlib
import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from . import results, verdicts
from .results import Case
from .run import Run

ROOT = Path(__file__).parent.parent
# Imported on demand, since `kernels` needs no package and the others take seconds to load theirs.
MEASURING = {
    "kernels": ".native.groups",
    "frameworks": ".frameworks.groups",
    "models": ".models.whole",
    "onnx": ".models.onnx_runtime",
}


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not 0 < kind(text) < 1e6:
            raise ValueError
        return kind(text)

    return positive_number


def compiled(text: str) -> set[str]:
    names = set(text.split(",")) - {"none"}
    if not names <= {"eager", "patched", "vecact"}:
        raise ValueError
    return names


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("bench", description=__doc__, allow_abbrev=False)
    parser.formatter_class = argparse.RawTextHelpFormatter
    add = parser.add_argument
    add("parts", nargs="*", default=["kernels"], metavar="PART", help="default: kernels")
    add("--backend", default=os.environ.get("VECACT_BACKEND") or "auto", help="one backend")
    add("--build", type=Path, default=ROOT / "build", help="the directory of vecact_bench")
    add("--results", type=Path, help="a run's file (default: a new one in BUILD/results)")
    add("--docs", type=Path, default=ROOT / "docs", help="the directory that `docs` writes in")
    add("--rounds", type=positive(int), help="measurements of each contender")
    add("--seconds", type=positive(float), help="the time of one measurement")
    add("--op", help="kernels, frameworks: only these ops, separated by commas")
    add(
        "--compile",
        type=compiled,
        default="eager",
        help="what is compiled: none, or any of eager,patched,vecact (the backend, for models)",
    )
    add("--train", action="store_true", help="models: with a backward pass")
    add("--dtype", choices=("float32", "float16", "bfloat16"), default="float32", help="models")
    add("--batch", type=positive(int), default=1, help="models: inputs in a call")
    add("--copies", type=positive(int), default=1, help="models: copies to average over")
    return parser


def prepare_frameworks(run: Run) -> bool:
    """Holds vecact and PyTorch to the backend's instructions, before either has chosen its own."""
    vecact = importlib.import_module("vecact")
    options = run.options
    if options.backend == "auto":
        options.backend = [each for each in vecact.backends() if each != "cuda"][-1]
    if options.backend != "cuda":
        os.environ["VECACT_BACKEND"] = options.backend
    if options.backend == "avx2":
        os.environ.update(
            ATEN_CPU_CAPABILITY="avx2", ONEDNN_MAX_CPU_ISA="AVX2", MKL_ENABLE_INSTRUCTIONS="AVX2"
        )
    # A shared cache would hand one instruction set the code that was compiled for another.
    cache = options.build.resolve() / "inductor" / options.backend
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(cache)
    run.versions = {"vecact": vecact.__version__}
    return options.backend in vecact.backends()


def measure(run: Run, part: str, chosen: str = "") -> None:
    run.group = part
    if part != "kernels" and not prepare_frameworks(run):
        run.add(Case(part, skipped="the backend cannot run here"))
        return
    groups = importlib.import_module(MEASURING[part], __package__).groups(run)
    names = chosen.split(",") if chosen else list(groups)
    if not set(names) <= set(groups):
        raise ValueError(f"on {run.options.backend}, {part} has the groups {', '.join(groups)}")
    for name in names:
        run.group = f"{part}:{name}"
        groups[name](run)


def main() -> None:
    parser = make_parser()
    options, native_flags = parser.parse_known_args()
    options.native_flags = native_flags
    measuring = [part for part in options.parts if part not in ("verdicts", "docs")]
    if unknown := [part for part in measuring if part.split(":")[0] not in MEASURING]:
        parser.error(f"there is no part {unknown[0]}")
    if native_flags and "kernels" not in measuring:
        parser.error(f"only the part `kernels`, with no group, takes {native_flags[0]}")
    if not measuring and not options.results:
        parser.error("--results must say which file to read")
    options.results = options.results or options.build / f"results/{datetime.now():%F-%H%M%S}.jsonl"

    run = Run(options)
    for part in measuring:
        options.results.parent.mkdir(parents=True, exist_ok=True)
        measure(run, *part.split(":", 1))
    if measuring and not any(case.contenders or case.failed for case in run.cases):
        raise ValueError("nothing was measured")
    if "verdicts" in options.parts:
        print(verdicts.report(results.read(options.results)))
    if "docs" in options.parts:
        writer = importlib.import_module(".docs", __package__)
        print("Wrote:", *writer.write(results.read(options.results), options.docs))
    print(f"The results are in {options.results}")
    if unsound := [case.title for case in run.cases if not case.is_sound]:
        raise ValueError(f"these failed or gave wrong results: {'; '.join(unsound)}")


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, ModuleNotFoundError) as error:
        raise SystemExit(f"bench: {error}") from None
