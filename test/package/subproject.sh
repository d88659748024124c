#!/usr/bin/env bash
# subproject.sh <Highway's include directory> <ON or OFF, for CUDA>: vecact builds inside a project
# with hostile flags, as a static library that installs too, and as a shared one.
source "$(dirname "$0")/common.sh"
flags=(-DVECACT_SOURCE_DIR="$here/../.." -DVECACT_HIGHWAY_INCLUDE_DIR="$1" -DVECACT_CUDA="$2"
  -DVECACT_SCALAR_ONLY=ON # Every CPU backend gets its flags in the same way.
  -DCMAKE_CXX_FLAGS='-Ofast -ffast-math -funsafe-math-optimizations -fno-exceptions')

# With no architecture chosen, vecact's default must stay its own. Building takes just one, as PTX:
# the oldest, which no other build covers.
env -u CUDAARCHS cmake -S "$here" -B "$work/default" "${flags[@]}" -DEXPECT_NO_ARCHITECTURES=ON
export CUDAARCHS=75-virtual
build_engine "$work/engine" "${flags[@]}"
check_installed "$work/engine"

# A static link meets the program's own Highway, glog and gflags, and must define nothing of theirs.
nm --demangle --defined-only --extern-only "$(find "$work/moved" -name libvecact.a)" >"$work/defined"
grep -q ' vecact_gelu$' "$work/defined"
diff /dev/null <(grep -E '\b(hwy|google|gflags)::' "$work/defined")

# The C program checks that loading the library has not turned on flush-to-zero.
build_engine "$work/engine" "${flags[@]}" -DBUILD_SHARED_LIBS=ON
