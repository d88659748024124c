#!/usr/bin/env bash
# tidy.sh <build directory> <jobs>: runs clang-tidy on every C and C++ source, and through them on
# the headers. clang-tidy 14 cannot parse current CUDA headers, so .cu files rely on nvcc's warnings.
set -euo pipefail
cd "$(dirname "$0")/.."
database=$1/tidy

# clang does not know g++'s scheduling flags.
mkdir -p "$database"
sed 's/ -fsched[a-z-]*//g' "$1/compile_commands.json" >"$database/compile_commands.json"

# A source that is built once per backend is checked for each of them.
git ls-files --cached --others --exclude-standard '*.cc' |
  while read -r source; do
    if grep -qF "/$source\"" "$database/compile_commands.json"; then echo "$source"; fi
  done |
  xargs -P "$2" -n 1 clang-tidy-14 --quiet -p "$database" --extra-arg=-std=c++17 \
    --extra-arg=-Wno-unknown-warning-option

clang-tidy-14 --quiet test/package/engine.c -- -std=c99 -Iinclude
clang-tidy-14 --quiet test/package/engine.cc -- -std=c++17 -Iinclude
