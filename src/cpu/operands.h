// How elements move between memory and lanes. 16-bit types widen to float and narrow with one
// rounding to nearest even.
#ifndef VECACT_SRC_CPU_OPERANDS_H_
#define VECACT_SRC_CPU_OPERANDS_H_

#include "cpu/lanes.h"

#include <cstddef>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace vecact::VECACT_TARGET {

/// Highway's spelling of an element type.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, f16>, hwy::float16_t,
                                  std::conditional_t<std::is_same_v<T, bf16>, hwy::bfloat16_t, T>>;

/// As many stored elements as one register has lanes.
template <class T>
using StoredTag = hn::Rebind<Stored<T>, typename Lanes<Parameter<T>>::Tag>;

inline constexpr std::size_t kCacheLine = 64;

enum class Parts { along_a_row, down_a_column };
enum class Fill { whole, partial };

/// The elements that one step of a loop handles: kCount registers' worth, from (row, col) on.
template <std::size_t kCount, Parts kParts, Fill kFill = Fill::whole>
struct Tile {
  static constexpr std::size_t kSize = kCount;
  static constexpr bool kIsPartial = kFill == Fill::partial;

  [[nodiscard]] HWY_INLINE std::int64_t row_of(std::size_t part) const {
    return kParts == Parts::down_a_column ? row + static_cast<std::int64_t>(part) : row;
  }

  template <class T>
  [[nodiscard]] HWY_INLINE std::int64_t offset_of(std::size_t part, std::int64_t stride) const {
    constexpr std::int64_t kGap = kParts == Parts::along_a_row ? Lanes<Parameter<T>>::kLanes : 0;
    return row_of(part) * stride + col + static_cast<std::int64_t>(part) * kGap;
  }

  std::int64_t row;
  std::int64_t col;
  std::size_t used_lanes = 0;  // Of each register, in a partial tile. The others are padding.
};

/// An input that is read from memory.
template <class T>
class Source {
 public:
  HWY_INLINE explicit Source(Input input)
      : data_(static_cast<const Stored<T>*>(input.data)), stride_(input.stride) {}

  template <class Tile>
  [[nodiscard]] HWY_INLINE auto load(const Tile& tile) const {
    Lanes<Parameter<T>, Tile::kSize> lanes;
    for (std::size_t k = 0; k < Tile::kSize; ++k) {
      const Stored<T>* from = data_ + tile.template offset_of<T>(k, stride_);
      if constexpr (!Tile::kIsPartial) {
        lanes.part[k] = widen(hn::LoadU(StoredTag<T>(), from));
      } else if constexpr (sizeof(T) == 2) {
        lanes.part[k] = widen(hn::LoadN(StoredTag<T>(), from, tile.used_lanes));
      } else {
        // Parameters come this way. As padding, 1 is no pole and takes no rare branch.
        lanes.part[k] =
            hn::LoadNOr(hn::Set(StoredTag<T>(), 1), StoredTag<T>(), from, tile.used_lanes);
      }
    }
    return lanes;
  }

  /// Asks the L2 cache for what the tile `distance` elements further on will read.
  template <class Tile>
  HWY_INLINE void prefetch(const Tile& tile, std::size_t distance) const {
    const auto first =
        reinterpret_cast<std::uintptr_t>(data_ + tile.template offset_of<T>(0, stride_));
    for (std::size_t line = 0; line < Tile::kSize * sizeof(hn::Vec<StoredTag<T>>);
         line += kCacheLine) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be past the array's end.
      __builtin_prefetch(reinterpret_cast<const void*>(first + distance * sizeof(T) + line), 0, 2);
    }
  }

 private:
  static HWY_INLINE auto widen(hn::Vec<StoredTag<T>> stored) {
    if constexpr (sizeof(T) == 2) {
      return hn::PromoteTo(Lanes<float>::Tag(), stored);
    } else {
#if HWY_COMPILER_GCC_ACTUAL && HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
      __asm__("" : "+v"(stored.raw));  // Otherwise g++ loads it again for every use.
#endif
      return stored;
    }
  }

  const Stored<T>* data_;
  std::int64_t stride_;
};

/// The base of inputs that are small enough to stay in the cache.
struct Cached {
  template <class Tile>
  HWY_INLINE void prefetch(const Tile& /*tile*/, std::size_t /*distance*/) const {}
};

/// An input with one value for each column: a Source whose stride is known to be 0.
template <class P>
class ColumnValue : public Cached {
 public:
  HWY_INLINE explicit ColumnValue(const P* values) : values_(values) {}

  template <class Tile>
  [[nodiscard]] HWY_INLINE auto load(const Tile& tile) const {
    return Source<P>({values_, 0}).load(tile);
  }

 private:
  const P* values_;
};

/// An input with one value for all elements.
template <class P>
class Constant : public Cached {
 public:
  HWY_INLINE explicit Constant(P value) : value_(value) {}

  template <class Tile>
  [[nodiscard]] HWY_INLINE auto load(const Tile& /*tile*/) const {
    return Lanes<P, Tile::kSize>(value_);
  }

 private:
  P value_;
};

/// An input with one value for each row.
template <class P>
class RowValue : public Cached {
 public:
  HWY_INLINE explicit RowValue(const P* values) : values_(values) {}

  template <class Tile>
  [[nodiscard]] HWY_INLINE auto load(const Tile& tile) const {
    Lanes<P, Tile::kSize> lanes;
    for (std::size_t k = 0; k < Tile::kSize; ++k) {
      lanes.part[k] = hn::Set(typename Lanes<P>::Tag(), values_[tile.row_of(k)]);
    }
    return lanes;
  }

 private:
  const P* values_;
};

/// Streamed stores go past the caches, and need a whole tile at an aligned address.
enum class Stores { cached, streamed };

template <class T>
class Sink {
 public:
  HWY_INLINE explicit Sink(Output output)
      : data_(static_cast<Stored<T>*>(output.data)), stride_(output.stride) {}

  /// The first column of a row that starts a cache line.
  [[nodiscard]] HWY_INLINE std::int64_t first_aligned_col(std::int64_t row) const {
    const std::uintptr_t index =
        reinterpret_cast<std::uintptr_t>(data_ + row * stride_) / sizeof(T);
    return static_cast<std::int64_t>((0 - index) % (kCacheLine / sizeof(T)));
  }

  template <Stores kStores, class Tile>
  HWY_INLINE void store(const Tile& tile, const Lanes<Parameter<T>, Tile::kSize>& lanes) const {
    for (std::size_t k = 0; k < Tile::kSize; ++k) {
      Stored<T>* to = data_ + tile.template offset_of<T>(k, stride_);
      if constexpr (Tile::kIsPartial) {
        hn::StoreN(narrow(lanes.part[k]), StoredTag<T>(), to, tile.used_lanes);
      } else if constexpr (kStores == Stores::streamed) {
        hn::Stream(narrow(lanes.part[k]), StoredTag<T>(), to);
      } else {
        hn::StoreU(narrow(lanes.part[k]), StoredTag<T>(), to);
      }
    }
  }

 private:
  template <class R>
  static HWY_INLINE auto narrow(R lanes) {
    if constexpr (sizeof(T) == 2) {
      return hn::DemoteTo(StoredTag<T>(), lanes);
    } else {
      return lanes;
    }
  }

  Stored<T>* data_;
  std::int64_t stride_;
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();

#endif  // VECACT_SRC_CPU_OPERANDS_H_
