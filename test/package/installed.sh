#!/usr/bin/env bash
# installed.sh <build directory>: the build installs as a relocatable package.
source "$(dirname "$0")/common.sh"
check_installed "$1"

library=$(find "$work/moved" -name libvecact.so)
if [[ -n $library ]]; then
  # Released symbols never go away, and nothing else is exported.
  diff <(nm -D --defined-only "$library" | cut -d' ' -f3 | LC_ALL=C sort) "$here/exports.txt"
fi
