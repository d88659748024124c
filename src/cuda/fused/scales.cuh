// The scales of a fused call that writes codes.
#pragma once

#include <vecact/detail/math/quantization.h>

#include <cstdint>

#include "cuda/target.cuh"

namespace vecact::cuda {

VECACT_HOST_AND_DEVICE_INLINE bool has_dynamic_scales(const FusedArgs& args) {
  return args.quantizes() && args.quantization.scaling != VECACT_STATIC_SCALES;
}

/// Whether no column of a row can be finished before all have been seen.
inline bool needs_whole_rows(const FusedArgs& args) {
  return args.norm == VECACT_RMS_NORM || args.norm == VECACT_LAYER_NORM ||
         (has_dynamic_scales(args) && args.quantization.group == args.cols);
}

/// The reciprocal of a group's scale, which is read, or else found from `largest` and written.
VECACT_INLINE float settle_scale(const FusedArgs& args, std::int64_t item, std::int64_t row,
                                 std::int64_t group, float largest, bool is_writer) {
  const vecact_quantization& given = args.quantization;
  float* place = given.scales + item * given.batch_stride + row * given.row_stride +
                 group * given.group_stride;
  if (given.scaling == VECACT_STATIC_SCALES) return __frcp_rn(*place);
  const float scale =
      detail::dynamic_scale(largest, static_cast<float>(given.floor), args.y_type, given.scaling);
  if (is_writer) *place = scale;
  return __frcp_rn(scale);
}

}  // namespace vecact::cuda
