"""Writes a run's tables between their markers in the manual, and its chart."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median

from . import chart, verdicts
from .native.groups import UNUSUAL
from .results import FAST, PRECISE, Case

Rows = Iterator[Sequence[object]]  # The first is the header.

NAMES = {"avx512": "AVX-512", "avx2": "AVX2", "cuda": "CUDA"}
OPS = ("snake", "sigmoid", "tanh", "gelu", "gelu_tanh", "silu", "exp")


def pick(cases: list[Case], pattern: str) -> list[Case]:
    """Those whose "backend group op type shape" starts with the pattern."""
    return [c for c in cases if re.match(pattern, f"{c.backend} {c.group} {c.title}")]


def by_backend(cases: list[Case]) -> Iterator[tuple[str, list[Case]]]:
    return ((name, own) for backend, name in NAMES.items() if (own := pick(cases, f"{backend} ")))


def worst(cases: list[Case], numerator: str, denominator: str) -> float | None:
    return max(filter(None, (case.ratio(numerator, denominator) for case in cases)), default=None)


def peers(cases: list[Case]) -> Rows:
    yield "Backend", "Op", "`precise`", "ULP", "`fast`", "ULP", "Fastest peer", "Its time", "ULP"
    for backend, own in by_backend(cases):
        for case in own:
            precise, fast, peer = case.find(PRECISE), case.find(FAST), case.find("")
            if precise and fast and peer:
                figures = (precise.time, precise.worst_ulp, fast.time, fast.worst_ulp)
                yield backend, case.op, *figures, peer.name, peer.time, peer.worst_ulp


def frameworks(cases: list[Case]) -> Rows:
    ops = (*OPS, "silu_and_mul", "softmax", "snake_antialiased")
    yield "Backend", "Type", "Framework", *ops
    for backend, own in by_backend(cases):
        for kind in ("f32", "bf16"):
            for name in ("PyTorch eager", "PyTorch compiled", "ONNX Runtime"):
                ratios = [worst(pick(own, f".* {op} {kind} "), name, PRECISE) for op in ops]
                if any(ratios):
                    yield backend, kind, name, *ratios


def copies(cases: list[Case]) -> Rows:
    columns = {
        "Elementwise, Snake and gated": "elementwise",
        "Misaligned": "misaligned",
        "Anti-aliased Snake": "antialiased",
        "Softmax on rows of 4,096": "reductions softmax",
        "sum, dot and max": "reductions (sum|dot|max)",
    }
    yield "Type", *columns
    for kind in ("f32", "f16", "bf16"):
        found = (pick(cases, f".*:{each}.* {kind} ") for each in columns.values())
        yield kind, *(worst(each, PRECISE, "copy") for each in found)


def gemms(cases: list[Case]) -> Rows:
    yield "m x n", *(case.shape.rpartition("x")[0] for case in cases)
    yield "Best tile, by its cluster's size", *(case.conditions for case in cases)
    for name in ("the same GEMM alone", "cuBLAS, then Snake"):
        yield f"Over {name}", *(case.ratio(PRECISE, name) for case in cases)


def models(cases: list[Case]) -> Rows:
    setting, *others = {
        " ".join((case.type, case.shape, case.conditions)).strip() for case in cases
    }
    if others:
        raise ValueError(f"one table cannot hold both {setting} and {others[0]}")

    def row(name: str, field: str) -> Iterator[float | None]:
        found = ({each.name: getattr(each, field) for each in case.contenders} for case in cases)
        return (each.get(name) for each in found)

    yield setting, *(case.op for case in cases)
    names = dict.fromkeys(each.name for case in cases for each in case.contenders)
    for name in names:
        yield f"{name}, ms", *row(name, "time")
    for name in (each for each in ("vecact backend", "compiled") if each in names):
        yield f"{name}, s to compile", *row(name, "first_call_seconds")
    for name in (each for each in names if each != "patched, compiled"):
        yield f"{name}, peak MB", *row(name, "peak_megabytes")


def onnx_models(cases: list[Case]) -> Rows:
    alone, paired = (pick(cases, f".* threads={threads}") for threads in (1, 2))
    yield "", *(case.op for case in alone)
    yield "ms before, on 1 thread", *(case.contenders[0].time for case in alone)
    for name, some in (("1 thread", alone), ("2 threads", paired)):
        yield f"Speed-up on {name}", *(case.ratio("ONNX Runtime", "vecact") for case in some)
    for index, when in enumerate(("before", "after")):
        yield f"Peak MB {when}", *(case.contenders[index].peak_megabytes for case in alone)


def calls(cases: list[Case]) -> Rows:
    shown = {case.op: case for case in cases}
    yield "ns for a call", *shown
    for name in dict.fromkeys(each.name for case in cases for each in case.contenders):
        found = ({each.name: each.time for each in case.contenders} for case in shown.values())
        yield name, *(times.get(name) for times in found)


def fused(cases: list[Case]) -> Rows:
    known = ("PyTorch eager", "PyTorch compiled", "ONNX Runtime")
    rivals = [name for name in known if worst(cases, name, PRECISE)]
    yield "Backend", "Case", "µs", "Over a copy", *(f"{name}, over vecact" for name in rivals)
    for backend, own in by_backend(cases):
        for case in own:
            if precise := case.find(PRECISE):
                ratios = (case.ratio(name, PRECISE) for name in rivals)
                yield backend, case.title, precise.time, case.ratio(PRECISE, "copy"), *ratios


def slowdowns(cases: list[Case]) -> Rows:
    yield "Backend", "Inputs", "Cases", "Median", "Over 2", "Worst", "Next worst"
    for backend, own in by_backend(cases):
        for kind in UNUSUAL:
            ratios = {
                f"{case.op} {case.type}": max(
                    case.ratio(tier, f"{tier}, deviation=2") or 0 for tier in (PRECISE, FAST)
                )
                for case in pick(own, f".*:{kind} (?!{verdicts.EXACT_PRODUCTS})")
            }
            if len(ratios) > 1:
                worst = sorted(ratios, key=ratios.__getitem__, reverse=True)[:2]
                named = (f"{ratios[name]:.1f}, {name}" for name in worst)
                slow = sum(each > 2 for each in ratios.values())
                yield backend, kind, len(ratios), median(ratios.values()), slow, *named


def layouts(cases: list[Case]) -> Rows:
    families = {
        "Elementwise and gated": "gelu|add|silu",
        "Snake": "snake",
        "Anti-aliased Snake": "antialiased",
        "Sums and maxima": "sum|max",
        "Softmax": "softmax",
        "Layer norm": "layer_norm",
    }
    yield "Backend", "Ops", "Cases", "Median", "Under 0.8", "Worst", "Worst case"
    for backend, own in by_backend(cases):
        for name, ops in families.items():
            found = pick(own, f".*:layouts ({ops})")
            if speeds := {
                case.title: case.ratio("PyTorch eager", PRECISE) or 0.0 for case in found
            }:
                last = min(speeds, key=speeds.__getitem__)
                slow = sum(each < 0.8 for each in speeds.values())
                yield backend, name, len(speeds), median(speeds.values()), slow, speeds[last], last


def summary_of(found: list[verdicts.Verdict]) -> tuple[object, ...]:
    last = min(
        found, key=lambda v: (v.ratio / v.target.limit) ** (1 if v.target.is_speed_up else -1)
    )
    return len(found), sum(not each.is_met for each in found), last.ratio, last.case.title


def misses(cases: list[Case]) -> Rows:
    yield "Backend", "Goal", "Cases", "Missed", "Worst ratio", "Worst case"
    for backend, own in by_backend(cases):
        # Those have tables of their own.
        targets = [
            t
            for t in verdicts.TARGETS[own[0].backend]
            if not re.search("fused|training|onnx|models|frameworks:layouts", t.cases)
            and t.name != "P2"
        ]
        met, unusual, unmeasured = 0, [], []
        for target in targets:
            found = verdicts.judge(target, own[0].backend, own)
            unmeasured += [] if found else [target.name]
            # Unusual inputs would hide the misses on usual ones.
            unusual += [each for each in found if "deviation" in each.case.conditions]
            usual = [each for each in found if "deviation" not in each.case.conditions]
            if all(each.is_met for each in usual):
                met += len(usual)
            else:
                yield backend, target.goal.format(target.limit), *summary_of(usual)
        if unusual:
            yield backend, "Any goal, on unusual inputs", *summary_of(unusual)
        gaps = f" ({', '.join(dict.fromkeys(unmeasured))} not fully measured)" if unmeasured else ""
        yield backend, f"The other goals{gaps}", met, 0, None, None


# For each marker, its rows and the cases that they come from.
TABLES: dict[str, tuple[Callable[[list[Case]], Rows], str]] = {
    "peers": (peers, "avx.* kernels:peers"),
    "frameworks": (frameworks, "avx.* frameworks:.* 4x4096"),
    "copies": (copies, "cuda kernels:(elementwise|misaligned|antialiased|reductions)"),
    "gemms": (gemms, "cuda kernels:gemm"),
    "cpu fused": (fused, "avx.* frameworks:fused "),
    "gpu fused": (fused, "cuda frameworks:(fused|training)"),
    "cpu models": (models, "avx.* models:.* batch 1 "),
    "cpu serving": (models, "avx.* models:.* batch 4 "),
    "cpu training": (models, "avx.* models:.* training"),
    "gpu models": (models, r"cuda models:.* batch 1\b"),
    "gpu serving": (models, "cuda models:.* batch 16"),
    "gpu training": (models, "cuda models:.* training"),
    "onnx": (onnx_models, "avx.* onnx:"),
    "calls": (calls, "avx.* frameworks:calls (relu|silu|gelu|softmax) "),
    "slowdowns": (slowdowns, "avx.* kernels:(wide|tiny|subnormal)"),
    "layouts": (layouts, "avx.* frameworks:layouts"),
    "misses": (
        misses,
        "(avx.*|cuda) (kernels:(?!custom|all)|frameworks:(?!calls|fused|training|layouts|values))",
    ),
}


def caption(cases: list[Case]) -> str:
    cpus, gpus = {case.cpu for case in cases}, {case.gpu for case in cases if case.gpu}
    if len(cpus) > 1 or len(gpus) > 1:
        raise ValueError(f"the results are from several machines: {', '.join(sorted(cpus | gpus))}")
    versions = sorted({f"{name} {each}" for case in cases for name, each in case.versions.items()})
    return f"{' and '.join((*gpus, *cpus))}; {', '.join(versions)}; {max(c.date for c in cases)}"


def cell(value: object) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if value >= 1e5:
        return f"{value:.0e}".replace("e+0", "e").replace("e+", "e")
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def find_table(name: str, texts: dict[str, str]) -> tuple[str, re.Match[str]]:
    for page, text in texts.items():
        if found := re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL):
            return page, found
    raise ValueError(f"{' and '.join(texts)} have no markers for the table {name}")


def write(cases: list[Case], directory: Path) -> list[str]:
    """Returns what it wrote. A table whose cases the run lacks stays as it is."""
    texts = {page: (directory / page).read_text() for page in ("performance.md", "models.md")}
    written = []
    for name, (make_rows, pattern) in TABLES.items():
        page, found = find_table(name, texts)
        if not (own := pick(cases, pattern)):
            continue
        header, *rows = (f"| {' | '.join(map(cell, row))} |" for row in make_rows(own))
        rule = "|---" * (header.count("|") - 1) + "|"
        table = "\n".join((f"*{caption(own)}.*", header, rule, *rows, ""))
        texts[page] = found.string[: found.start(1)] + table + found.string[found.end(1) :]
        written.append(name)
    for page, text in texts.items():
        (directory / page).write_text(text)
    if pick(cases, "avx2 kernels:peers"):
        charted = pick(cases, "avx2 (kernels:peers|frameworks:f32)")
        chart.draw(charted, f"f32 with AVX2 on {caption(charted)}", directory / "images/speed.svg")
        written.append("chart")
    return written
