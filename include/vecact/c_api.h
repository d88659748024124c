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
#define VECACT_VERSION_MINOR 4
#define VECACT_VERSION_PATCH 0

#if defined(__GNUC__)
#define VECACT_API __attribute__((visibility("default")))
#else
#define VECACT_API
#endif

/* A function that returns a status, which its caller must look at. */
#if defined(__cplusplus) && __cplusplus >= 201703L
#define VECACT_CHECKED_API [[nodiscard]] VECACT_API
#elif defined(__GNUC__)
#define VECACT_CHECKED_API __attribute__((warn_unused_result)) VECACT_API
#else
#define VECACT_CHECKED_API VECACT_API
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
  VECACT_ERROR_CUDA = 15,
  VECACT_ERROR_BAD_PARAMETER = 16,
  VECACT_ERROR_UNKNOWN_OPTION = 17,
  VECACT_ERROR_NO_SCRATCH = 18,
  VECACT_ERROR_STATE_TOO_SMALL = 19,
  VECACT_ERROR_UNSUPPORTED_LAYOUT = 20,
  VECACT_ERROR_STREAM_WITHOUT_BACKEND = 21,
  VECACT_ERROR_BAD_STAGES = 22,
  VECACT_ERROR_BAD_CHANNELS = 23
};

/** A sentence that explains a status. It is never null, and lives as long as the library. */
VECACT_API const char* vecact_status_message(vecact_status status);

/* ---- Element types ---- */

typedef int32_t vecact_type;
enum {
  VECACT_F32 = 0,
  VECACT_F64 = 1,
  VECACT_F16 = 2,
  VECACT_BF16 = 3,
  /* Codes, which only vecact_fused writes. */
  VECACT_F8E4M3 = 4, /* With no infinities, and 448 its largest: PyTorch's float8_e4m3fn. */
  VECACT_I8 = 5
};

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

/** Chooses between the two f32 kernels of an op. The other types have one kernel each. The
 *  manual lists the ops that have bounds of their own. */
typedef int32_t vecact_accuracy;
enum {
  VECACT_PRECISE = 0, /* Within 4 ULP. */
  VECACT_FAST = 1     /* Within 2^-16 * max(1, |y|). */
};

enum {
  /** CUDA: do not ask the driver whether an array is in pageable host memory. */
  VECACT_SKIP_POINTER_CHECK = 1,
  /** CUDA: launch a kernel only when the one before it has finished, so that a captured graph has
   *  none but ordinary edges. */
  VECACT_NO_EARLY_LAUNCH = 2
};

struct CUstream_st; /* cudaStream_t points to one. */

/** The engine's own threads, lent to a CPU backend. vecact starts none.
 *
 * parallel_for calls task(work, i) once for each i in [0, tasks), in any order and on any threads,
 * and returns when all have finished. `tasks` is at least 2 and at most `threads`. */
typedef struct vecact_executor {
  void (*parallel_for)(void* pool, int64_t tasks, void (*task)(void* work, int64_t index),
                       void* work);
  void* pool;
  int64_t threads;
} vecact_executor;

/** Where and how an op runs. Start from VECACT_CONTEXT_INIT. */
typedef struct vecact_context {
  uint32_t struct_size; /* Lets later releases add fields. */
  vecact_backend backend;
  vecact_accuracy accuracy;
  uint32_t flags;
  /** Null is CUDA's legacy default stream. Any other is refused with VECACT_BACKEND_AUTO. */
  struct CUstream_st* stream;
  vecact_executor executor; /* With no parallel_for, a call runs on the calling thread. */
  /** CUDA: device memory of vecact_scratch_bytes, for sums, maxima, group norms and backward
   * passes. It needs no initial contents. Calls on one stream may share it. */
  void* scratch;
  int64_t scratch_bytes;
} vecact_context;

#define VECACT_CONTEXT_INIT \
  { sizeof(vecact_context), VECACT_BACKEND_AUTO, VECACT_PRECISE, 0, 0, {0, 0, 0}, 0, 0 }

/** Returns the number of backends that can run here, and writes up to `capacity` of them: the CPU's
 *  from slowest to fastest, then CUDA. Looking for a GPU starts the CUDA runtime. */
VECACT_API int32_t vecact_list_backends(vecact_backend* backends, int32_t capacity);

/** "auto", "scalar", "avx2", "avx512", "neon" or "cuda"; "unknown" for any other value. */
VECACT_API const char* vecact_backend_name(vecact_backend backend);

/** The backend with this name, in any letter case, whether or not it can run here. "" is "auto". */
VECACT_CHECKED_API vecact_status vecact_backend_from_name(const char* name,
                                                          vecact_backend* backend);

/** The backend on which an op with this context runs. It is never VECACT_BACKEND_AUTO. */
VECACT_CHECKED_API vecact_status vecact_resolve_backend(const vecact_context* context,
                                                        vecact_backend* backend);

/** Optional. Loads every CUDA kernel on the current device, so that no later call blocks on that.
 *  For a CPU backend it only checks the context. */
VECACT_CHECKED_API vecact_status vecact_warm_up(const vecact_context* context);

/** The size of the scratch memory that serves every call on this backend; 0 for a CPU's. */
VECACT_API int64_t vecact_scratch_bytes(vecact_backend backend);

/* ---- The elementwise ops, which <vecact/c_ops.h> declares one by one ----
 *
 * An op's scalars are rounded to float unless `type` is VECACT_F64.
 * _rows takes matrices with a stride from row to row.
 * _biased adds `bias`, `cols` elements of `type`, to each row before the op, without rounding the
 * sum to 16 bits.
 * _packed takes gate and up from rows of 2 * cols elements. */

typedef int32_t vecact_packing;
enum {
  VECACT_HALVES = 0,     /* gate[j] = x[j], up[j] = x[cols + j] */
  VECACT_INTERLEAVED = 1 /* gate[j] = x[2 * j], up[j] = x[2 * j + 1] */
};

/** VECACT_OP_GELU and so on. They count up from 1, and keep their values in later releases. */
typedef int32_t vecact_op;

#include <vecact/c_ops.h>

typedef int32_t vecact_op_kind;
enum {
  VECACT_UNARY = 0,  /* Of x; it has _rows and _biased. */
  VECACT_BINARY = 1, /* Of a and b; it has _rows. */
  VECACT_GATED = 2   /* Of gate and up; it has _rows and _packed. */
};

typedef struct vecact_scalar_info {
  const char* name;
  double default_value; /* NaN if it has none. */
} vecact_scalar_info;

/** A row of <vecact/op_list.h>, which explains the columns. */
typedef struct vecact_op_info {
  uint32_t struct_size; /* Lets later releases add fields. */
  vecact_op id;
  vecact_op_kind kind;
  int32_t scalar_count;
  const vecact_scalar_info* scalars;
  const char* name;
  const char* definition;
  const char* remark;
} vecact_op_info;

/** Lives as long as the library. Null if there is no such op, which ends a loop over all of them.
 */
VECACT_API const vecact_op_info* vecact_describe_op(vecact_op op);

/** vecact_lerp with a t for each element, of `type`. */
VECACT_CHECKED_API vecact_status vecact_lerp_each(vecact_type type, int64_t n, const void* t,
                                                  const void* a, const void* b, void* y,
                                                  const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_lerp_each_rows(vecact_type type, int64_t rows, int64_t cols,
                                                       const void* t, int64_t t_stride,
                                                       const void* a, int64_t a_stride,
                                                       const void* b, int64_t b_stride, void* y,
                                                       int64_t y_stride,
                                                       const vecact_context* context);

/* ---- Ops whose output has another type ---- */

/** y = x, exact or rounded once to nearest even. */
VECACT_CHECKED_API vecact_status vecact_cast(vecact_type x_type, vecact_type y_type, int64_t n,
                                             const void* x, void* y, const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_cast_rows(vecact_type x_type, vecact_type y_type,
                                                  int64_t rows, int64_t cols, const void* x,
                                                  int64_t x_stride, void* y, int64_t y_stride,
                                                  const vecact_context* context);

/** y = 1 where x is NaN, and 0 elsewhere. */
VECACT_CHECKED_API vecact_status vecact_isnan(vecact_type type, int64_t n, const void* x,
                                              uint8_t* y, const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_isnan_rows(vecact_type type, int64_t rows, int64_t cols,
                                                   const void* x, int64_t x_stride, uint8_t* y,
                                                   int64_t y_stride, const vecact_context* context);

/* ---- Sums and maxima ----
 *
 * The result lives where x lives. `result_type` is `type`, or VECACT_F32 for a 16-bit type. An
 * empty sum is 0 and an empty maximum is -inf. A NaN gives NaN. The error of a sum is within
 * 2^-20 * sum(|terms|) at any length; 2^-49 in double.
 *
 * On CUDA these need the context's scratch memory. */

VECACT_CHECKED_API vecact_status vecact_sum(vecact_type type, vecact_type result_type, int64_t n,
                                            const void* x, void* result,
                                            const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_dot(vecact_type type, vecact_type result_type, int64_t n,
                                            const void* a, const void* b, void* result,
                                            const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_max(vecact_type type, int64_t n, const void* x,
                                            void* result, const vecact_context* context);

/** The axis of a matrix that a reduction removes, numbered as NumPy does. */
typedef int32_t vecact_axis;
enum {
  VECACT_EACH_COLUMN = 0, /* `cols` results */
  VECACT_EACH_ROW = 1     /* `rows` results */
};

VECACT_CHECKED_API vecact_status vecact_sum_axis(vecact_type type, vecact_type result_type,
                                                 vecact_axis axis, int64_t rows, int64_t cols,
                                                 const void* x, int64_t x_stride, void* results,
                                                 const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_max_axis(vecact_type type, vecact_axis axis, int64_t rows,
                                                 int64_t cols, const void* x, int64_t x_stride,
                                                 void* results, const vecact_context* context);

/** The same for each item of [batch, rows, cols], which serves any axis of a dense tensor. The
 *  results are dense. On a CPU, a column's sum has the bits that it would as a row. */
VECACT_CHECKED_API vecact_status vecact_sum_batched(vecact_type type, vecact_type result_type,
                                                    vecact_axis axis, int64_t batch, int64_t rows,
                                                    int64_t cols, const void* x, int64_t x_stride,
                                                    int64_t x_batch_stride, void* results,
                                                    const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_max_batched(vecact_type type, vecact_axis axis,
                                                    int64_t batch, int64_t rows, int64_t cols,
                                                    const void* x, int64_t x_stride,
                                                    int64_t x_batch_stride, void* results,
                                                    const vecact_context* context);

/* ---- Softmax, over one row or each of several ----
 *
 * A row with +inf, a NaN, or nothing but -inf gives NaN. No backend needs scratch memory. */

/** y = e^x / sum(e^x). */
VECACT_CHECKED_API vecact_status vecact_softmax(vecact_type type, int64_t n, const void* x, void* y,
                                                const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_softmax_rows(vecact_type type, int64_t rows, int64_t cols,
                                                     const void* x, int64_t x_stride, void* y,
                                                     int64_t y_stride,
                                                     const vecact_context* context);

/** y = x - log(sum(e^x)). */
VECACT_CHECKED_API vecact_status vecact_log_softmax(vecact_type type, int64_t n, const void* x,
                                                    void* y, const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_log_softmax_rows(vecact_type type, int64_t rows,
                                                         int64_t cols, const void* x,
                                                         int64_t x_stride, void* y,
                                                         int64_t y_stride,
                                                         const vecact_context* context);

/** Either of them along each row or each column of [batch, rows, cols]. A column has the bits that
 *  it would as a row. y_type is `type`, or a wider one, for which x is
 *  widened first. */
VECACT_CHECKED_API vecact_status vecact_softmax_batched(
    vecact_type type, vecact_type y_type, vecact_axis axis, int64_t batch, int64_t rows,
    int64_t cols, const void* x, int64_t x_stride, int64_t x_batch_stride, void* y,
    int64_t y_stride, int64_t y_batch_stride, const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_log_softmax_batched(
    vecact_type type, vecact_type y_type, vecact_axis axis, int64_t batch, int64_t rows,
    int64_t cols, const void* x, int64_t x_stride, int64_t x_batch_stride, void* y,
    int64_t y_stride, int64_t y_batch_stride, const vecact_context* context);

/* ---- Snake: y = x + g * sin^2(a * x) ----
 *
 * Parameters are double when `type` is VECACT_F64, and float otherwise; a scalar one is rounded to
 * that type. Parameter arrays live where x lives.
 *
 * The two terms can cancel, so the error bound is absolute: e * |x| * (1 + |g * a|), with
 * e = 5 * 2^-24 when precise, 2^-16 when fast and 5 * 2^-53 in double. */

/** One alpha: a = alpha and g = 1 / alpha. Where that is infinite, g = 0, so that y = x. */
VECACT_CHECKED_API vecact_status vecact_snake(vecact_type type, int64_t n, double alpha,
                                              const void* x, void* y,
                                              const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_snake_rows(vecact_type type, int64_t rows, int64_t cols,
                                                   double alpha, const void* x, int64_t x_stride,
                                                   void* y, int64_t y_stride,
                                                   const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_snake_biased(vecact_type type, int64_t rows, int64_t cols,
                                                     double alpha, const void* x, int64_t x_stride,
                                                     const void* bias, void* y, int64_t y_stride,
                                                     const vecact_context* context);

/** The same with an alpha for each element. */
VECACT_CHECKED_API vecact_status vecact_snake_each(vecact_type type, int64_t n, const void* alpha,
                                                   const void* x, void* y,
                                                   const vecact_context* context);
VECACT_CHECKED_API vecact_status vecact_snake_each_rows(vecact_type type, int64_t rows,
                                                        int64_t cols, const void* alpha,
                                                        int64_t alpha_stride, const void* x,
                                                        int64_t x_stride, void* y, int64_t y_stride,
                                                        const vecact_context* context);

typedef int32_t vecact_order;
enum {
  VECACT_CHANNELS_FIRST = 0, /* [batch, channels, time]: batch * channels rows of `time`. */
  VECACT_CHANNELS_LAST = 1   /* [batch, time, channels]: batch * time rows of `channels`. */
};

/** The order [batch, ceil(channels / block), time, block], also known as nCw8c or NC/8HW8: a row of
 *  time * block elements for each block of channels. `block` is a power of two up to 64. The
 *  padding after the last channel has the same values in y as in x, so zeros stay zeros. */
#define VECACT_CHANNELS_BLOCKED(block) \
  ((block) >= 1 && (block) <= 64 ? (vecact_order)(256 + (block)) : -1)

/** The shape of x and y. Start from one of the VECACT_LAYOUT_ macros, which describe dense tensors
 *  and evaluate their arguments more than once. Change the strides for a cropped view. */
typedef struct vecact_layout {
  uint32_t struct_size; /* Lets later releases add fields. */
  vecact_order order;
  int64_t batch;
  int64_t channels;
  int64_t time;
  int64_t x_stride; /* From one row to the next. */
  int64_t y_stride;
  int64_t x_batch_stride; /* From one batch item to the next; 0 if the rows simply go on. */
  int64_t y_batch_stride;
} vecact_layout;

#define VECACT_LAYOUT(order, batch, channels, time, row) \
  { sizeof(vecact_layout), (order), (batch), (channels), (time), (row), (row), 0, 0 }
#define VECACT_LAYOUT_CHANNELS_FIRST(batch, channels, time) \
  VECACT_LAYOUT(VECACT_CHANNELS_FIRST, batch, channels, time, time)
#define VECACT_LAYOUT_CHANNELS_LAST(batch, time, channels) \
  VECACT_LAYOUT(VECACT_CHANNELS_LAST, batch, channels, time, channels)
#define VECACT_LAYOUT_CHANNELS_BLOCKED(batch, channels, time, block) \
  VECACT_LAYOUT(VECACT_CHANNELS_BLOCKED(block), batch, channels, time, (time) * (block))

/** An a and a g for each channel. */
VECACT_CHECKED_API vecact_status vecact_snake_channels(vecact_type type,
                                                       const vecact_layout* layout, const void* a,
                                                       const void* g, const void* x, void* y,
                                                       const vecact_context* context);

/** The same on fma(scale, x, shift), which is not rounded to 16 bits in between: a convolution's
 *  bias, or a folded batch norm. Channel c of batch item b takes element b * batch_stride + c of
 * these two parameter arrays. batch_stride is at least `channels`, or 0 to share them. A null scale
 * is 1, and a null shift 0. */
VECACT_CHECKED_API vecact_status vecact_snake_channels_affine(
    vecact_type type, const vecact_layout* layout, const void* a, const void* g, const void* scale,
    const void* shift, int64_t batch_stride, const void* x, void* y, const vecact_context* context);

/** How a model derives a and g from the parameters in its checkpoint. */
typedef int32_t vecact_snake_model;
enum {
  VECACT_SNAKE_PLAIN = 0,    /* a = alpha, g = 1 / alpha: Ziyin et al., CUTLASS, Kokoro. */
  VECACT_SNAKE_DAC = 1,      /* a = alpha, g = 1 / (alpha + 1e-9): DAC, SNAC. */
  VECACT_SNAKE_LOG_BETA = 2, /* a = e^alpha, g = 1 / (e^beta + 1e-9): BigVGAN, Oobleck. */
  VECACT_SNAKE_GAIN = 3      /* a = alpha, g = beta: any other. */
};

/** Fills a and g, on the host. Where g would be infinite it is 0. `type` is that of all four
 *  arrays, VECACT_F32 or VECACT_F64. Only the last two models read `beta`. */
VECACT_CHECKED_API vecact_status vecact_snake_prepare(vecact_type type, vecact_snake_model model,
                                                      int64_t channels, const void* alpha,
                                                      const void* beta, void* a, void* g);

/** The same where the context says, so on CUDA with arrays in device memory. */
VECACT_CHECKED_API vecact_status vecact_snake_prepare_on(vecact_type type, vecact_snake_model model,
                                                         int64_t channels, const void* alpha,
                                                         const void* beta, void* a, void* g,
                                                         const vecact_context* context);

/* ---- Anti-aliased Snake: BigVGAN's Activation1d ----
 *
 * Along time: upsample by 2, Snake, low-pass and downsample by 2. y[t] depends on x[t - 5] to
 * x[t + 5], and each end of the signal is repeated outwards. The layout is channels first or last.
 * y must not be x.
 *
 * `up` and `down` are each VECACT_ANTIALIAS_TAPS finite parameters, as a checkpoint holds them, or
 * null for BigVGAN's Kaiser window. With that, the error is within e * max|x| * (1 + |g * a|), with
 * e = 2^-19 when precise, 2^-15 when fast and 2^-48 in double. Taps are on the host. On CUDA they
 * may be in device memory instead, where the kernel reads them each time that it runs. */

enum { VECACT_ANTIALIAS_TAPS = 12, VECACT_ANTIALIAS_DELAY = 5 };

VECACT_CHECKED_API vecact_status vecact_snake_antialiased(
    vecact_type type, const vecact_layout* layout, const void* a, const void* g, const void* up,
    const void* down, const void* x, void* y, const vecact_context* context);

/** The size of a stream's state, or -1 for an unknown type or a size out of range.
 *
 * The state lives where x lives, aligned as a parameter is. All zero bytes start a stream. Batch
 * items are streams of their own, and each has an equal, consecutive share of the bytes. The
 * contents mean nothing to another release, so do not store them. */
VECACT_API int64_t vecact_snake_antialiased_state_bytes(vecact_type type, int64_t batch,
                                                        int64_t channels);

/** Takes a stream's next layout->time samples, and writes as many. Joined up and followed by the
 *  flush, the outputs are VECACT_ANTIALIAS_DELAY zeros and then the very bits that one call on the
 *  whole signal gives. The position is kept in the state, so one CUDA graph serves every step. */
VECACT_CHECKED_API vecact_status vecact_snake_antialiased_step(
    vecact_type type, const vecact_layout* layout, const void* a, const void* g, const void* up,
    const void* down, void* state, int64_t state_bytes, const void* x, void* y,
    const vecact_context* context);

/** Writes a stream's last outputs, and zeroes the state. layout->time is VECACT_ANTIALIAS_DELAY. */
VECACT_CHECKED_API vecact_status vecact_snake_antialiased_flush(
    vecact_type type, const vecact_layout* layout, const void* a, const void* g, const void* up,
    const void* down, void* state, int64_t state_bytes, void* y, const vecact_context* context);

/* ---- Training: the backward passes of both Snakes ----
 *
 * From the forward pass's x and the gradient dy of its result, one pass gives the gradients of x,
 * alpha and beta. dx has x's strides and dy has y's, with channels first or last. Unless Snake is
 * anti-aliased, dx may be x or dy.
 *
 * In any model, `beta` is what g comes from. If it is null, that is alpha, whose gradient then has
 * both shares. dalpha and dbeta are parameter arrays, or null. They are overwritten with sums whose
 * bits depend on the channel's own values alone, and not on threads, strides or the order. On CUDA
 * these need the context's scratch memory. */

VECACT_CHECKED_API vecact_status vecact_snake_backward(vecact_type type,
                                                       const vecact_layout* layout,
                                                       vecact_snake_model model, const void* alpha,
                                                       const void* beta, const void* x,
                                                       const void* dy, void* dx, void* dalpha,
                                                       void* dbeta, const vecact_context* context);

VECACT_CHECKED_API vecact_status vecact_snake_antialiased_backward(
    vecact_type type, const vecact_layout* layout, vecact_snake_model model, const void* alpha,
    const void* beta, const void* up, const void* down, const void* x, const void* dy, void* dx,
    void* dalpha, void* dbeta, const vecact_context* context);

/* ---- Residuals, norms, activations and quantisation in one call ---- */

#include <vecact/c_fused.h>

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif /* VECACT_C_API_H_ */
