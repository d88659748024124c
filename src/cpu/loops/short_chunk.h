// A short chunk in the middle of a stream of anti-aliased Snake. It meets neither end of its
// signal, and all its samples are read once, for the outputs and for the next state.
#pragma once

#include "cpu/loops/antialias.h"

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

inline constexpr std::int64_t kShortChunk = 16;

/// Two neighbouring windows of the upsampling filter.
template <class P>
struct TwoWindows {
  HWY_INLINE Lanes<P, 2> operator()(int k) const {
    Lanes<P, 2> both;
    both.part[0] = first[k];
    both.part[1] = first[k + 1];
    return both;
  }
  const Register<P>* first;
};

/// The signals run down columns, and their state is full. a and g are as Snake takes them.
template <class Snake, class Signals, class P = typename Signals::P>
HWY_INLINE void run_short_chunk(const detail::AntialiasFilter<P>& filter, const Signals& signals,
                                std::int64_t count, Register<P> a, Register<P> g) {
  constexpr std::int64_t kHistory = AntialiasArgs::kHistory;
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array lacks the target.
  Register<P> samples[kHistory + kShortChunk + 1];
  Register<P> early[kFilterReach + kShortChunk + 1];
  Register<P> late[kFilterReach + kShortChunk + 1];
  // NOLINTEND(modernize-avoid-c-arrays)
  for (std::int64_t i = 0; i < kHistory; ++i) samples[i] = signals.saved(i);
  for (std::int64_t i = 0; i < count; ++i) samples[kHistory + i] = signals.at(i);
  samples[kHistory + count] = a;  // Only a spare pair reads it.
  signals.replace_state(samples + count);

  for (std::int64_t i = 0; i < count + kFilterReach; i += 2) {
    SamplePair<Lanes<P, 2>> two =
        activate<Snake>(filter.upsample(TwoWindows<P>{samples + i}), a, g);
    for (std::int64_t k = 0; k < 2; ++k) {
      early[i + k] = two.early.part[k];
      late[i + k] = two.late.part[k];
    }
  }
  for (std::int64_t i = 0; i < count; ++i) {
    Lanes<P> sum =
        filter.start_sum(SamplePair<Lanes<P>>{Lanes<P>::of(early[i]), Lanes<P>::of(late[i])});
    for (int k = 1; k <= kFilterReach; ++k) {
      sum = filter.add_pair(k, {Lanes<P>::of(early[i + k]), Lanes<P>::of(late[i + k])}, sum);
    }
    signals.store(sum, i, 0, count);
  }
}

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
