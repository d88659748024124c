"""Prints include/vecact/detail/coefficients.h. `make coefficients` runs this and formats it."""

import exponential_fits as exponential
import piecewise_fits as piecewise
import squaring_fits as squaring
from header import F32, F64

PREAMBLE = """\
// Written by tools/coefficients/generate.py, which says what each number means. Do not edit.
//
// "Fitted to" is a table's own error in exact arithmetic. docs/accuracy.md has the kernels' errors.
#ifndef VECACT_DETAIL_COEFFICIENTS_H_
#define VECACT_DETAIL_COEFFICIENTS_H_

#include <vecact/detail/lanes.h>

#include <array>

namespace vecact::detail {
"""

POSTAMBLE = """\
}  // namespace vecact::detail

#endif  // VECACT_DETAIL_COEFFICIENTS_H_"""


def families() -> dict[str, list[str]]:
    return {
        "Exp2Table": [exponential.exp2_table("f16")],
        "SigmoidTable": [
            exponential.sigmoid_table(F32, degree=5),
            exponential.sigmoid_table(F64, degree=11),
            squaring.fast_sigmoid_table(),
        ],
        "GeluTable": [
            exponential.gelu_table(F32, exp_degree=5, ratio_degree=4),
            exponential.gelu_table(F64, exp_degree=11, ratio_degree=10),
            squaring.fast_gelu_table(),
            exponential.gelu_16_bit_table("f16", limit=6, degree=7, headroom=0),
            exponential.gelu_16_bit_table("bf16", limit=13.2, degree=9, headroom=4),
        ],
        "GeluPiecesTable": [piecewise.gelu_pieces_table()],
        "GeluTanhTable": [
            exponential.gelu_tanh_table(F32, degree=5, headroom=4, search=16),
            exponential.gelu_tanh_table(F64, degree=11, headroom=5, search=20000),
            squaring.fast_gelu_tanh_table(),
            exponential.gelu_tanh_16_bit_table("f16", headroom=0),
            exponential.gelu_tanh_16_bit_table("bf16", headroom=4),
        ],
        "SnakeTable": [
            squaring.snake_table(F32, "precise", degree=3),
            squaring.snake_table(F64, "precise", degree=7),
            squaring.snake_table(F32, "fast", degree=2),
        ],
    }


def main() -> None:
    print(PREAMBLE)
    for name, tables in families().items():
        print(f"template <class Lane, Tier kTier> struct {name};\n")
        print("\n".join(tables))
    print(POSTAMBLE)


if __name__ == "__main__":
    main()
