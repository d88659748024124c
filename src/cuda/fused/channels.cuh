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

/// kWidth channels of a batch item, of which `at.end` exist from `at.col` on.
template <class T, int kWidth>
struct ChannelStages {
  using Each = Values<float, kWidth>;

  /// Calls body(h), where h(k, i) is what the norm or the activation takes.
  template <class Bundle, class Body>
  VECACT_INLINE void with_h(const Bundle& bundle, const Body& body) const {
    const auto packs = load_h<T>(args, bundle, [&] {
      return [bias = load<T>(args.bias, -0.0F)](int, int i) { return bias[i]; };
    });
    const Each open = load<T>(has_sum_stage(args) ? vecact_input{} : args.bias, -0.0F);
    body([&](int k, int i) { return packs(k, i) + open[i]; });
  }

  /// To one spread for each channel.
  template <class Bundle>
  VECACT_INLINE void add_moments(const Bundle& bundle, ThreadSpread* spreads) const {
    with_h(bundle, [&](const auto& h) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if (spreads[i].count == 0) spreads[i].pivot = h(0, i).value;
      }
#pragma unroll
      for (int k = 0; k < Bundle::kCount; ++k) {
        if (!bundle.has(k, 0)) break;
#pragma unroll
        for (int i = 0; i < Bundle::kSize; ++i) {
          if (bundle.has(k, i)) spreads[i % kWidth].add(h(k, i).value);
        }
      }
    });
  }

  /// standard_of(i) gives the standardiser of channel i. Without a norm it is null.
  template <class Formula, class Bundle, class StandardOf>
  VECACT_INLINE void write(const Bundle& bundle, const StandardOf& standard_of) const {
    using Slots = Packs<T, Bundle::kSize, Bundle::kCount>;
    with_h(bundle, [&](const auto& h) {
      if constexpr (std::is_null_pointer_v<StandardOf>) {
        bundle.store(activated<Formula, Slots>(h), args.y);
      } else {
        const Each weight =
            load_weights(args.weight, 1) + Each::filled(static_cast<float>(args.weight_offset));
        const Each shift = load_weights(args.shift, -0.0F);
        detail::Standardiser<float> standards[kWidth];
#pragma unroll
        for (int i = 0; i < kWidth; ++i) standards[i] = standard_of(i);
        const Slots n = Slots::of([&](int k, int i) {
          return normalised(h(k, i), standards[i % kWidth], weight[i], shift[i]);
        });
        bundle.store(activated<Formula, Slots>(n), args.y);
      }
    });
  }

  template <class Formula, class Slots, class N>
  VECACT_INLINE Slots activated(const N& n) const {
    if constexpr (!kIsSnake<Formula>) {
      return Slots::of([&](int k, int i) { return Formula()(n(k, i)); });
    } else {
      const Each a = load<float>({args.snake.a, 0, 0}, 0);
      const Each g = load<float>({args.snake.g, 0, 0}, 0);
      return Slots::of([&](int k, int i) { return Formula()(n(k, i), a[i], g[i]); });
    }
  }

  template <class Element>
  VECACT_INLINE Each load(const vecact_input& array, float absent) const {
    if (array.data == nullptr) return Each::filled(absent);
    const Element* first = row_of<const Element>(array, item, 0) + at.col;
    return Each::widened(Pack<Element, kWidth>::load(first, at));
  }

  VECACT_INLINE Each load_weights(const vecact_input& array, float absent) const {
    if (sizeof(T) == 2 && args.weight_type != VECACT_F32) return load<T>(array, absent);
    return load<float>(array, absent);
  }

  const FusedArgs& args;
  std::int64_t item;
  Slot at;
};

}  // namespace vecact::cuda
