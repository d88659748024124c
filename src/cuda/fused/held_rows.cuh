// The fused calls of a transformer: aligned rows, which their threads keep in registers.
//
// Each stage takes all of a thread's slots before the next begins, so its branches and addresses
// are paid for once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "cuda/fused/moments.cuh"
#include "cuda/fused/recipes.cuh"
#include "cuda/fused/scales.cuh"
#include "cuda/fused/terms.cuh"

namespace vecact::cuda {

/// The usual two have kernels of their own, which need no call and no jump.
enum class HeldActivation : std::uint8_t { none, swiglu, any };

inline HeldActivation activation_of(const FusedArgs& args) {
  if (args.activation == 0) return HeldActivation::none;
  const bool is_swiglu = args.activation == VECACT_OP_SILU_AND_MUL && args.norm == VECACT_NO_NORM;
  return is_swiglu ? HeldActivation::swiglu : HeldActivation::any;
}

/// A row is fetched so many threads before its own start, when about half of a GPU's are running.
inline constexpr int kThreadsAhead = 32768;

/// A team takes a row, or a segment of one if the stages allow.
struct HeldPlan {
  unsigned stages;
  int team;
  int row_slots;
  int rows_ahead;
  int doublings;  // With a norm, `1 << doublings` neighbouring threads stand for one member of its
                  // team.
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

  using Totals = MomentTotals<float>;

  /// With a scale of 1 and a pivot of 0. A missing slot has zeros.
  VECACT_INLINE Totals first_moments(bool centres) const {
    const auto sum = [&](bool with_first) {
      return Totals::of_slots<kCount>([&](int k) { return Totals::of(at(k), with_first); });
    };
    return centres ? sum(true) : sum(false);
  }

  VECACT_INLINE Totals moments(bool centres, const detail::Standardiser<float>& so_far) const {
    return Totals::of_slots<kCount>([&](int k) {
      return Totals::of(at(k), kSize, centres, {so_far.scale, k < count ? so_far.pivot : 0});
    });
  }

  VECACT_INLINE Values<float, kSize> at(int k) const {
    return Values<float, kSize>::widened(slots.each[k]);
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

template <class T, Tier kTier, HeldActivation kActivation, unsigned kRecipe, int kCount>
class HeldRow {
 public:
  static constexpr int kSize = kSlotSize<T>;

  VECACT_INLINE HeldRow(const FusedArgs& args, const HeldPlan& plan, std::uint32_t index)
      : args_(args), plan_(plan), team_(Team(plan.team).in_step()) {
    const std::uint32_t line = plan.segments.quotient(index);
    is_active_ = index < plan.teams;
    const int member = team_.rank >> doublings();
    step_ = team_.size >> doublings();
    const int part =
        static_cast<int>(plan.segments.remainder(index)) + team_.rank - (member << doublings());
    first_ = part * kCount * step_ + member;
    bundle_ = {
        plan.rows.quotient(line), plan.rows.remainder(line), first_ * kSize, 0, step_ * kSize, 0};
#pragma unroll
    for (int k = 0; k < kCount; ++k) bundle_.count += first_ + k * step_ < plan.row_slots;
  }

  VECACT_INLINE void run() {
    if (is_active_ && has(kCounts)) is_active_ = bundle_.row < args_.counts[bundle_.item];
    if (!__any_sync(~0U, is_active_)) return;
    if (!is_active_) bundle_.count = 0;
    if constexpr (kActivation == HeldActivation::swiglu) {
      const Slots gate = load(args_.gate);
      const Slots up = load_sum();
      finish(
          up.of([&](int k, int i) { return detail::SiluAndMul<kTier>()(gate(k, i), up(k, i)); }));
    } else if (kCount > 1 && has_norm()) {
      run_norm();
    } else {
      finish(load_sum());
    }
  }

 private:
  using Slots = Packs<T, kSize, kCount>;
  using Slice = Values<float, kSize>;

  VECACT_INLINE unsigned stages() const { return kRecipe == kAnyStages ? plan_.stages : kRecipe; }
  VECACT_INLINE bool has(unsigned any) const { return (stages() & any) != 0; }
  VECACT_INLINE bool has_norm() const { return has(kRmsNorm | kLayerNorm); }
  VECACT_INLINE int doublings() const { return kCount == kSlotsInARound / 2 ? plan_.doublings : 0; }

  VECACT_INLINE Slots load(const vecact_input& array) const {
    return bundle_.template load<T>(array);
  }

  VECACT_INLINE Slots load_sum() const {
    return load_h<T>(args_, stages(), bundle_, [&] { return load(args_.bias); });
  }

  /// With so many registers each, too few threads run to keep the memory busy.
  VECACT_INLINE void prefetch_later_row() const {
    auto later = bundle_;
    later.row += plan_.rows_ahead;
    if (later.row < args_.rows && !has(kCounts)) later.template prefetch<T>(args_.x);
  }

  VECACT_INLINE void run_norm() const {
    const bool is_plain =
        has(kWeight) && !has(kWideWeights) && !(has(kWeightOffset) && has(kShift));
    // Each arrives during a wait for something else, if there are registers to spare.
    Slots weight;
    Slots shift;
    if (is_plain && kCount <= 4) weight = load(args_.weight);
    const HeldSlots<T, kCount> held = {load_sum(), bundle_.count};
    if (is_plain && kCount > 4) weight = load(args_.weight);
    if (kCount > 4) prefetch_later_row();
    const bool centres = has(kLayerNorm);
    const MomentTotals<float> own = held.first_moments(centres);
    if (is_plain && kCount <= 4 && has(kShift)) shift = load(args_.shift);
    detail::StandardSearch<float> first_pass;
    const bool is_settled = first_pass.take(total_moments(team_, own, centres), plan_.weight,
                                            centres, args_.eps, [] { return 0.0; });
    const Slots h = held.slots.afresh();
    const auto z = [&](int k, int i) {
      return mul_add(h(k, i), F32(first_pass.result.gain), F32(first_pass.result.offset));
    };
    Slots n;
    if (__builtin_expect(!is_plain || !__all_sync(~0U, is_settled), false)) {
      n = normalise_any({h, bundle_.count}, is_settled, first_pass.result);
    } else if (has(kShift)) {
      if (kCount > 4) shift = load(args_.shift);
      n = Slots::of([&](int k, int i) { return mul_add(z(k, i), weight(k, i), shift(k, i)); });
    } else if (has(kWeightOffset)) {
      const F32 offset(static_cast<float>(args_.weight_offset));
      n = Slots::of([&](int k, int i) { return z(k, i) * (weight(k, i) + offset); });
    } else {
      n = Slots::of([&](int k, int i) { return z(k, i) * weight(k, i); });
    }
    finish(n);
  }

  VECACT_INLINE Slots normalise_any(const HeldSlots<T, kCount>& held, bool is_settled,
                                    detail::Standardiser<float> standard) const {
    if (!is_settled) {
      const auto afresh = [&] { return HeldSlots<T, kCount>{held.slots.afresh(), held.count}; };
      standard = standardise<float>(
          Team(team_.size), has(kLayerNorm), plan_.weight, args_.eps,
          [&](const auto& so_far) { return afresh().moments(has(kLayerNorm), so_far); },
          [&] { return afresh().largest(); });
    }
    const F32 offset(static_cast<float>(args_.weight_offset));
    Slots n;
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      const Slice weight = load_weights(kWeight, args_.weight, k, 1);
      const Slice shift = load_weights(kShift, args_.shift, k, -0.0F);
      n.each[k] = Pack<T, kSize>::of([&](int i) {
        return normalised(held.slots(k, i), standard, weight[i] + offset, shift[i]);
      });
    }
    return n;
  }

  VECACT_INLINE Slice load_weights(Stage stage, const vecact_input& array, int k,
                                   float absent) const {
    if (!has(stage) || !bundle_.has(k)) return Slice::filled(absent);
    const Bundle<kSize, 1> slot = {
        bundle_.item, bundle_.row, bundle_.col + k * bundle_.col_step, 0, 0, 1};
    return has(kWideWeights) ? Slice::widened(slot.template load<float>(array).each[0])
                             : Slice::widened(slot.template load<T>(array).each[0]);
  }

  VECACT_INLINE void finish(Slots y) const {
    if constexpr (kActivation == HeldActivation::any) {
      const Slots gate = args_.gate.data != nullptr ? load(args_.gate) : Slots();
#pragma unroll
      for (int k = 0; k < kCount; ++k)
        y.each[k] = activated<kTier>(plan_.activation, gate.each[k], y.each[k]);
    }
    if (has(kFp8 | kInt8)) return quantize(y);
    bundle_.store(y, args_.y);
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
    if (has(kInt8)) {
      encode_all(std::integral_constant<vecact_type, VECACT_I8>());
    } else {
      encode_all(std::integral_constant<vecact_type, VECACT_F8E4M3>());
    }
    bundle_.store(codes, args_.y);
  }

  /// Each slot of a thread is in another group. Lane k of a group does the divisions for slot k.
  VECACT_INLINE void settle_groups(const HeldSlots<T, kCount>& y, float (&inverses)[kCount]) const {
    const int lanes = plan_.group_slots;
    const int own = team_.rank >> doublings() & (lanes - 1);
    struct Largest {
      VECACT_INLINE void add(const Largest& other) {
#pragma unroll
        for (int k = 0; k < kCount; ++k) each[k].add(other.each[k]);
      }
      LargestSize<float> each[kCount];
    } all;
#pragma unroll
    for (int k = 0; k < kCount; ++k) all.each[k] = y.largest(k);
    all = team_.total_of_lanes(all, lanes << doublings(), 1 << doublings());
    float largest = all.each[0].value;
#pragma unroll
    for (int k = 1; k < kCount; ++k) largest = own == k ? all.each[k].value : largest;
    const int start = first_ - own + own * step_;
    float inverse = 0;
    if (is_active_ && own < kCount && start < plan_.row_slots) {
      const int group = start >> (__ffs(lanes) - 1);
      inverse = settle_scale(args_, bundle_.item, bundle_.row, group, largest, true);
    }
#pragma unroll
    for (int k = 0; k < kCount; ++k)
      inverses[k] = team_.of_lane(inverse, (k - own) * (1 << doublings()));
  }

  const FusedArgs& args_;
  const HeldPlan& plan_;
  Team team_;
  bool is_active_;  // An idle team keeps in step with the others of its warp.
  int step_;
  int first_;  // The thread's first slot in its row.
  Bundle<kSize, kCount> bundle_;
};

/// Leaves a thread just the registers that it needs: 64, 80, 96 or 128.
constexpr int most_threads(int count, unsigned recipe = kAnyStages) {
  if (count < kSlotsInARound) return count == 1 ? 1024 : 768;
  return (recipe & (kAddition | kFp8)) == kFp8 ? 640 : kMostTeam;
}

template <class T, Tier kTier, HeldActivation kActivation, unsigned kRecipe, int kCount>
__global__ void __launch_bounds__(most_threads(kCount, kRecipe))
    held_rows_kernel(const __grid_constant__ HeldPlan plan,
                     const __grid_constant__ FusedArgs args) {
  const auto index = Team(plan.team).index<std::uint32_t>();
  HeldRow<T, kTier, kActivation, kRecipe, kCount> row(args, plan, index);
  follow_previous_kernel();
  row.run();
}

/// The slots that share a scale, or 0 for the whole row.
template <class T>
std::int64_t slots_in_a_group(const FusedArgs& args) {
  return args.quantization.group == args.cols ? 0 : args.quantization.group / kSlotSize<T>;
}

template <class T>
int doublings_for(const FusedArgs& args, int count) {
  return args.norm != VECACT_NO_NORM && count < kSlotsInARound && !is_short_row<T>(args.cols) ? 1
                                                                                              : 0;
}

/// The team, if each thread takes `count` slots, or 0 if that cannot be.
template <class T>
int held_team(const FusedArgs& args, int count) {
  const std::int64_t slots = args.cols / kSlotSize<T>;
  const std::int64_t group = slots_in_a_group<T>(args);
  int team = Team::size_for(std::max(divide_up(slots, count), group), most_threads(count));
  const int doublings = doublings_for<T>(args, count);
  if (args.norm != VECACT_NO_NORM) {
    team = team_for_a_norm<T>(args.cols) << doublings;
  } else if (!needs_whole_rows(args)) {
    team = std::min(team, 128);
  }
  const bool fits = team <= most_threads(count) && group << doublings <= std::min(team, kWarp) &&
                    (group == 0 || group >= count) &&
                    (std::int64_t{team} * count >= slots || !needs_whole_rows(args));
  return fits ? team : 0;
}

template <class T, Tier kTier, HeldActivation kActivation, unsigned kRecipe, int kCount>
vecact_status launch_held(const FusedArgs& args) {
  const int team = std::max(held_team<T>(args, kCount), 1);
  const std::int64_t slots = args.cols / kSlotSize<T>;
  const std::int64_t segments = divide_up(slots, team * kCount);
  const std::int64_t teams = args.batch * args.rows * segments;
  const HeldPlan plan = {stages_of(args),
                         team,
                         static_cast<int>(slots),
                         kThreadsAhead / team,
                         doublings_for<T>(args, kCount),
                         static_cast<int>(slots_in_a_group<T>(args)),
                         static_cast<std::uint32_t>(teams),
                         Divisor<std::uint32_t>(segments),
                         Divisor<std::uint32_t>(args.rows),
                         1 / static_cast<double>(args.cols),
                         Activation<float>(args)};
  return launch<held_rows_kernel<T, kTier, kActivation, kRecipe, kCount>>(
      args, Team::grid_for(teams, team), plan, args);
}

template <class T>
bool can_hold_rows(const FusedArgs& args) {
  constexpr int kSize = kSlotSize<T>;
  const auto are_aligned = [](std::int64_t size, const auto&... arrays) {
    return (has_aligned_rows(arrays, size, std::min<std::int64_t>(kAccessBytes, kSize * size)) &&
            ...);
  };
  const std::int64_t group = args.quantization.group;
  const bool are_groups_even = group == args.cols || (group >= kSize && (group & (group - 1)) == 0);
  return !args.is_channels_first() && !args.takes_whole_channels() && !args.has_snake() &&
         !has_open_bias(args) && args.gate_bias.data == nullptr &&
         (args.quantizes() || args.y_type == args.type) && are_groups_even &&
         args.cols % kSize == 0 && args.cols <= 1 << 30 &&
         args.batch * args.rows * (args.cols / kSize + kWarp) <= 1 << 30 &&
         are_aligned(sizeof(T), args.x, args.bias, args.residual, args.sum, args.gate) &&
         are_aligned(args.weight_type == VECACT_F32 ? 4 : 2, args.weight, args.shift) &&
         are_aligned(args.quantizes() ? 1 : sizeof(T), args.y);
}

/// The kernels for one recipe and activation, by the slots that a thread takes.
template <HeldActivation kActivation, unsigned kRecipe, int... kCounts>
struct HeldKernels {
  /// The first that has `fewest` slots or more, and suits the call.
  template <class T, Tier kTier>
  static std::optional<vecact_status> try_launch(const FusedArgs& args, int fewest) {
    if (!is_warm_up(args) && (activation_of(args) != kActivation ||
                              (kRecipe != kAnyStages && kRecipe != stages_of(args))))
      return std::nullopt;
    const auto with = [&](auto count) -> std::optional<vecact_status> {
      VECACT_LAUNCH_IF(args, count() >= fewest && held_team<T>(args, count()) != 0,
                       launch_held<T, kTier, kActivation, kRecipe, count()>(args));
      return std::nullopt;
    };
    std::optional<vecact_status> status;
    ((status = status ? status : with(std::integral_constant<int, kCounts>())), ...);
    return status;
  }
};

template <unsigned kRecipe>
using NormKernels = HeldKernels<HeldActivation::none, kRecipe, 4, 8>;

template <class T, Tier kTier, class... Kernels>
std::optional<vecact_status> launch_first_of(const FusedArgs& args) {
  // A small call is as slow as its longest thread. In a large one, more slots share a thread's
  // costs, which show where few bytes move.
  const bool is_small = args.batch * args.rows * args.cols <= kSmallCall;
  const bool has_norm = args.norm != VECACT_NO_NORM;
  const bool moves_few = args.quantizes() || args.sum.data == nullptr || args.cols > 8192;
  const bool takes_most =
      !is_small && has_norm && args.activation == 0 && moves_few && !is_short_row<T>(args.cols);
  const int fewest = takes_most ? 8 : is_small && !has_norm ? 1 : 4;
  std::optional<vecact_status> status;
  ((status = status ? status : Kernels::template try_launch<T, kTier>(args, fewest)), ...);
  return status;
}

/// No status leaves the call to another kernel.
template <class T, Tier kTier>
std::optional<vecact_status> launch_if_held(const FusedArgs& args) {
  if (!is_warm_up(args) && !can_hold_rows<T>(args)) return std::nullopt;
  if constexpr (sizeof(T) == 2) {
    const auto status = launch_first_of<
        T, kTier, NormKernels<kUsualRmsNorm>, NormKernels<kUsualRmsNorm | kFp8>,
        NormKernels<kAddition | kUsualRmsNorm>, NormKernels<kAddition | kUsualRmsNorm | kFp8>,
        NormKernels<kUsualLayerNorm>, NormKernels<kUsualLayerNorm | kFp8>,
        NormKernels<kAddition | kUsualLayerNorm>, HeldKernels<HeldActivation::swiglu, kFp8, 1>>(
        args);
    if (status) return status;
  }
  return launch_first_of<T, kTier, HeldKernels<HeldActivation::none, kAnyStages, 1, 4, 8>,
                         HeldKernels<HeldActivation::swiglu, kAnyStages, 1, 4, 8>,
                         HeldKernels<HeldActivation::any, kAnyStages, 1, 4>>(args);
}

}  // namespace vecact::cuda
