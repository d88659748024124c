// The stages of a fused call on one slot of a row, with any types, order and alignment.
#pragma once

#include <cstdint>

#include "cuda/fused/terms.cuh"
#include "cuda/fused/values.cuh"

namespace vecact::cuda {

/// A group norm's standardiser for each channel of each batch item, in the scratch memory.
template <class Lane>
struct StandardizerTable {
  explicit StandardizerTable(const FusedArgs& args)
      : entries(args.context != nullptr ? static_cast<Lane*>(args.context->scratch) : nullptr),
        channels(args.channels()) {}

  VECACT_INLINE detail::Standardiser<Lane> get(std::int64_t item, std::int64_t channel) const {
    return bit_cast<detail::Standardiser<Lane>>(Entry::load(at(item, channel), WholeSlot{}));
  }

  /// For the channels of a group, by `size` threads.
  VECACT_INLINE void fill(std::int64_t item, std::int64_t first, std::int64_t count, int rank,
                          int size, const detail::Standardiser<Lane>& standard) const {
    for (std::int64_t i = rank; i < count; i += size)
      bit_cast<Entry>(standard).store(at(item, first + i), WholeSlot{});
  }

  VECACT_HOST_AND_DEVICE_INLINE Lane* at(std::int64_t item, std::int64_t channel) const {
    return entries + 4 * (item * channels + channel);
  }

  using Entry = Pack<Lane, 4>;
  Lane* entries;
  std::int64_t channels;
};

template <class T>
struct RowOf {
  using Lane = Parameter<T>;
  static constexpr int kSize = kSlotSize<T>;
  using Slice = Values<Lane, kSize>;

  /// Slot `index` of the columns from `first` to `end`.
  static VECACT_INLINE Slot slot(std::int64_t first, std::int64_t end, std::int64_t index) {
    Slot found = slot_in_row<kSize>(0, index, 0, end - first);
    found.col += first;
    return found;
  }

  template <class Element = T>
  VECACT_INLINE Slice load(const vecact_input& array, const Slot& at) const {
    const Element* first = row_of<const Element>(array, item, row) + at.col;
    return Slice::widened(Pack<Element, kSize>::load(first, at));
  }

  /// An array that has an element for each row if the channels are first.
  template <class Element = T>
  VECACT_INLINE Slice load_channels(const vecact_input& array, const Slot& at) const {
    if (!args.is_channels_first()) return load<Element>(array, at);
    const Element* own = row_of<const Element>(array, item, 0) + row;
    return Slice::filled(Pack<Element, 1>::load(own, WholeSlot{})[0].value);
  }

  VECACT_INLINE Slice load_biased(const vecact_input& array, const vecact_input& bias,
                                  const Slot& at) const {
    const Slice x = load(array, at);
    return bias.data != nullptr ? x + load_channels(bias, at) : x;
  }

  /// h, or x + bias if there is no stage for that. It writes any sum, unless `is_stored`.
  VECACT_INLINE Slice add(const Slot& at, bool is_stored) const {
    const vecact_output& sum = args.sum;
    if (is_stored && sum.data != nullptr)
      return load({sum.data, sum.row_stride, sum.batch_stride}, at);
    Slice h = load_biased(args.x, args.bias, at);
    if (args.residual.data != nullptr) h = load(args.residual, at) + h;
    if (has_sum_stage(args)) h = h.template rounded<T>();
    if (sum.data != nullptr) store(h.template narrowed<T>(), sum, at);
    return h;
  }

  /// A group norm's standardisers are in the table, and any other's is `of_row`.
  VECACT_INLINE Slice normalise(const Slice& h, const Slot& at,
                                const StandardizerTable<Lane>& table,
                                const detail::Standardiser<Lane>& of_row) const {
    const Slice w =
        load_weights(args.weight, at, 1) + Slice::filled(static_cast<Lane>(args.weight_offset));
    const Slice b = load_weights(args.shift, at, -Lane{0});
    return Slice::of([&](int i) {
      const std::int64_t channel = args.is_channels_first() ? row : at.col + i;
      const bool is_listed = args.norm == VECACT_GROUP_NORM && i < at.end;
      return normalised(h[i], is_listed ? table.get(item, channel) : of_row, w[i], b[i]);
    });
  }

  VECACT_INLINE Slice load_weights(const vecact_input& array, const Slot& at, Lane absent) const {
    if (array.data == nullptr) return Slice::filled(absent);
    if (sizeof(T) == 2 && args.weight_type != VECACT_F32) return load_channels(array, at);
    return load_channels<Lane>(array, at);
  }

  VECACT_INLINE Slice load_snake(const void* parameters, const Slot& at) const {
    return load_channels<Lane>({parameters, 0, 0}, at);
  }

  template <class Element>
  VECACT_INLINE void store(const Pack<Element, kSize>& pack, const vecact_output& array,
                           const Slot& at) const {
    pack.store_anywhere(row_of<Element>(array, item, row) + at.col, at);
  }

  VECACT_INLINE void store_y(const Slice& y, const Slot& at) const {
    if (args.y_type == VECACT_F32) return store(y.template narrowed<float>(), args.y, at);
    if (args.y_type == VECACT_F64) return store(y.template narrowed<double>(), args.y, at);
    if (args.y_type == VECACT_F16) return store(y.template narrowed<f16>(), args.y, at);
    store(y.template narrowed<bf16>(), args.y, at);
  }

  const FusedArgs& args;
  std::int64_t item;
  std::int64_t row;
};

/// Whether the stages after h round to f32, and not to a 16-bit type.
inline bool has_wide_stages(const FusedArgs& args) {
  const auto is_wide = [](vecact_type type) { return type == VECACT_F32 || type == VECACT_F64; };
  return !is_wide(args.type) && is_wide(args.y_type);
}

}  // namespace vecact::cuda
