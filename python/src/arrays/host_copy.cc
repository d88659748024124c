#include "arrays/host_copy.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <utility>

namespace vecact::python {
namespace {

/// With its strides in the two arrays.
struct Axis {
  std::int64_t size;
  std::int64_t to;
  std::int64_t from;
};

/// T is an unsigned integer of the elements' size.
template <class T>
class Copier {
 public:
  // NOLINTNEXTLINE(misc-no-recursion): once for each axis.
  static void copy(T* to, const T* from, const Axis* axes, int count) {
    if (count == 2) return copy_plane(to, from, axes[0], axes[1]);
    for (std::int64_t i = 0; i < axes->size; ++i) {
      copy(to + i * axes->to, from + i * axes->from, axes + 1, count - 1);
    }
  }

 private:
  /// Every CPU has registers of 16 bytes, so this needs no backend.
  using Register [[gnu::vector_size(16)]] = T;
  static constexpr std::size_t kLanes = 16 / sizeof(T);
  static constexpr auto kSide = static_cast<std::int64_t>(kLanes);

  static void copy_plane(T* to, const T* from, Axis rows, Axis cols) {
    const bool is_transposed = rows.from != 0 && std::abs(rows.from) < std::abs(cols.from);
    if (cols.to == 1 && is_transposed && std::min(rows.size, cols.size) >= kSide) {
      return rows.from == 1 ? transpose<true>(to, from, rows, cols)
                            : transpose<false>(to, from, rows, cols);
    }
    if (cols.size >= std::min<std::int64_t>(rows.size, 8)) {
      for (std::int64_t row = 0; row < rows.size; ++row) {
        copy_line(to + row * rows.to, from + row * rows.from, cols);
      }
      return;
    }
    // Short rows go down the columns of a band, which stays in the cache.
    constexpr std::int64_t kBand = 128;
    for (std::int64_t row = 0; row < rows.size; row += kBand) {
      for (std::int64_t col = 0; col < cols.size; ++col) {
        copy_line(to + row * rows.to + col * cols.to, from + row * rows.from + col * cols.from,
                  {std::min(kBand, rows.size - row), rows.to, rows.from});
      }
    }
  }

  static void copy_line(T* to, const T* from, Axis line) {
    if (line.to == 1 && line.from == 1) {
      std::memcpy(to, from, static_cast<std::size_t>(line.size) * sizeof(T));
      return;
    }
    std::int64_t i = 0;
    if (line.to == 1 && line.from == 0) {
      const Register repeated = Register{} + *from;
#pragma GCC unroll 4
      for (; i + kSide <= line.size; i += kSide) store(to + i, repeated);
    } else if (line.to == 1 && line.from == 2) {
      // A load ends after the last element that it is for, so the line's very last is left.
#pragma GCC unroll 4
      for (; i + kSide < line.size; i += kSide)
        store(to + i, evens(load(from + 2 * i), load(from + 2 * i + kSide), kEachLane));
    } else if (line.to == 1) {
#pragma GCC unroll 2
      for (; i + kSide <= line.size; i += kSide)
        store(to + i, gather(from + i * line.from, line.from, kEachLane));
    }
#pragma GCC unroll 4
    for (; i < line.size; ++i) to[i * line.to] = from[i * line.from];
  }

  /// A band is as high as a cache line of `from` is long. The last squares overlap their
  /// neighbours.
  template <bool kHasNeighbours>
  static void transpose(T* to, const T* from, Axis rows, Axis cols) {
    constexpr std::int64_t kBand = 4 * kSide;
    for (std::int64_t top = 0; top < rows.size; top += kBand) {
      for (std::int64_t j = 0; j < cols.size; j += kSide) {
        const std::int64_t col = std::min(j, cols.size - kSide);
        for (std::int64_t i = top; i < std::min(top + kBand, rows.size); i += kSide) {
          const std::int64_t row = std::min(i, rows.size - kSide);
          T* square = to + row * rows.to + col;
          const T* corner = from + row * rows.from + col * cols.from;
          if constexpr (kHasNeighbours) {
            transpose_square(square, rows.to, corner, cols.from, kEachLane);
          } else {
            for (std::int64_t k = 0; k < kSide; ++k)
              store(square + k * rows.to, gather(corner + k * rows.from, cols.from, kEachLane));
          }
        }
      }
    }
  }

  /// Each of log2(lanes) rounds zips the first half of the registers with the second.
  template <std::size_t... k>
  static void transpose_square(T* to, std::int64_t to_stride, const T* from,
                               std::int64_t from_stride, std::index_sequence<k...> each) {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a template argument would lose the vector size.
    Register square[] = {load(from + std::int64_t{k} * from_stride)...};
#pragma GCC unroll 4
    for (std::size_t zipped = 1; zipped < kLanes; zipped *= 2) {
      // NOLINTNEXTLINE(modernize-avoid-c-arrays)
      const Register before[] = {square[k]...};
      ((square[k] = zip<k % 2>(before[k / 2], before[k / 2 + kLanes / 2], each)), ...);
    }
    (store(to + std::int64_t{k} * to_stride, square[k]), ...);
  }

  template <std::size_t kHalf, std::size_t... k>
  static Register zip(Register a, Register b, std::index_sequence<k...> /*each*/) {
    return __builtin_shufflevector(a, b, (kHalf * kLanes / 2 + k / 2 + k % 2 * kLanes)...);
  }

  template <std::size_t... k>
  static Register evens(Register a, Register b, std::index_sequence<k...> /*each*/) {
    return __builtin_shufflevector(a, b, (2 * k)...);
  }

  template <std::size_t... k>
  static Register gather(const T* from, std::int64_t stride, std::index_sequence<k...> /*each*/) {
    return Register{from[std::int64_t{k} * stride]...};
  }

  static Register load(const T* from) {
    Register values;
    std::memcpy(&values, from, sizeof values);
    return values;
  }
  static void store(T* to, Register values) { std::memcpy(to, &values, sizeof values); }

  static constexpr std::make_index_sequence<kLanes> kEachLane = {};
};

}  // namespace

void copy_on_host(const View& target, const View& source) {
  Views views = {source, target};
  merge_axes(views, target.dims());
  const View& from = views[0];
  const View& to = views[1];
  InlineVector<Axis, kMaxDims> axes;
  if (to.dims() == 1) axes.push_back({1, 0, 0});
  for (int i = 0; i < to.dims(); ++i) axes.push_back({to.shape[i], to.strides[i], from.strides[i]});
  // The innermost axis of each array is one of the last two.
  if (const std::optional<int> inner = from.closer_axis(from.dims() - 1))
    std::swap(axes[*inner], axes[axes.size() - 2]);
  visit_size(to.type, [&](auto element) {
    using T = decltype(element);
    Copier<T>::copy(reinterpret_cast<T*>(to.data), reinterpret_cast<const T*>(from.data),
                    axes.begin(), axes.size());
  });
}

}  // namespace vecact::python
