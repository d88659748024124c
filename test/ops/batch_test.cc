// A batch gives the bits of its items, whatever lies between them, and a column those of a row.
#include <vecact/vecact.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "api/request.h"
#include "support/executors.h"
#include "support/tensor.h"

namespace vecact::test {
namespace {

/// [batch, rows, cols] with `gap` elements after each row, and three times that after each item.
struct Spread {
  [[nodiscard]] std::int64_t stride() const { return cols + gap; }
  [[nodiscard]] std::int64_t batch_stride() const { return rows * stride() + 3 * gap; }

  /// Element (item, row, col) is bits[item][row][col], or bits[item][col][row] if `is_turned`.
  [[nodiscard]] Bits place(const Type& type, const Bits& bits, bool is_turned = false) const {
    Bits memory(static_cast<std::size_t>(batch * batch_stride()), canary(type));
    for (std::int64_t i = 0; i < batch * rows * cols; ++i) {
      const std::int64_t row = is_turned ? i % rows : i / cols % rows;
      const std::int64_t col = is_turned ? i / rows % cols : i % cols;
      memory[static_cast<std::size_t>(i / rows / cols * batch_stride() + row * stride() + col)] =
          bits[static_cast<std::size_t>(i)];
    }
    return memory;
  }

  [[nodiscard]] Bits blank(const Type& type) const {
    Bits memory(static_cast<std::size_t>(batch * batch_stride()), canary(type));
    return memory;
  }

  std::int64_t batch, rows, cols, gap;
};

/// Lines of `length`, some of which are masked, far from 0, or not finite.
Bits lines_of(const Type& type, std::int64_t lines, std::int64_t length) {
  const auto size = static_cast<std::size_t>(length);
  std::vector<double> x = normal_samples(static_cast<std::size_t>(lines) * size, 5, size);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::size_t line = i / size;
    if (line % 7 == 1) x[i] -= 3000;
    if (line % 7 == 2 && i % size < size / 2) x[i] = -HUGE_VAL;
    if (line % 7 == 3 && i % size == line % size) x[i] += 60;
    if (line % 29 == 4 && i % size == size - 1) x[i] = line % 2 == 0 ? std::nan("") : HUGE_VAL;
  }
  return encode_all(type, x);
}

struct Lines {
  std::int64_t batch, count, length;
};

constexpr std::array<Lines, 12> kLines = {{{3, 5, 1},
                                           {2, 37, 3},
                                           {2, 70, 8},
                                           {1, 33, 17},
                                           {3, 9, 32},
                                           {2, 65, 100},
                                           {1, 1100, 70},
                                           {2, 19, 513},
                                           {40, 16, 130},
                                           {2, 11, 4097},
                                           {1, 3, 33001},
                                           {1, 17, 9000}}};

class Batches : public BackendTest {
 protected:
  /// Calls check(variant, lines, axis, how they lie, context).
  template <class Check>
  static void for_each_case(const Check& check) {
    for_each_variant([&](const Variant& variant) {
      for (const Lines& lines : kLines) {
        SCOPED_TRACE(std::to_string(lines.count) + " lines of " + std::to_string(lines.length));
        ContextWithScratch pinned(context(variant));
        CountingExecutor executor(3);
        pinned.get()->executor = executor.get();
        check(variant, lines, VECACT_EACH_ROW, {lines.batch, lines.count, lines.length, 1},
              pinned.get());
        check(variant, lines, VECACT_EACH_ROW, {lines.batch, lines.count, lines.length, 0},
              pinned.get());
        check(variant, lines, VECACT_EACH_COLUMN,
              {lines.batch, lines.length, lines.count, lines.count % 2}, pinned.get());
      }
    });
  }
};

TEST_P(Batches, SumsAndMaxima) {
  for_each_case([](const Variant& variant, Lines lines, vecact_axis axis, Spread at,
                   const vecact_context* pinned) {
    const Type& type = variant.type;
    const Type& wide = type.parameter();
    const Bits values = lines_of(type, lines.batch * lines.count, lines.length);
    const auto count = static_cast<std::size_t>(lines.batch * lines.count);
    const Buffer dense(backend(), type, values);
    const Buffer sums(backend(), wide, 2 * count);
    const Buffer maxima(backend(), type, 2 * count);
    ContextWithScratch alone(context(variant));
    for (std::int64_t line = 0; line < lines.batch * lines.count; line += lines.count) {
      const void* item = dense.at(line * lines.length);
      ASSERT_OK(vecact_sum_axis(type.code, wide.code, VECACT_EACH_ROW, lines.count, lines.length,
                                item, lines.length, sums.at(line), alone.get()));
      ASSERT_OK(vecact_max_axis(type.code, VECACT_EACH_ROW, lines.count, lines.length, item,
                                lines.length, maxima.at(line), alone.get()));
    }
    const Buffer x(backend(), type, at.place(type, values, axis == VECACT_EACH_COLUMN));
    // A GPU sums a column in another order than a row.
    const bool differs = backend() == VECACT_BACKEND_CUDA && axis == VECACT_EACH_COLUMN;
    for (std::int64_t item = 0; differs && item < lines.batch; ++item) {
      ASSERT_OK(vecact_sum_axis(type.code, wide.code, axis, at.rows, at.cols,
                                x.at(item * at.batch_stride()), at.stride(),
                                sums.at(item * lines.count), alone.get()));
    }
    const std::int64_t half = lines.batch * lines.count;
    ASSERT_OK(vecact_sum_batched(type.code, wide.code, axis, at.batch, at.rows, at.cols, x.at(),
                                 at.stride(), at.batch_stride(), sums.at(half), pinned));
    ASSERT_OK(vecact_max_batched(type.code, axis, at.batch, at.rows, at.cols, x.at(), at.stride(),
                                 at.batch_stride(), maxima.at(half), pinned));
    EXPECT_TRUE(same_bits(wide, sums.read(half, count), sums.read(0, count))) << "axis " << axis;
    EXPECT_TRUE(same_bits(type, maxima.read(half, count), maxima.read(0, count)))
        << "axis " << axis;
  });
}

TEST_P(Batches, SoftmaxInPlaceOrIntoAWiderType) {
  for_each_case([](const Variant& variant, Lines lines, vecact_axis axis, Spread at,
                   const vecact_context* pinned) {
    const Type& type = variant.type;
    const bool is_turned = axis == VECACT_EACH_COLUMN;
    const Bits values = lines_of(type, lines.batch * lines.count, lines.length);
    const vecact_context alone = context(variant);
    for (const Type& wide : {type, type.size == 2 ? kFloat : kDouble}) {
      Bits widened;
      for (const std::uint64_t each : values) widened.push_back(wide.encode(type.decode(each)));
      for (const auto& [of_rows, batched] :
           {std::pair(&vecact_softmax_rows, &vecact_softmax_batched),
            std::pair(&vecact_log_softmax_rows, &vecact_log_softmax_batched)}) {
        const Buffer expected(backend(), wide, widened);
        for (std::int64_t item = 0; item < lines.batch; ++item) {
          void* rows = expected.at(item * lines.count * lines.length);
          ASSERT_OK(of_rows(wide.code, lines.count, lines.length, rows, lines.length, rows,
                            lines.length, &alone));
        }
        const Buffer x(backend(), type, at.place(type, values, is_turned));
        const Buffer apart(backend(), wide, at.blank(wide));
        const Buffer& y = wide.code == type.code && lines.length % 2 == 0 ? x : apart;
        ASSERT_OK(batched(type.code, wide.code, axis, at.batch, at.rows, at.cols, x.at(),
                          at.stride(), at.batch_stride(), y.at(), at.stride(), at.batch_stride(),
                          pinned));
        EXPECT_TRUE(same_bits(wide, y.read(), at.place(wide, expected.read(), is_turned)))
            << "axis " << axis << " into " << wide.name;
      }
    }
  });
}

// A GPU moves a block's rows as one stretch, whose ends share a vector with its neighbours'.
TEST_P(Batches, SoftmaxOfDenseRowsAtAnyTwoOffsets) {
  for_each_variant([](const Variant& variant) {
    const Type& type = variant.type;
    const vecact_context pinned = context(variant);
    for (const std::int64_t cols : {3, 5, 31, 77, 1023}) {
      const std::int64_t rows = 3 + 2000 / cols;
      const Bits values = lines_of(type, rows, cols);
      const auto results = [&](std::int64_t x_offset, std::int64_t y_offset) {
        Bits shifted(static_cast<std::size_t>(x_offset), 0);
        shifted.insert(shifted.end(), values.begin(), values.end());
        const Buffer x(backend(), type, shifted);
        const Buffer y(backend(), type, Bits(values.size() + 16, canary(type)));
        EXPECT_EQ(vecact_softmax_rows(type.code, rows, cols, x.at(x_offset), cols, y.at(y_offset),
                                      cols, &pinned),
                  VECACT_OK);
        return y.read(y_offset - 1, values.size() + 2);
      };
      const Bits expected = results(0, 8);
      EXPECT_EQ(expected.front(), canary(type));
      EXPECT_EQ(expected.back(), canary(type));
      for (std::int64_t offset = 1; offset < 8; ++offset) {
        EXPECT_TRUE(same_bits(type, results(offset, 3 * offset % 8), expected)) << cols;
      }
    }
  });
}

TEST_P(Batches, ARowHasTheSameBitsAloneAndAmongMany) {
  for (const Variant& variant : {kVariants[0], kVariants[4]}) {
    const Type& type = variant.type;
    for (const std::int64_t cols : {100, 4096, 140'000}) {
      const std::int64_t many = 3'000'000 / cols;
      const Buffer x(backend(), type, lines_of(type, 1, cols));
      const Buffer y(backend(), type, static_cast<std::size_t>(many * cols));
      const Buffer sums(backend(), kFloat, static_cast<std::size_t>(many));
      ContextWithScratch pinned(context(variant));
      const auto last_of = [&](std::int64_t rows) {
        std::vector<Bits> found;
        for (const auto op : {vecact_softmax_rows, vecact_log_softmax_rows}) {
          EXPECT_EQ(op(type.code, rows, cols, x.at(), 0, y.at(), cols, pinned.get()), VECACT_OK);
          found.push_back(y.read((rows - 1) * cols, static_cast<std::size_t>(cols)));
        }
        EXPECT_EQ(vecact_sum_axis(type.code, VECACT_F32, VECACT_EACH_ROW, rows, cols, x.at(), 0,
                                  sums.at(), pinned.get()),
                  VECACT_OK);
        found.push_back(sums.read(rows - 1, 1));
        return found;
      };
      EXPECT_TRUE(last_of(1) == last_of(many)) << variant.name << " rows of " << cols;
    }
  }
}

// A CPU sums a square of them at once.
TEST_P(Batches, AShortRowHasTheSameSumAloneAndAmongMany) {
  constexpr std::int64_t kRows = 37;
  for_each_variant([&](const Variant& variant) {
    const Type& type = variant.type;
    ContextWithScratch pinned(context(variant));
    for (std::int64_t cols = 1; cols <= 520; cols += cols < 70 ? 1 : 31) {
      const Buffer x(backend(), type, lines_of(type, kRows, cols));
      const Buffer sums(backend(), type.parameter(), std::size_t{kRows});
      const auto in_calls_of = [&](std::int64_t rows) {
        for (std::int64_t row = 0; row < kRows; row += rows) {
          EXPECT_EQ(vecact_sum_axis(type.code, type.parameter().code, VECACT_EACH_ROW, rows, cols,
                                    x.at(row * cols), cols, sums.at(row), pinned.get()),
                    VECACT_OK);
        }
        return sums.read();
      };
      ASSERT_TRUE(same_bits(type.parameter(), in_calls_of(kRows), in_calls_of(1))) << cols;
    }
  });
}

// On a GPU their partial sums pass the scratch memory.
TEST_P(Batches, ColumnSumsOfManyTallItems) {
  constexpr std::int64_t kItems = 70;
  constexpr std::int64_t kSide = 2048;
  std::vector<double> items(kItems * kSide);
  std::iota(items.begin(), items.end(), 0);
  const Buffer x(backend(), kFloat, encode_all(kFloat, items));
  const Buffer sums(backend(), kFloat, items.size());
  ContextWithScratch pinned(context(kVariants[0]));
  ASSERT_OK(vecact_sum_batched(VECACT_F32, VECACT_F32, VECACT_EACH_COLUMN, kItems, kSide, kSide,
                               x.at(), 0, kSide, sums.at(), pinned.get()));
  for (double& each : items) each *= kSide;
  EXPECT_TRUE(same_bits(kFloat, sums.read(), encode_all(kFloat, items)));
}

TEST_P(Batches, SnakesInItemsWithGapsBetweenThem) {
  for_each_variant([](const Variant& variant) {
    const Type& type = variant.type;
    const ChannelParameters p = ChannelParameters::usual(backend(), type, 7);
    const Buffer shifts(backend(), type.parameter(),
                        encode_all(type.parameter(), normal_samples(21, 1, 3)));
    const std::int64_t bytes = vecact_snake_antialiased_state_bytes(type.code, 3, 7);
    const Bits values = normal_tensor(type, 3, 7, 5).bits;
    const vecact_context pinned = context(variant);
    for (vecact_layout layout : both_orders(3, 7, 5)) {
      const std::int64_t cols = layout.x_stride;
      const auto results = [&](Spread from, Spread to) {
        layout.x_stride = from.stride();
        layout.x_batch_stride = from.batch_stride();
        layout.y_stride = to.stride();
        layout.y_batch_stride = to.batch_stride();
        const Buffer x(backend(), type, from.place(type, values));
        const Buffer y(backend(), type, to.blank(type));
        const Buffer state(backend(), kByte, Bits(static_cast<std::size_t>(bytes), 0));
        std::vector<Bits> all;
        const auto keep = [&](vecact_status status) {
          EXPECT_EQ(status, VECACT_OK);
          all.push_back(y.read());
        };
        keep(vecact_snake_channels_affine(type.code, &layout, p.a.at(), p.g.at(), nullptr,
                                          shifts.at(), 7, x.at(), y.at(), &pinned));
        keep(vecact_snake_antialiased(type.code, &layout, p.a.at(), p.g.at(), nullptr, nullptr,
                                      x.at(), y.at(), &pinned));
        keep(vecact_snake_antialiased_step(type.code, &layout, p.a.at(), p.g.at(), nullptr, nullptr,
                                           state.at(), bytes, x.at(), y.at(), &pinned));
        keep(vecact_snake_antialiased_flush(type.code, &layout, p.a.at(), p.g.at(), nullptr,
                                            nullptr, state.at(), bytes, y.at(), &pinned));
        return all;
      };
      const Spread dense = {3, 35 / cols, cols, 0};
      const Spread spread = {3, 35 / cols, cols, 2};
      std::vector<Bits> expected = results(dense, dense);
      EXPECT_EQ(results(spread, dense), expected);
      for (Bits& each : expected) each = spread.place(type, each);
      EXPECT_EQ(results(dense, spread), expected);
    }
  });
}

VECACT_ON_BACKENDS(Batches, VECACT_ALL_BACKENDS);

TEST(BatchesInCpp, EachArgumentReachesItsPlace) {
  const std::array<float, 10> x = {1, 2, 3, 2, 99, 5, 6, 5, -HUGE_VALF, 99};
  std::array<float, 4> y = {};
  ASSERT_EQ(vec_sum(Axis::each_row, 2, 2, 2, x.data(), {2, 5}, y.data()), Status::ok);
  EXPECT_EQ(y, (std::array<float, 4>{3, 5, 11, -HUGE_VALF}));
  ASSERT_EQ(vec_max(Axis::each_column, 2, 2, 2, x.data(), {2, 5}, y.data()), Status::ok);
  EXPECT_EQ(y, (std::array<float, 4>{3, 2, 5, 6}));
  ASSERT_EQ(vec_max(Axis::each_column, 2, 0, 2, x.data(), {}, y.data()), Status::ok);
  EXPECT_EQ(y[3], -HUGE_VALF);
  std::array<double, 4> wide = {};
  ASSERT_EQ(vec_softmax(Axis::each_column, 1, 2, 2, &x[5], {}, wide.data(), {}), Status::ok);
  EXPECT_EQ(wide, (std::array<double, 4>{0.5, 1, 0.5, 0}));
  ASSERT_EQ(vec_log_softmax(Axis::each_row, 2, 1, 1, x.data(), {}, wide.data(), {1, 3}),
            Status::ok);
  EXPECT_EQ(wide, (std::array<double, 4>{0, 1, 0.5, 0}));

  const float zero = 0;
  const Layout layout = Layout::channels_first(2, 1, 1).with_batch_strides(5, 3);
  ASSERT_EQ(vec_snake(layout, &zero, &zero, x.data(), y.data()), Status::ok);
  EXPECT_EQ(y[3], 5);
}

// x is [2, rows, cols] with a batch stride of 32.
vecact_status batched_sum(const Request& r) {
  return vecact_sum_batched(r.type, r.type, VECACT_EACH_COLUMN, r.layout.batch, r.rows, r.cols, r.x,
                            r.x_stride, 32, r.y, &r.context);
}

vecact_status batched_softmax(const Request& r) {
  return vecact_softmax_batched(r.type, r.type, VECACT_EACH_ROW, r.layout.batch, r.rows, r.cols,
                                r.x, r.x_stride, 32, r.y, r.y_stride, 40, &r.context);
}

TEST_P(Arguments, Batches) {
  const Entries both = {batched_sum, batched_softmax};
  expect(VECACT_ERROR_NEGATIVE_SIZE, both, [](Request& r) { r.layout.batch = -1; });
  expect(VECACT_ERROR_SIZE_OVERFLOW, both, [](Request& r) { r.layout.batch = kHuge; });
  expect(VECACT_ERROR_NULL_POINTER, both, [](Request& r) { r.x = nullptr; });
  expect(VECACT_ERROR_NULL_POINTER, both, [](Request& r) { r.y = nullptr; });
  expect(VECACT_ERROR_BAD_STRIDE, both, [](Request& r) { r.x_stride = 7; });
  expect(VECACT_ERROR_OVERLAP, both, [](Request& r) { r.layout.batch = 3; });
  expect(VECACT_ERROR_UNSUPPORTED_TYPE, both, [](Request& r) { r.type = VECACT_I8; });
  expect(VECACT_OK, both, [](Request& r) { r.layout.batch = 0, r.x = r.y = nullptr; });
  const auto softmax = [](vecact_type y_type, vecact_axis axis) {
    return Entries{[=](const Request& r) {
      return vecact_softmax_batched(VECACT_F32, y_type, axis, 1, 2, 2, r.x, 2, 4, r.y, 2, 4,
                                    &r.context);
    }};
  };
  expect(VECACT_ERROR_UNKNOWN_OPTION, softmax(VECACT_F32, 2));
  expect(VECACT_ERROR_UNSUPPORTED_TYPE, softmax(VECACT_F16, VECACT_EACH_ROW));
}

}  // namespace
}  // namespace vecact::test
