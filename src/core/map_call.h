// The steps that elementwise ops share: checking, joining rows, and splitting among threads.
#pragma once

#include <vecact/c_api.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/call.h"
#include "core/operand.h"
#include "core/tasks.h"
#include "cpu/simd/detect.h"

namespace vecact {

/// An output of this size would be out of the cache before anything reads it.
inline constexpr std::int64_t kPastCachesBytes = std::int64_t{16} << 20;

inline Streaming streaming_order() {
  return is_intel() ? Streaming::across_pages : Streaming::page_by_page;
}

/// Passing the caches saves reading the output's old contents. In place, they are read anyway.
template <class... Inputs>
Streaming streaming_for(Shape shape, const Operand& y, const Inputs&... inputs) {
  const bool is_small = shape.rows * shape.cols * y.element_size < kPastCachesBytes;
  if (is_small || ((inputs.data == y.data) || ...)) return Streaming::none;
  return streaming_order();
}

/// The arguments of a kernel, from arrays that have been checked.
template <class... Inputs>
Args make_args(const Call& call, Shape shape, const Scalars& scalars, const Operand& y,
               const Inputs&... inputs) {
  // Field by field: g++ would first clear the whole struct with an instruction that takes 10 ns.
  Args args;
  args.shape = shape;
  args.in = {Input{inputs.data, inputs.stride}...};
  args.y = {const_cast<void*>(y.data), y.stride};
  args.scalars = {scalars[0], scalars[1], scalars[2]};  // A wider copy would stall on their stores.
  args.streaming = Streaming::none;
  args.has_float_results = false;
  args.context = &call.context();
  return args;
}

/// Whether a CPU may be quicker if it lays these rows end to end.
inline bool has_many_short_rows(Shape shape) { return shape.rows >= 8 && shape.cols < 64; }

/// Runs a CPU kernel on a part of the rows, or of the columns, in each task, and joins short rows.
void run_in_parts(Kernel kernel, const Args& args, const Operands& operands, std::int64_t tasks);

/// Checks the arrays of a call that has begun, and runs it.
template <class Op, class... Inputs>
vecact_status finish_map(const Call& call, Op op, Shape shape, const Scalars& scalars, Operand y,
                         Inputs... inputs) {
  if (is_empty(shape)) return VECACT_OK;
  VECACT_RETURN_IF_ERROR(call.check(y.array(shape), inputs.array(shape)...));
  // Kernels are fastest on one long row.
  if (shape.rows > 1 && (y.is_dense(shape) && ... && inputs.is_dense(shape))) {
    shape = {1, shape.rows * shape.cols};
  }
  Args args = make_args(call, shape, scalars, y, inputs...);
  args.streaming = streaming_for(shape, y, inputs...);
  const std::int64_t tasks = count_tasks(call.context(), shape);
  if (call.is_on_gpu() || (tasks == 1 && !has_many_short_rows(shape))) return call.kernel(op)(args);
  run_in_parts(call.kernel(op), args, {y, inputs...}, tasks);
  return VECACT_OK;
}

template <class Formula, class = void>
struct HasDomain : std::false_type {};
template <class Formula>
struct HasDomain<Formula, std::void_t<decltype(&Formula::template accepts<float>)>>
    : std::true_type {};

/// An op's scalars as its kernels take them, and whether its formula accepts them.
struct CheckedScalars {
  Scalars values = {};
  bool are_accepted = true;
};

template <class Formula, class... Doubles>
CheckedScalars check_scalars([[maybe_unused]] vecact_type type, Doubles... scalars) {
  const auto check = [](auto... rounded) -> CheckedScalars {
    // A NaN loses its payload, which a narrowing to bf16 could round into another number.
    const Scalars values = {std::isnan(rounded) ? std::numeric_limits<double>::quiet_NaN()
                                                : static_cast<double>(rounded)...};
    if constexpr (HasDomain<Formula>::value) {
      return {values, Formula::accepts(rounded...)};
    } else {
      return {values, true};
    }
  };
  if (type == VECACT_F64) return check(scalars...);
  return check(static_cast<float>(scalars)...);
}

/// A whole call whose arrays are all of `type`.
template <class Op, class... Inputs>
vecact_status run_map(Op op, const vecact_context* context, vecact_type type, Shape shape,
                      const CheckedScalars& scalars, Output y, Inputs... inputs) {
  Call call;
  VECACT_RETURN_IF_ERROR(call.begin(context, type, shape));
  if (!scalars.are_accepted) return VECACT_ERROR_BAD_PARAMETER;
  const std::int64_t size = size_of(type);
  return finish_map(call, op, shape, scalars.values, Operand{y.data, y.stride, size},
                    Operand{inputs.data, inputs.stride, size}...);
}

template <class Op, class... Pointers>
[[gnu::noinline]] vecact_status run_as_one_row(Op op, const vecact_context* context,
                                               vecact_type type, std::int64_t n,
                                               CheckedScalars scalars, void* y,
                                               Pointers... inputs) {
  return run_map(op, context, type, {1, n}, scalars, {y, 0}, Input{inputs, 0}...);
}

/// On short arrays the checks are the cost. For those, a [[gnu::flatten]] caller gets a copy of
/// them from which rows, threads, streaming and CUDA have folded away.
template <class Op, class... Pointers>
vecact_status run_flat(Op op, const vecact_context* context, vecact_type type, std::int64_t n,
                       const CheckedScalars& scalars, void* y, Pointers... inputs) {
  Call call;
  if (n <= 0 || n >= kTaskElements || !scalars.are_accepted || !call.begin_quickly(context, type)) {
    return run_as_one_row(op, context, type, n, scalars, y, inputs...);
  }
  const std::int64_t size = size_of(type);
  return finish_map(call, op, {1, n}, scalars.values, Operand{y, 0, size},
                    Operand{inputs, 0, size}...);
}

}  // namespace vecact
