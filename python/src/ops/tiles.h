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

inline constexpr std::int64_t kTileElements = 8192;

/// Along an axis on which an array's elements lie close, a tile takes whole cache lines.
inline constexpr std::int64_t kLineGrain = 32;

/// Boxes that cover a shape, in row-major order.
class Tiling {
 public:
  /// Along each axis a tile has a multiple of its grain, and in all up to `most` elements if the
  /// grains allow that.
  Tiling(const Dims& shape, const Dims& grains, std::int64_t most = kTileElements)
      : shape_(shape), extents_(grains) {
    for (int axis = 0; axis < shape.size(); ++axis)
      extents_[axis] = std::min(grains[axis], shape[axis]);
    for (int axis = shape.size() - 1; axis >= 0; --axis) {
      const std::int64_t times = std::max<std::int64_t>(most / product(extents_), 1);
      extents_[axis] = std::min(extents_[axis] * times, shape[axis]);
      count_ *= count_along(axis);
    }
  }

  /// The grains of tiles that may cut all but the last `whole_axes`.
  static Dims grains(Dims shape, int whole_axes = 0) {
    std::fill_n(shape.begin(), shape.size() - whole_axes, 1);
    return shape;
  }

  [[nodiscard]] std::int64_t count() const { return count_; }

  [[nodiscard]] Dims corner(std::int64_t index) const {
    Dims first = shape_;
    for (int axis = shape_.size() - 1; axis >= 0; --axis) {
      first[axis] = index % count_along(axis) * extents_[axis];
      index /= count_along(axis);
    }
    return first;
  }

  /// The view may have other sizes along the axes that are whole. Tile 0 is the largest.
  [[nodiscard]] View tile(View view, std::int64_t index) const {
    const Dims first = corner(index);
    for (int axis = 0; axis < shape_.size(); ++axis) {
      if (extents_[axis] == shape_[axis]) continue;
      view.data = view.at(first[axis] * view.strides[axis]);
      view.shape[axis] = std::min(extents_[axis], shape_[axis] - first[axis]);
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
  std::int64_t count_ = 1;
};

/// In whole cache lines.
inline std::int64_t room_for(const View& tile) {
  return (tile.size() * size_of(tile.type) + 63) / 64 * 64;
}

/// The inputs of an op, and then its outputs.
using Arrays = InlineVector<View, 8>;

/// Calls kernel(index, fitted) for each tile. fit(i, tile) gives array i's as the kernel takes it,
/// if that is possible; otherwise a dense one stands in.
template <class Fit, class Kernel>
void run_in_tiles(const Call& call, const Tiling& tiling, const Arrays& arrays, int inputs,
                  const Fit& fit, const Kernel& kernel) {
  std::int64_t bytes = 0;
  for (const View& array : arrays) bytes += room_for(tiling.tile(array, 0));
  tiling.for_each(call, bytes, [&](std::int64_t index, std::byte* room) {
    Arrays fitted;
    InlineVector<std::pair<View, View>, 3> staged_outputs;
    for (int i = 0; i < arrays.size(); ++i) {
      const View tile = tiling.tile(arrays[i], index);
      std::optional<View> taken = fit(i, tile);
      if (!taken) {
        const View staged = dense_view(room, tile.type, tile.shape);
        room += room_for(tile);
        i < inputs ? copy_on_host(staged, tile) : staged_outputs.push_back({tile, staged});
        taken = fit(i, staged);
      }
      fitted.push_back(*taken);
    }
    const vecact_status status = kernel(index, fitted);
    if (status != VECACT_OK) return status;
    for (const auto& [tile, staged] : staged_outputs) copy_on_host(tile, staged);
    return status;
  });
}

/// Calls kernel(index, block) for each tile.
template <class Kernel>
void run_blocks_in_tiles(Call& call, const Tiling& tiling, Views& views, Split split,
                         const Kernel& kernel) {
  if (is_output_at_risk(views)) views.back() = call.stand_in_for(views.back());
  Arrays arrays;
  for (const View& view : views) arrays.push_back(view);
  const int inputs = views.size() - 1;
  const auto fit = [&](int i, const View& tile) -> std::optional<View> {
    if (tile.is_dense()) return dense_planes(tile, split);
    const std::optional<View> planes = as_planes(tile, split);
    // A reduction's results must be dense.
    return planes && is_one_block(*planes) && (i < inputs || planes->shape[2] != 1) ? planes
                                                                                    : std::nullopt;
  };
  run_in_tiles(call, tiling, arrays, inputs, fit, [&](std::int64_t index, const Arrays& planes) {
    Block block = {0, planes[0].shape[0], planes[0].shape[1], planes[0].shape[2]};
    block.point_at(planes, [](const View& each) { return Rows{each.data, each.strides[1]}; });
    return kernel(index, block);
  });
}

/// Tiles of rows, which are the last `whole_axes` or else a part of the last.
template <class Several>
Tiling tiling_of_rows(const Dims& shape, const Several& views, int whole_axes) {
  Dims grains = Tiling::grains(shape, whole_axes);
  for (const View& view : views) {
    if (const std::optional<int> across =
            view.closer_axis(shape.size() - std::max(whole_axes, 1))) {
      grains[*across] = kLineGrain;
      break;
    }
  }
  return {shape, grains};
}

/// Calls kernel(block) on each of those.
template <class Kernel>
void for_each_tile(Call& call, Views& views, int whole_axes, const Kernel& kernel) {
  run_blocks_in_tiles(call, tiling_of_rows(views[0].shape, views, whole_axes), views,
                      {0, views[0].dims() - std::max(whole_axes, 1)},
                      [&](std::int64_t /*index*/, const Block& block) { return kernel(block); });
}

/// Whether a CPU would have to copy an array in order to take it in blocks.
inline bool prefers_tiles(const Call& call, const Views& views, Split split) {
  if (call.x().device != kCpu || views[0].size() == 0) return false;
  return !std::all_of(views.begin(), views.end(), [&](const View& view) {
    const std::optional<View> planes = as_planes(view, split);
    return planes && (is_one_block(*planes) ||
                      repays_a_call_each(call, planes->shape[0],
                                         product(views[0].shape, std::max(split.rows, 0))));
  });
}

}  // namespace vecact::python
