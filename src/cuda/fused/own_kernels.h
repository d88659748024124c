// Handing a stage of a fused call to the kernel that the op has by itself.
#pragma once

#include <cstddef>

#include "core/block.h"
#include "core/kernel_table.h"
#include "core/types.h"

namespace vecact::cuda {

/// Whether the batch items are one matrix.
template <class Array>
bool has_even_rows(const FusedArgs& args, const Array& array) {
  return args.batch == 1 || rows_follow_evenly(array, args.rows);
}

/// From `x` to y.
inline Args on_all_rows(const FusedArgs& args, Input x) {
  Args all = {};
  all.shape = {args.batch * args.rows, args.cols};
  all.in[0] = x;
  all.y = {args.y.data, args.y.row_stride};
  all.context = args.context;
  return all;
}

inline std::size_t precise_variant(const FusedArgs& args) {
  return static_cast<std::size_t>(info_of(args.type).variants[VECACT_PRECISE]);
}

}  // namespace vecact::cuda
