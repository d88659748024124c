// What a backend offers the C ABI: kernels whose arguments have already been checked.
#ifndef VECACT_SRC_KERNEL_TABLE_H_
#define VECACT_SRC_KERNEL_TABLE_H_

#include <vecact/detail/lanes.h>
#include <vecact/types.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace vecact {

using detail::Tier;

struct Shape {
  std::int64_t rows;
  std::int64_t cols;
};

struct Input {
  const void* data;
  std::int64_t stride;
};

struct Output {
  void* data;
  std::int64_t stride;
};

/// The arguments of every elementwise kernel.
struct MapArgs {
  Shape shape;
  Input x;
  Output y;
  CUstream_st* stream;
};

inline bool is_dense(const MapArgs& call) {
  return call.x.stride == call.shape.cols && call.y.stride == call.shape.cols;
}

/// Makes one long row of rows that have no gaps between them, since kernels are fastest on that.
inline void join_dense_rows(MapArgs& call) {
  if (call.shape.rows > 1 && is_dense(call)) call.shape = {1, call.shape.rows * call.shape.cols};
}

/// Each form of Snake reads the fields that it names.
struct SnakeArgs {
  MapArgs map;
  double uniform_a;       // uniform
  double uniform_g;       // uniform
  Input alpha;            // per_element
  const void* a;          // per_row, per_column
  const void* g;          // per_row, per_column
  std::int64_t channels;  // per_row: row r belongs to channel r % channels.
};

/// An op has one kernel per element type, and a second for f32. The first four follow vecact_type.
enum Variant : std::size_t { kF32Precise, kF64, kF16, kBf16, kF32Fast, kVariantCount };

template <class Args>
using Variants = std::array<vecact_status (*)(const Args&), kVariantCount>;

/// Instantiates Kernel::run<element type, tier> for every variant.
template <class Args, class Kernel>
constexpr Variants<Args> make_variants() {
  return {&Kernel::template run<float, Tier::precise>, &Kernel::template run<double, Tier::precise>,
          &Kernel::template run<f16, Tier::f16>, &Kernel::template run<bf16, Tier::bf16>,
          &Kernel::template run<float, Tier::fast>};
}

enum UnaryOp : std::size_t {
#define VECACT_UNARY_OP(name, Formula) k##Formula,
#include <vecact/op_list.h>
  kUnaryOpCount
};

enum SnakeForm : std::size_t { kUniform, kPerElement, kPerRow, kPerColumn, kSnakeFormCount };

// One table per family, so that each family compiles on its own.
using UnaryKernels = std::array<Variants<MapArgs>, kUnaryOpCount>;
using SnakeKernels = std::array<Variants<SnakeArgs>, kSnakeFormCount>;

struct KernelTable {
  vecact_backend backend;
  const UnaryKernels* unary;
  const SnakeKernels* snake;
};

// Declares a backend's tables in its namespace. Only the backends in the build define them.
#define VECACT_DECLARE_KERNELS(name, code)                                        \
  namespace name {                                                                \
  extern const UnaryKernels kUnaryKernels;                                        \
  extern const SnakeKernels kSnakeKernels;                                        \
  inline constexpr KernelTable kKernels = {code, &kUnaryKernels, &kSnakeKernels}; \
  }
VECACT_DECLARE_KERNELS(scalar, VECACT_BACKEND_SCALAR)
VECACT_DECLARE_KERNELS(avx2, VECACT_BACKEND_AVX2)
VECACT_DECLARE_KERNELS(avx512, VECACT_BACKEND_AVX512)
VECACT_DECLARE_KERNELS(neon, VECACT_BACKEND_NEON)
VECACT_DECLARE_KERNELS(cuda, VECACT_BACKEND_CUDA)
#undef VECACT_DECLARE_KERNELS

}  // namespace vecact

#endif  // VECACT_SRC_KERNEL_TABLE_H_
