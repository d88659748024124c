// A result depends on its inputs alone: not on length, position, alignment, stride, neighbours or
// threads.
//
// Each test draws its inputs from a pool whose results have been checked against the reference, and
// wants those same bits back, with every other byte of the output array untouched.
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "support/backend_fixture.h"
#include "support/executors.h"
#include "support/view.h"

namespace vecact::test {
namespace {

constexpr std::size_t kPoolSize = 1009;  // A prime, so that each value meets each lane.

struct Kernel {
  const Op& op;
  Type type;
  Type y_type;
  vecact_context context;
  Inputs pool;
  Bits results;

  /// Picks from `values` by position. Where one input repeats a row, all do.
  static auto picker(const Bits& values, std::int64_t cols, bool repeats) {
    return [&values, cols, repeats](std::int64_t row, std::int64_t col) {
      return values[static_cast<std::size_t>((repeats ? 0 : row * cols) + col) % kPoolSize];
    };
  }

  /// Runs from x to y, or in place on x if there is no y. A second input lies otherwise than x.
  void check(const View& x, const View* y) const {
    const bool repeats = x.stride == 0 || op.is_biased;
    const View other = {x.rows, x.cols, repeats ? 0 : x.cols, 2 * x.offset};
    const View& out = y != nullptr ? *y : x;
    Arrays arrays = {type.code, x.rows, x.cols, {}, {}, nullptr, out.stride, &context};
    std::vector<Buffer> buffers;
    for (std::size_t i = 0; i < op.inputs; ++i) {
      const View& view = i == 1 ? other : x;
      buffers.emplace_back(context.backend, type,
                           view.fill(type, picker(pool[i], x.cols, repeats)));
      arrays.in[i] = buffers.back().at(view.offset);
      arrays.in_stride[i] = view.stride;
    }
    if (y != nullptr) buffers.emplace_back(context.backend, y_type, y->blank(y_type));
    const Buffer& output = y != nullptr ? buffers.back() : buffers.front();
    arrays.y = output.at(out.offset);
    ASSERT_OK(op.call(arrays));
    const Type& marks = y != nullptr ? y_type : type;
    ASSERT_TRUE(same_bits(y_type, output.read(), out.fill(marks, picker(results, x.cols, repeats))))
        << "x: " << x << "; y: " << out << (y == nullptr ? ", in place" : "");
  }

  void check(const View& x, const View& y) const {
    if (!::testing::Test::HasFatalFailure()) check(x, &y);
  }
  void check_in_place(const View& x) const {
    if (!::testing::Test::HasFatalFailure() && y_type.size == type.size) check(x, nullptr);
  }

  /// x has rows of 2 * cols.
  void check_packed(vecact_packing packing, const View& x, const View& y) const {
    const auto element = [&](std::int64_t row, std::int64_t col) {
      const bool halves = packing == VECACT_HALVES;
      const Bits& values = pool[static_cast<std::size_t>(halves ? col / y.cols : col % 2)];
      return picker(values, y.cols, x.stride == 0)(row, halves ? col % y.cols : col / 2);
    };
    const Buffer input(context.backend, type, x.fill(type, element));
    const Buffer output(context.backend, type, y.blank(type));
    ASSERT_OK(op.packed(packing,
                        {type.code,
                         y.rows,
                         y.cols,
                         {input.at(x.offset)},
                         {x.stride},
                         output.at(y.offset),
                         y.stride,
                         &context},
                        op.scalars));
    ASSERT_TRUE(
        same_bits(type, output.read(), y.fill(type, picker(results, y.cols, x.stride == 0))))
        << "packing " << packing << "; x: " << x << "; y: " << y;
  }
};

/// Ops share their loops, so the slow tests take one of each kind.
bool is_one_of_a_kind(const Op& op) {
  static const std::set<std::string> kNames = {"sigmoid",      "gelu",      "gelu_tanh",   "snake",
                                               "clamp_biased", "lerp_each", "silu_and_mul"};
  return op.output_type != nullptr || kNames.count(op.name) != 0;
}

class Shapes : public BackendTest {
 protected:
  using Body = std::function<void(const Kernel&)>;

  static void for_each(const Body& body, const std::function<bool(const Op&)>& wanted = nullptr) {
    for_each_kernel([&](const Op& op, const Variant& variant) {
      if (wanted && !wanted(op)) return;
      const Inputs pool = mixed_inputs(variant.type, kPoolSize);
      const Kernel kernel = {op,   variant.type,          op.output(variant.type), context(variant),
                             pool, run(op, variant, pool)};
      ASSERT_TRUE(within_bound(worst_error(op, variant, pool, kernel.results)));
      body(kernel);
    });
  }
  static void for_one_of_each_kind(const Body& body) { for_each(body, is_one_of_a_kind); }

  /// For arrays too large to compare whole: the start, the end and stretches between.
  static void check_samples(const Kernel& kernel, const Buffer& y, std::int64_t first,
                            std::int64_t n) {
    constexpr std::int64_t kStretch = 5000;
    for (std::int64_t part = 0; part <= 8; ++part) {
      const std::int64_t start = (n - kStretch) * part / 8;
      Bits expected;
      for (std::int64_t i = start; i < start + kStretch; ++i) {
        expected.push_back(kernel.results[static_cast<std::size_t>(i) % kPoolSize]);
      }
      ASSERT_TRUE(same_bits(kernel.y_type, y.read(first + start, kStretch), expected)) << start;
    }
  }

  /// One row of the pool's repetitions, to an output that is off by `offset` elements.
  static void check_long_row(const Kernel& kernel, std::int64_t n, std::int64_t offset) {
    Buffer y(backend(), kernel.y_type, static_cast<std::size_t>(n + 2));
    const Bits mark = {canary(kernel.y_type)};
    y.tile(mark);
    Arrays arrays = {kernel.type.code, 1, n, {}, {}, y.at(offset), 0, &kernel.context};
    std::vector<Buffer> inputs;
    for (std::size_t i = 0; i < kernel.op.inputs; ++i) {
      inputs.emplace_back(backend(), kernel.type, static_cast<std::size_t>(n)).tile(kernel.pool[i]);
      arrays.in[i] = inputs.back().at();
    }
    ASSERT_OK(kernel.op.call(arrays));
    check_samples(kernel, y, offset, n);
    EXPECT_EQ(y.read(offset == 0 ? n + 1 : 0, 1), mark);
    EXPECT_EQ(y.read(n + offset, 1), mark);
  }
};

View flat(std::int64_t n, std::int64_t offset = 0) { return {1, n, 0, offset}; }

// A GPU has one kernel for aligned calls, and in 16 bits another for those from this size on.
constexpr std::int64_t kLargeOnAGpu = (1 << 19) + 8;

TEST_P(Shapes, EveryLength) {
  std::vector<std::int64_t> lengths = {128, 200, 512, 1023, 1024, 1025};
  for (std::int64_t n = 0; n <= 70; ++n) lengths.push_back(n);
  for_each([&](const Kernel& kernel) {
    // Each call on a GPU takes several allocations.
    const bool is_brief = backend() == VECACT_BACKEND_CUDA && !is_one_of_a_kind(kernel.op);
    for (std::size_t i = 0; i < lengths.size(); i += is_brief ? 23 : 1) {
      kernel.check(flat(lengths[i]), flat(lengths[i]));
      kernel.check_in_place(flat(lengths[i]));
    }
    kernel.check({3, 1500, 1512, 8}, {3, 1500, 1504, 0});
    if (backend() == VECACT_BACKEND_CUDA && kernel.type.size == 2)
      check_long_row(kernel, kLargeOnAGpu, 0);
  });
}

TEST_P(Shapes, EveryMisalignment) {
  for_one_of_each_kind([](const Kernel& kernel) {
    // The widest access is a CPU's 64 bytes or a GPU's 16.
    const auto period =
        static_cast<std::int64_t>((backend() == VECACT_BACKEND_CUDA ? 16 : 64) / kernel.type.size);
    for (std::int64_t y_offset = 0; y_offset < period; ++y_offset) {
      for (std::int64_t x_offset = 0; x_offset < period; ++x_offset) {
        kernel.check(flat(83, x_offset), flat(83, y_offset));
      }
      for (const std::int64_t n : {3, 1100}) {
        kernel.check(flat(n, 1), flat(n, y_offset));
        kernel.check_in_place(flat(n, y_offset));
      }
    }
  });
}

TEST_P(Shapes, StridedRows) {
  for_one_of_each_kind([](const Kernel& kernel) {
    for (const std::int64_t cols : {0, 1, 3, 8, 16, 17, 86, 1027}) {
      for (const std::int64_t rows : {0, 2, 9}) {
        const View dense = {rows, cols, cols, 0};
        const View padded = {rows, cols, cols + 3, 1};
        const View aligned = {rows, cols, (cols + 64) / 64 * 64, 0};
        for (const View& y : {dense, padded, aligned}) {
          for (const View& x : {dense, padded, aligned, View{rows, cols, 0, 2}}) kernel.check(x, y);
          kernel.check_in_place(y);
        }
      }
    }
  });
}

// A CPU lays them end to end, in several pieces.
TEST_P(Shapes, ManyShortRows) {
  for_one_of_each_kind([](const Kernel& kernel) {
    for (const std::int64_t cols : {1, 2, 7, 31, 63}) {
      const std::int64_t rows = 4001 / cols;
      const View dense = {rows, cols, cols, 1};
      const View padded = {rows, cols, cols + 3, 0};
      for (const View& y : {dense, padded}) {
        for (const View& x : {dense, padded, View{rows, cols, 0, 2}}) kernel.check(x, y);
        kernel.check_in_place(y);
        for (const vecact_packing packing : {VECACT_HALVES, VECACT_INTERLEAVED}) {
          if (kernel.op.is_gated())
            kernel.check_packed(packing, {rows, 2 * cols, 2 * cols + 1, 0}, y);
        }
      }
    }
  });
}

TEST_P(Shapes, GateAndUpInOneTensor) {
  const auto body = [](const Kernel& kernel) {
    for (const vecact_packing packing : {VECACT_HALVES, VECACT_INTERLEAVED}) {
      for (const std::int64_t d : {1, 3, 8, 13, 16, 65, 1408, 3420}) {
        kernel.check_packed(packing, {3, 2 * d, 2 * d, 0}, {3, d, d, 0});
        kernel.check_packed(packing, {3, 2 * d, 2 * d + 5, 3}, {3, d, d + 2, 1});
      }
      kernel.check_packed(packing, {2, 70, 0, 0}, {2, 35, 35, 0});
      if (backend() == VECACT_BACKEND_CUDA && kernel.type.size == 2) {
        kernel.check_packed(packing, {37, 28672, 28672, 0}, {37, 14336, 14336, 0});
      }
    }
  };
  for_each(body, &Op::is_gated);
}

TEST_P(Shapes, MoreRowsThanAGridHas) {
  for_one_of_each_kind([](const Kernel& kernel) {
    kernel.check({66000, 2, 3, 0}, {66000, 2, 4, 1});
  });
}

// A CPU writes an output of this size past its caches.
TEST_P(Shapes, LargerThanTheCaches) {
  for_one_of_each_kind([](const Kernel& kernel) {
    check_long_row(kernel,
                   static_cast<std::int64_t>((std::size_t{17} << 20) / kernel.y_type.size + 5), 1);
  });
}

TEST_P(Shapes, AnyNumberOfThreads) {
  for_one_of_each_kind([](const Kernel& alone) {
    CountingExecutor executor(3);
    Kernel kernel = alone;
    kernel.context.executor = executor.get();
    kernel.check(flat(100003, 1), flat(100003));
    kernel.check_in_place({2, 50001, 50003, 1});
    kernel.check({1001, 100, 101, 0}, {1001, 100, 100, 0});
    kernel.check({33001, 3, 4, 0}, {33001, 3, 5, 0});
    if (kernel.op.is_gated()) {
      kernel.check_packed(VECACT_INTERLEAVED, {2, 100002, 100004, 0}, {2, 50001, 50001, 0});
    }
    EXPECT_EQ(executor.calls() == 0, backend() == VECACT_BACKEND_CUDA);
  });
}

// Untouched host pages cost nothing, so this needs little memory on a CPU.
TEST_P(Shapes, StridesPast32Bits) {
  for_one_of_each_kind([](const Kernel& kernel) {
    if (kernel.type.code != VECACT_F16 || !kernel.op.is_unary()) return;
    constexpr std::int64_t kStride = (std::int64_t{1} << 30) + 7;
    Buffer data(backend(), kernel.type, 2 * kStride + kPoolSize);
    for (std::int64_t row = 0; row < 3; ++row) data.write(kernel.pool[0], row * kStride);
    ASSERT_OK(kernel.op.call(
        {VECACT_F16, 3, kPoolSize, {data.at()}, {kStride}, data.at(), kStride, &kernel.context}));
    EXPECT_TRUE(same_bits(kHalf, data.read(2 * kStride, kPoolSize), kernel.results));
  });
}

TEST_P(Shapes, LengthsPast32Bits) {
  if (!FLAGS_huge) GTEST_SKIP() << "needs --huge";
  for_one_of_each_kind([](const Kernel& kernel) {
    if (kernel.type.code != VECACT_BF16 || !kernel.op.is_unary()) return;
    constexpr std::int64_t kLength = (std::int64_t{1} << 31) + 12345;
    Buffer data(backend(), kernel.type, kLength);
    data.tile(kernel.pool[0]);
    ASSERT_OK(kernel.op.flat(VECACT_BF16, kLength, data.at(), data.at(), &kernel.context));
    check_samples(kernel, data, 0, kLength);
  });
}

TEST_P(Shapes, GatedRowsPast32Bits) {
  if (!FLAGS_huge) GTEST_SKIP() << "needs --huge";
  constexpr std::int64_t kRows = 62000;
  constexpr std::int64_t kD = 17408;
  const vecact_context pinned = context(kVariants[4]);
  Buffer x(backend(), kBrainFloat, kRows * 2 * kD);
  const Buffer y(backend(), kBrainFloat, (kRows + 1) * kD);
  x.tile(mixed_values(kBrainFloat, kPoolSize));
  for (const vecact_packing packing : {VECACT_HALVES, VECACT_INTERLEAVED}) {
    ASSERT_OK(vecact_silu_and_mul_packed(VECACT_BF16, packing, kRows, kD, x.at(), 2 * kD, y.at(),
                                         kD, &pinned));
    ASSERT_OK(vecact_silu_and_mul_packed(VECACT_BF16, packing, 1, kD, x.at((kRows - 1) * 2 * kD), 0,
                                         y.at(kRows * kD), 0, &pinned));
    EXPECT_TRUE(same_bits(kBrainFloat, y.read((kRows - 1) * kD, kD), y.read(kRows * kD, kD)));
  }
}

VECACT_ON_BACKENDS(Shapes, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
