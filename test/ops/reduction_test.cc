// Sums, maxima and softmax: within their bounds, and the same bits however the values are laid out.
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "support/backend_fixture.h"
#include "support/executors.h"
#include "support/reductions.h"
#include "support/view.h"

namespace vecact::test {
namespace {

using Kind = Reduction::Kind;
using Span = Reduction::Span;

/// The value at a position along a line: a row, or a column if those are what is reduced.
using Pattern = std::function<double(std::int64_t line, std::int64_t index)>;

double scattered(std::int64_t line, std::int64_t index) {
  static const std::vector<double> kPool = normal_samples(4099, 3, 7);
  return kPool[static_cast<std::size_t>(line * 131 + index) % kPool.size()];
}

/// How the arrays lie in memory.
struct Offsets {
  std::int64_t gap = 0;
  std::int64_t x_offset = 0;
  std::int64_t y_offset = 0;
  std::int64_t threads = 1;
  bool in_place = false;  // Softmax only.
};

/// One reduction of one matrix.
class Reducing {
 public:
  Reducing(const Reduction& reduction, const Variant& variant, const Type& result,
           std::int64_t lines, std::int64_t length, const Pattern& pattern)
      : reduction_(reduction),
        variant_(variant),
        result_(result),
        lines_(reduction.span == Span::whole ? 1 : lines),
        length_(length) {
    for (std::int64_t line = 0; line < lines_; ++line) {
      for (std::int64_t i = 0; i < length; ++i) x_.push_back(variant.type.encode(pattern(line, i)));
    }
  }

  [[nodiscard]] const Type& result_type() const { return result_; }

  /// The results, line after line. Fails if anything else was written.
  [[nodiscard]] Bits run(vecact_context context, const Offsets& place) const {
    const bool in_place = place.in_place && reduction_.is_softmax();
    const bool down = reduction_.span == Span::each_column;
    const auto [rows, cols] = down ? std::pair(length_, lines_) : std::pair(lines_, length_);
    const View x_view = {rows, cols, cols + place.gap, place.x_offset};
    const View y_view = in_place ? x_view
                        : reduction_.is_softmax()
                            ? View{rows, cols, cols + place.gap, place.y_offset}
                            : View{1, lines_, 0, place.y_offset};
    const auto input = [&](std::size_t which) {
      return Buffer(context.backend, variant_.type,
                    x_view.fill(variant_.type, [&](auto row, auto col) {
                      return down ? element(which, col, row) : element(which, row, col);
                    }));
    };
    const Buffer x = input(0);
    const Buffer other = reduction_.inputs == 2 ? input(1) : Buffer(context.backend, kByte, 1);
    const Buffer separate(context.backend, result_, y_view.blank(result_));
    const Buffer& y = in_place ? x : separate;

    CountingExecutor executor(place.threads);
    context.executor = executor.get();
    EXPECT_EQ(reduction_.call(
                  {variant_.type.code,
                   rows,
                   cols,
                   {x.at(x_view.offset), other.at(reduction_.inputs == 2 ? x_view.offset : 0)},
                   {x_view.stride},
                   y.at(y_view.offset),
                   y_view.stride,
                   &context},
                  result_.code),
              VECACT_OK);
    const Bits all = y.read();
    Bits results;
    const Bits expected = y_view.fill(result_, [&](std::int64_t row, std::int64_t col) {
      return results.emplace_back(
          all[static_cast<std::size_t>(y_view.offset + row * y_view.stride + col)]);
    });
    EXPECT_EQ(all, expected) << "a stray write";
    return results;
  }

  /// `at` holds the line, the position in it, and the result.
  [[nodiscard]] Worst worst_error(const Bits& results) const {
    Worst worst;
    std::size_t next = 0;
    for (std::int64_t line = 0; line < lines_; ++line) {
      const Line values = [&](std::size_t which, std::int64_t i) {
        return variant_.type.decode(element(which, line, i));
      };
      double position = 0;
      for (const Expectation& expected : reduction_.expect(variant_, result_, length_, values)) {
        const double result = result_.decode(results.at(next++));
        worst.update({expected.share(result), {static_cast<double>(line), position++, result}});
      }
    }
    return worst;
  }

 private:
  /// A second input is the first one backwards.
  [[nodiscard]] std::uint64_t element(std::size_t which, std::int64_t line, std::int64_t i) const {
    return x_[static_cast<std::size_t>(line * length_ + (which == 0 ? i : length_ - 1 - i))];
  }

  const Reduction& reduction_;
  Variant variant_;
  Type result_;
  std::int64_t lines_;
  std::int64_t length_;
  Bits x_;
};

class Reductions : public BackendTest {
 protected:
  using Filter = std::function<bool(const Reduction&)>;

  /// Checks the bound, and that each placement gives the same bits as the plainest.
  static void check(std::int64_t lines, std::int64_t length, const Pattern& pattern,
                    const std::vector<Offsets>& places = {}, const Filter& wanted = nullptr) {
    SCOPED_TRACE(std::to_string(lines) + " lines of " + std::to_string(length));
    for_each_variant([&](const Variant& variant) {
      ContextWithScratch pinned(context(variant));
      for (const Reduction& reduction : all_reductions()) {
        if (wanted && !wanted(reduction)) continue;
        if (variant.accuracy == VECACT_FAST && !reduction.is_softmax()) continue;
        SCOPED_TRACE(reduction.name);
        check_problem({reduction, variant, variant.type, lines, length, pattern}, *pinned.get(),
                      places);
        if (variant.type.size == 2 && is_sum(reduction)) {
          SCOPED_TRACE("to f32");
          check_problem({reduction, variant, kFloat, lines, length, pattern}, *pinned.get(),
                        places);
        }
      }
    });
  }

  static void check_problem(const Reducing& problem, const vecact_context& pinned,
                            const std::vector<Offsets>& places) {
    const Bits plain = problem.run(pinned, {});
    ASSERT_TRUE(within_bound(problem.worst_error(plain)));
    for (const Offsets& place : places) {
      ASSERT_TRUE(same_bits(problem.result_type(), problem.run(pinned, place), plain))
          << "placement " << &place - places.data();
    }
  }

  static bool is_sum(const Reduction& reduction) { return reduction.kind == Kind::sum; }
  static bool is_log_softmax(const Reduction& each) { return each.kind == Kind::log_softmax; }

  const std::vector<Offsets> misplaced = {{3, 1, 0}, {0, 0, 1}, {1, 2, 2, 1, true}};
};

TEST_P(Reductions, EveryShortLength) {
  for (std::int64_t length = 0; length <= 70; length += length < 34 ? 1 : 6) {
    check(3, length, scattered, {misplaced[static_cast<std::size_t>(length) % 3]});
  }
  check(0, 5, scattered);
  check(0, 0, scattered);
}

TEST_P(Reductions, LengthsAroundEveryBlockSize) {
  for (const std::int64_t length :
       {127, 128, 513, 1000, 2048, 4096, 4097, 8192, 8193, 20000, 33001}) {
    check(2, length, scattered, misplaced);
  }
}

TEST_P(Reductions, ManyLines) {
  check(66000, 3, scattered, {misplaced[0]});
  for (const std::int64_t length : {4, 7, 8, 17}) check(1100, length, scattered, misplaced);
  check(19, 1100, scattered, misplaced);
  check(300, 520, scattered, {misplaced[0]});
  for (const std::int64_t length : {1, 2, 9, 32, 33, 100, 256})
    check(41, length, scattered, misplaced);
}

// A GPU gives each thread more of a row once there are rows enough.
TEST_P(Reductions, ManyLongRows) {
  if (backend() != VECACT_BACKEND_CUDA) GTEST_SKIP() << "a CPU treats every row alike";
  check(260, 4096, scattered, {misplaced[1]});
  check(30, 40000, scattered, {misplaced[2]});
}

TEST_P(Reductions, AVocabularyInOneRow) {
  check(1, 128256, scattered, misplaced, &Reduction::is_softmax);
  check(1, 262145, scattered, {misplaced[2]});
}

TEST_P(Reductions, AnyNumberOfThreads) {
  const std::vector<Offsets> threaded = {{0, 0, 0, 2}, {1, 1, 1, 7}};
  check(2, 100003, scattered, threaded);
  check(700, 150, scattered, threaded);
}

// One f32 accumulator breaks the bound after 64 of these.
TEST_P(Reductions, ManyEqualTerms) {
  check(
      1, 300000, [](auto, auto) { return 0.0123; }, {}, is_sum);
}

TEST_P(Reductions, SumsOfFourMillionOnOneThreadAndTwo) {
  const Reducing problem(reduction_named("sum"), kVariants[0], kFloat, 1, 4 << 20, scattered);
  ContextWithScratch pinned(context(kVariants[0]));
  const Bits alone = problem.run(*pinned.get(), {});
  EXPECT_TRUE(within_bound(problem.worst_error(alone)));
  EXPECT_EQ(problem.run(*pinned.get(), {0, 0, 0, 2}), alone);
}

// Each small term is just under half an ULP of the large one.
TEST_P(Reductions, SmallTermsAfterALargeOne) {
  for (const double small : {0x1.fcp-25, 0x1.fcp-54}) {
    check(
        2, 40000, [=](auto, auto index) { return index == 0 ? 1 : small; }, {}, is_sum);
  }
}

TEST_P(Reductions, HardRowsForSoftmax) {
  const auto rows = [](std::int64_t line, std::int64_t index) {
    const auto position = static_cast<double>(index);
    switch (line) {
      case 0:  // Rising, slowly and then fast.
        return position * 1e-4;
      case 1:
        return position * 0.01;
      case 2:  // One peak, and most of the mass far below it.
        return index == 77 ? 10.3 : 0.1234567;
      case 3:  // Far from 0, and wider than exp's range.
        return 3e4 + 40 * scattered(line, index);
      default:
        return index % 2 == 0 ? -6e4 : 6e4;
    }
  };
  for (const std::int64_t length : {12, 300, 140000})
    check(5, length, rows, {}, &Reduction::is_softmax);
}

// The lengths reach each way in which a backend holds or cuts a row.
TEST_P(Reductions, ALargestEntryFarAheadOfTheRest) {
  // From a tie to where the result is subnormal, in f32 and then in f64. Around 90 and 712 every
  // term underflows, but their sum does not.
  const std::vector<double> leads = {0, 0.01, 3, 17, 40, 86, 90, 120, 712, 900};
  const auto lines = static_cast<std::int64_t>(leads.size());
  for (const std::int64_t length : {2, 11, 30, 128, 1001, 9000, 40000}) {
    for (const bool is_level : {false, true}) {
      const auto rows = [&](std::int64_t line, std::int64_t index) {
        if (index == (length - 1) * line / (lines - 1)) return 1.5;
        const double further = is_level ? 0 : std::fabs(scattered(line, index));
        return 1.5 - leads[static_cast<std::size_t>(line)] - further;
      };
      check(lines, length, rows, {}, is_log_softmax);
    }
  }
}

// The second largest is before or after the largest, in its register, its lane or neither. A GPU
// reads the longest rows in several rounds.
TEST_P(Reductions, TheTwoLargestEntriesAnywhere) {
  for (const std::int64_t length : {7, 100, 700, 20000, 270000}) {
    const std::vector<std::int64_t> distances = {length, 1, 16, 64, length / 2, 262144};
    const auto rows = [&](std::int64_t line, std::int64_t index) {
      const std::int64_t other = std::min(distances[static_cast<std::size_t>(line)], length - 1);
      if (index == 0) return line % 3 == 0 ? 30.0 : line % 3 == 1 ? 12.0 : 50.0;
      if (index == other) return 30.0;
      return line % 2 == 0 ? -HUGE_VAL : scattered(line, index) - 20;
    };
    check(6, length, rows, {}, is_log_softmax);
  }
}

TEST_P(Reductions, ZerosOfBothSigns) {
  for (const std::int64_t length : {1, 2, 37, 64, 300, 9000, 70000}) {
    // The first three lines have one +0 each. The next has none, and the last one -0 among -1s.
    check(5, length, [=](std::int64_t line, std::int64_t index) {
      if (line == 4) return index == length / 3 ? -0.0 : -1.0;
      return line < 3 && index == (length - 1) * line / 2 ? 0.0 : -0.0;
    });
    check(
        1, length, [](auto, auto) { return -0.0; }, {}, is_sum);
    // A dot's terms are all -0 here.
    check(
        1, 2 * length, [=](auto, auto index) { return index < length ? -0.0 : 1.0; }, {}, is_sum);
  }
}

TEST_P(Reductions, MaskedEntries) {
  for (const std::int64_t length : {2, 20, 8193, 70000}) {
    const auto masked = [=](std::int64_t line, std::int64_t index) {
      const bool is_open = line == 0 ? index == length - 1 : line == 1 && index % 1000 == 0;
      return is_open ? scattered(line, index) : -HUGE_VAL;
    };
    check(3, length, masked, {misplaced[0]}, [](const Reduction& each) { return !is_sum(each); });
  }
}

TEST_P(Reductions, ANanOrAnInfinityAnywhere) {
  for (const std::int64_t length : {1, 5, 67, 9000}) {
    for (const double special : {std::nan(""), HUGE_VAL}) {
      // The last line stays clean.
      check(5, length, [=](std::int64_t line, std::int64_t index) {
        return line < 4 && index == (length - 1) * (3 - line) / 3 ? special
                                                                  : scattered(line, index);
      });
    }
    check(1, length, [](auto, auto index) { return index % 2 == 0 ? HUGE_VAL : -HUGE_VAL; });
  }
}

TEST_P(Reductions, MaximaOfNegativeAndSubnormalNumbers) {
  const auto is_maximum = [](const Reduction& each) { return each.kind == Kind::maximum; };
  for (const double scale : {1.0, 1e-7, 1e-40, 1e-310}) {
    check(
        3, 77, [=](auto line, auto i) { return -scale * (1 + std::fabs(scattered(line, i))); }, {},
        is_maximum);
  }
}

TEST_P(Reductions, ARepeatedRow) {
  ContextWithScratch pinned(context(kVariants[0]));
  const Buffer x(backend(), kFloat, encode_all(kFloat, {1, 2, 4}));
  const Buffer y(backend(), kFloat, Bits(3, 0));
  ASSERT_OK(vecact_sum_axis(VECACT_F32, VECACT_F32, VECACT_EACH_COLUMN, 1000, 3, x.at(), 0, y.at(),
                            pinned.get()));
  EXPECT_EQ(y.read(), encode_all(kFloat, {1000, 2000, 4000}));
}

TEST_P(Reductions, LengthsPast32Bits) {
  if (!FLAGS_huge) GTEST_SKIP() << "needs --huge";
  constexpr std::int64_t kRows = 65540;
  constexpr std::int64_t kCols = 32768;
  ContextWithScratch pinned(context(kVariants[4]));
  Buffer x(backend(), kBrainFloat, kRows * kCols);
  const Buffer y(backend(), kFloat, kRows);
  x.tile({kBrainFloat.encode(1)});
  x.write({kBrainFloat.encode(0x1p20)}, kRows * kCols - 1);
  const auto expect_last = [&](const char* name, std::int64_t rows, std::int64_t cols, double sum) {
    const Reduction& reduction = reduction_named(name);
    ASSERT_OK(reduction.call({VECACT_BF16, rows, cols, {x.at()}, {cols}, y.at(), 0, pinned.get()},
                             VECACT_F32));
    const double last = kFloat.decode(y.read(reduction.lines(rows, cols) - 1, 1)[0]);
    EXPECT_NEAR(last, sum + 0x1p20 - 1, last * 0x1p-20) << name;
  };
  expect_last("sum", 1, kRows * kCols, kRows * kCols);
  expect_last("row_sum", kRows, kCols, kCols);
  expect_last("column_sum", kRows, kCols, kRows);
  ASSERT_OK(
      vecact_softmax_rows(VECACT_BF16, kRows, kCols, x.at(), kCols, x.at(), kCols, pinned.get()));
  EXPECT_EQ(x.read(kRows * kCols - 2, 2), encode_all(kBrainFloat, {0, 1}));
}

VECACT_ON_BACKENDS(Reductions, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
