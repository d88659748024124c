#!/usr/bin/env bash
# sanitize_cuda.sh <vecact_test> <jobs>: the cuda backend's tests under compute-sanitizer.
set -euo pipefail
program=$1
export GTEST_TOTAL_SHARDS=$2

# check <tool> <tests>. Some tests make CUDA calls fail on purpose.
check() {
  seq 0 $((GTEST_TOTAL_SHARDS - 1)) | xargs -P "$GTEST_TOTAL_SHARDS" -I{} env GTEST_SHARD_INDEX={} \
    compute-sanitizer --tool "$1" --error-exitcode 1 --report-api-errors no \
    --require-cuda-init no "$program" --gtest_brief=1 --gtest_filter="$2"
}

nvidia-smi -L  # Without a GPU, every test would be skipped.
check memcheck '*/cuda'
check racecheck '*/Reductions.*/cuda'  # No other kernel has shared memory.
