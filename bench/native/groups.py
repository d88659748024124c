"""The part `kernels`: which cases the native programs measure."""

import os
import subprocess
from functools import partial

from ..results import Case
from ..run import Groups, Run

# Deviations of inputs: out to 20 and beyond, with subnormal squares, and subnormal themselves.
UNUSUAL = {"wide": 10, "tiny": 1e-20, "subnormal": 3e-39}
ACTIVATIONS = "sigmoid,tanh,gelu,gelu_tanh,silu"
AWKWARD = "--op=relu,gelu,mish,snake,silu_and_mul,gelu_and_mul"


def beside_usual(deviation: float) -> list[str]:
    beside = f"--beside=deviation=2 --deviation={deviation}"
    return [
        f"--op=unary,gated,snake,softmax {beside}",
        f"--op=unary,gated,snake,softmax --type=bf16 --peers=false {beside}",
        f"--op=snake_antialiased --shape=4x4096 --peers=false {beside}",
    ]


# Each string has the flags of one command.
ON_CPU = {
    "peers": [f"--op=snake,{ACTIVATIONS},exp --rounds=81"],
    "all": ["--op=all"],
    "short": [f"--op={ACTIVATIONS} --shape=16 --rounds=81"],
    "large": [f"--op=snake,{ACTIVATIONS} --shape=33554432 --peers=false --rounds=5"],
    "layouts": [
        "--op=snake --shape=1024x16,128x128:last --beside=shape=4x4096 --peers=false --rounds=81",
        "--op=snake_antialiased --shape=4x4096,128x128:last,bigvgan --rounds=81",
    ],
    "threads": [
        "--op=gelu --shape=262144,65536 --threads=2 --beside=threads=1 --peers=false --rounds=81"
    ],
    **{kind: beside_usual(deviation) for kind, deviation in UNUSUAL.items()},
}


def on_512_mb(flags: str, cols: int, *, channels_last: bool = False) -> list[str]:
    commands = []
    for types, size in (("f32", 4), ("f16,bf16", 2)):
        rows = 2**29 // size // cols
        shape = f"{cols}x{rows}:last" if channels_last else f"{rows}x{cols}"
        commands.append(f"{flags} --type={types} --shape={shape} --rounds=3 --seconds=0.005")
    return commands


ON_GPU = {
    "elementwise": [
        *on_512_mb("--op=unary,binary,snake,snake_affine", 14336),
        *on_512_mb("--op=gated --packing=halves", 14336),
        *on_512_mb("--op=snake", 768, channels_last=True),
    ],
    "antialiased": [
        *on_512_mb("--op=snake_antialiased", 24064),
        *on_512_mb("--op=snake_antialiased", 376),
        *on_512_mb("--op=snake_antialiased", 768, channels_last=True),
    ],
    "reductions": on_512_mb("--op=softmax,sum,max,dot", 4096),
    "misaligned": [
        *on_512_mb(f"{AWKWARD} --row_gap=1", 3421),
        *on_512_mb(f"{AWKWARD} --input_offset=1", 14336),
    ],
    **{kind: on_512_mb(f"{AWKWARD} --deviation={each}", 14336) for kind, each in UNUSUAL.items()},
}


def launch(run: Run, program: str, flags: list[str]) -> None:
    options = run.options
    timing = {"rounds": options.rounds, "seconds": options.seconds}
    flags = flags + [f"--{name}={value}" for name, value in timing.items() if value]
    command = [options.build / program, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout or ():
            run.add(Case.from_json(line))
    if child.returncode != 0:
        run.add(Case(program, conditions=" ".join(flags), failed=f"exit status {child.returncode}"))


def measure(commands: list[str], run: Run) -> None:
    for flags in commands:
        if run.group == "kernels:threads" and len(os.sched_getaffinity(0)) < 2:
            run.add(Case("two threads", skipped="there is one core"))
        else:
            launch(run, "vecact_bench", [f"--backend={run.options.backend}", *flags.split()])


def gemm(run: Run) -> None:
    if (run.options.build / "vecact_gemm_bench").exists():
        launch(run, "vecact_gemm_bench", ["--rounds=15"])
    else:
        run.add(Case("gemm_snake", skipped="the build has no VECACT_CUTLASS_INCLUDE_DIR"))


def groups(run: Run) -> Groups:
    options = run.options
    if flags := ([f"--op={options.op}"] if options.op else []) + options.native_flags:
        return {"custom": partial(measure, [" ".join(flags)])}
    planned = ON_GPU if options.backend == "cuda" else ON_CPU
    found: Groups = {name: partial(measure, commands) for name, commands in planned.items()}
    return found | {"gemm": gemm} if options.backend == "cuda" else found
