#!/usr/bin/env bash
# sanitize_cuda.sh <vecact_test> <jobs>: the cuda backend's tests under compute-sanitizer.
set -euo pipefail
program=$1
export GTEST_TOTAL_SHARDS=$2 VECACT_REQUIRE=cuda

# check_shard <tool> <tests>. Some tests make CUDA calls fail on purpose, and a shard may make none.
check_shard() {
  local output status=0
  output=$(compute-sanitizer --tool "$1" --error-exitcode 1 --report-api-errors no \
    --require-cuda-init no "$program" --gtest_brief=1 --gtest_filter="$2" 2>&1) || status=$?
  echo "$output"
  # The sanitizer also returns 0 if the program dies before its first CUDA call.
  [[ $status == 0 && $output == *'[  PASSED  ]'* ]]
}

check() {
  local shard shards=() status=0
  for ((shard = 0; shard < GTEST_TOTAL_SHARDS; ++shard)); do
    GTEST_SHARD_INDEX=$shard check_shard "$@" &
    shards+=($!)
  done
  for shard in "${shards[@]}"; do wait "$shard" || status=1; done
  return $status
}

check memcheck '*/cuda:-*DeathTest*'  # Those start processes, which hang under the sanitizer.
# No other kernel has shared memory.
check racecheck '*/Reductions.*/cuda:*/Batches.*/cuda:*Norms.*/cuda:*/Fusing*/cuda:*/SnakeBackward.*/cuda'
