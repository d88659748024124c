// The stages of a vocoder or an image model on a bundle: a sum, a group norm, and one of the few
// activations that follow those. The bundle has one channel, or one for each element of a slot.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cuda/fused/row.cuh"
#include "cuda/fused/spread.cuh"

namespace vecact::cuda {

/// Whether ChannelStages can give y, with one of the formulas of with_channel_formula.
inline bool has_channel_stages(const FusedArgs& args) {
  const bool has_formula = args.activation == 0 || args.activation == VECACT_OP_SILU;
  return has_formula && args.y_type == args.type && args.snake.is_antialiased == 0 &&
         (args.norm == VECACT_NO_NORM || args.norm == VECACT_GROUP_NORM) &&
         args.counts == nullptr && args.bias.row_stride == 0;
}

template <Tier kTier, class Launch>
vecact_status with_channel_formula(const FusedArgs& args, const Launch& launch_with) {
  VECACT_LAUNCH_IF(args, args.has_snake(), launch_with(detail::Snake<kTier>()));
  VECACT_LAUNCH_IF(args, args.activation != 0, launch_with(detail::Silu<kTier>()));
  return launch_with(detail::Identity<kTier>());
}

template <class Formula>
inline constexpr bool kIsSnake = false;
template <Tier kTier>
inline constexpr bool kIsSnake<detail::Snake<kTier>> = true;

/// Those of kWidth channels. Loads that a kernel has no use for compile to nothing.
template <class T, int kWidth>
struct ChannelParameters {
  using Each = Values<float, kWidth>;

  /// `channels.end` of them exist, from `channels.col` on.
  VECACT_INLINE ChannelParameters(const FusedArgs& args, std::int64_t item, const Slot& channels) {
    const auto load = [&](auto element, const vecact_input& array, float absent) {
      using Element = decltype(element);
      if (array.data == nullptr) return Each::filled(absent);
      const Element* first = row_of<const Element>(array, item, 0) + channels.col;
      return Each::widened(Pack<Element, kWidth>::load(first, channels));
    };
    const auto load_weights = [&](const vecact_input& array, float absent) {
      const bool is_narrow = sizeof(T) == 2 && args.weight_type != VECACT_F32;
      return is_narrow ? load(T(), array, absent) : load(0.0F, array, absent);
    };
    bias = load(T(), args.bias, -0.0F);
    weight = load_weights(args.weight, 1) + Each::filled(static_cast<float>(args.weight_offset));
    shift = load_weights(args.shift, -0.0F);
    a = load(0.0F, {args.snake.a, 0, 0}, 0);
    g = load(0.0F, {args.snake.g, 0, 0}, 0);
  }

  Each bias;
  Each weight;
  Each shift;
  Each a;
  Each g;
};

/// Only with kMayAdd can h be a stage, which takes registers. parameters() gives the bundle's
/// ChannelParameters, and is called once its loads are under way.
template <class T, bool kMayAdd>
struct ChannelStages {
  /// A function of the slot and the element: what the norm or the activation takes.
  template <class Bundle, class Parameters>
  static VECACT_INLINE auto load(const FusedArgs& args, const Bundle& bundle,
                                 const Parameters& parameters) {
    const auto load_bias = [&] {
      return [bias = parameters().bias](int, int i) { return bias[i]; };
    };
    const auto packs = kMayAdd ? load_h<T>(args, terms_of(args), bundle, load_bias)
                               : bundle.template load<T>(args.x);
    using Each = decltype(parameters().bias);
    const Each open = kMayAdd && has_sum_stage(args) ? Each::filled(-0.0F) : parameters().bias;
    return [=](int k, int i) { return packs(k, i) + open[i]; };
  }

  /// To one spread for each channel.
  template <int kWidth, class Bundle, class Parameters>
  static VECACT_INLINE void measure(const FusedArgs& args, const Bundle& bundle,
                                    const Parameters& parameters, ThreadSpread (&spreads)[kWidth]) {
    const auto h = load(args, bundle, parameters);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (spreads[i].count == 0) spreads[i].pivot = h(0, i).value;
    }
    const auto add_all = [&](bool is_full) {
#pragma unroll
      for (int k = 0; k < Bundle::kCount; ++k) {
#pragma unroll
        for (int i = 0; i < Bundle::kSize; ++i) {
          if (is_full || bundle.has(k, i)) spreads[i % kWidth].add(h(k, i).value);
        }
      }
    };
    bundle.has(Bundle::kCount - 1, Bundle::kSize - 1) ? add_all(true) : add_all(false);
  }

  /// standard_of(i) gives the standardiser of element i. Without a norm it is null.
  template <class Formula, class Bundle, class Parameters, class StandardOf>
  static VECACT_INLINE void write(const FusedArgs& args, const Bundle& bundle,
                                  const Parameters& parameters, const StandardOf& standard_of) {
    using Slots = Packs<T, Bundle::kSize, Bundle::kCount>;
    const auto h = load(args, bundle, parameters);
    const auto own = parameters();
    const auto finish = [&](const auto& n) {
      bundle.store(Slots::of([&](int k, int i) {
                     if constexpr (kIsSnake<Formula>) {
                       return Formula()(n(k, i), own.a[i], own.g[i]);
                     } else {
                       return Formula()(n(k, i));
                     }
                   }),
                   args.y);
    };
    if constexpr (std::is_null_pointer_v<StandardOf>) {
      finish(h);
    } else {
      detail::Standardiser<float> standards[Bundle::kSize];
#pragma unroll
      for (int i = 0; i < Bundle::kSize; ++i) standards[i] = standard_of(i);
      finish(Slots::of([&](int k, int i) {
        return normalised(h(k, i), standards[i], own.weight[i], own.shift[i]);
      }));
    }
  }
};

}  // namespace vecact::cuda
