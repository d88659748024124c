// The arrays of an elementwise op, and windows into them.
#pragma once

#include <vecact/detail/arrays.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/kernel_table.h"

namespace vecact {

/// It has `width` elements for each of the output's.
struct Operand {
  [[nodiscard]] detail::Array array(Shape shape) const {
    return {data, {shape.rows, shape.cols * width}, stride, element_size};
  }
  [[nodiscard]] bool is_dense(Shape shape) const { return stride == shape.cols * width; }
  [[nodiscard]] std::int64_t row_bytes(Shape shape) const {
    return shape.cols * width * element_size;
  }
  [[nodiscard]] const char* at(std::int64_t row, std::int64_t col) const {
    return static_cast<const char*>(data) + (row * stride + col * width) * element_size;
  }

  const void* data;
  std::int64_t stride;
  std::int64_t element_size;
  std::int64_t width = 1;
};

/// The output, then the inputs. One that the op lacks is null, with elements of size 0.
using Operands = std::array<Operand, 4>;

/// The part of a call that has `shape` and starts at the given row and column.
inline Args window(const Args& args, const Operands& operands, std::int64_t row, std::int64_t col,
                   Shape shape) {
  Args part = args;
  part.shape = shape;
  part.y.data = const_cast<char*>(operands[0].at(row, col));
  for (std::size_t i = 0; i < part.in.size(); ++i) part.in[i].data = operands[i + 1].at(row, col);
  return part;
}

}  // namespace vecact
