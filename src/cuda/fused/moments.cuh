// The moments of an RMS or a layer norm.
//
// Their order follows from the row's length alone. Member r of its team has the slots r, r + size
// and so on. It adds those of each round in pairs, and the team adds its members likewise.
#pragma once

#include <cstdint>

#include "cuda/fused/values.cuh"
#include "cuda/loops/team.cuh"

namespace vecact::cuda {

inline constexpr int kSlotsInARound = 8;
inline constexpr int kMostTeam = 512;

/// The members of a short row take half a round, since fewer would split its cache lines.
template <class T>
bool is_short_row(std::int64_t cols) {
  return cols <= kWarp * kSlotSize<T>;
}

template <class T>
int team_for_a_norm(std::int64_t cols) {
  const int slots = is_short_row<T>(cols) ? kSlotsInARound / 2 : kSlotsInARound;
  return Team::size_for(divide_up(cols, slots * kSlotSize<T>), kMostTeam);
}

template <class Lane>
struct MomentTotals {
  /// Of the first `count` elements of a slot.
  template <int kSize>
  static VECACT_INLINE MomentTotals of(const Values<Lane, kSize>& h, int count, bool centres,
                                       const detail::Standardiser<Lane>& so_far) {
    using V = Lanes<Lane>;
    const auto d = h.of(
        [&](int i) { return i < count ? mul_sub(h[i], V(so_far.scale), V(so_far.pivot)) : V(0); });
    return of(d, centres);
  }

  template <int kSize>
  static VECACT_INLINE MomentTotals of(const Values<Lane, kSize>& d, bool centres) {
    using V = Lanes<Lane>;
    V squares[2] = {d[0] * d[0], d[1] * d[1]};
#pragma unroll
    for (int i = 2; i < kSize; ++i) squares[i % 2] = mul_add(d[i], d[i], squares[i % 2]);
    MomentTotals totals;
    totals.second.sum = (squares[0] + squares[1]).value;
    if (centres) {
      const auto plus = [](V a, V b) { return a + b; };
      totals.first.sum = in_pairs<kSize>([&](int i) { return d[i]; }, plus).value;
    }
    return totals;
  }

  /// Of of_slot(k) for each k.
  template <int kCount, class OfSlot>
  static VECACT_INLINE MomentTotals of_slots(const OfSlot& of_slot) {
    return in_pairs<kCount>(of_slot, [](MomentTotals a, const MomentTotals& b) {
      a.add(b);
      return a;
    });
  }

  VECACT_INLINE void add(const MomentTotals& other) {
    first.add(other.first);
    second.add(other.second);
  }

  SumOf<Lane> first;
  SumOf<Lane> second;
};

template <class Lane>
VECACT_INLINE detail::Moments total_moments(const Team& team, const MomentTotals<Lane>& own,
                                            bool centres) {
  if (!centres) return {0, team.total(own.second).value()};
  const MomentTotals<Lane> all = team.total(own);
  // Missing slots add +0, so a kernel that leaves them out could otherwise find -0.
  return {all.first.value() + 0.0, all.second.value()};
}

/// moments(standardiser so far) and largest() give a thread's own share. `weight` is one over the
/// number of elements.
template <class Lane, class Moments, class Largest>
VECACT_INLINE detail::Standardiser<Lane> standardise(const Team& team, bool centres, double weight,
                                                     double eps, const Moments& moments,
                                                     const Largest& largest) {
  detail::StandardSearch<Lane> search;
  for (bool is_last = false; !is_last;) {
    is_last = search.take(total_moments(team, moments(search.result), centres), weight, centres,
                          eps, [&] { return static_cast<double>(team.total(largest()).value); });
  }
  return search.result;
}

}  // namespace vecact::cuda
