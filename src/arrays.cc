#include "arrays.h"

#include <cstdint>

namespace vecact {
namespace {

bool row_touches(const Array& input, std::int64_t row, const Array& output) {
  const std::uintptr_t begin =
      input.begin() + static_cast<std::uintptr_t>(row * input.stride_bytes());
  const std::uintptr_t end = begin + static_cast<std::uintptr_t>(input.row_bytes());
  if (end <= output.begin() || output.end() <= begin) return false;
  if (begin <= output.begin() || output.shape.rows == 1) return true;
  // The row starts inside the output's extent: it must fit in the gap between two output rows.
  const std::int64_t offset =
      static_cast<std::int64_t>(begin - output.begin()) % output.stride_bytes();
  return offset < output.row_bytes() || input.row_bytes() > output.stride_bytes() - offset;
}

}  // namespace

bool rows_collide(Array input, Array output) {
  if (input.stride_bytes() == 0) return row_touches(input, 0, output);
  const std::int64_t last = input.shape.rows - 1;
  if (input.stride_bytes() == output.stride_bytes() && input.shape.rows == output.shape.rows) {
    // Whether two rows meet depends only on the difference of their indices, and between them the
    // first and the last row see every difference.
    return row_touches(input, 0, output) || row_touches(input, last, output);
  }
  for (std::int64_t row = 0; row <= last; ++row) {
    if (row_touches(input, row, output)) return true;
  }
  return false;
}

}  // namespace vecact
