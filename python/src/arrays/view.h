// Strided views of memory, and the ways to rearrange them without touching it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <optional>
#include <type_traits>

#include "arrays/type.h"

namespace vecact::python {

/// A vector that never allocates, since a whole call has about a microsecond.
template <class T, int kCapacity>
class InlineVector {
 public:
  InlineVector() {}  // NOLINT(modernize-use-equals-default): that would zero the items.
  InlineVector(std::initializer_list<T> items) {
    for (const T& item : items) push_back(item);
  }

  // Copying the whole capacity would take a tenth of a call.
  InlineVector(const InlineVector& other) { *this = other; }
  InlineVector& operator=(const InlineVector& other) {
    if (this == &other) return *this;
    size_ = other.size_;
    if constexpr (std::is_scalar_v<T>) {
      // Nearly every array has so few axes, and a fixed size needs no call of memcpy.
      constexpr int kUsual = 4;
      if (size_ <= kUsual) {
        std::memcpy(begin(), other.begin(), kUsual * sizeof(T));
        return *this;
      }
    }
    std::copy(other.begin(), other.end(), begin());
    return *this;
  }

  void push_back(const T& item) { (*this)[size_++] = item; }
  [[nodiscard]] int size() const { return size_; }
  T& operator[](int i) { return items_[static_cast<std::size_t>(i)]; }
  const T& operator[](int i) const { return items_[static_cast<std::size_t>(i)]; }
  T& back() { return (*this)[size_ - 1]; }
  [[nodiscard]] const T& back() const { return (*this)[size_ - 1]; }
  T* begin() { return items_.data(); }
  T* end() { return begin() + size_; }
  [[nodiscard]] const T* begin() const { return items_.data(); }
  [[nodiscard]] const T* end() const { return begin() + size_; }

  bool operator==(const InlineVector& other) const {
    return std::equal(begin(), end(), other.begin(), other.end(), std::equal_to<>());
  }
  bool operator!=(const InlineVector& other) const { return !(*this == other); }

 private:
  int size_ = 0;
  std::array<T, kCapacity> items_;
};

inline constexpr int kMaxDims = 16;
using Dims = InlineVector<std::int64_t, kMaxDims>;

/// A permutation of axes, outermost first.
using Order = InlineVector<int, kMaxDims>;

/// The product of shape[first, last).
std::int64_t product(const Dims& shape, int first = 0, int last = kMaxDims);

Order row_major(int dims);

/// The order in which `axis` is last and the others keep their places.
Order with_last(int dims, int axis);

inline int place_in(const Order& order, int axis) {
  return static_cast<int>(std::find(order.begin(), order.end(), axis) - order.begin());
}

Dims dense_strides(const Dims& shape, const Order& order);

/// By NumPy's rules.
std::optional<Dims> broadcast_shapes(const Dims& a, const Dims& b);

struct View {
  std::byte* data = nullptr;
  Type type = Type::other;
  Dims shape;
  Dims strides;  // In elements.

  [[nodiscard]] int dims() const { return shape.size(); }
  [[nodiscard]] std::int64_t size() const { return product(shape); }
  [[nodiscard]] std::byte* at(std::int64_t offset) const { return data + offset * size_of(type); }

  /// Whether it is row-major with no gaps.
  [[nodiscard]] bool is_dense() const;

  /// False if each axis steps over all of the axes within it.
  [[nodiscard]] bool may_overlap_itself() const;

  /// Longest stride first. Axes that have no stride of their own keep their places.
  [[nodiscard]] Order memory_order() const;

  /// Of the axes before `end`, the one whose elements lie closest, if closer than the last axis's.
  [[nodiscard]] std::optional<int> closer_axis(int end) const;

  /// With one element along each axis that is broadcast.
  [[nodiscard]] View without_repeats() const;

  [[nodiscard]] View permuted(const Order& order) const;
  [[nodiscard]] View broadcast_to(const Dims& larger) const;

  /// Three axes, made of the axes before `first`, those before `second`, and the rest.
  [[nodiscard]] std::optional<View> in_three(int first, int second) const;
};

/// Row-major, with no gaps.
inline View dense_view(void* data, Type type, const Dims& shape) {
  return {static_cast<std::byte*>(data), type, shape,
          dense_strides(shape, row_major(shape.size()))};
}

/// Whether the spans from each one's lowest address to its highest meet.
bool may_overlap(const View& a, const View& b);

bool is_same(const View& a, const View& b);

/// Up to three inputs, and then the output.
using Views = InlineVector<View, 4>;

/// Rewrites the first `dims` axes, which all the views share, as few axes as possible in the
/// output's memory order. At least one is left.
void merge_axes(Views& views, int dims);

}  // namespace vecact::python
