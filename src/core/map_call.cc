#include "core/map_call.h"

#include <algorithm>
#include <cstdint>

#include "core/packed_rows.h"

namespace vecact {
namespace {

/// Beside dense arrays, a bias or another row that repeats costs almost nothing to lay out.
bool repays_joining(Shape shape, const Operands& operands) {
  const auto is_dense = [&](const Operand& each) {
    return each.element_size == 0 || each.is_dense(shape);
  };
  const auto is_free = [&](const Operand& each) { return is_dense(each) || each.stride == 0; };
  if (std::all_of(operands.begin(), operands.end(), is_dense)) return false;
  return repays_packing(shape) ||
         (has_many_short_rows(shape) && std::all_of(operands.begin(), operands.end(), is_free));
}

void run_joined(Kernel kernel, const Args& args, const Operands& operands) {
  PackedRows(args, operands).for_each([&](std::int64_t /*row*/, Args piece) {
    piece.shape = {1, piece.shape.rows * piece.shape.cols};
    kernel(piece);
  });
}

}  // namespace

void run_in_parts(Kernel kernel, const Args& args, const Operands& operands, std::int64_t tasks) {
  for_each_window(*args.context, tasks, args.shape,
                  [&](std::int64_t row, std::int64_t col, Shape shape) {
                    const Args part = window(args, operands, row, col, shape);
                    if (repays_joining(shape, operands)) return run_joined(kernel, part, operands);
                    kernel(part);
                  });
}

}  // namespace vecact
