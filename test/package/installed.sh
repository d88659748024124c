#!/usr/bin/env bash
# installed.sh <build directory>: the build installs as a relocatable package.
source "$(dirname "$0")/common.sh"
check_installed "$1"

library=$(find "$work/moved" -name libvecact.so)
if [[ -n $library ]]; then
  # Released symbols never go away, and nothing but the C ABI is exported.
  nm -D --defined-only "$library" | cut -d' ' -f3 >"$work/exported"
  diff /dev/null <(grep -vxFf "$work/exported" "$here/exports.txt")
  diff /dev/null <(grep -v '^vecact_' "$work/exported")
fi
