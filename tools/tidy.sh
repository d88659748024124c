#!/usr/bin/env bash
# tidy.sh <build directory> <jobs>: runs clang-tidy on every C and C++ source, and through them on
# the headers. clang-tidy 14 cannot parse current CUDA headers, so .cu files rely on nvcc's warnings.
set -euo pipefail
cd "$(dirname "$0")/.."
database=$1/tidy
mkdir -p "$database"

python3 tools/tidy_database.py "$1/compile_commands.json" "$database/compile_commands.json" |
  xargs -d '\n' -P "$2" -n 1 clang-tidy-14 --quiet -p "$database" --extra-arg=-std=c++17 \
    --extra-arg=-Wno-unknown-warning-option

clang-tidy-14 --quiet test/package/engine.c -- -std=c99 -Iinclude
clang-tidy-14 --quiet test/package/engine.cc -- -std=c++17 -Iinclude
