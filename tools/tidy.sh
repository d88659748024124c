#!/usr/bin/env bash
# tidy.sh <build directory> <jobs>: runs clang-tidy on every C and C++ source, and through them on
# the headers. clang-tidy 14 cannot parse current CUDA headers, so .cu files rely on nvcc's warnings.
set -euo pipefail
cd "$(dirname "$0")/.."
database=$1/tidy
mkdir -p "$database"

# Debian allows one version of LLVM's omp.h, which need not be clang-tidy's. g++'s is always there,
# and parses once its malloc attributes lose their arguments.
flags=(-std=c++17 -Wno-unknown-warning-option "-idirafter$(g++ -print-file-name=include)"
  '-D__malloc__(...)=__malloc__')

python3 tools/tidy_database.py "$1/compile_commands.json" "$database/compile_commands.json" |
  xargs -d '\n' -P "$2" -n 1 clang-tidy-14 --quiet -p "$database" "${flags[@]/#/--extra-arg=}"

clang-tidy-14 --quiet test/package/engine.c -- -std=c99 -Iinclude
clang-tidy-14 --quiet test/package/engine.cc -- -std=c++17 -Iinclude
