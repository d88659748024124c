#!/usr/bin/env bash
# subproject.sh <Highway's include directory> <ON or OFF, for CUDA>: vecact builds as a static
# library inside a project with hostile flags, and that build installs too.
source "$(dirname "$0")/common.sh"
build_engine "$work/engine" -DVECACT_SOURCE_DIR="$here/../.." -DVECACT_HIGHWAY_INCLUDE_DIR="$1" \
  -DVECACT_CUDA="$2" -DCMAKE_CUDA_ARCHITECTURES=80-real -DCMAKE_CXX_FLAGS='-ffast-math -fno-exceptions'
check_installed "$work/engine"
