/* One call for all that a model does between two matrix products or convolutions. This is a part of
 * <vecact/c_api.h>, which has the rules.
 *
 *   h = residual + (x + bias)
 *   n = norm(h) * (weight_offset + weight) + shift
 *   y = activation(n), Snake of n, or a gated op of gate + gate_bias and n
 *   y in any float type, or codes and scales with y = code * scale
 *
 * Every stage is optional. The result has the bits of the same stages called one by one, each
 * rounded to `type`; a bias joins the first stage that is there. If y_type is a wider float than a
 * 16-bit `type`, the stages after h round to f32 instead. The bits of a row, or of a group of
 * channels, depend on its own values alone.
 *
 * On CUDA, a group norm needs the context's scratch memory, and takes up to 131,072 channels. */
#ifndef VECACT_C_API_H_
#error "include <vecact/c_api.h> instead"
#endif

/* NOLINTBEGIN(modernize-*): this header is C. */

/** An array of [batch, rows, cols] whose columns are neighbours. Null data means that it is absent.
 *  An input's stride may be 0, which repeats a row or a batch item. */
typedef struct vecact_input {
  const void* data;
  int64_t row_stride;
  int64_t batch_stride;
} vecact_input;

typedef struct vecact_output {
  void* data;
  int64_t row_stride;
  int64_t batch_stride;
} vecact_output;

typedef int32_t vecact_norm;
enum {
  VECACT_NO_NORM = 0,
  VECACT_RMS_NORM = 1,   /* h / sqrt(mean(h^2) + eps) */
  VECACT_LAYER_NORM = 2, /* (h - mean(h)) / sqrt(variance(h) + eps), with the biased variance */
  VECACT_GROUP_NORM = 3 /* The same over a group of channels and all their times, not along a row */
};

/** Snake as the activation, unless a and g are null. The members are as vecact_snake_channels and
 *  vecact_snake_antialiased take them. If it is anti-aliased, y must be no input. */
typedef struct vecact_snake_stage {
  const void* a;
  const void* g;
  int32_t is_antialiased;
  const void* up;
  const void* down;
} vecact_snake_stage;

typedef int32_t vecact_scaling;
enum {
  VECACT_DYNAMIC_SCALES = 0,      /* max(max|y|, floor) / 448 for fp8, or / 127 for int8 */
  VECACT_POWER_OF_TWO_SCALES = 1, /* The same, rounded up to a power of two. */
  VECACT_STATIC_SCALES = 2        /* The call reads them. */
};

/** code = y * (1 / scale) in f32, rounded to nearest even and saturated, on every backend alike. A
 *  NaN or an infinity makes a dynamic scale NaN. A NaN's code is 0x7f in fp8, and 0 in int8. */
typedef struct vecact_quantization {
  vecact_scaling scaling;
  int64_t group; /* The columns that share a scale; 0 is the whole row. The last may have fewer. */
  double floor;  /* From 2^-100 to 2^100; 0 means 1e-10. */
  float* scales; /* [batch, rows, groups], with any strides; if static, a stride may be 0. */
  int64_t group_stride;
  int64_t row_stride;
  int64_t batch_stride;
} vecact_quantization;

/** Start from vecact_no_stages. All arrays live where x lives, and have `type` unless it says
 *  otherwise. */
typedef struct vecact_stages {
  uint32_t struct_size; /* Lets later releases add fields. */
  vecact_type type;
  int64_t batch;
  int64_t rows;
  int64_t cols;
  /** Whether the columns are the channels, as at first, or the rows. With channels first, a bias,
   *  a weight or a shift has an element for each row: item * batch_stride + channel, and its
   *  row_stride must be 0. So it must in either order with a group norm or anti-aliased Snake.
   *
   *  An RMS or a layer norm, counts and codes are for rows of channels. They go with neither
   *  channels first, a group norm nor anti-aliased Snake. */
  vecact_order order;
  /** The rows in use in each batch item, as for experts; the others are neither read nor written.
   *  A CPU refuses a count outside [0, rows], and a GPU takes the nearest inside. */
  const int32_t* counts;

  vecact_input x;
  vecact_input bias;
  vecact_input residual;
  vecact_output sum; /* Takes h. It may be exactly x or the residual. */

  vecact_norm norm;
  vecact_type weight_type; /* Of weight and shift: `type`, or VECACT_F32 beside a 16-bit one. */
  int64_t groups; /* Of a group norm. It divides the channels; as many make an instance norm. */
  double eps;
  double weight_offset;
  vecact_input weight; /* Without one, n is not scaled, and weight_offset must be 0. */
  vecact_input shift;

  vecact_op activation; /* An op of one input or a gated one, or 0 for none. */
  int32_t scalar_count; /* The scalars that are given. The op's others have their defaults. */
  double scalars[3];
  vecact_input gate;
  vecact_input gate_bias;
  vecact_snake_stage snake;

  vecact_type y_type; /* A float type, or VECACT_F8E4M3 or VECACT_I8 with `quantization`. */
  vecact_output y;    /* It may be exactly x, the residual or the gate, unless `sum` is that. */
  vecact_quantization quantization;
} vecact_stages;

/** One batch item with channels last, `type` for all three types and nothing else set. */
static inline vecact_stages vecact_no_stages(vecact_type type, int64_t rows, int64_t cols) {
#ifdef __cplusplus
  vecact_stages stages = {};
#else
  vecact_stages stages = {0};
#endif
  stages.struct_size = sizeof(stages);
  stages.type = stages.weight_type = stages.y_type = type;
  stages.order = VECACT_CHANNELS_LAST;
  stages.batch = 1;
  stages.rows = rows;
  stages.cols = cols;
  return stages;
}

VECACT_CHECKED_API vecact_status vecact_fused(const vecact_stages* stages,
                                              const vecact_context* context);

/* NOLINTEND(modernize-*) */
