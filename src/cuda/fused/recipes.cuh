// What a kernel may know of its call's stages when it is compiled. The usual calls then run
// straight through. Jumps over the stages that they lack would cost a short call most of a
// microsecond.
#pragma once

#include "cuda/target.cuh"

namespace vecact::cuda {

/// A set of them says what a call has.
enum Stage : unsigned {
  kBias = 1,
  kResidual = 2,
  kSum = 4,
  kRmsNorm = 8,
  kLayerNorm = 16,
  kWeight = 32,
  kShift = 64,
  kWideWeights = 128,  // Floats beside a 16-bit x.
  kWeightOffset = 256,
  kCounts = 512,
  kFp8 = 1024,
  kInt8 = 2048,
};

VECACT_HOST_AND_DEVICE_INLINE unsigned terms_of(const vecact_stages& stages) {
  return (stages.bias.data != nullptr) * kBias | (stages.residual.data != nullptr) * kResidual |
         (stages.sum.data != nullptr) * kSum;
}

inline unsigned stages_of(const FusedArgs& args) {
  const bool has_weights = args.weight.data != nullptr || args.shift.data != nullptr;
  return terms_of(args) | (args.norm == VECACT_RMS_NORM) * kRmsNorm |
         (args.norm == VECACT_LAYER_NORM) * kLayerNorm | (args.weight.data != nullptr) * kWeight |
         (args.shift.data != nullptr) * kShift |
         (has_weights && args.weight_type != args.type) * kWideWeights |
         (args.weight_offset != 0) * kWeightOffset | (args.counts != nullptr) * kCounts |
         (args.y_type == VECACT_F8E4M3) * kFp8 | (args.y_type == VECACT_I8) * kInt8;
}

/// A recipe is one such set, or this.
inline constexpr unsigned kAnyStages = ~0U;

inline constexpr unsigned kAddition = kResidual | kSum;
inline constexpr unsigned kUsualRmsNorm = kRmsNorm | kWeight;
inline constexpr unsigned kUsualLayerNorm = kLayerNorm | kWeight | kShift;

}  // namespace vecact::cuda
