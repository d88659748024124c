"""The speed targets, and their verdicts on a run's results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import geometric_mean

from .results import FAST, PRECISE, USUAL_CASE, Case


@dataclass(frozen=True)
class Target:
    name: str
    goal: str  # With {} for the limit.
    limit: float
    cases: str  # A pattern for the start of "group op type shape".
    rivals: tuple[str, ...] = ("",)  # As Case.find takes them; "" is the fastest peer.
    own: str = PRECISE
    is_mean: bool = False  # Over the ops and types, each at its worst.

    @property
    def is_speed_up(self) -> bool:
        """Otherwise the ratio is a cost."""
        return "at most" not in self.goal


USUAL = "(kernels:peers|frameworks:f32)"
ANY_INPUT = "(kernels:(peers|wide|tiny|subnormal)|frameworks:f32)"
EXACT_PRODUCTS = "(affine|relu_and_mul) "
OPS = "(sigmoid|tanh|gelu|gelu_tanh|silu) "
OPS_AND_EXP = f"({OPS}|exp )"
FRAMEWORKS, EAGER, COPY = ("oneDNN", "PyTorch"), ("PyTorch eager",), ("copy",)
COMPILED = ("PyTorch compiled",)
LONG_ROWS, ONE_THREAD = (f"{PRECISE}, shape=4x4096",), (f"{PRECISE}, threads=1",)

PATCHED, BACKEND = "vecact patched", "vecact backend"

# fmt: off
ON_MODELS = (
    Target("M1", "The backend {}x as fast as Inductor", 0.98, "models:.* batch", ("compiled",),
           BACKEND),
    Target("M2", "A patched model {}x as fast under Inductor", 0.98, "models:.* batch",
           ("compiled",), "patched, compiled"),
    Target("M3", "A patched model {}x as fast", 0.99, "models:.* batch", ("eager",), PATCHED),
    Target("M4", "A patched training step {}x as fast", 0.99, "models:.* training", ("eager",),
           PATCHED),
)
ON_CPU = (
    Target("C1", "Snake {}x as fast as any peer", 2, f"{ANY_INPUT} snake "),
    Target("C2", "`fast` {}x as fast as any peer", 1.2, f"{ANY_INPUT} {OPS}", own=FAST),
    Target("C3", "As fast as PyTorch and oneDNN", 1, f"{ANY_INPUT} {OPS_AND_EXP}", FRAMEWORKS),
    Target("C3", "{}x as fast as PyTorch and oneDNN", 1.5, f"{USUAL} {OPS_AND_EXP}", FRAMEWORKS,
           is_mean=True),
    Target("C4", "16 bits {}x as fast as PyTorch", 1.5, "frameworks:16bit", EAGER),
    Target("C4", "16 bits {}x as fast as PyTorch", 2.5, "frameworks:16bit", EAGER, is_mean=True),
    Target("C5", "A call on 16 floats {}x as fast as oneDNN's", 15, "kernels:short", ("oneDNN",)),
    Target("C6", "Snake on 32M elements in at most {}x a copy's time", 1.15,
           "kernels:large snake", COPY),
    Target("C6", "`fast` on 32M elements in at most {}x a copy's time", 1.15,
           f"kernels:large {OPS}", COPY, FAST),
    Target("C7", "Snake on rows of 16 in at most {}x the time on long rows", 1.5,
           "kernels:layouts snake f32 1024x16", LONG_ROWS),
    Target("C7", "Snake with channels last in at most {}x the time on long rows", 1.2,
           "kernels:layouts snake f32 128x128:last", LONG_ROWS),
    Target("C8", "Gated ops {}x as fast as PyTorch", 2, "frameworks:gated", EAGER),
    Target("C8", "Softmax {}x as fast as PyTorch", 1.5, "frameworks:softmax", EAGER),
    Target("C9", "Anti-aliased Snake {}x as fast as PyTorch", 10, "frameworks:antialiased", EAGER),
    Target("C9", "Anti-aliased Snake in at most {}x plain Snake's time", 6,
           "kernels:layouts snake_antialiased", ("plain Snake",)),
    Target("C10", "Two threads {}x as fast as one", 1.8, "kernels:threads .* 262144", ONE_THREAD),
    Target("C10", "Two threads as fast as one on a small call", 1, "kernels:threads .* 65536",
           ONE_THREAD),
    Target("F5", "Fused stages {}x as fast as PyTorch", 2, "frameworks:fused ", EAGER),
    Target("F5", "Fused stages {}x as fast as `torch.compile`", 1.2, "frameworks:fused ", COMPILED),
    Target("F5", "Fused stages on 32M elements in at most {}x a copy's time", 1.25,
           "frameworks:fused_large", COPY),
    *ON_MODELS,
    Target("M1", "The backend {}x as fast as Inductor on a vocoder", 1.15,
           "models:(dac|snac|bigvgan|omni|kokoro) .* batch", ("compiled",), BACKEND),
    Target("M6", "Kokoro {}x as fast in ONNX Runtime", 1.15, "onnx:kokoro ", own="vecact"),
    Target("M6", "Kokoro in int8 {}x as fast", 1.2, "onnx:kokoro_int8 ", own="vecact"),
    Target("M6", "Any other ONNX model {}x as fast", 0.99, "onnx:(?!kokoro)", own="vecact"),
    Target("P1", "`precise` {}x as fast as any peer", 1, f"{USUAL} {OPS_AND_EXP}"),
    Target("P2", "Any values in at most {}x the usual time", 2, "frameworks:values", (USUAL_CASE,)),
    Target("P2", "Unusual inputs in at most {}x the usual time", 2,
           f"kernels:(wide|tiny|subnormal) (?!{EXACT_PRODUCTS})", (f"{PRECISE}, deviation=2",)),
    Target("P3", "Any layout {}x as fast as PyTorch", 1, "frameworks:layouts", EAGER),
    Target("P3", "Any layout in at most {}x the usual time", 8, "frameworks:layouts",
           (USUAL_CASE,)),
)
ON_GPU = (
    Target("G1", "Elementwise ops in at most {}x a copy's time", 1.05,
           "kernels:(elementwise|wide|tiny|subnormal)", COPY),
    Target("G2", "Misaligned rows in at most {}x a copy's time", 1.15, "kernels:misaligned", COPY),
    Target("G3", "Small calls as fast as `torch.compile`", 1, "frameworks:(decode|streaming)",
           COMPILED),
    Target("G4", "Anti-aliased Snake in at most {}x a copy's time", 1.35,
           "kernels:antialiased .* f32", COPY),
    Target("G4", "16-bit anti-aliased Snake in at most {}x a copy's time", 2,
           "kernels:antialiased .* b?f16", COPY),
    Target("G5", "Softmax in at most {}x a copy's time", 1.15, "kernels:reductions softmax", COPY),
    Target("G5", "Softmax on long rows {}x as fast as PyTorch", 1.5, "frameworks:softmax", EAGER),
    Target("P3", "Softmax on odd rows as fast as PyTorch", 1, "frameworks:odd_rows", EAGER),
    Target("G6", "Sums and maxima in at most {}x a copy's time", 1.11,
           "kernels:reductions (sum|max|dot)", COPY),
    Target("G7", "A GEMM with Snake in at most {}x the time without", 1.1, "kernels:gemm",
           ("the same GEMM alone",)),
    Target("G7", "A GEMM with Snake in at most the time of cuBLAS and Snake", 1, "kernels:gemm",
           ("cuBLAS, then Snake",)),
    Target("F1", "A residual and a norm or Snake in at most {}x a copy's time", 1.05,
           "frameworks:fused_(large |channels bias_)add", COPY),
    Target("F2", "Quantised results in at most {}x a copy's time", 1.15,
           "frameworks:fused_large .*fp8", COPY),
    Target("F3", "A group norm and its activation in at most {}x a copy's time", 1.3,
           "frameworks:fused_channels (group_norm_silu|adain_snake) ", COPY),
    Target("F3", "The same with channels last in at most {}x a copy's time", 1.6,
           "frameworks:fused_channels group_norm_silu_last", COPY),
    Target("F4", "Fused stages on a few tokens as fast as `torch.compile`", 1, "frameworks:fused ",
           COMPILED),
    *ON_MODELS,
    Target("M1", "The backend {}x as fast as Inductor on DAC and SNAC", 1.25,
           "models:(dac|snac) .* batch 16", ("compiled",), BACKEND),
    Target("M3", "A patched Llama's prefill {}x as fast", 1.1, "models:llama .* batch",
           ("eager",), PATCHED),
    Target("M4", "A patched BigVGAN's training step {}x as fast", 2, "models:bigvgan .* training",
           ("eager",), PATCHED),
    Target("M5", "Snake and its backward pass in at most {}x a copy's time", 1.3,
           "frameworks:training snake ", COPY),
    Target("M5", "The same anti-aliased in at most {}x a copy's time", 3,
           "frameworks:training snake_antialiased", COPY),
)
# fmt: on
TARGETS = {"avx2": ON_CPU, "avx512": ON_CPU, "cuda": ON_GPU}


@dataclass(frozen=True)
class Verdict:
    target: Target
    case: Case
    ratio: float
    against: str

    @property
    def is_met(self) -> bool:
        limit = self.target.limit
        return self.ratio >= limit if self.target.is_speed_up else self.ratio <= limit

    def __str__(self) -> str:
        goal = f"{'>=' if self.target.is_speed_up else '<='} {self.target.limit:g}"
        return (
            f"{self.target.name:4}{self.case.backend:7}{self.case.title:58}{self.ratio:7.2f}  "
            f"{goal:8}{'met' if self.is_met else 'MISSED':8}{self.against}"
        )


def judge_each(target: Target, cases: list[Case]) -> Iterator[Verdict]:
    for case in cases:
        own, rival = case.find(target.own), case.find(*target.rivals)
        if own and rival and re.match(target.cases, f"{case.group} {case.title}"):
            against = rival.name
            if rival.worst_ulp is not None:
                against += f", {rival.worst_ulp:.2g} ULP to vecact's {own.worst_ulp:.2g}"
            ratio = rival.time / own.time if target.is_speed_up else own.time / rival.time
            yield Verdict(target, case, ratio, against)


def judge(target: Target, backend: str, cases: list[Case]) -> list[Verdict]:
    """Empty if the run lacks the target's cases, or its rival."""
    verdicts = list(judge_each(target, [case for case in cases if case.backend == backend]))
    if not target.is_mean or not verdicts:
        return verdicts
    verdicts.sort(key=lambda each: -each.ratio)
    worst = {(each.case.op, each.case.type): each.ratio for each in verdicts}
    # Noise in a subtracted time can leave a ratio that has no logarithm.
    mean = geometric_mean(worst.values()) if min(worst.values()) > 0 else 0
    return [Verdict(target, Case("geometric mean", backend=backend), mean, f"{len(worst)} cases")]


def report(cases: list[Case]) -> str:
    lines, verdicts = [], []
    for backend in sorted({case.backend for case in cases} & set(TARGETS)):
        for target in TARGETS[backend]:
            found = judge(target, backend, cases)
            goal = target.goal.format(target.limit)
            lines += [*map(str, found)] or [f"{target.name:4}{backend:7}not measured: {goal}"]
            verdicts += found
    missed = [str(each) for each in verdicts if not each.is_met]
    return "\n".join((*lines, "", f"{len(verdicts) - len(missed)} of {len(verdicts)} met", *missed))
