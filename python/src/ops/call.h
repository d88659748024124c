// One call from Python: its arrays, its context, and the copies that awkward layouts need.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "arrays/recognise.h"
#include "ops/arguments.h"
#include "runtime/define.h"
#include "runtime/threads.h"

namespace vecact::python {

inline nb::str place_of(const Array& array) {
  return array.device == kCpu ? nb::str("cpu") : nb::str("cuda:{}").format(array.device);
}

[[noreturn]] inline void refuse_type(const Array& array, const char* name, const char* expected) {
  const nb::object dtype = array.type != Type::other
                               ? nb::str(name_of(array.type))
                               : nb::getattr(array.object, "dtype", nb::str("another type"));
  raise_type_error("{} has dtype {!s}, but must have {}", name, dtype, expected);
}

inline vecact_backend backend_for(const Array& x, const char* name, nb::handle choice) {
  vecact_backend backend = VECACT_BACKEND_AUTO;
  if (!choice.is_none()) {
    const char* text = to_text(choice, "backend");
    if (const vecact_status status = vecact_backend_from_name(text, &backend); status != VECACT_OK)
      raise_value_error("backend={!r}: {}", choice, vecact_status_message(status));
  }
  if (backend == VECACT_BACKEND_AUTO && x.device != kCpu) return VECACT_BACKEND_CUDA;
  if ((backend == VECACT_BACKEND_CUDA) == (x.device != kCpu)) return backend;
  raise_value_error("backend={!r} cannot run on {}, whose device is {}", choice, name, place_of(x));
}

inline vecact_executor executor_for(const Array& x, const Options& options) {
  if (options.is_dispatched) return x.device == kCpu ? pytorch_threads() : vecact_executor{};
  const nb::handle threads = options.threads;
  if (threads.is_none()) return {};
  const std::int64_t count = to_integer(threads, "threads");
  if (count < 1) raise_value_error("threads must be at least 1, not {!r}", threads);
  return own_threads(count);
}

inline vecact_context context_for(const Array& x, const char* name, const Options& options) {
  if (!is_float(x.type)) refuse_type(x, name, "float32, float64, float16 or bfloat16");
  vecact_context context = VECACT_CONTEXT_INIT;
  context.accuracy = to_choice(options.accuracy, "accuracy", {"precise", "fast"});
  context.backend = backend_for(x, name, options.backend);
  context.executor = executor_for(x, options);
  context.flags = VECACT_SKIP_POINTER_CHECK;
  check(vecact_resolve_backend(&context, &context.backend));
  return context;
}

/// The first input decides the type, the device, the stream and the kind of the result.
class Call {
 public:
  Call(nb::handle first, const char* name, const Options& options)
      : is_dispatched_(options.is_dispatched),
        x_(array_from(first, name)),
        x_name_(name),
        out_(options.out),
        context_(context_for(x_, name, options)) {
    x_.framework->refuse_recording(x_);
    if (x_.device != kCpu) context_.stream = x_.framework->current_stream(x_);
  }

  [[nodiscard]] const Array& x() const { return x_; }
  [[nodiscard]] Type type() const { return x_.type; }
  [[nodiscard]] vecact_type c_type() const { return c_type_of(x_.type); }
  [[nodiscard]] CurrentDevice device() const { return CurrentDevice(x_.device); }
  [[nodiscard]] const vecact_context* context() const { return &context_; }

  /// Null if the object is no array.
  [[nodiscard]] const Framework* framework_for(nb::handle object) const {
    const Framework* framework = framework_of(object);
    return is_dispatched_ && framework != nullptr ? &framework->behind_dispatcher() : framework;
  }

  /// A further input, of x's type.
  [[nodiscard]] Array input(nb::handle object, const char* name) const {
    return operand(object, name, type());
  }

  /// An array that the call writes.
  [[nodiscard]] Array writable(nb::handle object, const char* name, Type type, const Dims& shape) {
    Array array = operand(object, name, type);
    if (array.shape != shape) {
      raise_value_error("{} has shape {}, but must have {}", name, to_tuple(array.shape),
                        to_tuple(shape));
    }
    if (!array.is_writable) raise_value_error("{} is read-only, misaligned or byte-swapped", name);
    if (array.may_overlap_itself())
      raise_value_error("{} has elements that overlap each other", name);
    written_.push_back(array);
    return array;
  }

  /// Throws unless work on the call's stream may use the array.
  void check_place(const Array& array, const char* name) const {
    if (array.device != x_.device) {
      raise_value_error("{} is on device {}, but {} is on {}", name, place_of(array), x_name_,
                        place_of(x_));
    }
    if (array.device != kCpu && array.framework != x_.framework) {
      raise_type_error("{} is a {} and {} a {}, whose CUDA streams may differ", name,
                       nb::inst_name(array.object), x_name_, nb::inst_name(x_.object));
    }
  }

  /// `out`, or else a new array in that order.
  const View& output(Type type, const Dims& shape, const Order& order) {
    result_ = out_.is_none() ? x_.framework->allocate(x_, type, shape, order)
                             : writable(out_, "out", type, shape);
    return result_;
  }
  const View& output(Type type, const Dims& shape) {
    return output(type, shape, row_major(shape.size()));
  }
  const View& output_like_x() { return output(x_.type, x_.shape, x_.memory_order()); }

  /// Row-major memory on the device, which lasts as long as the call.
  View temporary(Type type, const Dims& shape) {
    constexpr std::int64_t kFewBytes = 16384;  // A framework takes a microsecond to allocate.
    if (const std::int64_t bytes = product(shape) * size_of(type);
        x_.device == kCpu && bytes <= kFewBytes) {
      return dense_view(few_bytes_.emplace_back(static_cast<std::size_t>(bytes) + 1).data(), type,
                        shape);
    }
    Array array = x_.framework->allocate(x_, type, shape, row_major(shape.size()));
    temporaries_.push_back(std::move(array.object));
    return dense_view(array.data, type, shape);
  }

  /// The input itself if it is dense, or else a dense copy.
  View dense(const View& input) { return input.is_dense() ? input : copy_of(input); }

  View copy_of(const View& input) {
    View result = temporary(input.type, input.shape);
    copy(result, input);
    return result;
  }

  /// As dense, for what every part of a call reads. The library would notice that it overlaps an
  /// output only at that part, after it had written others. Outputs must be known by now.
  View dense_and_apart(const View& input) {
    const auto meets = [&](const View& output) { return may_overlap(input, output); };
    return std::any_of(written_.begin(), written_.end(), meets) ? copy_of(input) : dense(input);
  }

  /// A dense stand-in for the output, which finish() copies to it.
  View stand_in_for(const View& output) {
    return stand_ins_.emplace_back(output, temporary(output.type, output.shape)).second;
  }

  /// Gives the context the memory that sums, maxima, group norms and backward passes need.
  void add_scratch() {
    context_.scratch_bytes = vecact_scratch_bytes(context_.backend);
    if (context_.scratch_bytes != 0)
      context_.scratch = temporary(Type::byte, {context_.scratch_bytes}).data;
  }

  /// Calls the library without the GIL, unless handing that over would take longer than the work.
  template <class Function>
  void run(const Function& function) const {
    constexpr std::int64_t kBrief = 256;
    if (x_.device == kCpu && x_.size() <= kBrief && result_.size() <= kBrief)
      return check(function());
    check(without_gil([&] {
      const CurrentDevice current = device();
      return function();
    }));
  }

  void copy(const View& to, const View& from) const {
    Views views = {from, to};
    merge_axes(views, to.dims());
    without_gil([&] { device()->copy(views[1], views[0], context_.stream); });
  }

  [[nodiscard]] Array array_from(nb::handle object, const char* name) const {
    const Framework* framework = framework_for(object);
    if (framework != nullptr) return framework->view(object, name);
    raise_type_error("{} must be a NumPy array or a DLPack tensor, not {}", name,
                     nb::inst_name(object));
  }

  [[nodiscard]] Array operand(nb::handle object, const char* name, Type type) const {
    Array array = array_from(object, name);
    check_place(array, name);
    if (array.type != type) refuse_type(array, name, name_of(type));
    return array;
  }

  /// What the op returns.
  nb::object finish() {
    copy_back();
    return deliver(result_, out_.is_none());
  }

  /// For an op of several results: `out`, or else a new array.
  View add_result(nb::handle out, Type type, const Dims& shape, const Order& order) {
    result_ = out.is_none() ? x_.framework->allocate(x_, type, shape, order)
                            : writable(out, "out", type, shape);
    return results_.emplace_back(result_, out.is_none()).first;
  }

  nb::list finish_all() {
    copy_back();
    nb::list all;
    for (const auto& [result, is_allocated] : results_) all.append(deliver(result, is_allocated));
    return all;
  }

 private:
  void copy_back() const {
    for (auto each = stand_ins_.rbegin(); each != stand_ins_.rend(); ++each) {
      copy(each->first, each->second);
    }
  }

  [[nodiscard]] nb::object deliver(const Array& result, bool is_allocated) const {
    if (!is_allocated) result.framework->mark_written(result);
    return x_.framework->deliver(x_, result, is_allocated);
  }

  bool is_dispatched_;
  Array x_;
  const char* x_name_;
  nb::handle out_;
  vecact_context context_;
  Array result_;
  std::vector<std::pair<Array, bool>> results_;  // Each with whether it was allocated.
  InlineVector<View, 3> written_;  // The caller's arrays: those of `out`, and a stream's state.
  std::vector<nb::object> temporaries_;
  std::vector<std::vector<std::byte>> few_bytes_;
  std::vector<std::pair<View, View>> stand_ins_;  // Each after the output that it stands for.
};

}  // namespace vecact::python
