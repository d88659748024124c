"""Error against input, for the ops that approximate."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from results import VARIANTS, Results

OPS = (
    *("sigmoid", "tanh", "gelu", "gelu_tanh"),
    *("silu", "mish", "softplus", "elu"),
    *("exp", "log", "log1p", "snake"),
)
COLOURS = ("#1f5fbf", "#e08a00")
NEAR_ZERO, FAR = 2**-8, 128  # Beyond these, no activation does anything new.


def draw(ops: Results, path: Path) -> None:
    figure = Figure(figsize=(10, 6.2), layout="constrained")
    panels = figure.subplots(3, 4, sharex=True, sharey=True)
    for panel, op in zip(panels.flat, OPS, strict=True):
        for variant, colour in zip(VARIANTS[:2], COLOURS, strict=True):
            points = [(x, share) for x, share in ops[op][variant].profile if abs(x) <= FAR]
            # The axis is linear near zero, where a hundred binades would share a pixel.
            shown = [p for p in points if abs(p[0]) >= NEAR_ZERO]
            shown.append((0, max((p[1] for p in points if abs(p[0]) < NEAR_ZERO), default=0)))
            x, shares = zip(*sorted(shown), strict=True)
            panel.plot(x, [100 * s for s in shares], color=colour, linewidth=1, label=variant)
        panel.axhline(100, color="#c02020", linewidth=0.8, linestyle="--", label="the bound")
        panel.set_xscale("symlog", linthresh=NEAR_ZERO, linscale=0.2)
        panel.set_xticks([-100, -1, 0, 1, 100], ["-100", "-1", "0", "1", "100"])
        panel.minorticks_off()
        panel.set(title=op, xlim=(-FAR, FAR), ylim=(0, 108))
        panel.spines[["top", "right"]].set_visible(False)
    figure.legend(*panel.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.supxlabel("x")
    figure.supylabel("Worst error, in % of the tier's bound")
    # Text stays text, and the same errors give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "vecact"}):
        figure.savefig(path, metadata={"Date": None})
