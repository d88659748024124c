// The kernel for the fused calls that no quicker one takes. It goes slot by slot, and its passes
// after the first find the row in the cache.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/fused/moments.cuh"
#include "cuda/fused/row.cuh"
#include "cuda/fused/scales.cuh"

namespace vecact::cuda {

/// A row is cut into pieces, which are the groups if it has several scales. With a norm, a team
/// takes the row and deals its pieces to smaller teams. Otherwise each piece has a team of its own.
template <class Lane>
struct PiecePlan {
  int team;
  int team_of_piece;
  std::int64_t length;
  Divisor<std::uint64_t> teams_in_row;
  Divisor<std::uint64_t> rows;
  StandardizerTable<Lane> table;
  Activation<Lane> activation;
};

/// S is the type to which the stages after h round.
template <class T, class S, Tier kTier>
class AnyRow : RowOf<T> {
 public:
  using Lane = Parameter<T>;

  VECACT_INLINE AnyRow(const RowOf<T>& place, const PiecePlan<Lane>& plan)
      : RowOf<T>(place), plan_(plan) {}

  /// Writes the sum, and finds the moments.
  VECACT_INLINE void measure(const Team& team) {
    const bool centres = args.norm == VECACT_LAYER_NORM;
    const auto moments = [&](const detail::Standardiser<Lane>& so_far) {
      using Totals = MomentTotals<Lane>;
      Totals own;
      std::int64_t first = team.rank;
      do {
        const auto half_from = [&](std::int64_t start) {
          return Totals::template of_slots<kSlotsInARound / 2>([&](int k) {
            const Slot at = this->slot(0, args.cols, start + k * team.size);
            return Totals::of(this->add(at, is_sum_stored_), at.end, centres, so_far);
          });
        };
        Totals round;
#pragma unroll 1
        for (int half = 0; half < 2; ++half, first += kSlotsInARound / 2 * team.size)
          round.add(half_from(first));
        own.add(round);
      } while (first * kSize < args.cols);
      is_sum_stored_ = true;
      return own;
    };
    const auto largest = [&] {
      LargestSize<Lane> own;
#pragma unroll 1
      for (std::int64_t index = team.rank; index * kSize < args.cols; index += team.size) {
        const Slot at = this->slot(0, args.cols, index);
        own.add(this->add(at, true), at.end);
      }
      return own;
    };
    standard_ = standardise<Lane>(team, centres, 1 / static_cast<double>(args.cols), args.eps,
                                  moments, largest);
    team.wait();  // Pieces deal the slots to other threads.
  }

  VECACT_INLINE void finish(const Team& team, std::int64_t piece) const {
    const std::int64_t first = piece * plan_.length;
    const std::int64_t end = first + plan_.length < args.cols ? first + plan_.length : args.cols;
    const bool is_dynamic = has_dynamic_scales(args);
    const bool fits_in_registers = end - first <= team.size * kSize;
    LargestSize<Lane> largest;
    Slice y = {};
    // A dynamic scale takes a pass of its own, which shares the code of the other.
#pragma unroll 1
    for (bool seeks_scale = is_dynamic;; seeks_scale = false) {
      const bool is_repeat = is_dynamic && !seeks_scale;
      float inverse = 0;
      if (args.quantizes() && !seeks_scale) {
        inverse = settle_scale(args, this->item, this->row,
                               args.quantization.group == args.cols ? 0 : piece,
                               static_cast<float>(largest.value), team.rank == 0);
      }
#pragma unroll 1
      for (std::int64_t index = team.rank; index * kSize < end - first; index += team.size) {
        const Slot at = this->slot(first, end, index);
        if (!is_repeat || !fits_in_registers) y = compute(at, is_sum_stored_ || is_repeat);
        if (seeks_scale) {
          largest.add(y, at.end);
        } else if (args.quantizes()) {
          this->store(args.y_type == VECACT_I8 ? encode<VECACT_I8>(y, inverse)
                                               : encode<VECACT_F8E4M3>(y, inverse),
                      args.y, at);
        } else {
          this->store_y(y, at);
        }
      }
      if (!seeks_scale) return;
      largest = team.total(largest);
    }
  }

 private:
  using RowOf<T>::args;
  using RowOf<T>::kSize;
  using Slice = typename RowOf<T>::Slice;

  VECACT_INLINE Slice compute(const Slot& at, bool is_sum_stored) const {
    Slice n = this->add(at, is_sum_stored);
    if (args.norm != VECACT_NO_NORM)
      n = this->normalise(n, at, plan_.table, standard_).template rounded<S>();
    if (args.has_snake()) {
      const Slice a = this->load_snake(args.snake.a, at);
      const Slice g = this->load_snake(args.snake.g, at);
      return Slice::of([&](int i) { return detail::Snake<kTier>()(n[i], a[i], g[i]); })
          .template rounded<S>();
    }
    if (args.activation == 0) return n;
    const Slice gate =
        args.gate.data != nullptr ? this->load_biased(args.gate, args.gate_bias, at) : n;
    return plan_.activation.template apply<kTier>(gate, n).template rounded<S>();
  }

  const PiecePlan<Lane>& plan_;
  detail::Standardiser<Lane> standard_;
  bool is_sum_stored_ = false;
};

template <class T, class S, Tier kTier>
__global__ void __launch_bounds__(kMostTeam)
    any_rows_kernel(const __grid_constant__ PiecePlan<Parameter<T>> plan,
                    const __grid_constant__ FusedArgs args) {
  const Team team(plan.team);
  const auto index = team.index<std::uint64_t>();
  const std::uint64_t line = plan.teams_in_row.quotient(index);
  const RowOf<T> place = {args, static_cast<std::int64_t>(plan.rows.quotient(line)),
                          static_cast<std::int64_t>(plan.rows.remainder(line))};
  follow_previous_kernel();
  if (place.item >= args.batch || (args.counts != nullptr && place.row >= args.counts[place.item]))
    return;

  AnyRow<T, S, kTier> row(place, plan);
  if (args.norm == VECACT_RMS_NORM || args.norm == VECACT_LAYER_NORM) row.measure(team);
  const auto step =
      static_cast<std::int64_t>(plan.teams_in_row.value()) * (plan.team / plan.team_of_piece);
  auto piece = static_cast<std::int64_t>(plan.teams_in_row.remainder(index));
#pragma unroll 1
  for (piece += team.rank / plan.team_of_piece; piece * plan.length < args.cols; piece += step)
    row.finish(Team(plan.team_of_piece), piece);
}

template <class T, class S, Tier kTier>
vecact_status launch_pieces(const FusedArgs& args) {
  constexpr int kSlotsForEachMember = 2;
  constexpr std::int64_t kLongestPiece = 256 * kSlotSize<T>;
  const bool is_free = !needs_whole_rows(args) && args.quantization.group == args.cols;
  const std::int64_t length = std::max<std::int64_t>(
      is_free ? std::min(args.cols, kLongestPiece) : args.quantization.group, 1);
  const std::int64_t slots = divide_up(length, kSlotSize<T>);
  const bool has_row_norm = args.norm == VECACT_RMS_NORM || args.norm == VECACT_LAYER_NORM;
  const int team =
      has_row_norm ? team_for_a_norm<T>(args.cols)
                   : Team::size_for(slots <= kWarp ? slots : divide_up(slots, kSlotsForEachMember),
                                    kMostTeam);
  // A piece that no warp could take in a few steps gets the whole team.
  const bool is_dealt = has_row_norm && length != args.cols && slots <= 4 * kWarp;
  const std::int64_t teams_in_row = has_row_norm ? 1 : divide_up(args.cols, length);
  const PiecePlan<Parameter<T>> plan = {
      team,
      is_dealt ? power_of_two_for(slots, std::min(team, kWarp)) : team,
      length,
      Divisor<std::uint64_t>(teams_in_row),
      Divisor<std::uint64_t>(args.rows),
      StandardizerTable<Parameter<T>>(args),
      Activation<Parameter<T>>(args)};
  return launch<any_rows_kernel<T, S, kTier>>(
      args, Team::grid_for(args.batch * args.rows * teams_in_row, team), plan, args);
}

/// A group norm's table must be filled, and its sum written.
template <class T, Tier kTier>
vecact_status launch_any_rows(const FusedArgs& args) {
  if constexpr (sizeof(T) == 2)
    VECACT_LAUNCH_IF(args, has_wide_stages(args), launch_pieces<T, float, Tier::precise>(args));
  return launch_pieces<T, T, kTier>(args);
}

}  // namespace vecact::cuda
