// PyTorch, found at run time: vecact neither builds against it nor imports it.
#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "dlpack.h"
#include "tensor_facts.h"

namespace vecact::python {
namespace {

using namespace nb::literals;

/// DLPackExchangeAPI, which reads a tensor ten times as fast as a capsule does.
struct ExchangeApi {
  std::uint32_t major;
  std::uint32_t minor;
  std::array<void*, 4> unused;
  int (*describe)(void* object, nb::dlpack::dltensor* tensor);
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void** stream);
};

/// Null before PyTorch 2.10.
const ExchangeApi* exchange_api_of(nb::handle tensor_class) {
  constexpr const char* kLabel = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(tensor_class, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), kLabel) == 0) return nullptr;
  const auto* api = static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), kLabel));
  return api->major == 1 && api->describe != nullptr ? api : nullptr;
}

bool is_true(const nb::object& object) { return object.is(Py_True); }

bool is_a(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

/// None if this PyTorch lacks it.
nb::object from_inductor(nb::object place, const char* function) {
  for (const char* name : {"_C", "_dynamo", "guards", function})
    place = nb::getattr(place, name, nb::none());
  return place;
}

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

class PyTorch final : public Framework {
 public:
  explicit PyTorch(nb::handle sample) : facts_(sample) {
    for (vecact_type type = 0; type < kOtherType; ++type) {
      types_.at(static_cast<std::size_t>(type)) = torch_.attr(name_of(type));
    }
  }

  [[nodiscard]] bool has(nb::handle object) const { return is_a(object, tensor_); }

  [[nodiscard]] Array view(nb::handle object, const char* name) const override {
    refuse_what_pytorch_must_see(object, name);
    if (!facts_.is_negated(object)) return describe(nb::borrow(object), name);
    Array copy = describe(object.attr("resolve_neg")(), name);
    copy.is_writable = false;
    return copy;
  }

  [[nodiscard]] Array allocate(const Array& like, vecact_type type, const Dims& shape,
                               const Order& order) const override {
    Array array = {
        {nullptr, type, shape, dense_strides(shape, order)}, this, like.device, true, {}, {}};
    const nb::object sizes = last_sizes_.get(shape);
    const nb::object strides = last_strides_.get(array.strides);
    const nb::object& dtype = types_.at(static_cast<std::size_t>(type));
    // Inductor's allocators take half as long as the public ones, which cost as much as a whole op.
    const nb::object& quick_empty = like.device == kCpu ? empty_on_cpu_ : empty_on_gpu_;
    if (!quick_empty.is_none()) array.object = quick_empty(sizes, strides, dtype);
    // PyTorch may have another idea of the current GPU than CUDA has.
    if (quick_empty.is_none() ||
        (like.device != kCpu && nb::cast<int>(get_device_(array.object)) != like.device)) {
      array.object = like.object.attr("new_empty_strided")(sizes, strides, "dtype"_a = dtype);
    }
    array.data = static_cast<std::byte*>(facts_.data(array.object));
    return array;
  }

  [[nodiscard]] Device::Stream current_stream(const Array& like) const override {
    void* stream = nullptr;
    if (api_ == nullptr) {
      const nb::object current = torch_.attr("cuda").attr("current_stream")(like.device);
      stream = PyLong_AsVoidPtr(current.attr("cuda_stream").ptr());
    } else if (api_->current_stream(nb::device::cuda::value, like.device, &stream) != 0) {
      throw nb::python_error();
    }
    return static_cast<Device::Stream>(stream);
  }

  /// Autograd then notices if a tensor that it saved has changed.
  void mark_written(const Array& array) const override { increment_version_(array.object); }

  [[nodiscard]] nb::object deliver(const Array& /*like*/, const Array& result,
                                   bool /*is_allocated*/) const override {
    if (!is_tracing_.is_none() && is_true(is_tracing_()))
      throw std::runtime_error("torch.jit.trace cannot see this call; use vecact.torch");
    return result.object;
  }

 private:
  void refuse_what_pytorch_must_see(nb::handle object, const char* name) const {
    const nb::handle type = object.type();
    if (!type.is(tensor_) && !type.is(parameter_) &&
        !type.attr("__torch_dispatch__").is(tensor_.attr("__torch_dispatch__"))) {
      raise_type_error(name + (" is a " + class_of(object)) +
                       ", which has its own dispatch; use vecact.torch");
    }
    const bool has_tangent =
        PyLong_AsLong(PyDict_GetItem(forward_ad_names_.ptr(), current_level_.ptr())) >= 0 &&
        !forward_ad_.attr("unpack_dual")(object).attr("tangent").is_none();
    if (has_tangent || (facts_.requires_grad(object) && is_true(is_grad_enabled_()))) {
      throw std::runtime_error(
          name + std::string(" requires a gradient, which this call would lose; use vecact.torch, "
                             "or call it under torch.no_grad()"));
    }
  }

  /// 0 for a functionalized tensor or a freed one, where DLPack shows a view's bare offset.
  [[nodiscard]] std::intptr_t storage_address(const Array& array) const {
    const std::int64_t offset = facts_.offset(array.object) * size_of(array.type);
    return reinterpret_cast<std::intptr_t>(array.data) - offset;
  }

  [[nodiscard]] Array describe(nb::object object, const char* name) const {
    Array array;
    array.framework = this;
    array.object = std::move(object);
    try {
      if (api_ == nullptr) {
        read_dlpack_capsule(to_dlpack_(array.object), name, array);
        array.is_writable = true;
      } else {
        nb::dlpack::dltensor tensor;
        if (api_->describe(array.object.ptr(), &tensor) != 0) throw nb::python_error();
        read_dlpack(tensor, name, array);
      }
      require_memory(array, storage_address(array), name);
      return array;
    } catch (const nb::python_error& error) {
      const std::string device = str_of(array.object.attr("device").attr("type"));
      if (device != "cpu" && device != "cuda")
        raise_value_error(name + (" is on " + device) + "; vecact runs on cpu and cuda");
      const std::string reason = str_of(error.value());
      raise_type_error(
          name + (" is not a strided tensor in memory: " + reason.substr(0, reason.find('\n'))));
    }
  }

  TensorFacts facts_;
  nb::object torch_ = nb::module_::import_("torch");
  nb::object tensor_ = torch_.attr("Tensor");
  nb::object parameter_ = torch_.attr("nn").attr("Parameter");
  nb::object get_device_ = tensor_.attr("get_device");
  nb::object empty_on_cpu_ = from_inductor(torch_, "_empty_strided_cpu");
  nb::object empty_on_gpu_ = from_inductor(torch_, "_empty_strided_cuda");
  nb::object to_dlpack_ = nb::module_::import_("torch.utils.dlpack").attr("to_dlpack");
  nb::object is_grad_enabled_ = torch_.attr("is_grad_enabled");
  nb::object is_tracing_ = nb::hasattr(torch_.attr("jit"), "trace")
                               ? nb::getattr(torch_.attr("_C"), "_is_tracing")
                               : nb::none();
  nb::object forward_ad_ = nb::module_::import_("torch.autograd.forward_ad");
  nb::object increment_version_ = torch_.attr("autograd").attr("graph").attr("increment_version");
  nb::object forward_ad_names_ = forward_ad_.attr("__dict__");
  nb::object current_level_ = interned("_current_level");
  std::array<nb::object, kOtherType> types_;
  mutable LastTuple last_sizes_;
  mutable LastTuple last_strides_;
  const ExchangeApi* api_ = exchange_api_of(tensor_);
};

}  // namespace

const Framework* pytorch_if_it_has(nb::handle object) {
  static const PyTorch* instance = nullptr;  // As NumPy's is.
  if (instance == nullptr) {
    // Another thread may be half way through importing PyTorch, but then this is no tensor.
    if (!nb::hasattr(object.type(), "__torch_dispatch__")) return nullptr;
    if (!is_a(object, nb::module_::import_("torch").attr("Tensor"))) return nullptr;
    instance = new PyTorch(object);
  }
  return instance->has(object) ? instance : nullptr;
}

}  // namespace vecact::python
