// The inputs and the output of a kernel. An input's load(slot) gives something that [i] indexes.
#ifndef VECACT_SRC_CUDA_OPERANDS_CUH_
#define VECACT_SRC_CUDA_OPERANDS_CUH_

#include <vecact/detail/gated.h>

#include <cstdint>

#include "cuda/pack.cuh"

namespace vecact::cuda {

/// An input that is read from memory.
template <class T>
struct Source {
  explicit Source(Input input) : data(static_cast<const T*>(input.data)), stride(input.stride) {}

  template <int kSize>
  VECACT_INLINE Pack<T, kSize> load(const Slot& slot, Bits<T> padding = 0) const {
    return Pack<T, kSize>::load(data + slot.row * stride + slot.col, slot, padding);
  }

  const T* data;
  std::int64_t stride;
};

/// An input with one value for each column: a Source whose stride is known to be 0.
template <class P>
struct ColumnValue {
  template <int kSize>
  VECACT_INLINE Pack<P, kSize> load(const Slot& slot) const {
    return Pack<P, kSize>::load(values + slot.col, slot);
  }
  const P* values;
};

/// An input with one value for all elements.
template <class P>
struct Constant {
  template <int kSize>
  VECACT_INLINE Constant load(const Slot& /*slot*/) const {
    return *this;
  }
  VECACT_INLINE Lanes<P> operator[](int /*i*/) const { return Lanes<P>(value); }

  P value;
};

/// The first input of a unary op, plus its bias if it has one, or else plus -0.
template <class T>
struct BiasedSource {
  template <int kSize>
  struct Sum {
    VECACT_INLINE auto operator[](int i) const { return x[i] + bias[i]; }
    Pack<T, kSize> x;
    Pack<T, kSize> bias;
  };

  explicit BiasedSource(const Args& args)
      : x(args.in[0]), bias{static_cast<const T*>(args.in[1].data)} {}

  template <int kSize>
  VECACT_INLINE Sum<kSize> load(const Slot& slot) const {
    const auto nothing = [](int) { return Lanes<Parameter<T>>(-0.0f); };
    return {x.template load<kSize>(slot),
            bias.values != nullptr ? bias.template load<kSize>(slot) : Pack<T, kSize>::of(nothing)};
  }

  Source<T> x;
  ColumnValue<T> bias;
};

/// Rows in which gate and up alternate.
template <class T>
struct InterleavedSource {
  template <int kSize>
  struct Pairs {
    VECACT_INLINE detail::GateAndUp<Lanes<Parameter<T>>> operator[](int i) const {
      return {both[2 * i], both[2 * i + 1]};
    }
    Pack<T, 2 * kSize> both;
  };

  explicit InterleavedSource(Input input) : both(input) {}

  template <int kSize>
  VECACT_INLINE Pairs<kSize> load(const Slot& slot) const {
    return {both.template load<2 * kSize>({slot.row, 2 * slot.col, 2 * slot.begin, 2 * slot.end})};
  }

  Source<T> both;
};

/// The output. A whole slot of it is aligned.
template <class T>
struct Sink {
  explicit Sink(Output output) : data(static_cast<T*>(output.data)), stride(output.stride) {}

  /// Writes value(i) for each element i of the slot.
  template <int kSize, class Value>
  VECACT_INLINE void store(const Slot& slot, const Value& value) const {
    Pack<T, kSize>::of(value).store(data + slot.row * stride + slot.col, slot);
  }

  T* data;
  std::int64_t stride;
};

}  // namespace vecact::cuda

#endif  // VECACT_SRC_CUDA_OPERANDS_CUH_
