// The filters of anti-aliased Snake, as a caller gives them.
#pragma once

#include <vecact/c_api.h>

#include <cmath>
#include <cstddef>

#include "core/call.h"

namespace vecact {

/// BigVGAN's filter: a sinc under a Kaiser window, with cutoff 0.25 and half-width 0.3.
inline constexpr Taps kKaiser = {0.0020289664,  0.0093894639,  -0.0255434641, -0.0576573755,
                                 0.1285726091,  0.4432098001,  0.4432098001,  0.1285726091,
                                 -0.0576573755, -0.0255434641, 0.0093894639,  0.0020289664};

inline Array taps_at(vecact_type type, const void* given) {
  return {given, {1, VECACT_ANTIALIAS_TAPS}, 0, parameter_size_of(type)};
}

/// Taps on the host are copied. A GPU reads its own.
inline vecact_status read_taps(const Call& call, vecact_type type, const void* given, Taps& taps,
                               const void*& on_device) {
  taps = kKaiser;
  on_device = call.is_on_device(given) ? given : nullptr;
  if (given == nullptr) return VECACT_OK;
  VECACT_RETURN_IF_ERROR(check_input(taps_at(type, given)));
  if (on_device != nullptr) return VECACT_OK;
  for (std::size_t k = 0; k < taps.size(); ++k) {
    taps[k] = type == VECACT_F64 ? static_cast<const double*>(given)[k]
                                 : double{static_cast<const float*>(given)[k]};
    if (!std::isfinite(taps[k])) return VECACT_ERROR_BAD_PARAMETER;
  }
  return VECACT_OK;
}

inline vecact_status read_filters(const Call& call, vecact_type type, const void* up,
                                  const void* down, Filters& filters) {
  VECACT_RETURN_IF_ERROR(read_taps(call, type, up, filters.up, filters.device_up));
  return read_taps(call, type, down, filters.down, filters.device_down);
}

}  // namespace vecact
