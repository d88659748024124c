"""The benchmark from end to end, in miniature. No test asserts a measured time."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import vecact

from .. import docs, results, verdicts
from ..frameworks import sweep
from ..frameworks.problem import Problem, Size
from ..results import PRECISE, Case, Contender
from ..timing import typical_seconds

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("VECACT_BUILD", ROOT / "build"))
needs_peers = pytest.mark.skipif("avx2" not in vecact.backends(), reason="the peers need AVX2")


def bench(flags, directory, build=BUILD):
    common = f"--build={build} --results={directory}/run.jsonl --rounds=3 --seconds=1e-5"
    command = [sys.executable, "-m", "bench", *common.split(), *flags.split()]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "flags",
    [
        "--op=all --type=all --shape=2x5x37,3x20:last --offset=1",
        "--op=all --shape=3x37 --backend=avx2",
        "--op=silu_and_mul,sum,max --packing=halves --threads=2 --shape=9x8001 --row_gap=3",
        "--op=gated --packing=interleaved --shape=9x81 --input_offset=1 --backend=scalar",
        "--op=snake,snake_affine,gelu --shape=2x13x60:8c --row_gap=1",
        "--op=snake_antialiased,snake_antialiased_step --shape=3x1,2x505,2x700:last",
    ],
)
def test_every_contender_is_right(flags, tmp_path):
    done = bench(f"kernels {flags}", tmp_path)
    if "skipped" in done.stdout:
        pytest.skip(done.stdout)
    assert done.returncode == 0, done.stderr
    for case in results.read(tmp_path / "run.jsonl"):
        share = case.find(PRECISE).share_of_bound
        assert share <= 1 and (share > 0 or not case.op.startswith(("gelu", "snake"))), case


@needs_peers
def test_a_peer_that_returns_zeros_is_caught(tmp_path):
    (tmp_path / "peers/avx2").mkdir(parents=True)
    shutil.copy(BUILD / "vecact_bench", tmp_path)
    shutil.copy(BUILD / "bench/libvecact_zeroing_peer.so", tmp_path / "peers/avx2")
    done = bench("kernels --op=sigmoid,snake --backend=avx2", tmp_path, build=tmp_path)
    assert done.returncode == 1
    assert [line.split()[0] for line in done.stdout.split("\n") if "WRONG" in line] == ["zeros"] * 2
    assert results.read(tmp_path / "run.jsonl") == []


@pytest.mark.parametrize("op", ["gelu", "softmax", "snake_antialiased_step"])
def test_a_framework_that_returns_zeros_is_caught(op):
    problem = Problem(Size(op, "bf16", 4, 4096), "cpu")
    assert problem.errors(problem.vecact("precise"))[1] <= 1 < problem.errors(problem.y.zero_)[1]


@pytest.mark.parametrize(
    "flag",
    ["op=gleu", "type=f8", "backend=sse", "shape=4x4:3c", "rounds=0", "threads=0", "beside=2"],
)
def test_a_bad_flag_is_named(flag, tmp_path):
    done = bench(f"kernels --op=gelu --{flag}", tmp_path)
    assert done.returncode != 0 and f"--{flag.split('=')[0]}" in done.stderr.split("bench:")[1]


def test_the_sweep_checks_its_results_and_judges_their_times(tmp_path):
    done = bench("frameworks:values,layouts verdicts --op=gelu_biased,sum --backend=auto", tmp_path)
    assert done.returncode == 0, done.stderr
    if "avx2" in vecact.backends():
        assert re.search(
            r"P2 .* sum f32 512x512 nan .*P3 .* sum f32 512x512 transposed", done.stdout, re.S
        )
    truth = torch.tensor([1.0, -2.0], dtype=torch.float64)
    assert sweep.share_of_bound(truth.float(), truth) == 0
    assert sweep.share_of_bound(torch.zeros(2), truth) > 1


def test_a_change_of_pace_leaves_the_ratios():
    # The machine slows by half within the middle round. Plain medians would give 1, 3 and 6.
    rounds = {"a": [1, 1, 1, 1.5, 1.5], "b": [2, 2, 3, 3, 3], "c": [4, 4, 6, 6, 6]}
    first, *others = typical_seconds(rounds).values()
    assert others == pytest.approx([2 * first, 4 * first])


def copy_of_the_tables(directory):
    shutil.copy(ROOT / "docs/models.md", directory)
    return Path(shutil.copy(ROOT / "docs/performance.md", directory))


@needs_peers
def test_a_run_reaches_the_verdicts_and_the_docs(tmp_path):
    (tmp_path / "images").mkdir()
    before = copy_of_the_tables(tmp_path).read_text()
    parts = "kernels:peers frameworks:f32,gated,calls verdicts docs"
    done = bench(f"{parts} --backend=avx2 --compile=none --docs={tmp_path}", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "C3  avx2   geometric mean" in done.stdout and "C5  avx2   not measured" in done.stdout

    snake = results.read(tmp_path / "run.jsonl")[0]
    polished = [each * 1e9 / 16384 for each in typical_seconds(snake.rounds).values()]
    assert [each.time for each in snake.contenders] == pytest.approx(polished, rel=1e-4)
    after = (tmp_path / "performance.md").read_text()
    assert f"| AVX2 | snake | {docs.cell(snake.find(PRECISE).time)} |" in after
    assert (
        len({text[text.index("## On a GPU") : text.index("## Goals")] for text in (before, after)})
        == 1
    )
    assert snake.cpu in after and snake.cpu in (tmp_path / "images/speed.svg").read_text()


def test_a_miss_is_reported_from_one_machine(tmp_path):
    def case(op, time, cpu="a CPU"):
        timed = [Contender(PRECISE, time, 1, 0.5), Contender("copy", 1.0)]
        return Case(
            op, "f32", contenders=timed, group="kernels:elementwise", backend="cuda", cpu=cpu
        )

    page = copy_of_the_tables(tmp_path)
    cases = [case("relu", 1.05), case("gelu", 1.06)]
    assert "1 of 2 met\nG1  cuda   gelu" in verdicts.report(cases)
    assert docs.write(cases, tmp_path) == ["copies", "misses"]
    assert "1.05x a copy's time | 2 | 1 | 1.06 | gelu f32 |" in page.read_text()
    with pytest.raises(ValueError, match="several machines"):
        docs.write([*cases, case("exp", 1.0, "another")], tmp_path)
