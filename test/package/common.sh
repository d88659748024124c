# shellcheck shell=bash
# Sourced by the package tests.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

expect_c_output() { diff <("$1") - <<<'success: 1.7081 1.4134'; }

# build_engine <directory> <cmake argument>...
build_engine() {
  cmake -S "$here" -B "$@"
  cmake --build "$1" --parallel 2
  expect_c_output "$1/engine_c"
  [[ $* == *-DENGINE_LANGUAGES=C ]] || diff <("$1/engine_cc") - <<<'success: -5.9195e-09 0.84134'
}

# Installs a build, moves the result, and uses it through CMake and through pkg-config.
check_installed() {
  cmake --install "$1" --prefix "$work/first"
  mv "$work/first" "$work/moved"
  build_engine "$work/found" -DCMAKE_PREFIX_PATH="$work/moved"
  build_engine "$work/found_from_c" -DCMAKE_PREFIX_PATH="$work/moved" -DENGINE_LANGUAGES=C

  PKG_CONFIG_PATH=$(dirname "$(find "$work/moved" -name vecact.pc)")
  export PKG_CONFIG_PATH
  # shellcheck disable=SC2046
  cc -std=c99 -pedantic -Werror "$here/engine.c" -o "$work/plain" \
    $(pkg-config --cflags --libs vecact) -Wl,-rpath,"$(pkg-config --variable=libdir vecact)"
  expect_c_output "$work/plain"
}
