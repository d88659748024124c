#!/usr/bin/env bash
# installed.sh <build directory>: the build installs as a relocatable package.
source "$(dirname "$0")/common.sh"
check_installed "$1"

library=$(find "$work/moved" -name libvecact.so)
if [[ -n $library ]]; then
  # Released symbols never go away, and only a row of the op list adds any that are not listed.
  nm -D --defined-only "$library" | cut -d' ' -f3 >"$work/exported"
  diff /dev/null <(grep -vxFf "$work/exported" "$here/exports.txt")
  ops=$(sed -nE 's/^VECACT_\w+_OP\w*\((\w+),.*/\1/p' "$here/../../include/vecact/op_list.h" | paste -sd'|')
  diff /dev/null <(grep -vxFf "$here/exports.txt" "$work/exported" |
    grep -vxE "vecact_($ops)(_rows|_biased|_packed)?")

  # It loads wherever the C and C++ runtimes are: no CUDA driver, Highway or OpenMP.
  readelf -d "$library" | sed -nE 's/.*\(NEEDED\).*\[(.*)\]/\1/p' >"$work/needed"
  grep -q '^libc\.so' "$work/needed"
  diff /dev/null <(grep -vE '^(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux)' "$work/needed")
fi
