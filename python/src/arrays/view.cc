#include "arrays/view.h"

#include <cstdlib>
#include <utility>

namespace vecact::python {

std::int64_t product(const Dims& shape, int first, int last) {
  std::int64_t result = 1;
  for (int i = first; i < std::min(last, shape.size()); ++i) result *= shape[i];
  return result;
}

Order row_major(int dims) {
  Order order;
  for (int i = 0; i < dims; ++i) order.push_back(i);
  return order;
}

Order with_last(int dims, int axis) {
  Order order = row_major(dims);
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  return order;
}

Dims dense_strides(const Dims& shape, const Order& order) {
  Dims strides = shape;
  std::int64_t stride = 1;
  for (int i = order.size() - 1; i >= 0; --i) {
    strides[order[i]] = stride;
    stride *= std::max<std::int64_t>(shape[order[i]], 1);
  }
  return strides;
}

std::optional<Dims> broadcast_shapes(const Dims& a, const Dims& b) {
  Dims shape = a.size() < b.size() ? b : a;
  const Dims& shorter = a.size() < b.size() ? a : b;
  for (int i = 0; i < shorter.size(); ++i) {
    std::int64_t& size = shape[shape.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    if (shorter[i] != 1 && shorter[i] != size) return std::nullopt;
  }
  return shape;
}

bool View::is_dense() const {
  std::int64_t stride = 1;
  for (int i = dims() - 1; i >= 0; --i) {
    if (shape[i] != 1 && strides[i] != stride) return size() == 0;
    stride *= shape[i];
  }
  return true;
}

bool View::may_overlap_itself() const {
  const Order order = memory_order();
  std::int64_t span = 1;
  for (int i = dims() - 1; i >= 0; --i) {
    const std::int64_t stride = std::abs(strides[order[i]]);
    if (shape[order[i]] > 1 && stride < span) return size() != 0;
    span += stride * (shape[order[i]] - 1);
  }
  return false;
}

Order View::memory_order() const {
  Order order = row_major(dims());
  const auto counts = [&](int axis) { return shape[axis] > 1 && strides[axis] != 0; };
  for (int i = 0; i < dims(); ++i) {
    for (int j = i + 1; j < dims() && counts(order[i]); ++j) {
      if (counts(order[j]) && std::abs(strides[order[j]]) > std::abs(strides[order[i]]))
        std::swap(order[i], order[j]);
    }
  }
  return order;
}

std::optional<int> View::closer_axis(int end) const {
  std::optional<int> found;
  std::int64_t least = std::abs(strides.back());
  for (int axis = 0; axis < end; ++axis) {
    if (shape[axis] == 1 || strides[axis] == 0 || std::abs(strides[axis]) >= least) continue;
    least = std::abs(strides[axis]);
    found = axis;
  }
  return found;
}

View View::without_repeats() const {
  View result = *this;
  for (int axis = 0; axis < dims(); ++axis) {
    if (strides[axis] == 0) result.shape[axis] = std::min<std::int64_t>(shape[axis], 1);
  }
  return result;
}

View View::permuted(const Order& order) const {
  View result = {data, type, {}, {}};
  for (const int axis : order) {
    result.shape.push_back(shape[axis]);
    result.strides.push_back(strides[axis]);
  }
  return result;
}

View View::broadcast_to(const Dims& larger) const {
  View result = {data, type, larger, {}};
  for (int axis = dims() - larger.size(); axis < dims(); ++axis) {
    result.strides.push_back(axis < 0 || shape[axis] == 1 ? 0 : strides[axis]);
  }
  return result;
}

std::optional<View> View::in_three(int first, int second) const {
  View result = {data, type, {1, 1, 1}, {0, 0, 0}};
  for (int axis = 0; axis < dims(); ++axis) {
    if (shape[axis] == 1) continue;
    const int group = static_cast<int>(axis >= first) + static_cast<int>(axis >= second);
    const bool continues = result.strides[group] == strides[axis] * shape[axis];
    if (result.shape[group] != 1 && !continues) return std::nullopt;
    result.shape[group] *= shape[axis];
    result.strides[group] = strides[axis];
  }
  return result;
}

bool may_overlap(const View& a, const View& b) {
  const auto span = [](const View& view) {
    std::int64_t low = 0;
    std::int64_t high = 1;
    for (int i = 0; i < view.dims(); ++i) {
      (view.strides[i] < 0 ? low : high) += view.strides[i] * (view.shape[i] - 1);
    }
    return std::pair(view.at(low), view.at(high));
  };
  if (a.size() == 0 || b.size() == 0) return false;
  return span(a).first < span(b).second && span(b).first < span(a).second;
}

bool is_same(const View& a, const View& b) {
  return a.data == b.data && a.type == b.type && a.shape == b.shape && a.strides == b.strides;
}

void merge_axes(Views& views, int dims) {
  Order axes;
  Dims sizes;
  for (const int axis : views.back().memory_order()) {
    const std::int64_t size = views.back().shape[axis];
    if (axis >= dims || size == 1) continue;
    const auto continues = [&](const View& view) {
      return view.strides[axes.back()] == view.strides[axis] * size;
    };
    if (axes.size() != 0 && std::all_of(views.begin(), views.end(), continues)) {
      axes.back() = axis;
      sizes.back() *= size;
    } else {
      axes.push_back(axis);
      sizes.push_back(size);
    }
  }
  for (View& view : views) {
    View merged = view.permuted(axes);
    merged.shape = sizes;
    if (axes.size() == 0) merged = {view.data, view.type, {1}, {1}};
    for (int axis = dims; axis < view.dims(); ++axis) {
      merged.shape.push_back(view.shape[axis]);
      merged.strides.push_back(view.strides[axis]);
    }
    view = merged;
  }
}

}  // namespace vecact::python
