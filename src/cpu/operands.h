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

/// An input that is read from memory, row by row.
template <class T>
class Source {
 public:
  HWY_INLINE explicit Source(Input input)
      : row_(static_cast<const Stored<T>*>(input.data)), stride_(input.stride) {}

  HWY_INLINE void next_row() { row_ += stride_; }
  [[nodiscard]] HWY_INLINE Source row() const { return *this; }

  template <std::size_t kParts>
  [[nodiscard]] HWY_INLINE auto load(std::size_t i) const {
    Lanes<Parameter<T>, kParts> lanes;
    for (std::size_t k = 0; k < kParts; ++k) {
      lanes.part[k] = widen(hn::LoadU(StoredTag<T>(), row_ + i + k * lanes.kPartLanes));
    }
    return lanes;
  }

  /// Reads only `count` elements, fewer than a register holds. The other lanes are 0.
  [[nodiscard]] HWY_INLINE auto load_some(std::size_t i, std::size_t count) const {
    Lanes<Parameter<T>> lanes;
    lanes.part[0] = widen(hn::LoadN(StoredTag<T>(), row_ + i, count));
    return lanes;
  }

 private:
  static HWY_INLINE auto widen(hn::Vec<StoredTag<T>> stored) {
    if constexpr (sizeof(T) == 2) {
      return hn::PromoteTo(Lanes<float>::Tag(), stored);
    } else {
      return stored;
    }
  }

  const Stored<T>* row_;
  std::int64_t stride_;
};

/// An input with one value for each row. With a stride of 0 it is a constant.
template <class P>
class RowValue {
 public:
  HWY_INLINE RowValue(const P* values, std::int64_t stride) : value_(values), stride_(stride) {}

  HWY_INLINE void next_row() { value_ += stride_; }

  /// The current row's value, held in a register: a store could alias *value_.
  class Held {
   public:
    HWY_INLINE explicit Held(P value) : value_(value) {}
    template <std::size_t kParts>
    [[nodiscard]] HWY_INLINE auto load(std::size_t /*i*/) const {
      return Lanes<P, kParts>(value_);
    }
    [[nodiscard]] HWY_INLINE auto load_some(std::size_t /*i*/, std::size_t /*count*/) const {
      return Lanes<P>(value_);
    }

   private:
    P value_;
  };

  [[nodiscard]] HWY_INLINE Held row() const { return Held(*value_); }

 private:
  const P* value_;
  std::int64_t stride_;
};

/// The output, row by row.
template <class T>
class Sink {
 public:
  HWY_INLINE explicit Sink(Output output)
      : row_(static_cast<Stored<T>*>(output.data)), stride_(output.stride) {}

  HWY_INLINE void next_row() { row_ += stride_; }

  /// The number of elements before the first address at which a register's store is aligned.
  [[nodiscard]] HWY_INLINE std::size_t distance_to_alignment() const {
    const std::uintptr_t index = reinterpret_cast<std::uintptr_t>(row_) / sizeof(T);
    return (0 - index) % Lanes<Parameter<T>>::kLanes;
  }

  template <std::size_t kParts>
  HWY_INLINE void store(const Lanes<Parameter<T>, kParts>& lanes, std::size_t i) const {
    for (std::size_t k = 0; k < kParts; ++k) {
      hn::StoreU(narrow(lanes.part[k]), StoredTag<T>(), row_ + i + k * lanes.kPartLanes);
    }
  }

  /// Writes past the caches. The address must be aligned.
  template <std::size_t kParts>
  HWY_INLINE void stream(const Lanes<Parameter<T>, kParts>& lanes, std::size_t i) const {
    for (std::size_t k = 0; k < kParts; ++k) {
      hn::Stream(narrow(lanes.part[k]), StoredTag<T>(), row_ + i + k * lanes.kPartLanes);
    }
  }

  HWY_INLINE void store_some(const Lanes<Parameter<T>>& lanes, std::size_t i,
                             std::size_t count) const {
    hn::StoreN(narrow(lanes.part[0]), StoredTag<T>(), row_ + i, count);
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

  Stored<T>* row_;
  std::int64_t stride_;
};

}  // namespace vecact::VECACT_TARGET
HWY_AFTER_NAMESPACE();

#endif  // VECACT_SRC_CPU_OPERANDS_H_
