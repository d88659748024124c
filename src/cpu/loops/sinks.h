// The output of a loop. It takes a tile's lanes with store(tile, lanes).
#pragma once

#include "cpu/loops/tile.h"
#include "cpu/simd/elements.h"

#include <cstddef>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// Streamed stores go past the caches, and need a whole tile at an aligned address.
enum class Stores { cached, streamed };

/// The output, which takes its values from lanes of type L.
template <class T, class L = Parameter<T>>
class Sink {
 public:
  using Element = T;
  using Lane = L;
  static constexpr bool kTakesPairs = kIsPairable<T> && std::is_same_v<Lane, float>;
  /// No instruction streams less than 16 bytes.
  static constexpr bool kCanStream = single::kIsX86 && Lanes<Lane>::kLanes * sizeof(T) >= 16;

  HWY_INLINE explicit Sink(Output output)
      : data_(static_cast<Stored<T>*>(output.data)), stride_(output.stride) {}
  HWY_INLINE explicit Sink(const Args& args) : Sink(args.y) {}

  /// The first column of a row that starts a cache line.
  [[nodiscard]] HWY_INLINE std::int64_t first_aligned_col(std::int64_t row) const {
    const std::uintptr_t index =
        reinterpret_cast<std::uintptr_t>(data_ + row * stride_) / sizeof(T);
    return static_cast<std::int64_t>((0 - index) % (kCacheLine / sizeof(T)));
  }

  template <Stores kStores = Stores::cached, class Tile>
  HWY_INLINE void store(const Tile& tile, const typename Tile::Vector& lanes) const {
    constexpr bool kInTwoRows = kTakesPairs && Tile::kIsDownAColumn && !Tile::kIsPartial;
    for (std::size_t k = 0; k < Tile::kSize; k += Tile::kIsInPairs || kInTwoRows ? 2 : 1) {
      Stored<T>* to = at(tile, k);
      if constexpr (Tile::kIsInPairs) {
        put<kStores>(narrow_to_bf16_pairs(lanes.part[k], lanes.part[k + 1]), to);
      } else if constexpr (kInTwoRows) {
        const auto both = narrow_to_bf16_in_order(lanes.part[k], lanes.part[k + 1]);
        const TagOf<std::uint16_t, Lane> half;
        put<kStores>(LowerHalf(half, both), to);
        put<kStores>(UpperHalf(half, both), to + stride_);
      } else if constexpr (Tile::kIsPartial) {
        store_some(lanes.part[k], to, tile.used_lanes);
      } else {
        put<kStores>(narrow<Stored<T>>(lanes.part[k]), to);
      }
    }
  }

 protected:
  template <class Tile>
  [[nodiscard]] HWY_INLINE Stored<T>* at(const Tile& tile, std::size_t part) const {
    return data_ + tile.row_of(part) * stride_ + tile.col_of(part);
  }

  template <Stores kStores, class R>
  static HWY_INLINE void put(R stored, void* to) {
    if constexpr (kStores == Stores::streamed && kCanStream) {
      hn::Stream(stored, hn::DFromV<R>(), static_cast<hn::TFromV<R>*>(to));
    } else {
      hn::StoreU(stored, hn::DFromV<R>(), static_cast<hn::TFromV<R>*>(to));
    }
  }

 private:
  Stored<T>* data_;
  std::int64_t stride_;
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();
