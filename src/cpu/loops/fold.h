// The loop drivers of reductions along a row.
//
// The order of the operations depends on the row's length alone. There is no head that aligns the
// loads, and one thread cuts a row into the same segments as several do. In a block, the terms that
// are a step apart add up in turn, and those sums are then halved: each adds the one half a step
// further on, then a quarter, and so on. "column_sums.h" takes the same order down a column.
#pragma once

#include "cpu/loops/map.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

template <class Lane>
struct Adding {
  using Total = SumOf<Lane>;
  static constexpr Lane kNeutral = -Lane{0};
  static constexpr double kOfNothing = 0;
  /// A term is rounded 7 times in its lane, twice between registers and up to 4 times across
  /// lanes. With a product before and the result after, that is 15 of the 16 that the bound allows.
  static constexpr std::int64_t kStepsPerBlock = 8;

  static HWY_INLINE Register<Lane> combine(Register<Lane> a, Register<Lane> b) {
    return hn::Add(a, b);
  }
  static HWY_INLINE Lane across(Register<Lane> x) { return sum_by_halves(x); }
};

template <class Lane>
struct Maximising {
  using Total = MaximumOf<Lane>;
  static constexpr Lane kNeutral = -detail::Format<Lane>::kInfinity;
  static constexpr double kOfNothing = kNeutral;
  static constexpr std::int64_t kStepsPerBlock = 1024;

  static HWY_INLINE Register<Lane> combine(Register<Lane> a, Register<Lane> b) {
    const auto larger = single::max_of(a, b);
    if constexpr (HWY_TARGET == HWY_AVX3) return single::select_nan(b, b, larger);
    return hn::Or(larger, hn::VecFromMask(hn::ScalableTag<Lane>(), hn::IsNaN(b)));
  }
  static HWY_INLINE Lane across(Register<Lane> x) {
    const hn::ScalableTag<Lane> tag;
    if (!hn::AllFalse(tag, hn::IsNaN(x))) return detail::Format<Lane>::kNan;
    const Lane largest = hn::ReduceMax(tag, x);
    return hn::AllTrue(tag, hn::IsNegative(x)) ? largest : std::fabs(largest);
  }
};

/// It may miss a NaN, and takes either of two zeros.
template <class Lane>
struct RoughlyMaximising : Maximising<Lane> {
  static HWY_INLINE Register<Lane> combine(Register<Lane> a, Register<Lane> b) {
    return hn::Max(a, b);
  }
  static HWY_INLINE Lane across(Register<Lane> x) {
    return hn::ReduceMax(hn::ScalableTag<Lane>(), x);
  }
};

template <class Fold, class Lane>
HWY_INLINE Register<Lane> combine_parts(const Lanes<Lane, kInterleave>& x) {
  static_assert(kInterleave == 4);
  return Fold::combine(Fold::combine(x.part[0], x.part[2]), Fold::combine(x.part[1], x.part[3]));
}

/// All the lanes of a step. In pairs, the even and the odd columns are the last to meet.
template <class Fold, class Step>
HWY_INLINE auto across_step(const typename Step::Vector& x) {
  if constexpr (Step::kIsInPairs && std::is_same_v<Fold, Adding<typename Step::Lane>>) {
    return Fold::across(hn::Add(x.part[0], x.part[2])) +
           Fold::across(hn::Add(x.part[1], x.part[3]));
  } else {
    return Fold::across(combine_parts<Fold>(x));
  }
}

/// Columns [col, end) of a row, which are whole steps.
template <class Fold, class Step, class Terms>
HWY_INLINE auto fold_block(const Terms& terms, std::int64_t row, std::int64_t col,
                           std::int64_t end) {
  typename Step::Vector block(Fold::kNeutral);
  for (; col < end; col += std::int64_t{Step::Vector::kLanes}) {
    const auto x = terms(Step{row, col});
    for (std::size_t k = 0; k < Step::kSize; ++k) {
      block.part[k] = Fold::combine(block.part[k], x.part[k]);
    }
  }
  return block;
}

/// Folds terms(tile) over columns [col, end) of a row. Terms::Step is the tile of its main loop.
template <class Fold, class Terms>
HWY_INLINE typename Fold::Total fold_stretch(const Terms& terms, std::int64_t row, std::int64_t col,
                                             std::int64_t end) {
  using Step = typename Terms::Step;
  using Lane = typename Step::Lane;
  constexpr std::int64_t kStep = Step::Vector::kLanes;
  typename Fold::Total total;
  for (const std::int64_t whole_end = end - (end - col) % kStep; col < whole_end;) {
    const std::int64_t block_end = std::min(col + Fold::kStepsPerBlock * kStep, whole_end);
    total.add(across_step<Fold, Step>(fold_block<Fold, Step>(terms, row, col, block_end)));
    col = block_end;
  }
  if (col < end) {
    const hn::ScalableTag<Lane> tag;
    const Register<Lane> neutral = hn::Set(tag, Fold::kNeutral);
    Register<Lane> tail = neutral;
    for (; col < end; col += std::int64_t{Lanes<Lane>::kLanes}) {
      const Edge<Lane> edge = edge_at<Lane>(row, col, end);
      const auto used = hn::FirstN(tag, edge.used_lanes);
      tail = Fold::combine(tail, hn::IfThenElse(used, terms(edge).part[0], neutral));
    }
    total.add(Fold::across(tail));
  }
  return total;
}

/// Terms that are the elements of an array.
template <class T>
struct Elements {
  using Step = VECACT_TARGET::Step<Parameter<T>, Source<T>>;

  HWY_INLINE explicit Elements(const Args& args) : x(args.in[0]) {}

  template <class Tile>
  HWY_INLINE auto operator()(const Tile& tile) const {
    return x.load(tile);
  }

  /// As column_sums.h wants its terms.
  template <class Tile>
  HWY_INLINE void add(const Tile& tile, typename Tile::Vector* sums) const {
    *sums = *sums + x.load(tile);
  }
  template <class Tile>
  HWY_INLINE void prefetch_below(const Tile& tile, std::int64_t rows) const {
    x.prefetch_below(tile, rows);
  }

  Source<T> x;
};

/// The parts of a row, or of a column, that are reduced apart. Threads can share a row's.
class Segments {
 public:
  static constexpr std::int64_t kMost = 256;

  explicit Segments(std::int64_t cols)
      : cols_(cols),
        length_(std::max(kLeastLength, (cols / kMost / kLeastLength + 1) * kLeastLength)),
        count_(cols <= length_ ? 1 : (cols - 1) / length_ + 1) {}

  [[nodiscard]] std::int64_t count() const { return count_; }

  [[nodiscard]] std::int64_t begin_of(std::int64_t i) const { return i * length_; }
  [[nodiscard]] std::int64_t end_of(std::int64_t i) const {
    return std::min((i + 1) * length_, cols_);
  }

  /// Calls body(index, begin, end) for each, in up to `tasks` tasks.
  template <class Body>
  void for_each(const vecact_context& context, std::int64_t tasks, const Body& body) const {
    for_each_part(context, tasks, count_, 1, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first; i < last; ++i) body(i, begin_of(i), end_of(i));
    });
  }

 private:
  static constexpr std::int64_t kLeastLength = 8192;
  std::int64_t cols_;
  std::int64_t length_;
  std::int64_t count_;
};

/// Calls body(first row, end row, tasks within a row). Threads take whole rows, unless they can do
/// more by sharing each row.
template <class Body>
void for_each_band(const Args& args, const Body& body) {
  const std::int64_t tasks_in_row = count_tasks(*args.context, {1, args.shape.cols});
  if (args.shape.rows < tasks_in_row) return body(std::int64_t{0}, args.shape.rows, tasks_in_row);
  for_each_part(*args.context, count_tasks(*args.context, args.shape), args.shape.rows, 1,
                [&](std::int64_t first, std::int64_t end) { body(first, end, std::int64_t{1}); });
}

/// Calls body(first column, width) for panels of up to `most` columns, which threads share.
template <class T, class Body>
void for_each_panel(const Args& args, std::int64_t most, const Body& body) {
  constexpr std::int64_t kUnit = kCacheLine / sizeof(T);
  for_each_part(*args.context, count_tasks(*args.context, args.shape), args.shape.cols, kUnit,
                [&](std::int64_t first, std::int64_t end) {
                  for (; first < end; first += most) body(first, std::min(most, end - first));
                });
}

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
