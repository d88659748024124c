// CUDA kernels of sums, dot products and maxima.
//
// Slots start at a row's first column, and the threads of a result follow from a row's length or a
// matrix's shape, so neither alignment, the batch nor the GPU's size changes it. Several blocks
// share a long row or column, leave doubles in the scratch memory, and a second launch reduces
// those.
#include <algorithm>
#include <cstdint>

#include "core/types.h"
#include "cuda/loops/group.cuh"
#include "cuda/target.cuh"

namespace vecact::cuda {
namespace {

constexpr int kBlock = 256;
constexpr std::int64_t kEnoughBlocks = 4096;
constexpr std::int64_t kScratchResults = kCudaScratchBytes / sizeof(double);

struct Adding {
  template <class Lane>
  using Total = SumOf<Lane>;
  static constexpr float kNeutral = -0.0f;
  static constexpr double kOfNothing = 0;

  template <class V>
  VECACT_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};

struct Maximising {
  template <class Lane>
  using Total = MaximumOf<Lane>;
  static constexpr float kNeutral = -detail::Format<float>::kInfinity;
  static constexpr double kOfNothing = kNeutral;

  template <class V>
  VECACT_INLINE V operator()(V a, V b) const {
    return larger_or_nan(a, b);
  }
};

/// An array whose type is chosen at run time, since few threads write to it.
struct Results {
  VECACT_INLINE void store(std::int64_t index, double value) const {
    switch (type) {
      case VECACT_F64:
        return put<double>(index, value);
      case VECACT_F32:
        return put<float>(index, value);
      case VECACT_F16:
        return put<f16>(index, value);
      default:
        return put<bf16>(index, value);
    }
  }

  template <class T>
  VECACT_INLINE void put(std::int64_t index, double value) const {
    static_cast<Bits<T>*>(data)[index] = narrow<T>(value);
  }

  void* data;
  vecact_type type;
};

/// `threads` neighbouring threads in each of `blocks` blocks share a result.
struct Sharing {
  int threads;
  int blocks;
};

/// A launch takes `count` *units* from `first` on: rows through all batch items, or else items.
struct Units {
  Shape shape;
  std::int64_t batch_stride;
  std::int64_t first;
  std::int64_t count;
};

constexpr int kSlotsPerStep = 4;

/// Reduces each row of x, or of the product of x and another.
template <class Fold, class T, class... Other>
__global__ void __launch_bounds__(kBlock)
    fold_rows(Units units, Divisor<std::uint64_t> rows, Sharing sharing, Results results,
              Source<T> x, Other... other) {
  constexpr int kSize = kSlotSize<T>;
  const unsigned share = blockIdx.x % sharing.blocks;
  const unsigned lane = threadIdx.x & (sharing.threads - 1);
  const std::int64_t unit = std::int64_t{blockIdx.x / sharing.blocks} * (kBlock / sharing.threads) +
                            threadIdx.x / sharing.threads;
  const auto row = static_cast<std::int64_t>(rows.remainder(units.first + unit));
  x.data += static_cast<std::int64_t>(rows.quotient(units.first + unit)) * units.batch_stride;
  const std::int64_t cols = unit < units.count ? units.shape.cols : 0;
  const std::int64_t step = sharing.threads * kSlotsPerStep;
  const Bits<T> padding = narrow<T>(Fold::kNeutral);
  follow_previous_kernel();

  typename Fold::template Total<Parameter<T>> total;
  for (std::int64_t first = share * step + lane; first * kSize < cols;
       first += sharing.blocks * step) {
    Pack<T, kSize> packs[kSlotsPerStep][1 + sizeof...(Other)];
#pragma unroll
    for (int k = 0; k < kSlotsPerStep; ++k) {
      const Slot slot = slot_in_row<kSize>(row, first + k * sharing.threads, 0, cols);
      packs[k][0] = x.template load<kSize>(slot, padding);
      ((packs[k][sizeof...(Other)] = other.template load<kSize>(slot)), ...);
    }
    const auto term = [&](int i) {
      const auto& of_slot = packs[i / kSize];
      return sizeof...(Other) == 0 ? of_slot[0][i % kSize]
                                   : of_slot[0][i % kSize] * of_slot[sizeof...(Other)][i % kSize];
    };
    total.add(in_pairs<kSlotsPerStep * kSize>(term, Fold()).value);
  }
  total = total_in_group(total, sharing.threads);
  if (lane != 0 || unit >= units.count) return;
  results.store(unit * sharing.blocks + share, cols == 0 ? Fold::kOfNothing : total.value());
}

constexpr int kRowsPerStep = 8;

/// A thread walks down one slot's columns. The threads that share them take turns with the rows.
template <class Fold, class T>
__global__ void __launch_bounds__(kBlock)
    fold_columns(Units units, Divisor<std::uint64_t> slots, Sharing sharing, Results results,
                 Source<T> x) {
  const Shape shape = units.shape;
  using Total = typename Fold::template Total<Parameter<T>>;
  constexpr int kSize = kSlotSize<T>;
  const unsigned width = kBlock / sharing.threads;  // In slots.
  const unsigned share = blockIdx.x % sharing.blocks;
  const std::int64_t first_slot = std::int64_t{blockIdx.x / sharing.blocks} * width;
  // Slots are numbered through the items. Here a slot's row is its item.
  const auto slot_at = [&](std::int64_t index) {
    const auto item = static_cast<std::int64_t>(slots.quotient(index));
    return slot_in_row<kSize>(item, slots.remainder(index), 0, item < units.count ? shape.cols : 0);
  };
  const Slot columns = slot_at(first_slot + threadIdx.x % width);
  x.data += (units.first + columns.row) * units.batch_stride;
  const std::int64_t step = sharing.threads * kRowsPerStep;
  const Bits<T> padding = narrow<T>(Fold::kNeutral);
  follow_previous_kernel();

  Total totals[kSize];
  for (std::int64_t first = share * step + threadIdx.x / width; first < shape.rows;
       first += sharing.blocks * step) {
    Pack<T, kSize> packs[kRowsPerStep];
#pragma unroll
    for (int k = 0; k < kRowsPerStep; ++k) {
      const std::int64_t row = first + k * sharing.threads;
      packs[k] = x.template load<kSize>(
          Slot{row, columns.col, 0, row < shape.rows ? columns.end : 0}, padding);
    }
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      totals[i].add(in_pairs<kRowsPerStep>([&](int k) { return packs[k][i]; }, Fold()).value);
    }
  }

  __shared__ alignas(Total) unsigned char storage[kBlock * sizeof(totals)];
  auto* shared = reinterpret_cast<Total*>(storage);
#pragma unroll
  for (int i = 0; i < kSize; ++i) shared[threadIdx.x * kSize + i] = totals[i];
  __syncthreads();
  for (unsigned i = threadIdx.x; i < width * kSize; i += kBlock) {
    Total total;
    for (int k = 0; k < sharing.threads; ++k) total.add(shared[k * width * kSize + i]);
    const Slot slot = slot_at(first_slot + i / kSize);
    if (static_cast<int>(i % kSize) >= slot.end) continue;
    results.store((slot.row * sharing.blocks + share) * shape.cols + slot.col + i % kSize,
                  shape.rows == 0 ? Fold::kOfNothing : total.value());
  }
}

template <class Fold, std::size_t... kOther>
struct AlongRows {
  static std::int64_t units_in(const BatchArgs& args) { return args.batch * args.shape.rows; }
  static std::int64_t results_of_a_unit(Shape /*shape*/) { return 1; }

  /// A thread takes a step, or a few if it shares its row with other blocks.
  template <class T>
  static Sharing share(Shape shape) {
    const std::int64_t steps = divide_up(shape.cols, kSlotSize<T> * kSlotsPerStep);
    const std::int64_t blocks = std::clamp<std::int64_t>(steps / (4 * kBlock), 1, kEnoughBlocks);
    return {power_of_two_for(steps, kBlock), static_cast<int>(blocks)};
  }

  template <class T>
  static vecact_status fold(const Args& args, Units units, Sharing sharing, Results results) {
    const Grid grid = {divide_up(units.count, kBlock / sharing.threads) * sharing.blocks, kBlock};
    return launch<fold_rows<Fold, T, decltype(kOther, Source<T>({}))...>>(
        args, grid, units, Divisor<std::uint64_t>(units.shape.rows), sharing, results,
        Source<T>(args.in[0]), Source<T>(args.in[kOther])...);
  }

  static Units partial_results(Units units, int blocks) {
    return {{units.count, blocks}, 0, 0, units.count};
  }
  using Finish = AlongRows<Fold>;
};

template <class Fold>
struct DownColumns {
  static std::int64_t units_in(const BatchArgs& args) { return args.batch; }
  static std::int64_t results_of_a_unit(Shape shape) { return shape.cols; }

  /// A block is at least 256 bytes wide, if the matrix is.
  template <class T>
  static Sharing share(Shape shape) {
    constexpr std::int64_t kMostPartialResults = kScratchResults / 8;
    const std::int64_t slots = divide_up(shape.cols, kSlotSize<T>);
    const std::int64_t steps = divide_up(shape.rows, kRowsPerStep);
    const int threads = power_of_two_for(steps, kBlock / power_of_two_for(slots, 16));
    const std::int64_t panels = std::max<std::int64_t>(divide_up(slots, kBlock / threads), 1);
    const std::int64_t blocks =
        std::min({steps / threads / 2, kEnoughBlocks / panels,
                  kMostPartialResults / std::max<std::int64_t>(shape.cols, 1)});
    return {threads, static_cast<int>(std::max<std::int64_t>(blocks, 1))};
  }

  template <class T>
  static vecact_status fold(const Args& args, Units units, Sharing sharing, Results results) {
    const std::int64_t slots = divide_up(units.shape.cols, kSlotSize<T>);
    const std::int64_t panels = divide_up(units.count * slots, kBlock / sharing.threads);
    return launch<fold_columns<Fold, T>>(args, {panels * sharing.blocks, kBlock}, units,
                                         Divisor<std::uint64_t>(slots), sharing, results,
                                         Source<T>(args.in[0]));
  }

  static Units partial_results(Units units, int blocks) {
    return {{blocks, units.shape.cols}, blocks * units.shape.cols, 0, units.count};
  }
  using Finish = DownColumns;
};

/// The f64 variant's warm-up loads the second launch of all the others.
template <class Direction>
struct Reduce {
  template <class T, Tier /*kTier*/>
  static vecact_status run(const BatchArgs& args) {
    Results results = {args.y.data,
                       args.has_float_results ? VECACT_F32 : detail::Element<T>::kType};
    const Sharing sharing = Direction::template share<T>(args.shape);
    const std::int64_t all = Direction::units_in(args);
    Units units = {args.shape, args.x_batch_stride, 0, all};
    if (sharing.blocks == 1) return Direction::template fold<T>(args, units, sharing, results);

    using Finish = typename Direction::Finish;
    const std::int64_t each = Direction::results_of_a_unit(args.shape);
    void* const scratch = args.context->scratch;
    for (; units.first < all; units.first += units.count) {
      units.count = std::min(kScratchResults / (each * sharing.blocks), all - units.first);
      VECACT_RETURN_IF_ERROR(
          Direction::template fold<T>(args, units, sharing, {scratch, VECACT_F64}));
      const Units partial = Direction::partial_results(units, sharing.blocks);
      Args from_scratch = args;
      from_scratch.in[0] = {scratch, partial.shape.cols};
      const int threads = Finish::template share<double>(partial.shape).threads;
      VECACT_RETURN_IF_ERROR(
          Finish::template fold<double>(from_scratch, partial, {threads, 1}, results));
      results.data = static_cast<char*>(results.data) + units.count * each * size_of(results.type);
    }
    return VECACT_OK;
  }
};

}  // namespace

const ReductionKernels kReductionKernels = {make_gpu_variants<Reduce<AlongRows<Adding>>>(),
                                            make_gpu_variants<Reduce<AlongRows<Maximising>>>(),
                                            make_gpu_variants<Reduce<AlongRows<Adding, 1>>>(),
                                            make_gpu_variants<Reduce<DownColumns<Adding>>>(),
                                            make_gpu_variants<Reduce<DownColumns<Maximising>>>()};

}  // namespace vecact::cuda
