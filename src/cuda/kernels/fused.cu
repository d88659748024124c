// The CUDA kernel of the fused stages: which of the kernels in cuda/fused a call takes.
#include <algorithm>
#include <cstdint>

#include "core/block.h"
#include "core/types.h"
#include "cuda/fused/any_rows.cuh"
#include "cuda/fused/channels_first.cuh"
#include "cuda/fused/channels_last.cuh"
#include "cuda/fused/double_groups.cuh"
#include "cuda/fused/filtered.cuh"
#include "cuda/fused/held_rows.cuh"

namespace vecact::cuda {
namespace {

/// Without counts and scales, which a group norm lacks.
FusedArgs some_items(FusedArgs args, std::int64_t first, std::int64_t count) {
  const auto advance = [&](vecact_type type, auto&... arrays) {
    ((arrays.data = arrays.data != nullptr ? item_of(arrays, first, size_of(type)) : nullptr), ...);
  };
  advance(args.type, args.x, args.bias, args.residual, args.sum, args.gate, args.gate_bias);
  advance(args.weight_type, args.weight, args.shift);
  advance(args.y_type, args.y);
  args.batch = count;
  return args;
}

/// The call that writes the sum alone.
FusedArgs sum_of(const FusedArgs& args) {
  FusedArgs sum = {vecact_no_stages(args.type, args.rows, args.cols), args.context};
  sum.batch = args.batch;
  sum.order = args.order;
  sum.x = args.x;
  sum.bias = args.bias;
  sum.residual = args.residual;
  sum.y = args.sum;
  sum.quantization.group = args.cols;
  return sum;
}

bool is_plain_norm(const FusedArgs& args) {
  return has_channel_stages(args) && !has_sum_stage(args);
}

bool takes_a_second_pass(const FusedArgs& args) {
  return args.activation != 0 && !has_channel_stages(args) && args.gate.data == nullptr &&
         args.y_type == args.type && has_even_rows(args, args.y);
}

template <class T, Tier kTier>
struct Kernels {
  static constexpr bool kIsDouble = sizeof(T) == 8;

  /// For stages that take no whole channels.
  static vecact_status run_rows(const FusedArgs& args) {
    if constexpr (!kIsDouble) {
      if (const auto status = launch_if_held<T, kTier>(args)) return *status;
      const bool is_quick = has_channel_stages(args);
      VECACT_LAUNCH_IF(args, is_quick && args.is_channels_first(),
                       map_channels_first<T, kTier>(args));
      VECACT_LAUNCH_IF(args, is_quick && has_whole_columns<T>(args, args.y),
                       map_channels_last<T, kTier, false>(args));
    }
    return launch_any_rows<T, kTier>(args);
  }

  static vecact_status write_any_sum(const FusedArgs& args) {
    return args.sum.data != nullptr ? run_rows(sum_of(args)) : VECACT_OK;
  }

  /// Writes the sum, and fills the table.
  static vecact_status measure_groups(const FusedArgs& args) {
    if constexpr (kIsDouble) {
      return measure_double_groups(args);
    } else {
      VECACT_LAUNCH_IF(args, args.is_channels_first(), launch_first_groups<T, void>(args));
      VECACT_LAUNCH_IF(args, has_sum_stage(args), measure_channels_last<T, true>(args));
      return measure_channels_last<T, false>(args);
    }
  }

  static vecact_status apply_table(const FusedArgs& args) {
    VECACT_LAUNCH_IF(args, args.snake.is_antialiased != 0, launch_filtered<T, kTier>(args));
    if constexpr (!kIsDouble) {
      VECACT_LAUNCH_IF(
          args,
          is_plain_norm(args) && !args.is_channels_first() && has_whole_columns<T>(args, args.y),
          map_channels_last<T, kTier, true>(args));
    }
    return launch_any_rows<T, kTier>(args);
  }

  static vecact_status run_in_clusters(const FusedArgs& args) {
    VECACT_RETURN_IF_ERROR(write_any_sum(args));
    return with_channel_formula<kTier>(args, [&](auto formula) {
      return launch_first_groups<T, decltype(formula)>(after_sum(args));
    });
  }

  static vecact_status run_groups(const FusedArgs& args) {
    if constexpr (!kIsDouble) {
      VECACT_LAUNCH_IF(args, args.is_channels_first() && is_plain_norm(after_sum(args)),
                       run_in_clusters(args));
    }
    const std::int64_t spreads =
        kIsDouble || args.is_channels_first() ? 0 : PanelPlan(args).chunks.value();
    const std::int64_t bytes =
        args.channels() * (4 * sizeof(Parameter<T>) + spreads * sizeof(Spread));
    const std::int64_t most = kCudaScratchBytes / std::max<std::int64_t>(bytes, 1);
    std::int64_t first = 0;
    do {
      const FusedArgs some = some_items(args, first, std::min(most, args.batch - first));
      VECACT_RETURN_IF_ERROR(measure_groups(some));
      VECACT_RETURN_IF_ERROR(apply_table(after_sum(some)));
      first += most;
    } while (first < args.batch);
    return VECACT_OK;
  }

  /// For an activation that no kernel of group norms has, a second pass is the quicker way.
  static vecact_status run_groups_then_op(const FusedArgs& args) {
    FusedArgs norm = args;
    norm.activation = 0;
    VECACT_RETURN_IF_ERROR(run_groups(norm));
    Args op = on_all_rows(args, {args.y.data, args.y.row_stride});
    op.scalars = {args.scalars[0], args.scalars[1], args.scalars[2]};
    return kUnaryKernels[args.kernel_index][precise_variant(args)](op);
  }

  static vecact_status run_filters(const FusedArgs& args) {
    VECACT_RETURN_IF_ERROR(write_any_sum(args));
    return launch_filtered<T, kTier>(after_sum(args));
  }
};

struct Fused {
  template <class T, Tier kTier>
  static vecact_status run(const FusedArgs& args) {
    using Own = Kernels<T, kTier>;
    if (args.norm == VECACT_GROUP_NORM && takes_a_second_pass(args))
      return Own::run_groups_then_op(args);
    VECACT_LAUNCH_IF(args, args.norm == VECACT_GROUP_NORM, Own::run_groups(args));
    VECACT_LAUNCH_IF(args, args.snake.is_antialiased != 0, Own::run_filters(args));
    return Own::run_rows(args);
  }
};

static_assert(kMostChannelsOnCuda * (4 * sizeof(float) + sizeof(Spread)) <= kCudaScratchBytes);

}  // namespace

const FusedKernels kFusedKernels = {make_gpu_variants<Fused>()};

}  // namespace vecact::cuda
