// Tensors with channels, and parameters for each channel.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/channel_parameters.h"
#include "ops/tiles.h"

namespace vecact::python {

/// Where a part of the signals starts.
struct Origin {
  std::int64_t item;
  std::int64_t channel;
};

/// The axes as the library's three. Its functions take shapes and views in that order.
struct Arrangement {
  /// -1 if there is none.
  [[nodiscard]] int channel_axis() const {
    return is_last ? split.cols : split.rows < split.cols ? split.rows : -1;
  }

  /// A tile has whole groups of channels, and several batch items only if it has all of each.
  [[nodiscard]] Tiling tiling(const View& x, std::int64_t group, bool needs_all_times) const {
    Dims grains = Tiling::grains(x.shape, needs_all_times ? x.dims() - split.rows : 0);
    if (channel_axis() >= 0) grains[channel_axis()] = group;
    const int closest = x.closer_axis(x.dims() - 1).value_or(x.dims() - 1);
    for (const int axis : {closest, x.dims() - 1}) {
      if (axis >= split.rows) grains[axis] *= (kLineGrain - 1) / grains[axis] + 1;
    }
    return {x.shape, grains};
  }

  [[nodiscard]] Origin origin(const Dims& shape, const Dims& corner) const {
    std::int64_t item = 0;
    for (int axis = 0; axis < split.rows; ++axis) item = item * shape[axis] + corner[axis];
    return {item, channel_axis() < 0 ? 0 : corner[channel_axis()]};
  }

  bool is_last;
  Order order;
  Split split;
};

/// An array's axes as batch, channels and time.
class Signals {
 public:
  /// The axes before `first_of_time` are the batch. With no channel axis there is one channel.
  Signals(const Dims& shape, int channel_axis, int first_of_time) : channel_axis_(channel_axis) {
    const int dims = shape.size();
    for (int axis = 0; axis < dims; ++axis) {
      if (axis == channel_axis) continue;
      (axis < first_of_time ? batch_axes_ : time_axes_).push_back(axis);
      if (axis < first_of_time) batch_and_channels_.push_back(shape[axis]);
    }
    batch_and_channels_.push_back(channel_axis == kNoAxis ? 1 : shape[channel_axis]);
  }

  static constexpr int kNoAxis = -1;

  [[nodiscard]] const Dims& batch_and_channels() const { return batch_and_channels_; }
  [[nodiscard]] std::int64_t channels() const { return batch_and_channels_.back(); }
  [[nodiscard]] std::int64_t batch() const {
    return product(batch_and_channels_, 0, batch_axes_.size());
  }
  [[nodiscard]] const Order& time_axes() const { return time_axes_; }

  /// A parameter of x's rank must lie along the channels, unless it is a checkpoint's [1, C, 1].
  void check_alignment(const Call& call, const Values& values) const {
    const Dims* shape = values.shape();
    if (shape == nullptr || shape->size() != call.x().dims() || channel_axis_ == kNoAxis ||
        *shape == Dims{1, channels(), 1})
      return;
    const auto is_constant_along = [&](int axis) { return (*shape)[axis] == 1; };
    if ((*shape)[channel_axis_] != channels() ||
        !std::all_of(time_axes_.begin(), time_axes_.end(), is_constant_along)) {
      values.refuse_shape(call, channels());
    }
  }

  /// The shape of a scale or a shift as it broadcasts against batch_and_channels().
  [[nodiscard]] Dims shape_over_items(const Call& call, const Values& values) const {
    const int items = batch_axes_.size();
    Dims shape = batch_and_channels_;
    std::fill_n(shape.begin(), items, 1);
    if (values.fits(shape)) return shape;

    // Its axes before the channels are x's first ones.
    const Dims& given = *values.shape();
    const int leading = given.size() == call.x().dims() ? items : given.size() - 1;
    std::copy_n(given.begin(), std::min(leading, items), shape.begin());
    if (values.fits(shape) && broadcast_shapes(shape, batch_and_channels_) == batch_and_channels_)
      return shape;
    if (!values.fits(batch_and_channels_)) values.refuse_shape(call, channels());
    return batch_and_channels_;
  }

  /// Dense [batch, channels], in the type of the parameters.
  const std::byte* for_each_item(Call& call, const Values& values) const {
    const Dims shape = shape_over_items(call, values);
    const View own = dense_view(const_cast<std::byte*>(values.array(call, shape)),
                                parameter_type_of(call), shape);
    return call.dense(own.broadcast_to(batch_and_channels_)).data;
  }

  /// In the order that the view has in memory.
  [[nodiscard]] Arrangement arrangement_of(const View& view) const {
    const bool is_last = channels() > 1 && view.strides[channel_axis_] == 1;
    Order order = batch_axes_;
    if (!is_last && channel_axis_ != kNoAxis) order.push_back(channel_axis_);
    const int first_of_time = order.size();
    for (const int axis : time_axes_) order.push_back(axis);
    if (is_last) order.push_back(channel_axis_);
    return {is_last, order, {batch_axes_.size(), is_last ? order.size() - 1 : first_of_time}};
  }

  /// What a kernel needs at once.
  enum class Needs { element, channel, item };

  /// Calls kernel(layout, origin, x, y) on parts that the library can take.
  template <class Kernel>
  void for_each_part(Call& call, const View& x, const View& y, Needs needs,
                     const Kernel& kernel) const {
    const Arrangement axes = arrangement_of(y);
    Views views = {x.permuted(axes.order), y.permuted(axes.order)};
    const auto run = [&](const Block& block, Origin origin) {
      const vecact_layout layout = {sizeof layout,
                                    axes.is_last ? VECACT_CHANNELS_LAST : VECACT_CHANNELS_FIRST,
                                    block.planes,
                                    axes.is_last ? block.cols : block.rows,
                                    axes.is_last ? block.rows : block.cols,
                                    block.x.stride,
                                    block.y.stride,
                                    0,
                                    0};
      return kernel(layout, origin, block.x.data, block.y.data);
    };
    // A filter refuses to run in place, and must do so before any part is written.
    if (!prefers_tiles(call, views, axes.split) || (needs != Needs::element && is_same(x, y))) {
      return for_each_block(call, views, axes.split, [&](const Block& block) {
        return run(block, {block.first_plane, 0});
      });
    }
    const Tiling tiling =
        axes.tiling(views[0], needs == Needs::item ? channels() : 1, needs != Needs::element);
    run_blocks_in_tiles(call, tiling, views, axes.split,
                        [&](std::int64_t index, const Block& block) {
                          return run(block, axes.origin(views[0].shape, tiling.corner(index)));
                        });
  }

 private:
  int channel_axis_;
  Order batch_axes_;
  Order time_axes_;
  Dims batch_and_channels_;
};

}  // namespace vecact::python
