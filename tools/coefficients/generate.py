"""Prints detail/math/coefficients.h. `make coefficients` runs this and formats it."""

import exponential_fits as exponential
import half_angle_fits as half_angle
import piecewise_fits as piecewise
import series_fits as series
import squaring_fits as squaring
from header import F32, F64
from minimax import Real

PREAMBLE = """\
// Written by tools/coefficients/generate.py, which says what each number means. Do not edit.
//
// "Fitted to" is a table's own error in exact arithmetic. docs/accuracy.md has the kernels' errors.
#pragma once

#include <vecact/detail/math/lanes.h>

#include <array>

namespace vecact::detail {
"""


def swish_tables(name: str, rate: Real) -> list[str]:
    return [
        exponential.swish_table(name, rate, F32, degree=5),
        exponential.swish_table(name, rate, F64, degree=11),
        squaring.fast_swish_table(name, rate),
    ]


def families() -> dict[str, list[str]]:
    return {
        "Exp2Table": [exponential.exp2_table("coarse")],
        "ExpTable": [exponential.exp_table(F32, degree=5), exponential.exp_table(F64, degree=11)],
        "SigmoidTable": [
            exponential.sigmoid_table(F32),
            exponential.sigmoid_table(F64),
            squaring.fast_sigmoid_table(),
        ],
        "SiluTable": swish_tables("SiluTable", 1),
        "SiluPiecesTable": [piecewise.swish_pieces_table("SiluPiecesTable", 1)],
        "GeluQuickTable": swish_tables("GeluQuickTable", exponential.QUICK_RATE),
        "GeluQuickPiecesTable": [
            piecewise.swish_pieces_table("GeluQuickPiecesTable", exponential.QUICK_RATE)
        ],
        "TanhTable": [
            series.tanh_table(F32, near_degree=1, wide_degree=6),
            series.tanh_table(F64, near_degree=5, wide_degree=14),
            squaring.fast_tanh_table(),
        ],
        "TanhHalvesTable": [half_angle.tanh_halves_table()],
        "TanhPiecesTable": [
            piecewise.tanh_pieces_table("precise", end=8.7, degree=4),
            piecewise.tanh_pieces_table("coarse", end=6.7, degree=3),
        ],
        "LogTable": [
            series.log_table(F32, "precise", degree=9),
            series.log_table(F64, "precise", degree=21),
            series.log_table(F32, "coarse", degree=7),
        ],
        "SoftplusTable": [
            series.softplus_table(F32, "precise", degree=9),
            series.softplus_table(F64, "precise", degree=21),
            series.softplus_table(F32, "coarse", degree=7),
        ],
        "MishTable": [exponential.mish_table(F32), exponential.mish_table(F64)],
        "GeluTable": [
            exponential.gelu_table(F32, exp_degree=5, ratio_degree=4),
            exponential.gelu_table(F64, exp_degree=11, ratio_degree=10),
            squaring.fast_gelu_table(),
        ],
        "GeluPiecesTable": [piecewise.gelu_pieces_table(limit=8)],
        "GeluTailTable": [exponential.gelu_tail_table(start=8)],
        "GeluTanhTable": [
            exponential.gelu_tanh_table(F32, degree=5, headroom=4, search=16),
            exponential.gelu_tanh_table(F64, degree=11, headroom=5, search=20000),
            squaring.fast_gelu_tanh_table(),
        ],
        "SnakeTable": [
            squaring.snake_table(F32, "precise", degree=3),
            squaring.snake_table(F64, "precise", degree=7),
            squaring.snake_table(F32, "fast", degree=2),
        ],
        "SineTable": [series.sine_table(F32, degree=4), series.sine_table(F64, degree=8)],
    }


def main() -> None:
    print(PREAMBLE)
    for name, tables in families().items():
        print(f"template <class Lane, Tier kTier> struct {name};\n")
        print("\n".join(tables))
    print("}  // namespace vecact::detail")


if __name__ == "__main__":
    main()
