// The arguments of a kernel, once they have been checked.
#pragma once

#include <vecact/c_api.h>

#include <array>
#include <cstdint>

namespace vecact::detail {

struct Shape {
  std::int64_t rows;
  std::int64_t cols;
};

struct Input {
  /// The same rows from the given row and column on, if their elements are T.
  template <class T>
  [[nodiscard]] Input from(std::int64_t row, std::int64_t col) const {
    return {static_cast<const T*>(data) + row * stride + col, stride};
  }

  const void* data;
  std::int64_t stride;
};

struct Output {
  template <class T>
  [[nodiscard]] Output from(std::int64_t row, std::int64_t col) const {
    return {static_cast<T*>(data) + row * stride + col, stride};
  }

  void* data;
  std::int64_t stride;
};

using Scalars = std::array<double, 3>;

/// Whether a CPU writes the output past its caches, and how it then walks through memory.
/// `in_pieces` is page by page, for a caller that makes many calls and fences them all at its end.
enum class Streaming : std::uint8_t { none, page_by_page, across_pages, in_pieces };

/// Each family of kernels says what its inputs are.
struct Args {
  Shape shape;
  std::array<Input, 3> in;
  Output y;
  /// Already rounded to the parameter type.
  Scalars scalars;
  Streaming streaming;
  /// Sums of a 16-bit type: the results are float.
  bool has_float_results;
  /// Null asks a CUDA kernel to load itself and launch nothing.
  const vecact_context* context;
};

/// Whether neither the first input nor the output has gaps between its rows.
inline bool is_dense(const Args& args) {
  return args.in[0].stride == args.shape.cols && args.y.stride == args.shape.cols;
}

}  // namespace vecact::detail
