// On a CPU, arrays that fit no rows of the library's go through the cache a tile at a time.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "arrays/host_copy.h"
#include "ops/blocks.h"

namespace vecact::python {

/// Boxes that cover a shape, in row-major order.
class Tiling {
 public:
  /// A tile has up to `most` elements, unless the last `whole_axes`, which it never cuts, have
  /// more. It takes whole cache lines along `across`.
  Tiling(const Dims& shape, std::int64_t most, int whole_axes = 0, std::optional<int> across = {})
      : shape_(shape), extents_(shape), cut_axes_(shape.size() - whole_axes) {
    std::fill_n(extents_.begin(), cut_axes_, 1);
    if (across) extents_[*across] = std::min<std::int64_t>(shape[*across], 32);
    for (int axis = cut_axes_ - 1; axis >= 0; --axis) {
      const std::int64_t others = product(extents_) / extents_[axis];
      extents_[axis] = std::clamp(most / others, extents_[axis], shape[axis]);
      count_ *= count_along(axis);
    }
  }

  [[nodiscard]] std::int64_t count() const { return count_; }

  /// The view may have other sizes along the axes that are whole. Tile 0 is the largest.
  [[nodiscard]] View tile(View view, std::int64_t index) const {
    for (int axis = cut_axes_ - 1; axis >= 0; --axis) {
      const std::int64_t first = index % count_along(axis) * extents_[axis];
      index /= count_along(axis);
      view.data = view.at(first * view.strides[axis]);
      view.shape[axis] = std::min(extents_[axis], shape_[axis] - first);
    }
    return view;
  }

  /// Calls body(index, room) for each tile, on the call's threads. Each has `bytes` of room.
  template <class Body>
  void for_each(const Call& call, std::int64_t bytes, const Body& body) const {
    constexpr std::int64_t kLeastTask = 32768;
    const vecact_executor& executor = call.context()->executor;
    const std::int64_t tasks =
        std::clamp<std::int64_t>(std::min(count_, product(shape_) / kLeastTask), 1,
                                 std::max<std::int64_t>(executor.threads, 1));
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would be cleared.
    const std::unique_ptr<std::byte[]> room(new std::byte[static_cast<std::size_t>(tasks * bytes)]);
    std::byte* const rooms = room.get();
    std::atomic<vecact_status> failure = VECACT_OK;
    auto task = [&](std::int64_t i) {
      for (std::int64_t index = count_ * i / tasks; index < count_ * (i + 1) / tasks; ++index) {
        const vecact_status status = body(index, rooms + i * bytes);
        if (status != VECACT_OK) return failure.store(status);
      }
    };
    call.run([&] {
      const auto run = [](void* work, std::int64_t i) { (*static_cast<decltype(task)*>(work))(i); };
      tasks == 1 ? task(0) : executor.parallel_for(executor.pool, tasks, run, &task);
      return failure.load();
    });
  }

 private:
  [[nodiscard]] std::int64_t count_along(int axis) const {
    return (shape_[axis] + extents_[axis] - 1) / extents_[axis];
  }

  Dims shape_;
  Dims extents_;
  int cut_axes_;
  std::int64_t count_ = 1;
};

inline constexpr std::int64_t kTileElements = 8192;

/// In whole cache lines.
inline std::int64_t room_for(const View& tile) {
  return (tile.size() * size_of(tile.type) + 63) / 64 * 64;
}

/// Calls kernel(block) on tiles, whose rows are the last `whole_axes`, or else a part of the last.
template <class Kernel>
void for_each_tile(Call& call, Views& views, int whole_axes, const Kernel& kernel) {
  if (is_output_at_risk(views)) views.back() = call.stand_in_for(views.back());
  const int dims = views[0].dims();
  const Split split = {0, dims - std::max(whole_axes, 1)};
  std::optional<int> across;
  for (const View& view : views) across = across ? across : view.closer_axis(split.cols);
  const Tiling tiling(views[0].shape, kTileElements, whole_axes, across);
  const auto as_rows = [&](const View& part, bool is_output) {
    const std::optional<View> rows = as_planes(part, split);
    // A reduction's results must be dense.
    return rows && is_output && rows->shape[2] == 1 && !part.is_dense() ? std::nullopt : rows;
  };
  std::int64_t bytes = 0;
  for (const View& view : views) {
    if (across || !as_rows(view, &view == &views.back())) bytes += room_for(tiling.tile(view, 0));
  }

  tiling.for_each(call, bytes, [&](std::int64_t index, std::byte* room) {
    const View x = tiling.tile(views[0], index);
    Block block = {0, 1, product(x.shape, 0, split.cols), product(x.shape, split.cols)};
    std::optional<View> staged_output;
    block.point_at(views, [&](const View& view) {
      const View tile = tiling.tile(view, index);
      const bool is_output = &view == &views.back();
      if (const std::optional<View> rows = as_rows(tile, is_output))
        return Rows{rows->data, rows->strides[1]};
      const View staged = dense_view(room, tile.type, tile.shape);
      room += room_for(tile);
      if (is_output) {
        staged_output = staged;
      } else {
        copy_on_host(staged, tile);
      }
      return Rows{staged.data, product(tile.shape, split.cols)};
    });
    const vecact_status status = kernel(block);
    if (staged_output && status == VECACT_OK)
      copy_on_host(tiling.tile(views.back(), index), *staged_output);
    return status;
  });
}

}  // namespace vecact::python
