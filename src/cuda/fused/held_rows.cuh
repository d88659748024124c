// The fused calls of a transformer: aligned rows, which their threads keep in registers.
//
// Each stage takes all of a thread's slots before the next begins, so its branches and addresses
// are paid for once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "cuda/fused/moments.cuh"
#include "cuda/fused/scales.cuh"
#include "cuda/fused/terms.cuh"

namespace vecact::cuda {

/// The usual two have kernels of their own, which need no call and no jump.
enum class HeldActivation : std::uint8_t { none, swiglu, any };

/// A team takes a row, or a segment of one if the stages allow.
struct HeldPlan {
  int team;
  int row_slots;
  int group_slots;  // 0 if a scale serves the whole row.
  std::uint32_t teams;
  Divisor<std::uint32_t> segments;
  Divisor<std::uint32_t> rows;
  double weight;  // One over the columns.
  Activation<float> activation;
};

/// Out of line, so that a kernel has one copy of all the formulas.
template <Tier kTier, class Elements>
__device__ __noinline__ Elements activated(Activation<float> activation, Elements gate,
                                           Elements n) {
  using Slice = Values<float, sizeof(Elements) / sizeof(typename Elements::Element)>;
  return activation.apply<kTier>(Slice::widened(gate), Slice::widened(n))
      .template narrowed<typename Elements::Element>();
}

/// A thread's part of a row: the first `count` slots.
template <class T, int kCount>
struct HeldSlots {
  static constexpr int kSize = kSlotSize<T>;

  VECACT_INLINE MomentTotals<float> moments(bool centres,
                                            const detail::Standardiser<float>& so_far) const {
    const auto sum = [&](bool with_first) {
      return MomentTotals<float>::of_slots<kCount>([&](int k) {
        // A missing slot has zeros.
        const detail::Standardiser<float> own = {so_far.scale, k < count ? so_far.pivot : 0};
        return MomentTotals<float>::of(Values<float, kSize>::widened(slots.each[k]), kSize,
                                       with_first, own);
      });
    };
    return centres ? sum(true) : sum(false);
  }

  VECACT_INLINE LargestSize<float> largest(int k) const {
    return {k < count ? slots.largest_size(k) : 0};
  }

  VECACT_INLINE LargestSize<float> largest() const {
    LargestSize<float> all = largest(0);
#pragma unroll
    for (int k = 1; k < kCount; ++k) all.add(largest(k));
    return all;
  }

  Packs<T, kSize, kCount> slots;
  int count;
};

template <class T, Tier kTier, HeldActivation kActivation, int kCount>
class HeldRow {
 public:
  static constexpr int kSize = kSlotSize<T>;

  VECACT_INLINE HeldRow(const FusedArgs& args, const HeldPlan& plan, std::uint32_t index)
      : args_(args), plan_(plan), team_(Team(plan.team).in_step()) {
    const std::uint32_t line = plan.segments.quotient(index);
    is_active_ = index < plan.teams;
    first_ = static_cast<int>(plan.segments.remainder(index)) * kCount * team_.size + team_.rank;
    if (kCount == 1 && has_norm()) {  // Neighbours stand for one member of the norm's team.
      first_ =
          team_.rank / kSlotsInARound + team_.rank % kSlotsInARound * (team_.size / kSlotsInARound);
    }
    bundle_ = {plan.rows.quotient(line), plan.rows.remainder(line),
               first_ * kSize,           0,
               team_.size * kSize,       0};
#pragma unroll
    for (int k = 0; k < kCount; ++k) bundle_.count += first_ + k * team_.size < plan.row_slots;
  }

  VECACT_INLINE void run() {
    if (is_active_ && args_.counts != nullptr)
      is_active_ = bundle_.row < args_.counts[bundle_.item];
    if (!__any_sync(~0U, is_active_)) return;
    if (!is_active_) bundle_.count = 0;
    Slots gate = {};
    if (kActivation == HeldActivation::swiglu) gate = load(args_.gate);
    Slots y = load_h<T>(args_, bundle_, [&] { return load(args_.bias); });
    if (kActivation != HeldActivation::swiglu && has_norm()) y = normalise(y);
    if constexpr (kActivation == HeldActivation::swiglu) {
      y = y.of([&](int k, int i) { return detail::SiluAndMul<kTier>()(gate(k, i), y(k, i)); });
    } else if constexpr (kActivation == HeldActivation::any) {
      if (args_.gate.data != nullptr) gate = load(args_.gate);
#pragma unroll
      for (int k = 0; k < kCount; ++k)
        y.each[k] = activated<kTier>(plan_.activation, gate.each[k], y.each[k]);
    }
    if (args_.quantizes()) return quantize(y);
    bundle_.store(y, args_.y);
  }

 private:
  using Slots = Packs<T, kSize, kCount>;
  using Slice = Values<float, kSize>;

  VECACT_INLINE bool has_norm() const { return args_.norm != VECACT_NO_NORM; }
  VECACT_INLINE Slots load(const vecact_input& array) const {
    return bundle_.template load<T>(array);
  }
  VECACT_INLINE Slots load_or(const vecact_input& array, float absent) const {
    return array.data != nullptr ? load(array) : Slots::of_number(absent);
  }

  VECACT_INLINE Slots normalise(const Slots& h) const {
    const bool has_wide_weights = sizeof(T) == 2 && args_.weight_type == VECACT_F32;
    // These arrive while the moments are found.
    const auto load_weight = [&] {
      return load_or(has_wide_weights ? vecact_input{} : args_.weight, 1);
    };
    Slots weight = load_weight();
    const bool centres = args_.norm == VECACT_LAYER_NORM;
    const HeldSlots<T, kCount> held = {h, bundle_.count};
    detail::StandardSearch<float> first_pass;
    const bool is_usual = first_pass.take(total_moments(team_, held.moments(centres, {}), centres),
                                          plan_.weight, centres, args_.eps, [] { return 0.0; });
    detail::Standardiser<float> standard = {1, 0, first_pass.result.gain, first_pass.result.offset};

    const F32 offset(static_cast<float>(args_.weight_offset));
    if (is_usual && !has_wide_weights && args_.shift.data == nullptr && offset.value == 0) {
      return Slots::of([&](int k, int i) {
        return mul_add(h(k, i), F32(standard.gain), F32(standard.offset)) * weight(k, i);
      });
    }
    if (!is_usual) {
      standard = standardise<float>(
          Team(team_.size), centres, plan_.weight, args_.eps,
          [&](const auto& so_far) { return held.moments(centres, so_far); },
          [&] { return held.largest(); });
      weight = load_weight();  // The search needs their registers.
    }
    const auto with = [&](int k, const auto& weights, const auto& shifts) {
      return Pack<T, kSize>::of(
          [&](int i) { return normalised(h(k, i), standard, weights[i] + offset, shifts[i]); });
    };
    Slots n;
    if (has_wide_weights) {
#pragma unroll
      for (int k = 0; k < kCount; ++k)
        n.each[k] = with(k, load_wide(args_.weight, k, 1), load_wide(args_.shift, k, -0.0F));
    } else {
      const Slots shift = load_or(args_.shift, -0.0F);
#pragma unroll
      for (int k = 0; k < kCount; ++k) n.each[k] = with(k, weight.each[k], shift.each[k]);
    }
    return n;
  }

  /// Floats beside a 16-bit x would take too many registers, so each slot is loaded as it is used.
  VECACT_INLINE Slice load_wide(const vecact_input& array, int k, float absent) const {
    if (array.data == nullptr || !bundle_.has(k)) return Slice::filled(absent);
    const float* row = row_of<const float>(array, bundle_.item, bundle_.row);
    return Slice::widened(
        Pack<float, kSize>::load(row + bundle_.col + k * bundle_.col_step, WholeSlot{}));
  }

  VECACT_INLINE void quantize(const Slots& y) const {
    const HeldSlots<T, kCount> held = {y, bundle_.count};
    float inverses[kCount];
    if (plan_.group_slots == 0) {
      const float largest = has_dynamic_scales(args_) ? team_.total(held.largest()).value : 0;
      if (!is_active_) return;
      const float inverse =
          settle_scale(args_, bundle_.item, bundle_.row, 0, largest, team_.rank == 0);
#pragma unroll
      for (float& each : inverses) each = inverse;
    } else {
      settle_groups(held, inverses);
    }
    Packs<std::uint8_t, kSize, kCount> codes;
    const auto encode_all = [&](auto type) {
#pragma unroll
      for (int k = 0; k < kCount; ++k)
        codes.each[k] = encode<decltype(type)::value>(Slice::widened(y.each[k]), inverses[k]);
    };
    if (args_.y_type == VECACT_I8) {
      encode_all(std::integral_constant<vecact_type, VECACT_I8>());
    } else {
      encode_all(std::integral_constant<vecact_type, VECACT_F8E4M3>());
    }
    bundle_.store(codes, args_.y);
  }

  /// Each slot of a thread is in another group. Lane k of a group does the divisions for slot k.
  VECACT_INLINE void settle_groups(const HeldSlots<T, kCount>& y, float (&inverses)[kCount]) const {
    const int lanes = plan_.group_slots;
    const int own = team_.rank & (lanes - 1);
    struct Largest {
      VECACT_INLINE void add(const Largest& other) {
#pragma unroll
        for (int k = 0; k < kCount; ++k) each[k].add(other.each[k]);
      }
      LargestSize<float> each[kCount];
    } all;
#pragma unroll
    for (int k = 0; k < kCount; ++k) all.each[k] = y.largest(k);
    all = team_.total_of_lanes(all, lanes);
    float largest = all.each[0].value;
#pragma unroll
    for (int k = 1; k < kCount; ++k) largest = own == k ? all.each[k].value : largest;
    const int start = first_ - own + own * team_.size;
    float inverse = 0;
    if (is_active_ && own < kCount && start < plan_.row_slots) {
      const int group = start >> (__ffs(lanes) - 1);
      inverse = settle_scale(args_, bundle_.item, bundle_.row, group, largest, true);
    }
#pragma unroll
    for (int k = 0; k < kCount; ++k) inverses[k] = team_.of_lane(inverse, k, lanes);
  }

  const FusedArgs& args_;
  const HeldPlan& plan_;
  Team team_;
  bool is_active_;  // An idle team keeps in step with the others of its warp.
  int first_;       // The thread's first slot in its row.
  Bundle<kSize, kCount> bundle_;
};

inline constexpr int kMostThreads = 1024;

template <class T, Tier kTier, HeldActivation kActivation, int kCount>
__global__ void __launch_bounds__(kCount == 1 ? kMostThreads : kMostTeam<T>)
    held_rows_kernel(const __grid_constant__ HeldPlan plan,
                     const __grid_constant__ FusedArgs args) {
  const auto index = Team(plan.team).index<std::uint32_t>();
  HeldRow<T, kTier, kActivation, kCount> row(args, plan, index);
  follow_previous_kernel();
  row.run();
}

/// The slots that share a scale, or 0 for the whole row.
template <class T>
std::int64_t slots_in_a_group(const FusedArgs& args) {
  return args.quantization.group == args.cols ? 0 : args.quantization.group / kSlotSize<T>;
}

/// The team, if each thread takes `count` slots, or 0 if that cannot be.
template <class T>
int held_team(const FusedArgs& args, int count) {
  const std::int64_t slots = args.cols / kSlotSize<T>;
  const std::int64_t group = slots_in_a_group<T>(args);
  int team = Team::size_for(std::max(divide_up(slots, count), group), kMostThreads);
  if (args.norm != VECACT_NO_NORM) {
    if (count == 1 && group != 0) return 0;
    team = team_for_a_norm<T>(args.cols) * (kSlotsInARound / count);
  } else if (!needs_whole_rows(args)) {
    team = std::min(team, tune("SEG", 128));
  }
  const bool fits = team <= (count == 1 ? kMostThreads : kMostTeam<T>)&&team >= group &&
                    (std::int64_t{team} * count >= slots || !needs_whole_rows(args));
  return fits ? team : 0;
}

template <class T, Tier kTier, HeldActivation kActivation, int kCount>
vecact_status launch_held(const FusedArgs& args) {
  const int team = std::max(held_team<T>(args, kCount), 1);
  const std::int64_t slots = args.cols / kSlotSize<T>;
  const std::int64_t segments = divide_up(slots, team * kCount);
  const std::int64_t teams = args.batch * args.rows * segments;
  const HeldPlan plan = {team,
                         static_cast<int>(slots),
                         static_cast<int>(slots_in_a_group<T>(args)),
                         static_cast<std::uint32_t>(teams),
                         Divisor<std::uint32_t>(segments),
                         Divisor<std::uint32_t>(args.rows),
                         1 / static_cast<double>(args.cols),
                         Activation<float>(args)};
  return launch<held_rows_kernel<T, kTier, kActivation, kCount>>(args, Team::grid_for(teams, team),
                                                                 plan, args);
}

/// A small call is as slow as its longest thread.
template <class T, Tier kTier, HeldActivation kActivation>
vecact_status launch_held(const FusedArgs& args) {
  const bool is_small = args.batch * args.rows * args.cols <= tune("SMALL", kSmallCall);
  VECACT_LAUNCH_IF(args, is_small && held_team<T>(args, 1) != 0,
                   launch_held<T, kTier, kActivation, 1>(args));
  return launch_held<T, kTier, kActivation, kSlotsInARound>(args);
}

template <class T>
bool can_hold_rows(const FusedArgs& args) {
  constexpr int kSize = kSlotSize<T>;
  const auto are_aligned = [](std::int64_t size, const auto&... arrays) {
    return (has_aligned_rows(arrays, size, std::min<std::int64_t>(kAccessBytes, kSize * size)) &&
            ...);
  };
  const std::int64_t group = args.quantization.group;
  const bool are_groups_even =
      group == args.cols ||
      (group >= kSlotsInARound * kSize && group <= kWarp * kSize && (group & (group - 1)) == 0);
  return !args.is_channels_first() && !args.takes_whole_channels() && !args.has_snake() &&
         !has_open_bias(args) && args.gate_bias.data == nullptr &&
         (args.quantizes() || args.y_type == args.type) && are_groups_even &&
         args.cols % kSize == 0 && args.cols <= 1 << 30 &&
         args.batch * args.rows * (args.cols / kSize + kWarp) <= 1 << 30 &&
         are_aligned(sizeof(T), args.x, args.bias, args.residual, args.sum, args.gate) &&
         are_aligned(args.weight_type == VECACT_F32 ? 4 : 2, args.weight, args.shift) &&
         are_aligned(args.quantizes() ? 1 : sizeof(T), args.y) &&
         held_team<T>(args, kSlotsInARound) != 0;
}

template <class T, Tier kTier>
vecact_status launch_held_rows(const FusedArgs& args) {
  VECACT_LAUNCH_IF(args, args.activation == 0, launch_held<T, kTier, HeldActivation::none>(args));
  VECACT_LAUNCH_IF(args, args.activation == VECACT_OP_SILU_AND_MUL && args.norm == VECACT_NO_NORM,
                   launch_held<T, kTier, HeldActivation::swiglu>(args));
  return launch_held<T, kTier, HeldActivation::any>(args);
}

}  // namespace vecact::cuda
