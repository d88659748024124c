"""Draws the README's chart: time against worst error, for vecact and every peer."""

import argparse
import re
from collections import defaultdict
from pathlib import Path

import cpu_targets
import matplotlib
from binding import Library, add_library_flags
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from timing import Timing, frameworks_held_to
from verdicts import Bench, Timings

OPS = ("snake", "sigmoid", "tanh", "gelu", "silu", "exp")
OWN = {
    cpu_targets.PRECISE: {"marker": "*", "s": 190, "color": "#d01818", "zorder": 3},
    cpu_targets.FAST: {"marker": "*", "s": 190, "color": "white", "edgecolor": "#d01818"},
}
PEERS = {
    "Eigen": ("o", "#1f5fbf"),
    "Highway": ("s", "#2a9050"),
    "libmvec": ("v", "#707070"),
    "oneDNN": ("D", "#20a0c0"),
    "ONNX Runtime": ("X", "#806030"),
    "PyTorch": ("^", "#e08a00"),
    "SLEEF": ("P", "#8050b0"),
    "xsimd": ("h", "#d060a0"),
}
SLOWEST = 4  # Slower peers stand at the top edge.


def draw_panel(panel: Axes, op: str, timings: Timings) -> None:
    unit = timings[cpu_targets.PRECISE].nanoseconds
    groups: dict[str, list[Timing]] = defaultdict(list)
    for name, timing in timings.items():
        if match := re.match("|".join((*OWN, *PEERS)), name):
            groups[match[0]].append(timing)
    for name, group in groups.items():
        style = OWN.get(name) or {"marker": PEERS[name][0], "color": PEERS[name][1], "s": 34}
        ulps = [each.worst_ulp for each in group]
        times = [min(each.nanoseconds / unit, SLOWEST) for each in group]
        panel.scatter(ulps, times, label=name, clip_on=False, **style)  # type: ignore[arg-type]
    panel.axhline(1, color="#d01818", linewidth=0.5, zorder=0)
    panel.set(xscale="log", xlim=(0.3, 2e9), ylim=(0, SLOWEST))
    panel.set_title(f"{op}: {unit:.2f} ns per element", fontsize=11, pad=9)
    panel.set_xticks([1, 1e3, 1e6, 1e9], ["1", "1e3", "1e6", "1e9"])
    panel.set_yticks(range(SLOWEST + 1), [*map(str, range(SLOWEST)), f"{SLOWEST}+"])
    panel.minorticks_off()
    panel.spines[["top", "right"]].set_visible(False)


def draw(measured: dict[str, Timings], path: Path) -> None:
    figure = Figure(figsize=(10, 5.4), layout="constrained")
    legend: dict[str, Artist] = {}
    for panel, op in zip(figure.subplots(2, 3, sharex=True, sharey=True).flat, OPS, strict=True):
        draw_panel(panel, op, measured[op])
        handles, labels = panel.get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
    names = [name for name in (*OWN, *PEERS) if name in legend]
    figure.legend(
        [legend[name] for name in names], names, loc="outside right center", frameon=False
    )
    figure.supxlabel("Worst error on these inputs, in ULP")
    figure.supylabel("Time, relative to vecact precise")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    root = Path(__file__).parent.parent
    parser = argparse.ArgumentParser(description=__doc__)
    add_library_flags(parser)
    parser.add_argument("--build", type=Path, default=root / "build", help="where vecact_bench is")
    parser.add_argument("--output", type=Path, default=root / "docs/images/speed.svg")
    arguments = parser.parse_args()
    library = Library(arguments.library, arguments.backend)
    if library.backend not in ("avx2", "avx512"):
        parser.error(f"the backend {library.backend} has no peers")
    bench = Bench(arguments.build, library.backend)

    measured = {}
    with frameworks_held_to(library.backend):
        for op in OPS:
            native, python = cpu_targets.beside_peers(bench, library, op)
            # Each peer is compared with vecact in its own run.
            scale = (
                native[cpu_targets.PRECISE].nanoseconds / python[cpu_targets.PRECISE].nanoseconds
            )
            measured[op] = {n: Timing(t * scale, ulps) for n, (t, ulps) in python.items()} | native
    draw(measured, arguments.output)


if __name__ == "__main__":
    main()
