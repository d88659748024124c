// A result depends on its input alone: not on length, position, alignment, stride or neighbours.
//
// Each test draws its inputs from a pool whose results have been checked against the reference, and
// wants those same bits back, with every other byte of the output array untouched.
#include <cstdint>
#include <functional>
#include <vector>

#include "backend_fixture.h"
#include "view.h"

namespace vecact::test {
namespace {

constexpr std::size_t kPoolSize = 1009;  // A prime, so that each value meets each lane.

struct Kernel {
  const Op& op;
  Type type;
  vecact_context context;
  Bits pool;
  Bits results;

  /// Runs from x to y, or in place on x if there is no y.
  void check(const View& x, const View* y) const {
    const auto from = [&](const Bits& values) {
      return
          [&](std::int64_t row, std::int64_t col) { return values[x.index(row, col) % kPoolSize]; };
    };
    const View& out = y != nullptr ? *y : x;
    const Buffer input(context.backend, type, x.fill(type, from(pool)));
    const Buffer separate(context.backend, type, y != nullptr ? y->blank(type) : Bits());
    const Buffer& output = y != nullptr ? separate : input;
    if (x.rows == 1) {
      ASSERT_OK(op.flat(type.code, x.cols, input.at(x.offset), output.at(out.offset), &context));
    } else {
      ASSERT_OK(op.rows(type.code, x.rows, x.cols, input.at(x.offset), x.stride,
                        output.at(out.offset), out.stride, &context));
    }
    ASSERT_TRUE(same_bits(type, output.read(), out.fill(type, from(results))))
        << "x: " << x << "; y: " << out << (y == nullptr ? ", in place" : "");
  }

  void check(const View& x, const View& y) const {
    if (!::testing::Test::HasFatalFailure()) check(x, &y);
  }
  void check_in_place(const View& x) const {
    if (!::testing::Test::HasFatalFailure()) check(x, nullptr);
  }
};

class Shapes : public BackendTest {
 protected:
  static void for_each(const std::function<void(const Kernel&)>& body) {
    for_each_kernel([&](const Op& op, const Variant& variant) {
      const Bits pool = mixed_values(variant.type, kPoolSize);
      const Kernel kernel = {op, variant.type, context(variant), pool, run(op, variant, pool)};
      ASSERT_TRUE(within_bound(worst_error(op, variant, pool, kernel.results)));
      body(kernel);
    });
  }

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
      ASSERT_TRUE(same_bits(kernel.type, y.read(first + start, kStretch), expected)) << start;
    }
  }
};

View flat(std::int64_t n, std::int64_t offset = 0) { return {1, n, 0, offset}; }

TEST_P(Shapes, EveryLength) {
  std::vector<std::int64_t> lengths = {128, 200, 512, 1023, 1024, 1025, 100003};
  for (std::int64_t n = 0; n <= 70; ++n) lengths.push_back(n);
  for_each([&](const Kernel& kernel) {
    for (const std::int64_t n : lengths) {
      kernel.check(flat(n), flat(n));
      kernel.check_in_place(flat(n));
    }
  });
}

TEST_P(Shapes, EveryMisalignment) {
  for_each([](const Kernel& kernel) {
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
  for_each([](const Kernel& kernel) {
    for (const std::int64_t rows : {0, 2, 9}) {
      for (const std::int64_t cols : {0, 1, 3, 8, 16, 17, 86, 1027}) {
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

TEST_P(Shapes, MoreRowsThanAGridHas) {
  for_each([](const Kernel& kernel) { kernel.check({66000, 2, 3, 0}, {66000, 2, 4, 1}); });
}

// A CPU writes an output of this size past its caches.
TEST_P(Shapes, LargerThanTheCaches) {
  for_each([](const Kernel& kernel) {
    const auto n = static_cast<std::int64_t>((std::size_t{17} << 20) / kernel.type.size + 5);
    Buffer x(backend(), kernel.type, static_cast<std::size_t>(n));
    Buffer y(backend(), kernel.type, static_cast<std::size_t>(n + 2));
    const Bits mark = {canary(kernel.type)};
    x.tile(kernel.pool);
    y.tile(mark);
    ASSERT_OK(kernel.op.flat(kernel.type.code, n, x.at(), y.at(1), &kernel.context));
    check_samples(kernel, y, 1, n);
    EXPECT_EQ(y.read(0, 1), mark);
    EXPECT_EQ(y.read(n + 1, 1), mark);
  });
}

// Untouched host pages cost nothing, so this needs little memory on a CPU.
TEST_P(Shapes, StridesPast32Bits) {
  for_each([](const Kernel& kernel) {
    if (kernel.type.code != VECACT_F16) return;
    constexpr std::int64_t kStride = (std::int64_t{1} << 30) + 7;
    Buffer data(backend(), kernel.type, 2 * kStride + kPoolSize);
    for (std::int64_t row = 0; row < 3; ++row) data.write(kernel.pool, row * kStride);
    ASSERT_OK(kernel.op.rows(VECACT_F16, 3, kPoolSize, data.at(), kStride, data.at(), kStride,
                             &kernel.context));
    EXPECT_TRUE(same_bits(kHalf, data.read(2 * kStride, kPoolSize), kernel.results));
  });
}

TEST_P(Shapes, LengthsPast32Bits) {
  if (!FLAGS_huge) GTEST_SKIP() << "needs --huge";
  for_each([](const Kernel& kernel) {
    if (kernel.type.code != VECACT_BF16) return;
    constexpr std::int64_t kLength = (std::int64_t{1} << 31) + 12345;
    Buffer data(backend(), kernel.type, kLength);
    data.tile(kernel.pool);
    ASSERT_OK(kernel.op.flat(VECACT_BF16, kLength, data.at(), data.at(), &kernel.context));
    check_samples(kernel, data, 0, kLength);
  });
}

VECACT_ON_BACKENDS(Shapes, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
