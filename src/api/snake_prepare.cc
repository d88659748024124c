// The C ABI that turns a checkpoint's parameters into Snake's a and g.
#include <vecact/c_api.h>

#include <cstdint>

#include "core/call.h"
#include "core/snake_models.h"

using namespace vecact;

vecact_status vecact_snake_prepare_on(vecact_type type, vecact_snake_model model, int64_t channels,
                                      const void* alpha, const void* beta, void* a, void* g,
                                      const vecact_context* context) {
  if (type != VECACT_F32 && type != VECACT_F64) return VECACT_ERROR_UNSUPPORTED_TYPE;
  if (!is_model(model)) return VECACT_ERROR_UNKNOWN_MODEL;
  if (model != VECACT_SNAKE_LOG_BETA && model != VECACT_SNAKE_GAIN) beta = alpha;
  Call call;
  VECACT_RETURN_IF_ERROR(call.begin(context, type, {1, channels}));
  if (channels == 0) return VECACT_OK;

  const auto array = [&](const void* data) { return Array{data, {1, channels}, 0, size_of(type)}; };
  for (const void* output : {a, g})
    VECACT_RETURN_IF_ERROR(call.check(array(output), array(alpha), array(beta)));
  if (overlap(array(a), array(g))) return VECACT_ERROR_OVERLAP;
  const PrepareArgs args = {type, model, channels, alpha, beta, a, g, &call.context()};
#if VECACT_HAVE_CUDA
  if (call.is_on_gpu()) return cuda::prepare_snake(args);
#endif
  for (std::int64_t c = 0; c < channels; ++c) args.fill(c);
  return VECACT_OK;
}

vecact_status vecact_snake_prepare(vecact_type type, vecact_snake_model model, int64_t channels,
                                   const void* alpha, const void* beta, void* a, void* g) {
  vecact_context on_host = VECACT_CONTEXT_INIT;
  on_host.backend = VECACT_BACKEND_SCALAR;  // Whatever VECACT_BACKEND says.
  return vecact_snake_prepare_on(type, model, channels, alpha, beta, a, g, &on_host);
}
