/* vecact's C interface, which is all that the library exports. C99; no other package is needed.
 *
 * Rules for every op:
 * - Sizes and strides count elements. An array needs only the alignment of its elements.
 * - A row stride is at least the row's length. On an input it may also be 0, which repeats one row.
 * - The output may be exactly one of the inputs, and must not overlap one in any other way.
 * - On any status but VECACT_OK the output is untouched. Empty input succeeds.
 * - `context` may be null, which means VECACT_CONTEXT_INIT.
 * - Any number of threads may call at once.
 */
#ifndef VECACT_C_API_H_
#define VECACT_C_API_H_

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stdint.h>

#define VECACT_VERSION_MAJOR 0
#define VECACT_VERSION_MINOR 1
#define VECACT_VERSION_PATCH 0

#if defined(__GNUC__)
#define VECACT_API __attribute__((visibility("default")))
#else
#define VECACT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** The version of the library that is loaded, as "major.minor.patch". */
VECACT_API const char* vecact_version(void);

/* ---- Statuses ---- */

typedef int32_t vecact_status;
enum {
  VECACT_OK = 0,
  VECACT_ERROR_NULL_POINTER = 1,
  VECACT_ERROR_MISALIGNED_POINTER = 2,
  VECACT_ERROR_NEGATIVE_SIZE = 3,
  VECACT_ERROR_SIZE_OVERFLOW = 4,
  VECACT_ERROR_BAD_STRIDE = 5,
  VECACT_ERROR_OVERLAP = 6,
  VECACT_ERROR_UNSUPPORTED_TYPE = 7,
  VECACT_ERROR_BAD_CONTEXT = 8,
  VECACT_ERROR_BAD_LAYOUT = 9,
  VECACT_ERROR_UNKNOWN_MODEL = 10,
  VECACT_ERROR_UNKNOWN_BACKEND = 11,
  VECACT_ERROR_BACKEND_UNAVAILABLE = 12,
  VECACT_ERROR_BACKEND_VARIABLE = 13, /* VECACT_BACKEND names no CPU backend of this machine. */
  VECACT_ERROR_NOT_DEVICE_MEMORY = 14,
  VECACT_ERROR_CUDA = 15
};

/** A sentence that explains a status. It is never null, and lives as long as the library. */
VECACT_API const char* vecact_status_message(vecact_status status);

/* ---- Element types ---- */

typedef int32_t vecact_type;
enum { VECACT_F32 = 0, VECACT_F64 = 1, VECACT_F16 = 2, VECACT_BF16 = 3 };

/* ---- Backends and contexts ---- */

typedef int32_t vecact_backend;
enum {
  /** The CPU backend that the variable VECACT_BACKEND names, or else this CPU's best. */
  VECACT_BACKEND_AUTO = 0,
  VECACT_BACKEND_SCALAR = 1,
  VECACT_BACKEND_AVX2 = 2,
  VECACT_BACKEND_AVX512 = 3,
  VECACT_BACKEND_NEON = 4,
  VECACT_BACKEND_CUDA = 5
};

/** Chooses between the two f32 kernels of an op. The other types have one kernel each. Snake's
 *  bounds stand with Snake. */
typedef int32_t vecact_accuracy;
enum {
  VECACT_PRECISE = 0, /* Within 4 ULP. */
  VECACT_FAST = 1     /* Within 2^-16 * max(1, |y|). */
};

enum {
  /** CUDA: do not ask the driver whether an array is in pageable host memory. */
  VECACT_SKIP_POINTER_CHECK = 1
};

struct CUstream_st; /* cudaStream_t points to one. */

/** Where and how an op runs. Start from VECACT_CONTEXT_INIT. */
typedef struct vecact_context {
  uint32_t struct_size; /* Lets later releases add fields. */
  vecact_backend backend;
  vecact_accuracy accuracy;
  uint32_t flags;
  struct CUstream_st* stream; /* Null is CUDA's legacy default stream. */
} vecact_context;

#define VECACT_CONTEXT_INIT \
  { sizeof(vecact_context), VECACT_BACKEND_AUTO, VECACT_PRECISE, 0, 0 }

/** Returns the number of backends that can run here, and writes up to `capacity` of them: the CPU's
 *  from slowest to fastest, then CUDA. Looking for a GPU starts the CUDA runtime. */
VECACT_API int32_t vecact_list_backends(vecact_backend* backends, int32_t capacity);

/** "auto", "scalar", "avx2", "avx512", "neon" or "cuda"; "unknown" for any other value. */
VECACT_API const char* vecact_backend_name(vecact_backend backend);

/** The backend with this name, in any letter case, whether or not it can run here. "" is "auto". */
VECACT_API vecact_status vecact_backend_from_name(const char* name, vecact_backend* backend);

/** The backend on which an op with this context runs. It is never VECACT_BACKEND_AUTO. */
VECACT_API vecact_status vecact_resolve_backend(const vecact_context* context,
                                                vecact_backend* backend);

/** Optional. Loads every CUDA kernel on the current device, so that no later call blocks on that.
 *  For a CPU backend it only checks the context. */
VECACT_API vecact_status vecact_warm_up(const vecact_context* context);

/* ---- vecact_sigmoid, vecact_gelu and the other ops of <vecact/op_list.h> ---- */

#define VECACT_UNARY_OP(name, Formula)                                                        \
  VECACT_API vecact_status vecact_##name(vecact_type type, int64_t n, const void* x, void* y, \
                                         const vecact_context* context);                      \
  VECACT_API vecact_status vecact_##name##_rows(vecact_type type, int64_t rows, int64_t cols, \
                                                const void* x, int64_t x_stride, void* y,     \
                                                int64_t y_stride, const vecact_context* context);
#include <vecact/op_list.h>

/* ---- Snake: y = x + g * sin^2(a * x) ----
 *
 * Parameters are double when `type` is VECACT_F64, and float otherwise; a scalar one is rounded to
 * that type. Parameter arrays live where x lives.
 *
 * The two terms can cancel, so the error bound is absolute: e * |x| * (1 + |g * a|), with
 * e = 5 * 2^-24 when precise, 2^-16 when fast and 5 * 2^-53 in double. */

/** One alpha: a = alpha and g = 1 / alpha. Where that is not finite, g = 0, so that y = x. */
VECACT_API vecact_status vecact_snake(vecact_type type, int64_t n, double alpha, const void* x,
                                      void* y, const vecact_context* context);
VECACT_API vecact_status vecact_snake_rows(vecact_type type, int64_t rows, int64_t cols,
                                           double alpha, const void* x, int64_t x_stride, void* y,
                                           int64_t y_stride, const vecact_context* context);

/** The same with an alpha for each element. */
VECACT_API vecact_status vecact_snake_each(vecact_type type, int64_t n, const void* alpha,
                                           const void* x, void* y, const vecact_context* context);
VECACT_API vecact_status vecact_snake_each_rows(vecact_type type, int64_t rows, int64_t cols,
                                                const void* alpha, int64_t alpha_stride,
                                                const void* x, int64_t x_stride, void* y,
                                                int64_t y_stride, const vecact_context* context);

typedef int32_t vecact_order;
enum {
  VECACT_CHANNELS_FIRST = 0, /* [batch, channels, time]: batch * channels rows of `time`. */
  VECACT_CHANNELS_LAST = 1   /* [batch, time, channels]: batch * time rows of `channels`. */
};

/** The shape of x and y. Start from VECACT_LAYOUT_CHANNELS_FIRST or VECACT_LAYOUT_CHANNELS_LAST,
 *  which describe dense tensors and evaluate their last argument three times. Change the strides
 *  for a view that is cropped along its last dimension. */
typedef struct vecact_layout {
  uint32_t struct_size; /* Lets later releases add fields. */
  vecact_order order;
  int64_t batch;
  int64_t channels;
  int64_t time;
  int64_t x_stride; /* From one row to the next, across batch items too. */
  int64_t y_stride;
} vecact_layout;

#define VECACT_LAYOUT_CHANNELS_FIRST(batch, channels, time) \
  { sizeof(vecact_layout), VECACT_CHANNELS_FIRST, (batch), (channels), (time), (time), (time) }
#define VECACT_LAYOUT_CHANNELS_LAST(batch, time, channels)                                \
  {                                                                                       \
    sizeof(vecact_layout), VECACT_CHANNELS_LAST, (batch), (channels), (time), (channels), \
        (channels)                                                                        \
  }

/** An a and a g for each channel. */
VECACT_API vecact_status vecact_snake_channels(vecact_type type, const vecact_layout* layout,
                                               const void* a, const void* g, const void* x, void* y,
                                               const vecact_context* context);

/** How a model derives a and g from the parameters in its checkpoint. */
typedef int32_t vecact_snake_model;
enum {
  VECACT_SNAKE_PLAIN = 0,   /* a = alpha, g = 1 / alpha: Ziyin et al., CUTLASS, Kokoro. */
  VECACT_SNAKE_DAC = 1,     /* a = alpha, g = 1 / (alpha + 1e-9): DAC, SNAC. */
  VECACT_SNAKE_LOG_BETA = 2 /* a = e^alpha, g = 1 / (e^beta + 1e-9): BigVGAN, Oobleck. */
};

/** Fills a and g, on the host. Where g would not be finite it is 0. `type` is that of all four
 *  arrays, VECACT_F32 or VECACT_F64. Only VECACT_SNAKE_LOG_BETA reads `beta`. */
VECACT_API vecact_status vecact_snake_prepare(vecact_type type, vecact_snake_model model,
                                              int64_t channels, const void* alpha, const void* beta,
                                              void* a, void* g);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif /* VECACT_C_API_H_ */
