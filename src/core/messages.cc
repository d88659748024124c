// The library's text: its version, and a sentence for each status.
#include <vecact/c_api.h>

#include "cpu/simd/detect.h"

#if VECACT_HAVE_CUDA
#define VECACT_CUDA_CHOICE " (and, through the context, cuda if there is a GPU and a driver)"
#else
#define VECACT_CUDA_CHOICE " (this build has no cuda)"
#endif

#if VECACT_HAVE_AVX2
#define VECACT_BELOW_AVX512 ", avx2"
#else
#define VECACT_BELOW_AVX512 ""
#endif

// Every list of choices is spelled out at compile time, so a message needs no buffer.
#define VECACT_CHOICES(problem, vector_backends) \
  problem "; the choices here are auto, scalar" vector_backends VECACT_CUDA_CHOICE
#define VECACT_WITH_CHOICES(problem)                                           \
  for_this_cpu(VECACT_CHOICES(problem, ""), VECACT_CHOICES(problem, ", avx2"), \
               VECACT_CHOICES(problem, VECACT_BELOW_AVX512 ", avx512"),        \
               VECACT_CHOICES(problem, ", neon"))

namespace {

const char* for_this_cpu(const char* scalar, const char* avx2, const char* avx512,
                         const char* neon) {
  switch (vecact::best_cpu_backend()) {
    case VECACT_BACKEND_AVX2:
      return avx2;
    case VECACT_BACKEND_AVX512:
      return avx512;
    case VECACT_BACKEND_NEON:
      return neon;
    default:
      return scalar;
  }
}

}  // namespace

const char* vecact_version() { return VECACT_VERSION_TEXT; }

const char* vecact_status_message(vecact_status status) {
  switch (status) {
    case VECACT_OK:
      return "success";
    case VECACT_ERROR_NULL_POINTER:
      return "a pointer that the call needs is null";
    case VECACT_ERROR_MISALIGNED_POINTER:
      return "an array's address is not a multiple of its element size";
    case VECACT_ERROR_NEGATIVE_SIZE:
      return "a size is negative";
    case VECACT_ERROR_SIZE_OVERFLOW:
      return "the sizes and strides describe an array too large to address";
    case VECACT_ERROR_BAD_STRIDE:
      return "a row stride is negative or shorter than a row; only an input's may be 0. The "
             "batch_stride of a scale or a shift steps over rows of channels, and the three "
             "strides of dynamic scales must keep them apart";
    case VECACT_ERROR_OVERLAP:
      return "an output overlaps another array without being exactly that input; anti-aliased "
             "Snake cannot work in place at all";
    case VECACT_ERROR_UNSUPPORTED_TYPE:
      return "the op does not take this element type";
    case VECACT_ERROR_BAD_CONTEXT:
      return "the context has an unknown size, accuracy or flag, or a negative number of threads, "
             "or gives device::map a CPU backend; "
             "start from VECACT_CONTEXT_INIT";
    case VECACT_ERROR_BAD_LAYOUT:
      return "the layout has an unknown size or order, or a block that is no power of two up to "
             "64; start from a VECACT_LAYOUT_ macro";
    case VECACT_ERROR_UNKNOWN_MODEL:
      return "unknown Snake model; the choices are plain, dac, log_beta and gain";
    case VECACT_ERROR_UNKNOWN_BACKEND:
      return VECACT_WITH_CHOICES("unknown backend");
    case VECACT_ERROR_BACKEND_UNAVAILABLE:
      return VECACT_WITH_CHOICES("this machine or this build lacks the backend");
    case VECACT_ERROR_BACKEND_VARIABLE:
      return VECACT_WITH_CHOICES("VECACT_BACKEND names no CPU backend of this machine");
    case VECACT_ERROR_NOT_DEVICE_MEMORY:
      return "an array is in pageable host memory; the cuda backend needs device, managed or "
             "pinned memory";
    case VECACT_ERROR_CUDA:
      return "the CUDA runtime refused the call; check the stream, the current device, earlier "
             "CUDA errors, and that the build covers this GPU's architecture";
    case VECACT_ERROR_BAD_PARAMETER:
      return "a scalar is outside the range that <vecact/op_list.h> gives for the op, such as a "
             "clamp with low > high or a softcap of 0; a filter's tap or a weight_offset is not "
             "finite; or eps, a scale's floor or an expert's count is out of range";
    case VECACT_ERROR_UNKNOWN_OPTION:
      return "unknown axis (each_column, each_row), packing (halves, interleaved), norm or "
             "scaling, or an activation that is no op of one input and no gated op";
    case VECACT_ERROR_NO_SCRATCH:
      return "on cuda, sums, maxima, group norms and backward passes need the context's scratch: "
             "device memory of "
             "vecact_scratch_bytes(VECACT_BACKEND_CUDA)";
    case VECACT_ERROR_STATE_TOO_SMALL:
      return "the stream's state is smaller than vecact_snake_antialiased_state_bytes gives for "
             "this type, batch and number of channels";
    case VECACT_ERROR_UNSUPPORTED_LAYOUT:
      return "anti-aliased Snake and the backward passes take channels first or last, and the "
             "layout of a flush must have a time of 5";
    case VECACT_ERROR_STREAM_WITHOUT_BACKEND:
      return "the context has a CUDA stream, but its backend is auto, which means a CPU; set the "
             "backend to cuda, or leave the stream null";
    case VECACT_ERROR_BAD_STAGES:
      return "the stages have an unknown size, or something that no stage would use: a weight or a "
             "shift without a norm, an offset without a weight, a scalar past scalar_count or past "
             "the op's own, a gate without a gated op, Snake beside an activation, groups without "
             "a group norm, taps without anti-aliased Snake, or scales without codes. Start from "
             "vecact_no_stages";
    case VECACT_ERROR_BAD_CHANNELS:
      return "the stages' order is neither channels first nor last; the groups do not divide the "
             "channels; an array with an element for each channel has a row_stride; a group norm "
             "on cuda has over 131,072 channels; or an RMS or a "
             "layer norm, counts or codes meet channels first, a group norm or anti-aliased Snake";
    default:
      return "unknown status";
  }
}
