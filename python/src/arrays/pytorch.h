// PyTorch, through its Python interface and DLPack's: vecact neither builds against it nor imports
// it.
#pragma once

#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "arrays/dlpack.h"

namespace vecact::python {

/// A model's calls often repeat a shape.
class LastTuple {
 public:
  nb::object get(const Dims& dims) {
    if (dims != dims_) {
      tuple_ = to_tuple(dims);
      dims_ = dims;
    }
    return tuple_;
  }

 private:
  Dims dims_;
  nb::object tuple_ = nb::tuple();
};

/// An array this large is newly mapped, and faulting in small pages takes longer than any op. NumPy
/// asks for huge ones itself. A refusal only costs that time.
inline void ask_for_huge_pages(const View& dense) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  auto bytes = static_cast<std::size_t>(dense.size() * size_of(dense.type));
  void* first = dense.data;
  if (bytes >= 16 * kHugePage && std::align(kHugePage, kHugePage, first, bytes) != nullptr)
    madvise(first, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

class PyTorch final : public Framework {
 public:
  static const PyTorch* if_it_has(nb::handle object) {
    static const PyTorch* instance = nullptr;  // As NumPy's is.
    if (instance == nullptr) {
      // Another thread may be half way through importing PyTorch, but then this is no tensor.
      if (!nb::hasattr(object.type(), "__torch_dispatch__")) return nullptr;
      if (!is_a(object, nb::module_::import_("torch").attr("Tensor"))) return nullptr;
      instance = new PyTorch(new PyTorch(nullptr));
    }
    return is_a(object, instance->tensor_) ? instance : nullptr;
  }

  [[nodiscard]] const Framework& behind_dispatcher() const override { return *dispatched_; }

  /// A recording would show the result's allocation, and nothing that writes it.
  void refuse_recording(const Array& x) const override {
    if (dispatched_ == nullptr) {
      // Only in a dual level is the primal a view. torch.func has taken any tangent off by now.
      if (!nb::object(unpack_dual_(x.object)[0]).is(x.object)) lose_gradient("forward mode");
      return;
    }
    const auto is_in_make_fx = [] {
      const nb::object tracer = nb::module_::import_("torch.fx.experimental.proxy_tensor");
      return !tracer.attr("get_proxy_mode")().is_none();
    };
    if (is_true(is_tracing_()) ||
        (is_true(has_torch_function_(nb::make_tuple(x.object))) && is_in_make_fx())) {
      throw std::runtime_error("a trace or an export cannot see this call; use vecact.torch");
    }
  }

  [[nodiscard]] Array view(nb::handle object, const char* name) const override {
    if (is_true(nb::getattr(object, requires_grad_)) && is_true(is_grad_enabled_()))
      lose_gradient(name);
    if (dispatched_ != nullptr) {
      refuse_own_dispatch(object, name);
      if (!nb::object(unpack_dual_(object)[1]).is_none()) lose_gradient(name);
      if (is_true(is_neg_(object))) return copy_of(object, name);  // DLPack drops the flag.
    }
    // A checkpoint that is mapped from its file may have its weights at any address.
    Array array = describe(nb::borrow(object), name);
    const bool is_misaligned =
        is_float(array.type) &&
        reinterpret_cast<std::intptr_t>(array.data) % size_of(array.type) != 0;
    if (is_misaligned) array = copy_of(object, name);
    return array;
  }

  [[nodiscard]] Array allocate(const Array& like, Type type, const Dims& shape,
                               const Order& order) const override {
    const nb::object sizes = last_sizes_.get(shape);
    const nb::object strides = last_strides_.get(dense_strides(shape, order));
    const nb::object& dtype = dtypes_[static_cast<std::size_t>(type)];
    Array array(this, type == like.type ? new_empty_strided_(like.object, sizes, strides)
                                        : new_empty_strided_(like.object, sizes, strides,
                                                             nb::arg("dtype") = dtype));
    refuse_own_dispatch(array.object, "the result");  // As under a mode that fakes tensors.
    read(array, "the result");
    if (array.device == kCpu) ask_for_huge_pages(array);
    return array;
  }

  [[nodiscard]] Device::Stream current_stream(const Array& like) const override {
    void* stream = nullptr;
    if (api_.current_stream(nb::device::cuda::value, like.device, &stream) != 0)
      throw nb::python_error();
    return static_cast<Device::Stream>(stream);
  }

  /// Autograd then notices if a tensor that it saved has changed.
  void mark_written(const Array& array) const override { increment_version_(array.object); }

 private:
  /// With no twin, this is the one behind the dispatcher.
  explicit PyTorch(const PyTorch* dispatched) : dispatched_(dispatched) {
    for (std::size_t i = 0; i < kTypes.size(); ++i) dtypes_[i] = torch_.attr(kTypes[i].name);
  }

  static bool is_true(const nb::object& object) { return object.is(Py_True); }

  static const ExchangeApi& exchange_api_of(nb::handle tensor_class) {
    const nb::object capsule = nb::getattr(tensor_class, "__dlpack_c_exchange_api__", nb::none());
    const auto* api =
        static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), ExchangeApi::kLabel));
    if (api != nullptr && api->major == 1 && api->describe != nullptr) return *api;
    PyErr_Clear();
    throw std::runtime_error("vecact needs PyTorch 2.11 or later, with DLPack 1's exchange API");
  }

  void refuse_own_dispatch(nb::handle object, const char* name) const {
    const nb::handle type = object.type();
    if (!type.is(tensor_) && !type.is(parameter_) &&
        !type.attr("__torch_dispatch__").is(tensor_.attr("__torch_dispatch__"))) {
      raise_type_error("{} is a {}, which has its own dispatch; use vecact.torch", name,
                       nb::inst_name(object));
    }
  }

  /// This is a RuntimeError, and one that vecact.torch can tell from a failure.
  [[noreturn]] static void lose_gradient(const char* name) {
    PyErr_Format(PyExc_NotImplementedError,
                 "%s requires a gradient, which this call would lose; use vecact.torch, or call it "
                 "under torch.no_grad()",
                 name);
    throw nb::python_error();
  }

  /// Returns the size of an element, which the array lacks if its type is Type::other.
  std::int64_t read(Array& array, const char* name) const {
    nb::dlpack::dltensor tensor;
    if (api_.describe(array.object.ptr(), &tensor) != 0) throw nb::python_error();
    read_dlpack(tensor, name, array);
    return tensor.dtype.bits / 8;
  }

  [[nodiscard]] Array describe(nb::object object, const char* name) const {
    Array array(this, std::move(object));
    try {
      const std::int64_t size = read(array, name);
      // Of a functionalized tensor or a freed one, DLPack shows a view's bare offset.
      const auto offset = nb::cast<std::int64_t>(storage_offset_(array.object));
      require_memory(array, reinterpret_cast<std::intptr_t>(array.data) - offset * size, name);
      return array;
    } catch (const nb::python_error& error) {
      const std::string device = str_of(array.object.attr("device").attr("type"));
      if (device != "cpu" && device != "cuda")
        raise_value_error("{} is on {}; vecact runs on cpu and cuda", name, device.c_str());
      const nb::object reason = nb::str(error.value()).attr("partition")("\n")[0];
      raise_type_error("{} is not a strided tensor in memory: {}", name, reason);
    }
  }

  [[nodiscard]] Array copy_of(nb::handle object, const char* name) const {
    Array copy = describe(object.attr("clone")(), name);
    copy.is_writable = false;
    return copy;
  }

  const PyTorch* dispatched_;
  nb::object torch_ = nb::module_::import_("torch");
  nb::object tensor_ = torch_.attr("Tensor");
  const ExchangeApi& api_ = exchange_api_of(tensor_);
  nb::object parameter_ = torch_.attr("nn").attr("Parameter");
  nb::object requires_grad_ = interned("requires_grad");
  nb::object is_neg_ = tensor_.attr("is_neg");
  nb::object storage_offset_ = tensor_.attr("storage_offset");
  nb::object new_empty_strided_ = tensor_.attr("new_empty_strided");
  nb::object is_grad_enabled_ = torch_.attr("is_grad_enabled");
  nb::object is_tracing_ = torch_.attr("jit").attr("is_tracing");
  nb::object has_torch_function_ = torch_.attr("overrides").attr("has_torch_function");
  nb::object unpack_dual_ = nb::module_::import_("torch.autograd.forward_ad").attr("unpack_dual");
  nb::object increment_version_ = torch_.attr("autograd").attr("graph").attr("increment_version");
  std::array<nb::object, kTypes.size()> dtypes_;
  mutable LastTuple last_sizes_;
  mutable LastTuple last_strides_;
};

}  // namespace vecact::python
