#include <cstring>
#include <new>

#include "arrays/device.h"
#include "arrays/host_copy.h"
#include "runtime/interpreter.h"

namespace vecact::python {
namespace {

constexpr std::align_val_t kCacheLine{64};

class Host final : public Device {
 public:
  [[nodiscard]] void* allocate(std::int64_t bytes) const override {
    return operator new(static_cast<std::size_t>(bytes), kCacheLine);
  }

  void free(int /*index*/, void* memory) const noexcept override {
    operator delete(memory, kCacheLine);
  }

  void copy(const View& to, const View& from, Stream /*stream*/) const override {
    copy_on_host(to, from);
  }

  void upload(const View& to, const View& from, Stream /*stream*/) const override {
    std::memcpy(to.data, from.data, static_cast<std::size_t>(to.size() * size_of(to.type)));
  }

  void convert(Target to, Source from, Stream /*stream*/) const override {
    const void* data = from.data != nullptr ? from.data : &from.number;
    // A pinned backend must work whatever VECACT_BACKEND says.
    vecact_context context = VECACT_CONTEXT_INIT;
    if (vecact_backend best = 0; vecact_resolve_backend(&context, &best) != VECACT_OK)
      context.backend = VECACT_BACKEND_SCALAR;
    const vecact_type x_type = c_type_of(from.type);
    const vecact_type y_type = c_type_of(to.type);
    check(from.repeats ? vecact_cast_rows(x_type, y_type, to.size, 1, data, 0, to.data, 1, &context)
                       : vecact_cast(x_type, y_type, to.size, data, to.data, &context));
  }

  void prepare_snake(vecact_snake_model model, Target a, Target g, Source alpha, Source beta,
                     Stream stream) const override {
    const bool reads_both = model == VECACT_SNAKE_LOG_BETA;
    convert(a, reads_both ? alpha : beta, stream);
    if (reads_both) convert(g, beta, stream);
    check(vecact_snake_prepare(c_type_of(a.type), model, a.size, a.data, g.data, a.data, g.data));
    if (!reads_both) convert(a, alpha, stream);
  }
};

}  // namespace

const Device& host_device() {
  static constexpr Host kHost;
  return kHost;
}

}  // namespace vecact::python
