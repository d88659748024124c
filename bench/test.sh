#!/usr/bin/env bash
# Checks vecact_bench's output and its handling of bad flags. It asserts no time.
set -euo pipefail
bench=("$1" --rounds=1 --seconds=0.0001)

"${bench[@]}" --backend=all --type=all --shape=2x5x37,3x20:last --offset=1 --json | python3 -c '
import json, sys
backends = json.load(sys.stdin)
assert [b["backend"] for b in backends] == ["scalar", "avx2", "avx512", "neon", "cuda"]
assert any("skipped" in b for b in backends)
for backend in backends:
    for row in backend.get("results", []):
        assert row["ns_per_element"] > 0, row
        if row["contender"].startswith("vecact"):
            assert row["share_of_bound"] <= 1, row
            inexact = ("sigmoid", "gelu", "gelu_tanh", "snake", "snake_antialiased", "softmax")
            assert row["share_of_bound"] > 0 or row["op"] not in inexact, row
        elif "share_of_bound" in row:
            assert row["worst_ulp"] < 1e12, row  # A peer that computes something else.
assert {row["type"] for row in backends[0]["results"]} == {"f32", "f64", "f16", "bf16"}
'

for packing in halves interleaved; do
  "${bench[@]}" --op=silu_and_mul,gelu_biased,snake,column_sum,softmax --packing=$packing --threads=2 \
    --shape=9x8001 --input_offset=1 --row_gap=3 >/dev/null
done

"${bench[@]}" --op=snake,snake_affine,gelu --shape=2x13x600:8c --row_gap=1 >/dev/null
"${bench[@]}" --op=snake_antialiased,snake_antialiased_step --shape=3x1,2x505,2x700:last >/dev/null

table=$("${bench[@]}" --op=gelu --backend=scalar --deviation=10 --beside_usual --beside_shape=3x5 \
  --threads=2 --beside_one_thread)
for baseline in usual 3x5 '1 thread'; do grep -q "vecact precise, $baseline" <<<"$table"; done
grep -q 'backend scalar' <<<"$table"
grep -q 'vecact fast' <<<"$table"

for flag in --op=gleu --type=f8 --backend=sse --shape=0 --shape=3x --shape=4x4:3c --rounds=0 --op= \
  --packing=thirds --threads=0 --row_gap=-1 --beside_shape=dac; do
  if message=$("${bench[@]}" "$flag" 2>&1) || ! grep -q -- "${flag%%=*}" <<<"$message"; then
    echo "$flag should fail with a message that names it, but gave: $message"
    exit 1
  fi
done
